package database

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/units"
)

// evenWithinHz lets frequencies that were rounded to whole hertz be a range.
const evenWithinHz = 1

// axis is the frequencies that points are sorted into.
type axis struct {
	setup *drivers.Setup
	// listed has the bin of each frequency, if they are no range.
	listed map[float64]int
	// since is the time of the sweep that showed the axis.
	since mark
}

func newAxis(setup *drivers.Setup) *axis {
	a := &axis{setup: setup}
	if len(setup.FrequenciesHz) > 0 {
		a.listed = make(map[float64]int, setup.Points)
		for bin, hz := range setup.FrequenciesHz {
			a.listed[hz] = bin
		}
	}
	return a
}

// givenAxis is the one that the mapping gives, if any.
func givenAxis(d *description, m *mapping) (*axis, error) {
	points := float64(len(d.setup.FrequenciesHz))
	if m.has(fieldStart) {
		if d.stepHz == 0 || d.stopHz < d.startHz {
			return nil, errors.New("its step is zero, or its stop is below its start")
		} else if points = math.Floor((d.stopHz-d.startHz)/d.stepHz+gridTolerance) + 1; points > levels.MaxPoints {
			return nil, errTooManyPoints
		}
	}
	if points == 0 {
		return nil, nil
	}
	setup, err := d.fit(int(points))
	if err != nil {
		return nil, err
	}
	return newAxis(setup), nil
}

// axisOf makes an axis of just these points, which rise.
func axisOf(d *description, sweep []point) *axis {
	setup, last := d.setup, len(sweep)-1
	if last > 0 {
		setup.SetAxis(frame.Segment{StartHz: sweep[0].hz, StepHz: (sweep[last].hz - sweep[0].hz) / float64(last), Points: len(sweep)})
		if even := (&axis{setup: &setup}); even.holds(sweep) {
			return even
		}
		setup = d.setup
	}
	for _, p := range sweep {
		setup.FrequenciesHz = append(setup.FrequenciesHz, p.hz)
	}
	setup.Points = len(sweep)
	if last == 0 {
		setup.FrequencyHz = sweep[0].hz
	}
	return newAxis(&setup)
}

// bin finds a frequency, which may be off by gridTolerance, and by no more than withinHz.
func (a *axis) bin(hz, withinHz float64) (int, bool) {
	if a.listed != nil {
		bin, found := a.listed[hz]
		return bin, found
	}
	s := a.setup
	bin := math.Round((hz - s.StartHz) / s.StepHz)
	return int(bin), 0 <= bin && bin < float64(s.Points) && math.Abs(s.StartHz+bin*s.StepHz-hz) <= min(withinHz, gridTolerance*s.StepHz)
}

// holds is true if each of some rising points has a bin of its own.
func (a *axis) holds(sweep []point) bool {
	before := -1
	return !slices.ContainsFunc(sweep, func(p point) bool {
		bin, found := a.bin(p.hz, evenWithinHz)
		found, before = found && bin != before, bin
		return !found
	})
}

// snap gives the frequency of the bin that a row means.
func (a *axis) snap(hz float64) (float64, error) {
	bin, found := a.bin(hz, maxHz)
	if !found {
		return 0, fmt.Errorf("%s is not among the mapping's frequencies; check them and frequency_unit", units.FormatHz(hz))
	} else if a.listed != nil {
		return hz, nil
	}
	return a.setup.StartHz + float64(bin)*a.setup.StepHz, nil
}

// spread puts levels into their bins, in the memory of bins.
func (a *axis) spread(bins []int16, sweep []point) []int16 {
	bins = slices.Grow(bins[:0], a.setup.Points)[:a.setup.Points]
	for i := range bins {
		bins[i] = levels.Missing
	}
	for _, p := range sweep {
		bin, _ := a.bin(p.hz, maxHz)
		bins[bin] = p.level
	}
	return bins
}
