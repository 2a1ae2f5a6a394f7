package query_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/agent/config"
	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
	"rfgate/internal/units"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var midnight = time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC)

type world struct {
	query.Engine
	t       testing.TB
	archive *archive.Archive
}

func newWorld(t testing.TB, s store.Store) world {
	a := archive.New(s)
	return world{query.New(a), t, a}
}

func eachStore(t *testing.T, test func(*testing.T, world)) {
	storetest.Each(t, func(t *testing.T, s store.Store) { test(t, newWorld(t, s)) })
}

func (w world) write(frames ...frame.Frame) {
	refused, err := w.archive.Write(w.t.Context(), frames)
	if err != nil || len(refused) > 0 {
		w.t.Fatal(err, refused)
	}
}

// count stores only statistics, so an answer cannot have come from raw sweeps.
func (w world) count(options stats.Options, runs ...querytest.Run) {
	for _, r := range runs {
		w.write(querytest.Statistics(w.t, options, r.Sweeps(w.t))...)
	}
}

func (w world) windows(q query.OccupancyQuery) (windows []query.Window, outcome query.Outcome) {
	outcome, err := w.Occupancy(w.t.Context(), q, into(&windows))
	testkit.Must(w.t, err)
	return windows, outcome
}

func into[T any](list *[]T) func(T) error {
	return func(line T) error { *list = append(*list, line); return nil }
}

func of(stations ...string) query.Selection { return query.Selection{Stations: stations} }

// steady sweeps 4 bins every 10 seconds from midnight on.
func steady(station string, length time.Duration, busy int) querytest.Run {
	return querytest.Run{Station: station, Task: "fm", From: midnight, For: length, Every: 10 * time.Second, Bins: 4, Busy: querytest.Always(busy)}
}

func want[T any](t *testing.T, lines []T, show func(T) string, expected ...string) {
	t.Helper()
	var got []string
	for _, line := range lines {
		got = append(got, show(line))
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(expected, "\n"))
	}
}

func brief(w query.Window) string {
	return fmt.Sprintf("%s-%s %s%v %d %v", w.From.Format("15:04"), w.To.Format("15:04"), w.Station, w.MeanOf, w.Sweeps, w.Band)
}

func zone(t *testing.T, name string) *time.Location {
	z, err := units.ParseZone(name)
	testkit.Must(t, err)
	return z
}

func TestAWindowHasItsFigures(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		run := steady("a", 30*time.Minute, 1)
		run.Bins, run.Adjust = 3, func(l []int16) { l[2] = levels.Missing }
		w.count(querytest.Fixed, run)
		s := of("a")
		s.From = midnight.Add(20 * time.Minute)
		windows, _ := w.windows(query.OccupancyQuery{Selection: s})
		want(t, windows, func(w query.Window) string {
			w.Interval = [2]query.Number{query.Number(math.Round(float64(w.Interval[0] * 1000))), query.Number(math.Round(float64(w.Interval[1] * 1000)))}
			text, _ := json.Marshal(w)
			return string(text)
		}, `{"from":"2027-01-10T00:15:00Z","to":"2027-01-10T00:30:00Z","station":"a","task":"fm","sweeps":90,"band":0.5,"interval":[399,601],`+
			`"observed":0.666666667,"samples":180,"unsure":0,"start_hz":88000000,"stop_hz":88050000,"unit":"dBuV","threshold_db":20,"threshold_rule":"fixed",`+
			`"clock":"unsynced","clock_uncertainty_ms":0,"channels":[`+
			`{"frequency_hz":88000000,"occupancy":1,"min_db":40,"mean_db":40,"max_db":40,"threshold_db":20,"samples":90,"unsure":0},`+
			`{"frequency_hz":88025000,"occupancy":0,"min_db":10,"mean_db":10,"max_db":10,"threshold_db":20,"samples":90,"unsure":0},`+
			`{"frequency_hz":88050000,"occupancy":null,"min_db":null,"mean_db":null,"max_db":null,"threshold_db":null,"samples":0,"unsure":0}]}`)

		s.MinHz = 88.025e6
		windows, _ = w.windows(query.OccupancyQuery{Selection: s})
		want(t, windows, brief, "00:15-00:30 a[] 90 0")
		s.MinHz = 88.05e6
		windows, _ = w.windows(query.OccupancyQuery{Selection: s})
		want(t, windows, brief, "00:15-00:30 a[] 90 NaN")
		s.MinHz = 100e6
		if windows, outcome := w.windows(query.OccupancyQuery{Selection: s}); len(windows) > 0 || !outcome.OutOfRange {
			t.Errorf("%v, %+v", windows, outcome)
		}
	})
}

func TestStationsWeighTheSameAndUnlikeRowsStayApart(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		fast, twin := steady("b", time.Hour, 4), steady("a", time.Hour, 2)
		fast.Every, twin.Task = time.Second, "twin"
		w.count(querytest.Fixed, steady("a", time.Hour, 0), twin, fast)
		other := stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: 50}}
		w.count(other, steady("c", time.Hour, 4), steady("b", 15*time.Minute, 4))
		windows, outcome := w.windows(query.OccupancyQuery{Selection: of("a", "b", "c"), By: query.All})
		mean := windows[slices.IndexFunc(windows, func(w query.Window) bool { return w.MeanOf != nil })]
		slices.SortFunc(windows, func(a, b query.Window) int { return strings.Compare(brief(a), brief(b)) })
		want(t, windows, brief, "00:00-01:00 [a b] 4320 0.625", "00:00-01:00 [b c] 450 0", "00:00-01:00 a[] 360 0", "00:00-01:00 a[] 360 0.5",
			"00:00-01:00 b[] 3600 1", "00:00-01:00 b[] 90 0", "00:00-01:00 c[] 360 0")
		if c := mean.Channels[0]; !outcome.Unlike || mean.BusyHour == nil || mean.BusyHour.Band != 0.625 || mean.Observed > 1 || c.Occupancy != 0.75 || c.MinDB != 10 || c.MaxDB != 40 {
			t.Errorf("%+v, %+v", mean, outcome)
		}
	})
}

func TestTheBusyHourSlidesAndNeedsAllItsWindows(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		run, lone := steady("a", 4*time.Hour, 0), steady("a", time.Minute, 4)
		run.Busy = func(at time.Time) int {
			if minute := at.Sub(midnight).Minutes(); 105 <= minute && minute < 165 {
				return 3
			}
			return 1
		}
		lone.From = midnight.Add(9 * time.Hour)
		w.count(querytest.Fixed, run, lone)
		days, _ := w.windows(query.OccupancyQuery{Selection: of("a"), By: query.Day})
		hours, outcome := w.windows(query.OccupancyQuery{Selection: of("a"), By: query.Hour})
		want(t, []*query.BusyHour{days[0].BusyHour, outcome.BusyHours[hours[0].Series]},
			func(h *query.BusyHour) string {
				return fmt.Sprint(h.From.Format("15:04-"), h.To.Format("15:04 "), h.Band)
			}, "01:45-02:45 0.75", "01:45-02:45 0.75")
		want(t, hours, brief, "00:00-01:00 a[] 360 0.25", "01:00-02:00 a[] 360 0.375", "02:00-03:00 a[] 360 0.625", "03:00-04:00 a[] 360 0.25", "09:00-10:00 a[] 6 1")
	})
}

func TestPeriodsFollowAZonesClocks(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		for station, c := range map[string]struct {
			zone, from string
			by         query.Period
			want       []string
		}{
			"a short day":     {"Europe/Paris", "2027-03-28", query.Day, []string{"28 00:00+01:00 1380", "29 00:00+02:00 1440"}},
			"a long day":      {"Europe/Paris", "2027-10-31", query.Day, []string{"31 00:00+02:00 1500", "01 00:00+01:00 1440"}},
			"no midnight":     {"America/Santiago", "2026-09-06", query.Day, []string{"06 01:00-03:00 1380", "07 00:00-03:00 1440"}},
			"an hour twice":   {"Europe/Paris", "2027-10-31 01:00", query.Hour, []string{"31 01:00+02:00 60", "31 02:00+02:00 60", "31 02:00+01:00 60"}},
			"45 minutes":      {"Asia/Kathmandu", "2027-01-10 07:00", query.Hour, []string{"10 07:00+05:45 60", "10 08:00+05:45 60"}},
			"half an hour on": {"Australia/Lord_Howe", "2027-10-03 01:00", query.Hour, []string{"03 01:00+10:30 60", "03 02:30+11:00 30", "03 03:00+11:00 60"}},
		} {
			s, run := of(station), steady(station, 50*time.Hour, 1)
			s.Zone = zone(t, c.zone)
			from, err := query.ParseTime(c.from, midnight, s.Zone)
			testkit.Must(t, err)
			run.From, run.Every = from, time.Minute
			w.count(querytest.Fixed, run)
			windows, _ := w.windows(query.OccupancyQuery{Selection: s, By: c.by})
			want(t, windows[:len(c.want)], func(w query.Window) string {
				if w.To.Sub(w.From) != time.Duration(w.Sweeps)*time.Minute {
					t.Errorf("%s: %s", station, brief(w))
				}
				return fmt.Sprint(w.From.Format("02 15:04-07:00 "), w.Sweeps)
			}, c.want...)
		}
	})
}

// noisy has a carrier in 5 of its bins for 3 seconds in 10.
func noisy(station string, length, every time.Duration, bins int) querytest.Run {
	random, run := rand.New(rand.NewPCG(1, uint64(station[0]))), steady(station, length, 0)
	run.Every, run.Bins, run.Busy = every, bins, func(at time.Time) int { return 5 * (1 - min(1, at.Second()%10/3)) }
	run.Adjust = func(levels []int16) {
		for i := range levels {
			levels[i] += int16(random.IntN(300))
		}
	}
	return run
}

func TestRecomputing(t *testing.T) {
	eachStore(t, func(t *testing.T, w world) {
		for _, station := range []string{"a", "b"} {
			sweeps := noisy(station, 40*time.Minute, time.Second, 100).Sweeps(t)
			w.write(append(querytest.Statistics(t, stats.Options{}, sweeps), sweeps...)...)
		}
		whole := func(w query.Window) string { w.Recomputed = false; text, _ := json.Marshal(w); return string(text) }
		for _, from := range []time.Time{{}, midnight.Add(15 * time.Minute)} {
			q := query.OccupancyQuery{Selection: query.Selection{Stations: []string{"a", "b"}, From: from}}
			stored, _ := w.windows(q)
			q.Recompute = &query.Recompute{}
			again, _ := w.windows(q)
			if len(stored) < 6 || stored[0].Band != 0.015 || !slices.EqualFunc(stored, again, func(a, b query.Window) bool { return whole(a) == whole(b) }) {
				t.Errorf("from %v, %d recomputed windows differ from the station's %d", from, len(again), len(stored))
			}
		}

		threshold, err := config.ParseThreshold("-102 dBm") // 5 dBµV, below all
		testkit.Must(t, err)
		plan := stats.Plan{Name: "two", Rasters: []stats.Raster{{FirstHz: 88.1e6, LastHz: 88.2e6, SpacingHz: 100e3}}}
		q := query.OccupancyQuery{Selection: of("a"), By: query.All, Recompute: &query.Recompute{Threshold: threshold, Plan: plan}}
		windows, _ := w.windows(q)
		want(t, windows, func(w query.Window) string { return fmt.Sprintln(brief(w), w.ThresholdDB, w.Plan, len(w.Channels)) }, "00:00-00:45 a[] 2400 1 5 two 2\n")
		if windows, _ = w.windows(query.OccupancyQuery{Selection: of("a"), By: query.All}); len(windows) != 1 || windows[0].Band != 0.015 {
			t.Error("recomputing changed what is stored")
		}

		stop := errors.New("enough")
		q.By = query.Quarter
		if _, err := w.Occupancy(t.Context(), q, func(query.Window) error { return stop }); !errors.Is(err, stop) {
			t.Errorf("a reader that stops got %v", err)
		}
		q.Recompute.Threshold, _ = config.ParseThreshold("20 dBuV/m")
		if _, err := w.Occupancy(t.Context(), q, into(&windows)); !errors.As(err, new(query.Mistake)) {
			t.Errorf("a threshold in another unit gave %v", err)
		}
	})
}
