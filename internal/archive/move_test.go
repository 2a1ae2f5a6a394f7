package archive_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"rfgate/internal/archive"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

var movedTables = []string{archive.IndexTable, archive.RetentionTable, "FSCAN"}

func TestAnInterruptedCopyGoesOnWhereItStopped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		from, to, sweeps := archive.New(storetest.Embedded(t)), archive.New(s), testkit.NewSweeper(t, "s1", "fm", 3).Sweeps(0, 12000)
		write(t, from, sweeps...)
		testkit.Must(t, from.SetRetention(t.Context(), archive.Retention{Raw: 7}))
		ctx, interrupt := context.WithCancel(t.Context())
		if from.CopyTo(ctx, to, movedTables, func(string, store.Copied) { interrupt() }) == nil {
			t.Fatal("an interrupted copy succeeded")
		}
		wantFrames(t, to, archive.Query{Station: "s1"})

		var rows, written atomic.Int64
		testkit.Must(t, from.CopyTo(t.Context(), to, movedTables, func(_ string, part store.Copied) {
			rows.Add(part.Rows)
			written.Add(part.Written)
		}))
		if rows.Load() != 12200 || written.Load() >= 12200 {
			t.Errorf("verified %d rows, and wrote %d", rows.Load(), written.Load())
		}
		wantFrames(t, to, archive.Query{Station: "s1"}, sweeps...)
		wantRetention(t, to, archive.Retention{Raw: 7})
	})
}

func TestACopyBringsNoRetentionUponOtherFrames(t *testing.T) {
	from, to := archive.New(storetest.Embedded(t)), archive.New(storetest.Embedded(t))
	testkit.Must(t, from.SetRetention(t.Context(), archive.Retention{Raw: 7}))
	write(t, to, testkit.NewSweeper(t, "s2", "fm", 3).Sweep(0))
	testkit.Must(t, from.CopyTo(t.Context(), to, movedTables, func(string, store.Copied) {}))
	wantRetention(t, to, archive.Retention{})
}

func TestACopyNoticesARowThatChanged(t *testing.T) {
	from := archive.New(storetest.Embedded(t))
	write(t, from, testkit.NewSweeper(t, "s1", "fm", 3).Sweep(0))
	to := archive.New(&meddling{Store: storetest.Embedded(t), put: func(stages [][]store.Row) [][]store.Row {
		row := stages[0][0]
		row.Cells = row.Cells[1:]
		return [][]store.Row{{row}}
	}})
	if err := from.CopyTo(t.Context(), to, movedTables, func(string, store.Copied) {}); err == nil || !strings.Contains(err.Error(), "does not read back") {
		t.Error(err)
	}
}
