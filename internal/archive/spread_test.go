package archive_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// With two tables, this station is in the second.
const mover = "s5"

func setTables(t *testing.T, a *archive.Archive, tables int) {
	t.Helper()
	testkit.Must(t, a.SetTables(t.Context(), tables))
}

func wantSpread(t *testing.T, s store.Store, want ...int) {
	t.Helper()
	got := []int{len(table(t, s, "FSCAN"))}
	for len(got) < len(want) {
		got = append(got, len(table(t, s, fmt.Sprint("FSCAN_", len(got)+1))))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the tables have %d rows, want %d", got, want)
	}
}

// The numbers are from the hash as docs/formats.md gives it, worked out apart from this package.
func TestStationsSpreadEvenlyAndForGood(t *testing.T) {
	s := storetest.Embedded(t)
	a := archive.New(s)
	setTables(t, a, 4)
	var frames []frame.Frame
	for i := range 400 {
		frames = append(frames, testkit.NewSweeper(t, fmt.Sprint(51010000+i), "fm", 3).Sweep(0))
	}
	write(t, a, frames...)
	wantSpread(t, s, 103, 80, 105, 112, 0)
}

func TestAFrameSentAgainAfterAChangeIsReadOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeps := archive.New(s), testkit.NewSweeper(t, mover, "fm", 3).Sweeps(0, 3000)
		write(t, a, sweeps[:2100]...)
		setTables(t, a, 2)
		write(t, a, sweeps[7:2500]...)
		setTables(t, a, 1)
		write(t, a, sweeps[2400:]...)
		wantSpread(t, s, 2700, 2493)
		q := archive.Query{Station: mover}
		wantFrames(t, a, q, sweeps...)
		q.To = time.UnixMilli(sweeps[2100].UnixMilli)
		for want, frames := range map[int]iter.Seq2[frame.Frame, error]{2100: a.Summaries(t.Context(), q), 16: a.LastOfEachTask(t.Context(), q)} {
			count, ids := 0, map[frame.ID]bool{}
			for f, err := range frames {
				testkit.Must(t, err)
				count, ids[f.ID] = count+1, true
			}
			if count != want || len(ids) != want {
				t.Errorf("%d frames, %d of them distinct, want %d", count, len(ids), want)
			}
		}
	})
}

func TestEitherCopyIsEnough(t *testing.T) {
	for _, gone := range []string{"FSCAN", "FSCAN_2"} {
		s := storetest.Embedded(t)
		a, sweep := archive.New(s), testkit.NewSweeper(t, mover, "fm", 3).Sweep(0)
		write(t, a, sweep)
		setTables(t, a, 2)
		write(t, a, sweep)
		testkit.Must(t, s.Delete(t.Context(), gone, [][]byte{table(t, s, gone)[0].Key}, storetest.Instant()))
		wantFrames(t, a, archive.Query{Station: mover}, sweep)
	}
}

func TestEveryCopyExpiresEvenIfNothingListsIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		sweeps := testkit.NewSweeper(t, mover, "fm", 3).Sweeps(0, 30)
		a, noIndex := archive.New(s), archive.New(&meddling{Store: s, put: func(stages [][]store.Row) [][]store.Row { return stages[:1] }})
		write(t, a, sweeps[:10]...)
		write(t, noIndex, sweeps[10:20]...)
		between := storetest.Instant()
		setTables(t, a, 2)
		write(t, a, sweeps...)
		setTables(t, a, 1)

		expireBefore(t, a.Expiry(archive.Raw), between)
		wantSpread(t, s, 10, 30)
		wantFrames(t, a, archive.Query{Station: mover}, sweeps...)
		expireBefore(t, a.Expiry(archive.Raw), storetest.Instant())
		wantSpread(t, s, 0, 0)
		wantRowCounts(t, s, 0, 0)
	})
}

func TestNothingComesBackFromAnOldTable(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeper := archive.New(s), testkit.NewSweeper(t, mover, "fm", 3)
		imported := func(level int16) frame.Frame {
			f, content := sweeper.Sweep(0), frame.Content{Levels: []int16{level, 0, 0}}
			content.Clock.Source = frame.ClockImported
			var err error
			f.Data, err = content.Append(nil, &f.Meta.Settings)
			testkit.Must(t, err)
			return f
		}
		write(t, a, imported(1), sweeper.Sweep(1))
		setTables(t, a, 2)
		write(t, a, imported(2), sweeper.Sweep(1))
		wantSpread(t, s, 2, 1)
		wantFrames(t, a, archive.Query{Station: mover}, imported(2), sweeper.Sweep(1))
		testkit.Must(t, a.Delete(t.Context(), []frame.Frame{imported(2), sweeper.Sweep(1)}, storetest.Instant()))
		wantSpread(t, s, 0, 0)
	})
}

func TestACopyTakesTheTablesAndTheirNumber(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		from, sweeps := archive.New(storetest.Embedded(t)), testkit.NewSweeper(t, mover, "fm", 3).Sweeps(0, 3)
		write(t, from, sweeps[:2]...)
		setTables(t, from, 2)
		write(t, from, sweeps[1])
		testkit.Must(t, from.CopyTo(t.Context(), archive.New(s), slices.Concat(movedTables, []string{"FSCAN_2"}), func(string, store.Copied) {}))
		write(t, archive.New(s), sweeps[2])
		wantSpread(t, s, 2, 2)
		wantFrames(t, archive.New(s), archive.Query{Station: mover}, sweeps...)
	})
}

func TestAnotherWriterFollowsTheNumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, sweeper := storetest.Embedded(t), testkit.NewSweeper(t, mover, "fm", 3)
		station := archive.New(s)
		write(t, station, sweeper.Sweep(0))
		setTables(t, archive.New(s), 2)
		time.Sleep(archive.SpreadDelay)
		write(t, station, sweeper.Sweep(1))
		wantSpread(t, s, 1, 1)
	})
}

type unreadable struct{ store.Store }

func (unreadable) Get(context.Context, string, [][]byte, ...store.Family) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) { yield(store.Row{}, errors.New("a bad page")) }
}

func TestABadNumberHoldsUpNoFrames(t *testing.T) {
	s, sweeps := storetest.Embedded(t), testkit.NewSweeper(t, mover, "fm", 3).Sweeps(0, 1)
	for value, want := range map[string]string{`{"version":1,"tables":0}`: "damaged", `{`: "damaged", `{"version":2}`: frame.ErrVersion.Error()} {
		cells := []store.Cell{{Family: store.Index, Qualifier: "value", Value: []byte(value)}}
		testkit.Must(t, s.Put(t.Context(), []store.Row{{Table: archive.RetentionTable, Key: []byte("tables"), Cells: cells}}))
		if _, _, err := archive.New(s).Tables(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", value, err)
		}
		write(t, archive.New(s), sweeps...)
	}
	a := archive.New(unreadable{s})
	if _, err := a.Write(t.Context(), sweeps); err == nil {
		t.Error("the first write hides the store's error")
	}
	write(t, a, sweeps...)
}
