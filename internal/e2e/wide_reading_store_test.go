package e2e

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"rfgate/drivers/scene"
	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/store/embedded"
	"rfgate/internal/testkit"
)

var readingStart = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

// readingStore fills a store with what stations of many kinds would have sent.
type readingStore struct {
	*testing.T
	archive *archive.Archive
	// levels are cut into sweeps of any length.
	levels  []int16
	pending []frame.Frame
	written uint64
}

// readingLevels are those of the recordings in RFGATE_SWEEPS, or else simulated.
func readingLevels(t *testing.T) (levels []int16) {
	for _, path := range recordings(t)[1:] {
		recording, err := scene.OpenRecording(path, 0, false)
		testkit.Must(t, err)
		for sweep := make([]int16, recording.Points(0)); recording.Sweep(sweep, frame.Segment{}, time.Time{}); {
			levels = append(levels, sweep...)
		}
	}
	for air, sweep := scene.NewCity(7), make([]int16, 1601); len(levels) < 2e6; levels = append(levels, sweep...) {
		air.Sweep(sweep, frame.Segment{StartHz: 88e6, StepHz: 12.5e3, Points: len(sweep)}, readingStart.Add(time.Duration(len(levels))*time.Millisecond))
	}
	return levels
}

func (s *readingStore) meta(station, task string, function frame.Function, settings frame.Settings, axis ...frame.Segment) *frame.Meta {
	if settings.Unit = frame.DBMicrovolt; axis != nil {
		settings.SetAxis(axis...)
	}
	meta, err := frame.NewMeta(frame.Summary{Station: station, Task: task, Function: function, Receiver: "rx1"}, settings)
	testkit.Must(s, err)
	return meta
}

// measure returns up to 900 different frames.
func (s *readingStore) measure(meta *frame.Meta, count int, every time.Duration, adjust func(*frame.Content)) (frames []frame.Frame) {
	for n := range min(count, 900) {
		points := meta.Settings.Points
		content := frame.Content{Levels: s.levels[(len(s.levels)/7+n*points)%(len(s.levels)-points):][:points]}
		if adjust != nil {
			adjust(&content)
		}
		data, err := content.Append(nil, &meta.Settings)
		testkit.Must(s, err)
		frames = append(frames, frame.Frame{UnixMilli: readingStart.Add(time.Duration(n) * every).UnixMilli(), Meta: meta, Data: data})
	}
	return frames
}

// repeat adds a count of frames, taking those given in turn.
func (s *readingStore) repeat(frames []frame.Frame, dataType frame.DataType, count int, every time.Duration) {
	for n := range count {
		f := frames[n%len(frames)]
		s.written++
		f.ID, f.Type, f.UnixMilli = frame.ID{Origin: 1, Sequence: s.written}, dataType, readingStart.Add(time.Duration(n)*every).UnixMilli()
		s.pending = append(s.pending, f)
	}
}

// flush writes in the order of time, as frames arrive.
func (s *readingStore) flush() {
	slices.SortStableFunc(s.pending, func(a, b frame.Frame) int { return int(min(max(a.UnixMilli-b.UnixMilli, -1), 1)) })
	for batch := range slices.Chunk(s.pending, 5000) {
		if refused, err := s.archive.Write(s.Context(), batch); err != nil || len(refused) > 0 {
			s.Fatal(err, refused)
		}
	}
	s.pending = nil
}

func (s *readingStore) raw(meta *frame.Meta, count int, every time.Duration, adjust func(*frame.Content)) {
	s.repeat(s.measure(meta, count, every, adjust), frame.TypeData, count, every)
}

// statistics repeats those of one window, of the given types.
func (s *readingStore) statistics(meta *frame.Meta, sweeps int, options stats.Options, length time.Duration, types ...frame.DataType) {
	rows := map[frame.DataType][]frame.Frame{}
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return options }, func(f frame.Frame) { rows[f.Type] = append(rows[f.Type], f) })
	for _, f := range s.measure(meta, sweeps, stats.Window/time.Duration(sweeps), nil) {
		testkit.Must(s, counter.Add(f))
	}
	counter.Stop(func(string) bool { return true })
	for _, dataType := range types {
		every := map[frame.DataType]time.Duration{frame.TypeMaxHold: time.Minute, frame.TypeDistribution: 24 * time.Hour}[dataType]
		if every == 0 {
			every = stats.Window
		}
		s.repeat(rows[dataType], dataType, int(length/every), every)
	}
}

func fillForReading(t *testing.T, dir string, scale int) {
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	rows, err := embedded.Open(filepath.Join(dir, "store.db"))
	testkit.Must(t, err)
	s := &readingStore{T: t, archive: archive.New(rows), levels: readingLevels(t)}
	band := func(startHz, stepHz float64, points int) frame.Segment {
		return frame.Segment{StartHz: startHz, StepHz: stepHz, Points: points}
	}
	scan := func(station, task string, axis ...frame.Segment) *frame.Meta {
		return s.meta(station, task, frame.FrequencyScan, frame.Settings{}, axis...)
	}
	fm, day := band(88e6, 12.5e3, 1601), 24*time.Hour
	s.raw(scan("raw", "fm", fm), 3600*scale, time.Second, nil)
	s.raw(scan("raw", "segments", band(30e6, 25e3, 2321), band(118e6, 25e3/3, 2281), band(470e6, 39062.5, 15887)), 200*scale, 18*time.Second, nil)
	list := frame.Settings{Points: 997}
	for i := range list.Points {
		list.FrequenciesHz = append(list.FrequenciesHz, 136e6+float64(i*(i+7))*125)
	}
	s.raw(s.meta("raw", "list", frame.MemoryScan, list), 1800*scale, 2*time.Second, nil)
	fixed, n := frame.Settings{FrequencyHz: 121.5e6, Readings: []frame.Reading{{Name: "level", Unit: "dBuV"}, {Name: "offset", Unit: "Hz"}}}, 0
	s.raw(s.meta("raw", "fixed", frame.FixedFrequency, fixed), 18_000*scale, 200*time.Millisecond, func(c *frame.Content) {
		n++
		c.Readings = []float32{float32(s.levels[n]) / 100, float32(n)}
	})
	s.raw(s.meta("raw", "df", frame.WidebandDirection, frame.Settings{}, band(430e6, 25e3, 401)), 1800*scale, 2*time.Second, func(c *frame.Content) {
		for _, level := range c.Levels {
			c.Bearings = append(c.Bearings, frame.Bearing(math.Abs(float64(level%360))))
		}
	})
	sound := s.meta("raw", "fixed", frame.FixedFrequency, frame.Settings{Audio: &frame.AudioFormat{Codec: "s16le", SampleRateHz: 8000, Channels: 1}})
	s.repeat(s.measure(sound, 1, 0, func(c *frame.Content) { c.Audio = make([]byte, 1600) }), frame.TypeAudio, 3000*scale, 100*time.Millisecond)

	watched := stats.Options{}
	for i := range 10 {
		watched.Watched = append(watched.Watched, stats.Channel{Name: "w" + strconv.Itoa(i), FrequencyHz: 89e6 + float64(i)*1.7e6, WidthHz: 2e5})
	}
	long := time.Duration(3*scale) * day
	s.statistics(scan("long", "fm", fm), 300, watched, long, frame.TypeOccupancy, frame.TypeMaxHold, frame.TypeDistribution, frame.TypeWatched)
	plan := stats.Plan{Name: "air", Rasters: []stats.Raster{{FirstHz: 118e6, LastHz: 137e6, SpacingHz: 25e3}}}
	s.statistics(scan("long", "plan", band(118e6, 25e3/3, 2281), band(156e6, 6250, 967)), 300, stats.Options{Plan: plan}, long, frame.TypeOccupancy)
	s.repeat([]frame.Frame{querytest.Position(t, "long", readingStart, 30.66, 104.06)}, frame.TypePosition, 10_000*scale, 10*time.Second)
	gap := testkit.GapFrames(t, "long")(frame.Gap{From: readingStart, To: readingStart.Add(time.Minute), What: "raw frames", Frames: 60, Reason: "queue_full"})
	s.repeat([]frame.Frame{gap}, frame.TypeGap, 1000*scale, time.Minute)

	for i := range 30 * scale {
		meta := scan("tasks", "t"+strconv.Itoa(i), band(30e6+float64(i)*2.5e6, 25e3, 101))
		s.statistics(meta, 15, stats.Options{}, day, frame.TypeOccupancy)
		s.raw(meta, 120, 10*time.Second, nil)
	}
	for _, id := range crowdOf(scale) {
		s.statistics(scan(id, "fm", band(88e6, 50e3, 401)), 15, stats.Options{}, day/2, frame.TypeOccupancy)
		s.repeat([]frame.Frame{querytest.Position(t, id, readingStart, 30.66, 104.06)}, frame.TypePosition, 300, time.Hour)
	}
	s.flush()
	testkit.Must(t, rows.Close())
}
