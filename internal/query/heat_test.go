package query_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"rfgate/internal/frame/levels"
	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/testkit"
)

func (w world) heat(s query.Selection, rows, columns int) query.Heat {
	s.Stations, s.Task = []string{"a"}, "fm"
	h, err := w.Heat(w.t.Context(), s, query.Size{Rows: rows, Columns: columns})
	testkit.Must(w.t, err)
	return h
}

func wantHeat(t *testing.T, h query.Heat, rows ...string) {
	t.Helper()
	want(t, slices.Collect(slices.Chunk([]int16(h.Values), h.Columns)), func(row []int16) string {
		if slices.Max(row) == levels.Missing {
			return "gap"
		}
		return fmt.Sprint(row)
	}, rows...)
}

func quarterFrom(after time.Duration, busy int) querytest.Run {
	r := steady("a", stats.Window, busy)
	r.From = midnight.Add(after)
	return r
}

func TestHeatShowsWindowsGapsAndPeaks(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		w.count(querytest.Fixed, quarterFrom(0, 1), quarterFrom(30*time.Minute, 3))
		s := query.Selection{From: midnight.Add(time.Minute), To: midnight.Add(44 * time.Minute)}
		h := w.heat(s, 3, 100)
		wantHeat(t, h, "[10000 0 0 0]", "gap", "[10000 10000 10000 0]")
		if !h.From.Equal(midnight) || h.To.Sub(h.From) != 45*time.Minute || h.MinHz != 87_987_500 || h.MaxHz != 88_087_500 {
			t.Errorf("the edges are %v to %v, and %v to %v", h.From, h.To, h.MinHz, h.MaxHz)
		}
		// Fewer rows sum the time, and fewer columns keep the busiest channel.
		wantHeat(t, w.heat(s, 2, 100), "[10000 5000 5000 0]")
		wantHeat(t, w.heat(s, 2, 2), "[10000 5000]")
		s.MinHz, s.MaxHz = 88.025e6, 88.075e6
		wantHeat(t, w.heat(s, 2, 100), "[5000 5000 0]")
		if s.MinHz, s.MaxHz = 1e9, 2e9; len(w.heat(s, 2, 100).Values) > 0 {
			t.Error("frequencies that were not measured have values")
		}
	})
}

func TestHeatKeepsSeriesApartAndCutsNoneOff(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		wide := quarterFrom(15*time.Minute, 5)
		wide.Bins = 6
		w.count(querytest.Fixed, quarterFrom(0, 1), wide)
		w.count(stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: 50}}, quarterFrom(15*time.Minute, 4))
		s := query.Selection{Stations: []string{"a"}, From: midnight, To: midnight.Add(30 * time.Minute)}
		h := w.heat(s, 2, 100)
		wantHeat(t, h, "[10000 0 0 0 -32768 -32768]", "[10000 10000 10000 10000 10000 0]")
		lines, _ := w.windows(query.OccupancyQuery{Selection: s, By: query.All})
		if len(lines) != 3 || len(h.Series) != 3 {
			t.Fatalf("there are %d lines and %d series, want 3", len(lines), len(h.Series))
		}
		for i, line := range lines {
			if got := h.Series[i].Windows; len(got) != 1 || got[0].Band != line.Band {
				t.Errorf("series %d is %v, and its line has %v", i, got, line.Band)
			}
		}
	})
}

func TestHeatKeepsOneSampleOfADayApartFromNone(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		r := steady("a", 7*time.Hour, 0)
		r.Every, r.Busy = time.Second, func(at time.Time) int {
			if at.Equal(midnight.Add(time.Minute)) {
				return 2
			} else if at.Equal(midnight.Add(time.Hour)) {
				return 0
			}
			return 1
		}
		w.count(querytest.Fixed, r)
		wantHeat(t, w.heat(query.Selection{From: midnight, To: midnight.Add(24 * time.Hour)}, 1, 4), "[9999 1 0 0]")
	})
}

func TestHeatHasARowForEachDayWhenClocksChange(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	eachStore(t, func(t *testing.T, w world) {
		late, early := steady("a", stats.Window, 1), steady("a", stats.Window, 2)
		late.From, early.From = time.Date(2027, 3, 27, 23, 45, 0, 0, berlin), time.Date(2027, 3, 29, 0, 0, 0, 0, berlin)
		w.count(querytest.Fixed, late, early)
		h := w.heat(query.Selection{From: late.From, To: early.From.Add(stats.Window), Zone: berlin}, 10, 4)
		wantHeat(t, h, "[10000 0 0 0]", "gap", "[10000 10000 0 0]")
	})
}
