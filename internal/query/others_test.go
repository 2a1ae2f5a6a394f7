package query_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/frame"
	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/testkit"
	"rfgate/internal/units"
)

func TestTheReport(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		twin := steady("a", 2*time.Hour, 3)
		twin.Task = "twin"
		w.count(querytest.Fixed, steady("a", 2*time.Hour, 1), twin, steady("b", 30*time.Minute, 4))
		w.count(stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: 50}}, steady("b", time.Hour, 4))
		bands := []config.Band{{Name: "low", StartHz: 88e6, StopHz: 88.175e6}, {Name: "air", StartHz: 118e6, StopHz: 137e6}}
		var lines []query.ReportLine
		testkit.Must(t, w.Report(t.Context(), query.Selection{From: midnight, To: midnight.Add(2 * time.Hour)}, bands, into(&lines)))
		want(t, lines, func(l query.ReportLine) string {
			return fmt.Sprintf("%s %s %v busy %v at %v, observed %.2f, covered %v, hour %v", l.Station, l.Band, l.Tasks, l.Busy, l.ThresholdDB, l.Observed, l.Covered, l.BusyHour != nil)
		},
			"a low [fm twin] busy 0.5 at 20, observed 1.00, covered 0.5, hour true", "a air [] busy NaN at NaN, observed 0.00, covered 0, hour false",
			"b low [fm] busy 0 at 50, observed 0.50, covered 0.5, hour true", "b low [fm] busy 1 at 20, observed 0.25, covered 0.5, hour false",
			"b air [] busy NaN at NaN, observed 0.00, covered 0, hour false")
	})
}

func TestAMonthIsInItsZone(t *testing.T) {
	from, to, err := query.ParseMonth("2026-12", zone(t, "Asia/Shanghai"))
	if got := from.UTC().Format(time.DateTime+" ") + to.UTC().Format(time.DateTime); err != nil || got != "2026-11-30 16:00:00 2026-12-31 16:00:00" {
		t.Error(got, err)
	}
}

func TestWatchedAndDistributions(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		options, run := querytest.Fixed, steady("a", 20*time.Minute, 0)
		options.Watched = []stats.Channel{{Name: "calling", FrequencyHz: 88e6}, {FrequencyHz: 88.05e6}}
		run.Busy = func(at time.Time) int { return at.Minute() / 15 }
		w.count(options, run)
		watched := func(s query.Selection, by query.Period, expected ...string) {
			var lines []query.Activity
			testkit.Must(t, w.Watched(t.Context(), s, by, into(&lines)))
			want(t, lines, func(a query.Activity) string {
				return fmt.Sprintf("%s-%s %s %.2f %d %v", a.From.Format("04"), a.To.Format("04"), a.Name, a.Occupancy, a.Samples, a.MaxDB)
			}, expected...)
		}
		s := of("a")
		watched(s, query.All, "00-20 calling 0.25 120 40", "00-20  0.00 120 10")
		s.MaxHz, s.From, s.To = 88e6, midnight.Add(13*time.Minute), midnight.Add(16*time.Minute)
		watched(s, query.Minute, "13-14 calling 0.00 6 10", "14-15 calling 0.00 6 10", "15-16 calling 1.00 6 40")
		watched(s, query.Hour, "13-16 calling 0.36 18 40") // 65 of 180 s, as a window takes the whole gap before it

		run.From = midnight.Add(5 * time.Hour)
		w.count(options, run)
		for to, expected := range map[time.Time]string{s.To: "120 10 90 30", {}: "240 10 180 60"} {
			var lines []query.Distribution
			s.To = to
			testkit.Must(t, w.Distributions(t.Context(), s, into(&lines)))
			want(t, lines, func(d query.Distribution) string { return fmt.Sprint(d.Samples, d.LowestDB, d.Counts[0], d.Counts[30]) }, expected)
		}
	})
}

func TestAGapIsFoundByItsOwnTimes(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		gap := testkit.GapFrames(t, "a") // which records them days later
		w.write(gap(frame.Gap{From: midnight, To: midnight.Add(2 * time.Hour), Reason: "early"}), gap(frame.Gap{From: midnight.Add(5 * time.Hour), To: midnight.Add(6 * time.Hour), Reason: "late"}))
		var lines []query.Gap
		testkit.Must(t, w.Gaps(t.Context(), query.Selection{Stations: []string{"a"}, Task: "fm", From: midnight.Add(time.Hour), To: midnight.Add(3 * time.Hour)}, into(&lines)))
		want(t, lines, func(g query.Gap) string { return g.Reason }, "early")
	})
}

func TestStationsAndTheirLatestPositions(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		var drive []frame.Frame
		for minute := range 1001 {
			drive = append(drive, querytest.Position(t, "a", midnight.Add(time.Duration(minute)*time.Minute), float64(minute)/100, 179.5))
		}
		w.write(append(drive, querytest.Position(t, "a1", midnight, 10, -179.5), querytest.Position(t, "成都", midnight, 30, 104))...)
		w.count(querytest.Fixed, steady("b", time.Minute, 1))
		for name, c := range map[string]struct {
			area query.Area
			want []string
		}{
			"all":           {query.Area{}, []string{"a 10", "a1 10", "b NaN", "成都 30"}},
			"across 180":    {query.Area{Box: &query.Box{South: 9, West: 179, North: 40, East: -179}}, []string{"a 10", "a1 10"}},
			"the other way": {query.Area{Box: &query.Box{South: 9, West: -179, North: 40, East: 179}}, []string{"成都 30"}},
			"the world":     {query.Area{Box: &query.Box{South: -90, West: -180, North: 90, East: 180}}, []string{"a 10", "a1 10", "成都 30"}},
			"109 km":        {query.Area{Near: &frame.Position{Latitude: 10, Longitude: 179.5}, WithinMetres: 109e3}, []string{"a 10"}},
			"110 km":        {query.Area{Near: &frame.Position{Latitude: 10, Longitude: 179.5}, WithinMetres: 110e3}, []string{"a 10", "a1 10"}},
		} {
			t.Run(name, func(t *testing.T) {
				var lines []query.Station
				testkit.Must(t, w.Stations(t.Context(), c.area, nil, into(&lines)))
				want(t, lines, func(s query.Station) string { return fmt.Sprint(s.Station, " ", s.Latitude) }, c.want...)
			})
		}
	})
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"2027-01-31", "2027-01-31 08:00", "2h", "2027-01"} {
		f.Add(seed)
	}
	santiago, err := units.ParseZone("America/Santiago")
	testkit.Must(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = query.ParseTime(text, midnight, santiago)
		if from, to, err := query.ParseMonth(text, santiago); err == nil && !from.Before(to) {
			t.Errorf("%q lasts from %v to %v", text, from, to)
		}
	})
}

func TestTheReportObservesWhatItCovers(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		glance := steady("a", 10*time.Second, 0)
		glance.Task, glance.Bins = "wide", 40
		w.count(querytest.Fixed, steady("a", time.Hour, 4), glance)
		var lines []query.ReportLine
		bands := []config.Band{{Name: "FM", StartHz: 87.9875e6, StopHz: 88.9875e6}}
		testkit.Must(t, w.Report(t.Context(), query.Selection{From: midnight, To: midnight.Add(time.Hour)}, bands, into(&lines)))
		want(t, lines, func(l query.ReportLine) string {
			return fmt.Sprintf("observed %.2f, covered %v", l.Observed, l.Covered)
		}, "observed 0.10, covered 1")
	})
}

func TestAReportOfTooManyBinsIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		wide := steady("a", 10*time.Second, 0)
		wide.Bins = 20_000
		w.count(querytest.Fixed, wide)
		bands := slices.Repeat([]config.Band{{Name: "all", StartHz: 1, StopHz: 1e9}}, 500)
		err := w.Report(t.Context(), query.Selection{From: midnight, To: midnight.Add(time.Hour)}, bands, into(new([]query.ReportLine)))
		if !errors.As(err, new(query.Mistake)) || !strings.Contains(err.Error(), "fewer bands") {
			t.Error(err)
		}
	})
}

func TestASteadyLevelHasNoBusyHour(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		a, b := steady("a", time.Hour, 1), steady("b", time.Hour, 1)
		a.Bins, b.Bins = 1, 1
		w.count(stats.Options{}, a, b)
		windows, outcome := w.windows(query.OccupancyQuery{Selection: query.Selection{Stations: []string{"a", "b"}}, By: query.All})
		want(t, windows, func(w query.Window) string { return fmt.Sprint(w.Band, w.BusyHour) }, "NaN <nil>", "NaN <nil>", "NaN <nil>")
		if len(outcome.BusyHours) > 0 {
			t.Error(outcome.BusyHours)
		}
	})
}
