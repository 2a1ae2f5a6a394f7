package recount_test

import (
	"testing"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/center/recount"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

var midnight = time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	t       *testing.T
	archive *archive.Archive
}

// sweeps are a second apart. Each of the settings takes its turn.
func (x fixture) sweeps(clock frame.ClockSource, from time.Duration, count, settings int) (frames []frame.Frame) {
	for i := range count {
		s := frame.Settings{Unit: frame.DBMilliwatt}
		s.SetAxis(frame.Segment{StartHz: 1e8 + float64(i%settings), StepHz: 1e4, Points: 4})
		meta, err := frame.NewMeta(frame.Summary{Station: "s", Task: "import", Function: frame.FrequencyScan}, s)
		testkit.Must(x.t, err)
		content := frame.Content{Stamp: frame.Stamp{Clock: frame.Clock{Source: clock}}, Levels: []int16{-9000, -9100, -3000, -9050}}
		data, err := content.Append(nil, &s)
		testkit.Must(x.t, err)
		frames = append(frames, frame.Frame{ID: frame.ID{Origin: uint64(clock)}, UnixMilli: midnight.Add(from).UnixMilli() + 1000*int64(i), Meta: meta, Data: data})
	}
	_, err := x.archive.WriteImported(x.t.Context(), frames)
	testkit.Must(x.t, err)
	return frames
}

// want counts, and checks that every kind of row adds up to so many sweeps.
func (x fixture) want(sweeps int64) {
	x.t.Helper()
	_, left, err := recount.New(x.archive, x.archive.Write, testkit.Log(x.t)).Count(x.t.Context(), time.Time{}, time.Hour)
	testkit.Must(x.t, err)
	for day, err := range x.archive.Uncounted(x.t.Context(), time.Now().Add(time.Hour)) {
		testkit.Must(x.t, err)
		x.t.Errorf("%v is still uncounted, and %d are said to be left", day, left)
	}
	for _, dataType := range []frame.DataType{frame.TypeOccupancy, frame.TypeMaxHold, frame.TypeDistribution} {
		var got int64
		for f, err := range x.archive.Frames(x.t.Context(), archive.Query{Station: "s", Types: []frame.DataType{dataType}}) {
			testkit.Must(x.t, err)
			span, err := stats.SpanOf(f)
			testkit.Must(x.t, err)
			got += span.Sweeps
		}
		if got != sweeps {
			x.t.Errorf("rows of type %d hold %d sweeps, want %d", dataType, got, sweeps)
		}
	}
}

func onEachStore(t *testing.T, test func(fixture)) {
	storetest.Each(t, func(t *testing.T, s store.Store) { test(fixture{t, archive.New(s)}) })
}

func TestImportsAddUpInAnyOrderAndCountOnce(t *testing.T) {
	onEachStore(t, func(x fixture) {
		x.sweeps(frame.ClockImported, 5*time.Minute, 100, 1)
		x.want(100)
		x.sweeps(frame.ClockImported, -30*time.Second, 90, 1) // earlier, and across midnight
		x.want(190)
		x.sweeps(frame.ClockImported, 5*time.Minute, 130, 1) // the first file, grown
		x.want(220)
	})
}

func TestAStationsOwnSweepsAreLeftToItsOwnStatistics(t *testing.T) {
	onEachStore(t, func(x fixture) {
		x.sweeps(frame.ClockNTP, 0, 50, 1)
		x.sweeps(frame.ClockImported, 0, 20, 1)
		x.want(20)
	})
}

func TestFiguresOfExpiredSweepsStay(t *testing.T) {
	onEachStore(t, func(x fixture) {
		old := x.sweeps(frame.ClockImported, 0, 30, 1)
		x.want(30)
		now, err := x.archive.Now(x.t.Context())
		testkit.Must(x.t, err)
		testkit.Must(x.t, x.archive.Delete(x.t.Context(), old, now))
		x.sweeps(frame.ClockImported, 40*time.Second, 10, 1)
		x.want(40)
		x.sweeps(frame.ClockImported, 0, 30, 1)
		x.want(40)
	})
}

func TestPartialRowsOfManySettingsCountOnce(t *testing.T) {
	onEachStore(t, func(x fixture) {
		x.sweeps(frame.ClockImported, 5*time.Minute, 600, 300)
		x.want(600)
		x.sweeps(frame.ClockImported, 0, 300, 300)
		x.want(900)
	})
}
