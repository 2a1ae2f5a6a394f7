package tinysa

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// highestHz is above any model's harmonic mode. The instrument is asked for its own range.
	highestHz = 40e9
	// The Ultra has the widest choice of bandwidths.
	minRBWHz, maxRBWHz = 200, 850e3
	// rbwUnitHz is the unit in which the firmware keeps a bandwidth.
	rbwUnitHz        = 100
	maxAttenuationDB = 31
	// defaultPoints is what an Ultra's display has.
	defaultPoints = 450
	// partTime is the aim for one scan command. It cannot be interrupted, so Close waits for it.
	partTime = time.Second
	// asFound is the attenuation of a task that gives none.
	asFound = -1
)

// plan is a task in the whole numbers that the shell takes.
type plan struct {
	startHz, stepHz int64
	points          int
	// rbwHz is 0 for the automatic bandwidth, which suits the step.
	rbwHz, attenuationDB int
}

func newPlan(task drivers.Task) (plan, error) {
	if err := checkKeys(task); err != nil {
		return plan{}, err
	}
	start, stop, step := math.Round(task.StartHz), math.Round(task.StopHz), math.Round(task.StepHz)
	if task.StepHz == 0 {
		step = max(1, math.Floor((stop-start)/(defaultPoints-1)))
	}
	points := math.Floor((stop-start)/step) + 1
	switch attenuation := task.AttenuationDB; {
	case !(start >= 0 && start < stop && stop <= highestHz):
		return plan{}, fmt.Errorf("start is %.0f Hz and stop is %.0f Hz; give a start below the stop, within the tinySA's range", start, stop)
	case !whole(task.StartHz) || !whole(task.StepHz):
		return plan{}, errors.New("a tinySA tunes in whole hertz; round start and step")
	case step < 1 || step > stop-start:
		return plan{}, fmt.Errorf("a step of %.0f Hz does not fit between start and stop; give one from 1 to %.0f Hz", step, stop-start)
	case points > levels.MaxPoints:
		return plan{}, fmt.Errorf("the sweep has %.0f points, and the limit is %d; widen the step or split the task", points, levels.MaxPoints)
	case task.RBWHz != 0 && !(task.RBWHz >= minRBWHz && task.RBWHz <= maxRBWHz):
		return plan{}, fmt.Errorf("rbw cannot be %.0f Hz on a tinySA; give %d Hz to %.0f kHz, or remove it", task.RBWHz, minRBWHz, maxRBWHz/1e3)
	case attenuation != nil && !(*attenuation >= 0 && *attenuation <= maxAttenuationDB && whole(*attenuation)):
		return plan{}, fmt.Errorf("attenuation cannot be %g dB on a tinySA; give a whole number from 0 to %d, or remove it", *attenuation, maxAttenuationDB)
	}
	p := plan{
		startHz: int64(start), stepHz: int64(step), points: int(points),
		rbwHz: int(math.Round(task.RBWHz/rbwUnitHz)) * rbwUnitHz, attenuationDB: asFound,
	}
	if task.AttenuationDB != nil {
		p.attenuationDB = int(math.Round(*task.AttenuationDB))
	}
	return p, nil
}

// whole allows for the rounding of a figure that was given in MHz or GHz.
func whole(value float64) bool { return math.Abs(value-math.Round(value)) < 1e-4 }

func checkKeys(task drivers.Task) error {
	if task.Function != frame.FrequencyScan {
		return fmt.Errorf("a tinySA cannot do %q; use function FSCAN with start, stop and step", task.Function)
	}
	for _, key := range []struct {
		name  string
		given bool
	}{
		{"frequency", task.FrequencyHz != 0}, {"span", task.SpanHz != 0}, {"frequencies", len(task.FrequenciesHz) > 0},
		{"ifbw", task.IFBWHz != 0}, {"dfbw", task.DFBWHz != 0}, {"detector", task.Detector != ""},
		{"polarization", task.Polarization != ""}, {"demodulation", task.Demodulation != ""},
		{"squelch", task.SquelchDB != nil}, {"integration", task.Integration != 0}, {"df_mode", task.DFMode != ""},
		{"audio", task.Audio}, {"modulation", task.Modulation}, {"channels", len(task.Channels) > 0},
	} {
		if key.given {
			return fmt.Errorf("a tinySA has no %s; remove it, and use only start, stop, step, rbw and attenuation", key.name)
		}
	}
	return nil
}

func (p plan) hz(point int) int64 { return p.startHz + int64(point)*p.stepHz }

// pointTime is a rough estimate: a fixed cost, and a swept filter's step/rbw².
func (p plan) pointTime() time.Duration {
	const tuning, settling = 2 * time.Millisecond, 50
	// longest keeps the wait for an absurdly narrow filter from being endless.
	const longest = 10 * time.Minute
	rbw := float64(p.rbwHz)
	if rbw == 0 {
		rbw = min(max(2*float64(p.stepHz), minRBWHz), maxRBWHz)
	}
	seconds := min(settling*float64(p.stepHz)/(rbw*rbw), longest.Seconds())
	return tuning + time.Duration(seconds*float64(time.Second))
}

// partPoints is how many points one scan command takes. The firmware multiplies
// step and index as 32-bit floats, which stay on the grid only within 24 bits.
func (p plan) partPoints() int {
	exact := (1 << 24) / (p.stepHz >> bits.TrailingZeros64(uint64(p.stepHz)))
	return int(max(1, min(exact, int64(partTime/p.pointTime()))))
}
