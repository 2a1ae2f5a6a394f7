package stats_test

import (
	"fmt"
	"math"
	"testing"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// scene says for each bin and sweep what is on the air.
type scene struct {
	name           string
	points, sweeps int
	revisit        int64
	// duty is in tenths.
	duty func(bin int) int
	// lift raises noise and carrier alike, in hundredths of a dB.
	lift func(bin, sweep int) int
}

func oneCarrier(bin int) int { return map[bool]int{true: 3}[bin == 100] }

func twoThirds(duty int, full func(bin int) bool) func(int) int {
	return func(bin int) int {
		if full(bin) && bin != 100 {
			return duty
		}
		return oneCarrier(bin)
	}
}

func inBlock(bin int) bool     { return bin < 400 }
func interleaved(bin int) bool { return bin%3 != 0 }

var scenes = []scene{
	{"one carrier", 600, 400, 1000, oneCarrier, nil},
	{"two-thirds full in a block", 600, 400, 1000, twoThirds(10, inBlock), nil},
	{"two-thirds full interleaved", 600, 400, 1000, twoThirds(10, interleaved), nil},
	{"two-thirds keyed together", 600, 400, 1000, twoThirds(3, inBlock), nil},
	{"1000 sweeps a second", 600, 1000, 1, twoThirds(10, inBlock), nil},
	{"a sweep a window", 600, 200, window, twoThirds(10, interleaved), nil},
	{"floor slopes 20 dB", 600, 400, 1000, oneCarrier, func(bin, _ int) int { return bin * 2000 / 600 }},
	{"floor drifts 20 dB", 600, 400, 1000, oneCarrier, func(_, sweep int) int { return 5 * sweep }},
	{"single frequency", 1, 1000, 100, func(int) int { return 3 }, nil},
	{"five frequencies", 5, 1000, 2000, func(bin int) int { return []int{3, 10, 0, 10, 10}[bin] }, nil},
}

func TestMeasuredThreshold(t *testing.T) {
	for _, averaged := range []int{1, 4, 10, 100} {
		a := newAir(averaged)
		for _, s := range scenes {
			t.Run(fmt.Sprintf("%s/averaged %d", s.name, averaged), func(t *testing.T) {
				b := newBench(t, stats.Options{})
				meta := b.band(s.points)
				for i := range s.sweeps {
					b.sweep(meta, start+int64(i)*s.revisit, sweepOf(s.points, func(bin int) int16 {
						// Ten bursts in all, each longer than the noise is looked at.
						level := a.level((i*100/s.sweeps+9)%10 < s.duty(bin))
						if s.lift != nil {
							level += int16(s.lift(bin, i))
						}
						return level
					})...)
				}
				var byDuty [11]stats.Count
				for bin, f := range b.sum().Bins {
					byDuty[s.duty(bin)].Add(f.Count)
				}
				for duty, c := range byDuty {
					if c.Observed > 0 {
						t.Logf("duty %d0%%: %.3f%%", duty, 100*c.Occupancy())
						b.near("occupancy", c.Occupancy(), float64(duty)/10, 0.01)
						b.near("unsure", float64(c.Unsure), 0, 0)
					}
				}
			})
		}
	}
}

func TestNoiseAloneIsFreeFromTheFirstSweep(t *testing.T) {
	for _, averaged := range []int{1, 4, 10, 100} {
		a := newAir(averaged)
		for _, size := range [][2]int{{1601, 1}, {1601, 100}, {1, 900}} {
			b := newBench(t, stats.Options{})
			meta := b.band(size[0])
			for i := range size[1] {
				b.sweep(meta, start+int64(i)*1000, sweepOf(size[0], func(int) int16 { return a.level(false) })...)
			}
			// One steady frequency by itself may as well be a carrier, and gets no figure.
			if got := b.sum().Band().Occupancy(); size[0] > 1 || !math.IsNaN(got) {
				b.near(fmt.Sprint("occupancy of ", size, " averaged ", averaged), got, 0, 0.005)
			}
		}
	}
}

func TestSegmentsHaveTheirOwnFloors(t *testing.T) {
	b, a := newBench(t, stats.Options{}), newAir(10)
	settings := frame.Settings{Unit: frame.DBMilliwatt}
	settings.SetAxis(frame.Segment{StartHz: 1e6, StepHz: 1e3, Points: 200}, frame.Segment{StartHz: 2e6, StepHz: 1e3, Points: 200})
	for i := range int64(20) {
		b.sweep(b.meta(frame.FrequencyScan, settings), start+i*1000, sweepOf(400, func(bin int) int16 {
			return a.level(bin%200 == 50) + int16(bin/200*3000)
		})...)
	}
	b.near("occupancy", b.sum().Band().Occupancy(), 2.0/400, 0.001)
}

func TestSingleFrequency(t *testing.T) {
	for name, c := range map[string]struct {
		on        func(second int64) bool
		occupancy float64
		unsure    bool
	}{
		"always on is unknown, not free": {func(int64) bool { return true }, math.NaN(), true},
		"on for whole windows once seen": {func(s int64) bool { return s >= 270 }, 0.9, false},
		"on at first":                    {func(s int64) bool { return s < 540 }, 0.2, false},
	} {
		t.Run(name, func(t *testing.T) {
			b, a := newBench(t, stats.Options{}), newAir(10)
			meta := b.meta(frame.FixedFrequency, frame.Settings{FrequencyHz: 121.5e6,
				Readings: []frame.Reading{{Name: "frequency_offset", Unit: "Hz"}, {Name: "level", Unit: "dBuV"}}})
			for s := range int64(2700) {
				b.must(b.Add(b.frame(meta, start+s*1000, frame.Content{Readings: []float32{5, float32(a.level(c.on(s))) / 100}})))
			}
			sum := b.sum()
			if got := sum.Band().Occupancy(); !math.IsNaN(got) || !math.IsNaN(c.occupancy) {
				b.near("occupancy", got, c.occupancy, 0.005)
			}
			if f := sum.Channels[0]; (f.Unsure > 0) != c.unsure || f.FrequencyHz != 121.5e6 || sum.Meta.Settings.Unit != frame.DBMicrovolt {
				t.Errorf("got %+v in %s", f, sum.Meta.Settings.Unit)
			}
		})
	}
}

func TestSignalAsWideAsTheBandIsMarked(t *testing.T) {
	b, a := newBench(t, stats.Options{}), newAir(10)
	for i := range int64(200) {
		b.sweep(b.band(100), start+i*1000, sweepOf(100, func(int) int16 { return a.level(i >= 100) })...)
	}
	if b.sum().Band().Unsure == 0 {
		t.Error("the figure is not marked")
	}
}

func TestTheWeakEdgesOfHopsDoNotLowerTheFloor(t *testing.T) {
	b, air := newBench(t, stats.Options{}), newAir(100)
	meta := b.meta(frame.FrequencyScan, frame.Settings{Unit: frame.DBUncalibrated, Points: 640, StartHz: 1e8, StepHz: 1e5, HopPoints: 32})
	for i := range int64(20) {
		b.sweep(meta, 1000*i, sweepOf(640, func(bin int) int16 {
			fromEdge := min(bin%32, 31-bin%32)
			return air.level(bin == 48) - int16(200*max(0, 4-fromEdge))
		})...)
	}
	b.near("the band", b.sum().Band().Occupancy(), 1.0/640, 0.001)
}
