package stats_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/stats"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTextbookVector(t *testing.T) {
	b := newBench(t, stats.Options{Threshold: stats.Threshold{Rule: stats.Textbook}})
	b.sweep(b.band(10), start, -10000, -9800, -9700, -9600, -9500, -9400, -9300, -8000, -7000, -6000)
	band := b.sum().Band()
	b.near("threshold", band.ThresholdDB(), -93.886, 0.005)
	b.near("band occupancy", band.Occupancy(), 0.4, 0)
}

func TestChannelVector(t *testing.T) {
	// The second bin of each channel is nearer its centre; power needs both bins at 1 dB.
	for rule, want := range map[stats.ChannelRule][2]float64{stats.Maximum: {0.75, 0.25}, stats.Centre: {0.5, 0}, stats.Power: {0.25, 0}} {
		options := fixed(0)
		options.Plan = stats.Plan{Rule: rule, Rasters: []stats.Raster{{FirstHz: 90_000_600, LastHz: 110e6, SpacingHz: 2000}}}
		b := newBench(t, options)
		for i, sweep := range [][]int16{{100, -500, 0, 0}, {100, 100, 0, 0}, {0, 0, 0, 0}, {-500, 100, 100, -500}} {
			b.sweep(b.band(4), start+int64(i)*1000, sweep...)
		}
		sum := b.sum()
		b.near("channels", float64(len(sum.Channels)), 2, 0)
		b.near("first channel", sum.Channels[0].Occupancy(), want[0], 0)
		b.near("second channel", sum.Channels[1].Occupancy(), want[1], 0)
		b.near("resource occupancy", sum.Resource().Occupancy(), (want[0]+want[1])/2, 0)
		b.near("band occupancy", sum.Band().Occupancy(), 0.3125, 0)
		narrowed := sum.Narrow(100_002_000, 101e6)
		b.near("narrowed band", narrowed.Band().Occupancy(), 0.125, 0)
		b.near("narrowed channel", narrowed.Channels[0].FrequencyHz, 100_002_600, 0)
		if !errors.Is(sum.Add(narrowed), stats.ErrNotComparable) {
			t.Error("a narrowed sum was added to a whole one")
		}
		b.must(narrowed.Add(sum.Narrow(100_001_900, 102e6)))
		b.near("doubled samples", float64(narrowed.Band().Observed), 16, 0)
	}
}

func TestPlanBesideTheBandAndCountsOnly(t *testing.T) {
	options := fixed(0)
	options.Plan.Channels = []stats.Channel{{FrequencyHz: 1e6, WidthHz: 1e3}}
	b := newBench(t, options)
	b.sweep(b.band(2), start, 0, 1)
	b.near("channels", float64(len(b.sum().Channels)), 0, 0)
	sum := stats.Occupancy{CountsOnly: true}
	b.must(sum.AddFrame(b.rows(frame.TypeOccupancy)[0]))
	b.near("occupancy", sum.Band().Occupancy(), 0.5, 0)
}

func TestTimeWeightingVector(t *testing.T) {
	b := newBench(t, fixed(0))
	for _, visit := range [][2]int64{{0, 1}, {2, 1}, {3, 0}, {9, 0}, {10, 1}} {
		b.sweep(b.band(1), start+1000*visit[0], int16(visit[1]))
	}
	if got, want := b.sum().Band().Count, (stats.Count{Busy: 3, Observed: 5, BusyMillis: 3000, ObservedMillis: 10_000}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOutageAndMissingBinsAreUnobserved(t *testing.T) {
	b := newBench(t, fixed(0))
	for _, second := range []int64{0, 1, 2, 600, 601} {
		b.sweep(b.band(2), start+1000*second, 1, levels.Missing)
	}
	sum := b.sum()
	b.near("observed", float64(sum.ObservedMillis), 3000, 0)
	b.near("occupancy", sum.Band().Occupancy(), 1, 0)
	if !math.IsNaN(sum.Bins[1].Occupancy()) {
		t.Errorf("the missing bin has %+v", sum.Bins[1])
	}
}

func TestPartialRows(t *testing.T) {
	for name, c := range map[string]struct {
		between    func(*bench)
		at         int64
		points     int
		comparable bool
	}{
		"clock put back":       {func(*bench) {}, start - 1, 1, true},
		"late frame":           {func(b *bench) { b.Advance(start + window) }, start + 1, 1, true},
		"other settings":       {func(*bench) {}, start + 1, 2, false},
		"other options":        {func(b *bench) { b.options = fixed(1) }, start + 1, 1, false},
		"restored under other": {func(b *bench) { b.options = fixed(1); b.restart() }, start + 1, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, fixed(0))
			b.sweep(b.band(1), start, 0)
			c.between(b)
			b.sweep(b.band(c.points), c.at, make([]int16, c.points)...)
			rows := b.rows(frame.TypeOccupancy)
			if len(rows) != 2 || rows[0].ID == rows[1].ID {
				t.Fatalf("got %v", rows)
			}
			sum, err := stats.DecodeOccupancy(rows[0])
			b.must(err)
			key, err := stats.OccupancyKey(rows[1])
			b.must(err)
			if err := sum.AddFrame(rows[1]); (err == nil) != c.comparable || (key == sum.Key()) != c.comparable {
				t.Errorf("summing gave %v", err)
			}
		})
	}
}

func TestManySettingsLoseNoSweep(t *testing.T) {
	b := newBench(t, stats.Options{})
	for i := range 600 {
		b.sweep(b.band(1+i%300), start+int64(i), make([]int16, 1+i%300)...)
	}
	var sweeps int64
	for _, f := range b.rows(frame.TypeMaxHold) {
		span, err := stats.DecodeMaxHold(f)
		b.must(err)
		sweeps += span.Sweeps
	}
	b.near("sweeps", float64(sweeps), 600, 0)
}

func TestWorstClockIsCarried(t *testing.T) {
	b := newBench(t, stats.Options{})
	for _, clock := range []frame.Clock{{Source: frame.ClockNTP, Uncertainty: time.Second}, {}, {Source: frame.ClockCenter}} {
		b.must(b.Add(b.frame(b.band(1), start, frame.Content{Stamp: frame.Stamp{Clock: clock}, Levels: []int16{0}})))
	}
	if got := b.sum().Clock; got != (frame.Clock{Source: frame.ClockUnsynced, Uncertainty: time.Second}) {
		t.Errorf("got %+v", got)
	}
}

func TestOwnOutputIsIgnored(t *testing.T) {
	b, again := newBench(t, stats.Options{UploadEvery: time.Second}), newBench(t, stats.Options{})
	b.sweep(b.band(1), start, 0)
	b.near("uploads", b.rows(frame.TypeData)[0].Meta.Settings.MaxHoldSeconds, 1, 0)
	for _, f := range b.emitted {
		b.must(again.Add(f))
	}
	b.near("rows", float64(len(again.rows(frame.TypeOccupancy))), 0, 0)
}

func TestBadOptionsAreRefused(t *testing.T) {
	for name, options := range map[string]stats.Options{
		"level":    fixed(math.NaN()),
		"spacing":  {Plan: stats.Plan{Rasters: []stats.Raster{{FirstHz: 1, LastHz: 2}}}},
		"too many": {Plan: stats.Plan{Rasters: []stats.Raster{{LastHz: 1e9, SpacingHz: 1}}}},
		"watched":  {Watched: []stats.Channel{{FrequencyHz: -1}}},
	} {
		b := newBench(t, options)
		if b.Add(b.frame(b.band(200), start, frame.Content{Levels: make([]int16, 200)})) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func heap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestMemoryAndRowsAreBounded(t *testing.T) {
	for _, c := range []struct{ points, sweeps, megabytes int }{{1601, 70, 2}, {100_000, 34, 30}, {levels.MaxPoints, 1, 50}} {
		b, random := newBench(t, stats.Options{}), rand.New(rand.NewPCG(1, 2))
		meta, before := b.band(c.points), heap()
		for i := range c.sweeps {
			b.sweep(meta, start+int64(i), sweepOf(c.points, func(int) int16 { return int16(random.IntN(12000) - 13000) })...)
		}
		used := float64(heap()-before) / 1e6
		t.Logf("%d points: %.1f MB", c.points, used)
		b.near("megabytes", used, 0, float64(c.megabytes))
		b.near("samples", float64(b.sum().Band().Observed), float64(min(c.points, 100_000)*c.sweeps), 0)
		_, err := stats.DecodeDistribution(b.rows(frame.TypeDistribution)[0])
		b.must(err)
	}
}

func (b *bench) livelyFrames() (frames []frame.Frame) {
	a, meta := newAir(1), b.band(1601)
	for range 100 {
		values := sweepOf(1601, func(bin int) int16 { return a.level(bin%3 == 0 && a.IntN(2) == 0) / 50 * 50 })
		frames = append(frames, b.frame(meta, start, frame.Content{Levels: values}))
	}
	return frames
}

func BenchmarkAdd(b *testing.B) {
	frames := newBench(b, stats.Options{}).livelyFrames()
	run := func(name string, revisit int64, add func(frame.Frame) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				f := frames[i%len(frames)]
				if f.UnixMilli += int64(i) * revisit; add(f) != nil {
					b.Fatal("refused")
				}
			}
		})
	}
	run("decoding alone", 0, new(frame.Content).Decode)
	run("1000 a second", 1, newBench(b, stats.Options{}).Add)
	run("1 a second", 1000, newBench(b, stats.Options{}).Add)
}

func BenchmarkSumMonth(b *testing.B) {
	c := newBench(b, stats.Options{})
	for i, f := range c.livelyFrames() {
		f.UnixMilli += int64(i) * 1000
		c.must(c.Add(f))
	}
	row := c.rows(frame.TypeOccupancy)[0]
	for name, countsOnly := range map[string]bool{"with levels": false, "counts only": true} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sum := stats.Occupancy{CountsOnly: countsOnly}
				for range 2880 {
					c.must(sum.AddFrame(row))
				}
			}
		})
	}
}
