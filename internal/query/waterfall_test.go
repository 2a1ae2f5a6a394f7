package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

var pictureStart = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// picturing stores sweeps, or only what a station makes of them.
func picturing(t *testing.T, s store.Store, withRaw bool, sweeps []frame.Frame) query.Engine {
	var frames []frame.Frame
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return querytest.Fixed }, func(f frame.Frame) { frames = append(frames, f) })
	for _, f := range sweeps {
		testkit.Must(t, counter.Add(f))
	}
	if counter.Stop(func(string) bool { return true }); withRaw {
		frames = append(frames, sweeps...)
	}
	_, err := archive.New(s).Write(t.Context(), frames)
	testkit.Must(t, err)
	return query.New(archive.New(s))
}

// sketch shows a busy cell as #, a free one as a dot, and one that was not measured as a dash.
func sketch(g query.Grid) string {
	var rows []string
	for row := range slices.Chunk(g.Values, max(g.Columns, 1)) {
		text := ""
		for _, v := range row {
			text += map[int16]string{4000: "#", 1000: ".", levels.Missing: "-"}[v]
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, " ")
}

func TestWaterfallKeepsABurstAndShowsAGap(t *testing.T) {
	run := querytest.Run{Station: "s", Task: "fm", From: pictureStart, For: 4 * time.Minute, Every: 10 * time.Second, Bins: 1000, Busy: querytest.Always(0)}
	sweeps := run.Sweeps(t)
	run.From, run.For, run.Adjust = pictureStart.Add(70*time.Second+time.Millisecond), time.Second, func(levels []int16) { levels[777] = 4000 }
	sweeps = slices.Concat(sweeps[:8], run.Sweeps(t), sweeps[8:12], sweeps[18:])
	const binHz = 25e3
	for name, test := range map[string]struct {
		withRaw      bool
		from, length time.Duration
		minHz, maxHz float64
		size         query.Size
		want         string
	}{
		"a day in one row":          {true, 0, 24 * time.Hour, 0, 0, query.Size{Rows: 1, Columns: 4}, "...#"},
		"by the minute":             {true, 0, 5 * time.Minute, 0, 0, query.Size{Rows: 5, Columns: 4}, ".... ...# ---- .... ----"},
		"with no raw sweeps":        {false, 0, 5 * time.Minute, 0, 0, query.Size{Rows: 5, Columns: 4}, ".... ...# ---- .... ----"},
		"a column for each bin":     {true, time.Minute, time.Minute, 88e6 + 776*binHz, 88e6 + 778*binHz, query.Size{Rows: 3, Columns: 99}, ".#. ... ..."},
		"rows finer than sweeps":    {true, 80 * time.Second, 110 * time.Second, 0, 0, query.Size{Rows: 22, Columns: 1}, ". . . . . . . - - - - - - - - - - - - - . -"},
		"between two sweeps":        {true, 72 * time.Second, 5 * time.Second, 0, 0, query.Size{Rows: 1, Columns: 4}, ""},
		"frequencies never swept":   {true, 0, time.Minute, 1e9, 2e9, query.Size{Rows: 1, Columns: 2}, "--"},
		"times with nothing at all": {true, time.Hour, time.Hour, 0, 0, query.Size{Rows: 2, Columns: 2}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			from := pictureStart.Add(test.from)
			s := query.Selection{Stations: []string{"s"}, Task: "fm", From: from, To: from.Add(test.length), MinHz: test.minHz, MaxHz: test.maxHz}
			w, err := picturing(t, storetest.Embedded(t), test.withRaw, sweeps).Waterfall(t.Context(), s, test.size)
			if got := sketch(w.Grid); err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}

func TestSpectrumAndTasksFindTheLatest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		from := time.Now().Add(-time.Minute).Truncate(time.Second)
		live := querytest.Run{Station: "s", Task: "fm", From: from, For: 3 * time.Second, Every: time.Second, Bins: 3, Busy: func(at time.Time) int { return 3 - int(at.Sub(from).Seconds()) }}
		ended := live
		ended.Task, ended.From = "old", from.AddDate(0, 0, -20)
		engine := picturing(t, s, true, slices.Concat(ended.Sweeps(t), live.Sweeps(t)))

		selection := query.Selection{Stations: []string{"s"}, Task: "fm", From: from.Add(time.Millisecond)}
		w, err := engine.Spectrum(t.Context(), selection, 100)
		if last := from.Add(2 * time.Second); err != nil || sketch(w.Grid) != "##. #.." || !w.To.Equal(last) {
			t.Errorf("got %q until %v, and %v", sketch(w.Grid), w.To, err)
		}
		tasks, err := engine.Tasks(t.Context(), query.Selection{Stations: []string{"s"}})
		testkit.Must(t, err)
		got := ""
		for _, task := range tasks {
			got += fmt.Sprintf("%s %d %g %v;", task.Task, task.Points, task.StopHz, task.Last.Sub(from).Round(24*time.Hour))
		}
		if want := "fm 3 8.805e+07 0s;old 3 8.805e+07 -480h0m0s;"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestBearingsOfTheChosenBins(t *testing.T) {
	settings := frame.Settings{Unit: frame.DBMicrovolt, Points: 4, StartHz: 100, StepHz: 10}
	meta, err := frame.NewMeta(frame.Summary{Station: "s", Task: "df", Function: frame.WidebandDirection}, settings)
	testkit.Must(t, err)
	content := frame.Content{Levels: []int16{900, 500, 100, 100}, Bearings: []int16{frame.Bearing(10), frame.Bearing(359.7), frame.Bearing(90), levels.Missing}}
	data, err := content.Append(nil, &settings)
	testkit.Must(t, err)
	engine := picturing(t, storetest.Embedded(t), true, []frame.Frame{{UnixMilli: pictureStart.UnixMilli(), Meta: meta, Data: data}})
	b, err := engine.Bearings(t.Context(), query.Selection{Stations: []string{"s"}, Task: "df", MinHz: 110})
	if want := [360]int64{0: 1, 90: 1}; err != nil || b.Counts != want || b.Latest != 359.7 {
		t.Errorf("got %v and %v", b, err)
	}
}

func TestWaterfallFollowsAChangeOfSettings(t *testing.T) {
	scan := func(unit frame.Unit, points int) frame.Settings {
		return frame.Settings{Unit: unit, Points: points, StartHz: 88e6, StepHz: 25e3}
	}
	for name, test := range map[string]struct {
		first, then frame.Settings
		want        string
	}{
		"wider":        {scan(frame.DBMicrovolt, 2), scan(frame.DBMicrovolt, 4), "dBuV 0 .#-- ...#"},
		"narrower":     {scan(frame.DBMicrovolt, 4), scan(frame.DBMicrovolt, 2), "dBuV 0 ...# .#--"},
		"another unit": {scan(frame.DBMicrovolt, 2), scan(frame.DBMilliwatt, 3), "dBm 1 --- ..#"},
	} {
		t.Run(name, func(t *testing.T) {
			engine := picturing(t, storetest.Embedded(t), true, []frame.Frame{busyAtTheTop(t, test.first, 0), busyAtTheTop(t, test.then, time.Minute)})
			s := query.Selection{Stations: []string{"s"}, Task: "fm", From: pictureStart, To: pictureStart.Add(2 * time.Minute)}
			w, err := engine.Waterfall(t.Context(), s, query.Size{Rows: 2, Columns: 99})
			if got := fmt.Sprint(w.Unit, " ", w.OtherUnit, " ", sketch(w.Grid)); err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}

func busyAtTheTop(t *testing.T, settings frame.Settings, after time.Duration) frame.Frame {
	meta, err := frame.NewMeta(frame.Summary{Station: "s", Task: "fm", Function: frame.FrequencyScan}, settings)
	testkit.Must(t, err)
	data, err := (&frame.Content{Levels: append(slices.Repeat([]int16{1000}, settings.Points-1), 4000)}).Append(nil, &settings)
	testkit.Must(t, err)
	return frame.Frame{ID: frame.ID{Origin: frame.NewOrigin()}, UnixMilli: pictureStart.Add(after).UnixMilli(), Meta: meta, Data: data}
}

func TestAListedFrequencyDoesNotHideItsNeighbour(t *testing.T) {
	listed := frame.Settings{Unit: frame.DBMicrovolt, Points: 2, FrequenciesHz: []float64{100_499_200, 100_501_200}}
	s := query.Selection{Stations: []string{"s"}, Task: "fm", From: pictureStart, To: pictureStart.Add(time.Minute), MinHz: 100e6, MaxHz: 101e6}
	w, err := picturing(t, storetest.Embedded(t), true, []frame.Frame{busyAtTheTop(t, listed, 0)}).Waterfall(t.Context(), s, query.Size{Rows: 1, Columns: 1000})
	if got := strings.Trim(sketch(w.Grid), "-"); err != nil || got != "......######" || !slices.Equal(w.ListedHz, listed.FrequenciesHz) {
		t.Errorf("got %q at %v, and %v", got, w.ListedHz, err)
	}
}

func TestATaskIsFoundByItsFirstMaxHold(t *testing.T) {
	var holds []frame.Frame
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return querytest.Fixed }, func(f frame.Frame) { holds = append(holds, f) })
	for _, f := range (querytest.Run{Station: "s", Task: "fm", From: pictureStart, For: 90 * time.Second, Every: 10 * time.Second, Bins: 3, Busy: querytest.Always(1)}).Sweeps(t) {
		testkit.Must(t, counter.Add(f))
	}
	stored := archive.New(storetest.Embedded(t))
	_, err := stored.Write(t.Context(), holds)
	testkit.Must(t, err)
	tasks, err := query.New(stored).Tasks(t.Context(), query.Selection{Stations: []string{"s"}})
	if err != nil || len(tasks) != 1 || !tasks[0].Last.Equal(pictureStart.Add(50*time.Second)) {
		t.Errorf("got %v and %v", tasks, err)
	}
}
