package archive_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func write(t *testing.T, a *archive.Archive, frames ...frame.Frame) {
	t.Helper()
	if refused, err := a.Write(t.Context(), frames); err != nil || len(refused) > 0 {
		t.Error(refused, err)
	}
}

func wantFrames(t *testing.T, a *archive.Archive, q archive.Query, want ...frame.Frame) {
	t.Helper()
	var got []frame.Frame
	for f, err := range a.Frames(t.Context(), q) {
		testkit.Must(t, err)
		got = append(got, f)
	}
	same := func(a, b frame.Frame) bool {
		return a.ID == b.ID && a.Type == b.Type && a.UnixMilli == b.UnixMilli && bytes.Equal(a.Data, b.Data) &&
			bytes.Equal(a.Meta.SummaryJSON, b.Meta.SummaryJSON) && bytes.Equal(a.Meta.SettingsJSON, b.Meta.SettingsJSON)
	}
	if !slices.EqualFunc(got, want, same) {
		t.Errorf("%+v gave %d frames, which are not the %d wanted", q, len(got), len(want))
	}
}

func table(t *testing.T, s store.Store, name string) []store.Row {
	t.Helper()
	rows, err := storetest.Collect(s.Scan(t.Context(), name, store.Range{}))
	testkit.Must(t, err)
	return rows
}

func TestRowLayout(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		sweeper := testkit.NewSweeper(t, "s1", "fm", 3)
		sweeper.Origin = 0x0102030405060708
		write(t, archive.New(s), sweeper.Sweep(9))
		row := table(t, s, "FSCAN")[0]
		if got := hex.EncodeToString(row.Key); got != "00"+"000001a3185c7328"+"7331"+"00"+"0102030405060708"+"0000000000000009" {
			t.Errorf("key %s", got)
		}
		summary, settings := row.Value(store.Index, "summary"), row.Value(store.DataDetail, "settings")
		if len(row.Cells) != 3 || !bytes.Equal(row.Value(store.DataDetail, "data"), sweeper.Sweep(9).Data) ||
			string(summary) != `{"station":"s1","task":"fm","function":"FSCAN","priority":0}` ||
			string(settings) != `{"unit":"dBuV","points":3,"start_hz":88000000,"stop_hz":88050000,"step_hz":25000}` {
			t.Errorf("cells %q", row.Cells)
		}
		index := table(t, s, "TIME_INDEX")[0]
		const list = "01" + "465343414e00" + "465343414e00" + "666d00" + "0102030405060708" + "00000001" + "2328" + "0000000000000009"
		if key, value := hex.EncodeToString(index.Key), hex.EncodeToString(index.Value(store.Index, "frames")); key[:16] != "7331"+"00"+"00"+"01c9c380" || value != list {
			t.Errorf("index row %s: %s", key, value)
		}
	})
}

func TestFiftyStationsInOneMillisecondKeepFiftyRows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeps := archive.New(s), make([]frame.Frame, 50)
		var stations sync.WaitGroup
		for i := range sweeps {
			sweeper := testkit.NewSweeper(t, fmt.Sprint("station", i), "fm", 10+i)
			sweeper.Origin = 1 // not even the identity tells them apart
			sweeps[i] = sweeper.Sweep(0)
			stations.Go(func() { write(t, a, sweeps[i]) })
		}
		stations.Wait()
		if rows := table(t, s, "FSCAN"); len(rows) != 50 {
			t.Errorf("%d rows", len(rows))
		}
		for _, f := range sweeps {
			wantFrames(t, a, archive.Query{Station: f.Meta.Summary.Station}, f)
		}
	})
}

func TestEveryBatchTwiceChangesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeps := archive.New(s), testkit.NewSweeper(t, "s1", "fm", 50).Sweeps(0, 200)
		send := func(size int) []store.Row {
			for batch := range slices.Chunk(sweeps, size) {
				write(t, a, batch...)
			}
			return append(table(t, s, "FSCAN"), table(t, s, "TIME_INDEX")...)
		}
		if once, twice := send(45), send(45); !slices.EqualFunc(once, twice, storetest.Same) {
			t.Errorf("%d rows became %d", len(once), len(twice))
		}
		send(17) // a retry may cut its batches elsewhere
		wantFrames(t, a, archive.Query{Station: "s1"}, sweeps...)
		if rows := table(t, s, "FSCAN"); len(rows) != 200 {
			t.Errorf("%d rows", len(rows))
		}
	})
}

func TestQueries(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, fm := archive.New(s), testkit.NewSweeper(t, "s1", "fm", 5)
		wide := testkit.NewSweeper(t, "s1", "wide", 5)
		var err error
		wide.Meta, err = frame.NewMeta(frame.Summary{Station: "s1", Task: "wide", Function: frame.WidebandSpectrum}, wide.Meta.Settings)
		testkit.Must(t, err)
		var all, fms, wides []frame.Frame
		for n := 0; n < 5000; n += 2 {
			fms, wides = append(fms, fm.Sweep(n)), append(wides, wide.Sweep(n+1))
			all = append(all, fm.Sweep(n), wide.Sweep(n+1))
		}
		gap := testkit.GapFrames(t, "s1")(frame.Gap{Reason: "damaged"})
		gap.UnixMilli += 1500
		write(t, a, append(wides[1000:], gap)...) // live frames arrive before the backlog
		write(t, a, slices.Concat(wides[:1000], fms)...)
		write(t, a, testkit.NewSweeper(t, "s10", "fm", 5).Sweeps(0, 10)...)

		at := func(millis float64) time.Time { return time.UnixMilli(testkit.Epoch).Add(time.Duration(millis * 1e6)) }
		wantFrames(t, a, archive.Query{Station: "s1"}, all...)
		wantFrames(t, a, archive.Query{Station: "s1", Task: "fm"}, fms...)
		wantFrames(t, a, archive.Query{Station: "s1", Function: frame.WidebandSpectrum}, wides...)
		wantFrames(t, a, archive.Query{Station: "s1", From: at(59_000), To: at(120_000)}, all[59:120]...)
		wantFrames(t, a, archive.Query{Station: "s1", From: at(1000.5), To: at(3000.5)}, all[2:4]...)
		wantFrames(t, a, archive.Query{Station: "s1", To: at(3000), Types: []frame.DataType{frame.TypeGap, 0, 0}}, all[0], all[1], gap, all[2])
		wantFrames(t, a, archive.Query{Station: "s1", To: time.Unix(-5, 0)})
		wantFrames(t, a, archive.Query{Station: "s"})
	})
}

func TestLargestSweepAndExtremeTimes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeper := archive.New(s), testkit.NewSweeper(t, "成都一号站", "all", levels.MaxPoints)
		noise := make([]int16, levels.MaxPoints)
		for i, state := 0, uint32(1); i < len(noise); i++ {
			state = state*1664525 + 1013904223
			noise[i] = int16(state >> 16)
		}
		first, last := sweeper.Sweep(0), sweeper.Sweep(1)
		first.UnixMilli, last.UnixMilli = 0, frame.MaxUnixMilli
		var err error
		first.Data, err = (&frame.Content{Levels: noise}).Append(nil, &first.Meta.Settings)
		testkit.Must(t, err)
		write(t, a, last, first)
		wantFrames(t, a, archive.Query{Station: "成都一号站"}, first, last)
	})
}

func TestABadFrameIsRefusedAlone(t *testing.T) {
	a, sweeps := archive.New(storetest.Embedded(t)), testkit.NewSweeper(t, "s1", "fm", 50).Sweeps(0, 4)
	sweeps[1].Data, sweeps[2].UnixMilli = sweeps[1].Data[:9], -1
	refused, err := a.Write(t.Context(), sweeps)
	if err != nil || len(refused) != 2 || refused[0].Index != 1 || refused[1].Index != 2 {
		t.Fatal(refused, err)
	}
	wantFrames(t, a, archive.Query{Station: "s1"}, sweeps[0], sweeps[3])
}

func TestANewerFrameWaitsRatherThanBeingRefused(t *testing.T) {
	sweep := testkit.NewSweeper(t, "s1", "fm", 5).Sweep(0)
	sweep.Data[0] = 2
	if refused, err := archive.New(storetest.Embedded(t)).Write(t.Context(), []frame.Frame{sweep}); !errors.Is(err, frame.ErrVersion) || refused != nil {
		t.Error(refused, err)
	}
}

func TestAQueryThatCannotFinishSaysSo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a := archive.New(s)
		write(t, a, testkit.NewSweeper(t, "s1", "fm", 5).Sweeps(0, 5000)...)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var last error
		for _, last = range a.Frames(ctx, archive.Query{Station: "s1"}) {
			cancel()
		}
		if last == nil {
			t.Error("it ended as if it were whole")
		}
	})
}
