// Package scene makes the spectra that the simulators measure.
package scene

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// Source gives a simulator its sweeps. It is safe for concurrent use.
type Source interface {
	// Points returns how many points a sweep has when this many are asked for.
	Points(asked int) int
	// Sweep fills values, one for each point of axis, with hundredths of a dBµV.
	// It returns false when the source has no more sweeps.
	Sweep(values []int16, axis frame.Segment, at time.Time) bool
}

// Air is a made-up radio environment: a noise floor, steady broadcast carriers,
// and narrow channels that come and go. Its transmitters depend only on the seed,
// the frequency and the time, so every task and instrument finds the same ones.
type Air struct {
	seed uint64
	// city adds channels that stay on for minutes, and makes the day busier than the night.
	city bool

	mu     sync.Mutex
	random *rand.Rand
	// The transmitters of each axis in use, since finding them costs more than a sweep.
	transmitters map[frame.Segment][]transmitter
	signal       []float64
}

// NewAir returns the environment that belongs to a seed.
func NewAir(seed uint64) *Air {
	return &Air{seed: seed, random: rand.New(rand.NewPCG(seed, 1)), transmitters: map[frame.Segment][]transmitter{}}
}

// NewCity is NewAir with a pattern that shows over hours and days.
func NewCity(seed uint64) *Air {
	a := NewAir(seed)
	a.city = true
	return a
}

// dutyAt is lowest at about 3 in the morning, by the host's clock.
func (a *Air) dutyAt(t transmitter, at time.Time) float64 {
	if !a.city || t.duty == 1 {
		return t.duty
	}
	at = at.Truncate(t.turn)
	hour := float64(at.Hour()) + float64(at.Minute())/60
	return t.duty * (0.85 - 0.75*math.Cos((hour-3)*math.Pi/12))
}

const (
	noiseFloorDB = 5.0
	// Like most monitoring receivers, the simulated one reports half decibels.
	stepsPerDB = 2
	// Each slot of the spectrum holds at most one transmitter.
	slotHz = 100e3
	// Above this there is only noise, which bounds the work for any axis.
	highestHz    = 40e9
	maxKnownAxes = 64
)

type transmitter struct {
	slot              uint64
	centreHz, widthHz float64
	peakDB            float64
	// duty is the share of the time on the air, in turns of this length.
	duty float64
	turn time.Duration
}

// Points implements Source.
func (*Air) Points(asked int) int { return asked }

// Sweep implements Source.
func (a *Air) Sweep(values []int16, axis frame.Segment, at time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.signal = append(a.signal[:0], make([]float64, len(values))...)
	for _, t := range a.transmittersOn(axis) {
		if a.draw(t.slot, 16+uint64(at.UnixNano()/int64(t.turn))) < a.dutyAt(t, at) {
			t.add(a.signal, axis, a.random.NormFloat64()*0.7)
		}
	}
	for i := range values {
		// The mean of four exponential powers, as from a detector that averages briefly.
		noise := (a.random.ExpFloat64() + a.random.ExpFloat64() + a.random.ExpFloat64() + a.random.ExpFloat64()) / 4
		db := noiseFloorDB + 10*math.Log10(noise+a.signal[i])
		values[i] = levels.FromDB(math.Round(db*stepsPerDB) / stepsPerDB)
	}
	return true
}

// Azimuth is the bearing of aircraft that take turns on a channel, each crossing one of a few airways.
func (a *Air) Azimuth(at time.Time) float64 {
	const turn, airways, crossedDegrees, errorDegrees = 45 * time.Second, 3, 20, 2.5
	airway := uint64(airways * a.draw(0, uint64(at.UnixNano()/int64(turn))))
	crossed := float64(at.UnixNano()%int64(turn)) / float64(turn)
	a.mu.Lock()
	defer a.mu.Unlock()
	return math.Mod(360+360*(float64(airway)+a.draw(1, airway)/2)/airways+crossedDegrees*crossed+errorDegrees*a.random.NormFloat64(), 360)
}

// add adds the transmitter's power, relative to the noise, to the bins that see it.
func (t transmitter) add(signal []float64, axis frame.Segment, fadeDB float64) {
	step := max(axis.StepHz, 1)
	width := max(t.widthHz, step)
	first := max(0, math.Ceil((t.centreHz-width-axis.StartHz)/step))
	last := min(float64(len(signal)-1), math.Floor((t.centreHz+width-axis.StartHz)/step))
	for bin := first; bin <= last; bin++ {
		offset := (axis.StartHz + bin*step - t.centreHz) / (width / 2)
		signal[int(bin)] += math.Pow(10, (t.peakDB+fadeDB-noiseFloorDB-20*offset*offset)/10)
	}
}

func (a *Air) transmittersOn(axis frame.Segment) []transmitter {
	if found, known := a.transmitters[axis]; known {
		return found
	}
	var found []transmitter
	for slot := uint64(min(max(0, axis.StartHz/slotHz-2), highestHz)); float64(slot-2)*slotHz <= min(axis.StopHz(), highestHz) || slot < 2; slot++ {
		t := transmitter{slot: slot, centreHz: float64(slot) * slotHz, duty: 1, turn: time.Hour}
		broadcastBand := t.centreHz >= 87.5e6 && t.centreHz <= 108e6
		switch chance := a.draw(slot, 0); {
		case broadcastBand && slot%4 == 1 && chance < 0.45:
			t.widthHz, t.peakDB = 180e3, 30+45*a.draw(slot, 1)
		case !broadcastBand && chance < 0.02:
			t.widthHz, t.peakDB = 25e3, 25+35*a.draw(slot, 1)
		case chance > 0.9:
			t.widthHz, t.peakDB = 12.5e3, 25+25*a.draw(slot, 1)
			t.duty, t.turn = 0.05+0.55*a.draw(slot, 2), time.Duration((2+18*a.draw(slot, 3))*float64(time.Second))
		case a.city && chance > 0.72:
			t.widthHz, t.peakDB = 12.5e3+60e3*math.Pow(a.draw(slot, 4), 3), 22+35*a.draw(slot, 1)
			t.duty, t.turn = 0.05+0.5*a.draw(slot, 2), time.Duration((1+25*a.draw(slot, 3))*float64(time.Minute))
		default:
			continue
		}
		found = append(found, t)
	}
	if len(a.transmitters) >= maxKnownAxes {
		clear(a.transmitters)
	}
	a.transmitters[axis] = found
	return found
}

// draw gives a number from 0 to 1 that depends only on the seed and its arguments.
func (a *Air) draw(slot, question uint64) float64 {
	const spread = 0x9e3779b97f4a7c15
	var source rand.PCG
	source.Seed((a.seed+slot*spread)*spread, (question+1)*spread^slot)
	source.Uint64()
	return float64(source.Uint64()>>11) / (1 << 53)
}
