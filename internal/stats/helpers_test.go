package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/stats"
)

const (
	minute = 60_000
	window = 15 * minute
	day    = 96 * window
	start  = int64(20_000) * day
	// noiseDB is the mean power of simulated noise.
	noiseDB = -100
)

// bench is a Counter and all that it emitted.
type bench struct {
	testing.TB
	*stats.Counter
	options  stats.Options
	emitted  []frame.Frame
	sequence uint64
}

func newBench(t testing.TB, options stats.Options) *bench {
	b := &bench{TB: t, options: options}
	b.Counter = b.newCounter()
	return b
}

func (b *bench) newCounter() *stats.Counter {
	return stats.NewCounter(func(frame.Summary) stats.Options { return b.options }, func(f frame.Frame) {
		b.must(f.Check())
		b.emitted = append(b.emitted, f)
	})
}

func (b *bench) must(err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

func (b *bench) restart() {
	snapshot, err := b.MarshalBinary()
	b.must(err)
	b.Counter = b.newCounter()
	b.must(b.UnmarshalBinary(snapshot))
}

func (b *bench) meta(function frame.Function, settings frame.Settings) *frame.Meta {
	meta, err := frame.NewMeta(frame.Summary{Station: "s", Task: "t", Function: function}, settings)
	b.must(err)
	return meta
}

// band has bins from 100 MHz on, 1 kHz apart.
func (b *bench) band(points int) *frame.Meta {
	settings := frame.Settings{Unit: frame.DBMilliwatt}
	settings.SetAxis(frame.Segment{StartHz: 100e6, StepHz: 1000, Points: points})
	return b.meta(frame.FrequencyScan, settings)
}

func (b *bench) frame(meta *frame.Meta, at int64, content frame.Content) frame.Frame {
	data, err := content.Append(nil, &meta.Settings)
	b.must(err)
	b.sequence++
	return frame.Frame{ID: frame.ID{Origin: 7, Sequence: b.sequence}, UnixMilli: at, Meta: meta, Data: data}
}

func (b *bench) sweep(meta *frame.Meta, at int64, values ...int16) {
	b.must(b.Add(b.frame(meta, at, frame.Content{Levels: values})))
}

func (b *bench) rows(dataType frame.DataType) (rows []frame.Frame) {
	b.Stop(func(string) bool { return true })
	for _, f := range b.emitted {
		if f.Type == dataType {
			rows = append(rows, f)
		}
	}
	return rows
}

func (b *bench) sum() *stats.Occupancy {
	var sum stats.Occupancy
	for _, f := range b.rows(frame.TypeOccupancy) {
		b.must(sum.AddFrame(f))
	}
	return &sum
}

func (b *bench) near(what string, got, want, tolerance float64) {
	if !(math.Abs(got-want) <= tolerance) {
		b.Helper()
		b.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

func fixed(db float64) stats.Options {
	return stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: db}}
}

// air draws levels of complex Gaussian noise, alone or with a carrier 20 dB over it.
type air struct {
	*rand.Rand
	idle, carrier []int16
}

func newAir(averaged int) *air {
	a := &air{Rand: rand.New(rand.NewPCG(1, uint64(averaged)))}
	level := func(amplitude float64) int16 {
		power := 0.0
		for range averaged {
			i, q := amplitude+a.NormFloat64()/math.Sqrt2, a.NormFloat64()/math.Sqrt2
			power += i*i + q*q
		}
		return levels.FromDB(noiseDB + 10*math.Log10(power/float64(averaged)))
	}
	for range 10_000 {
		a.idle, a.carrier = append(a.idle, level(0)), append(a.carrier, level(10))
	}
	return a
}

func (a *air) level(on bool) int16 {
	if on {
		return a.carrier[a.IntN(len(a.carrier))]
	}
	return a.idle[a.IntN(len(a.idle))]
}

func sweepOf(points int, level func(bin int) int16) []int16 {
	values := make([]int16, points)
	for bin := range values {
		values[bin] = level(bin)
	}
	return values
}
