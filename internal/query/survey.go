package query

import (
	"cmp"
	"maps"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/grid"
	"rfgate/internal/stats"
)

// survey follows the units and axes of a picture's sweeps, since a task's settings may change within it.
type survey struct {
	// unit is that of the latest sweep.
	unit     frame.Unit
	latest   int64
	noted    *frame.Meta
	segments map[frame.Unit]map[frame.Segment]bool
}

func (v *survey) note(s sweep) {
	unit := stats.LevelUnit(s.meta)
	if s.last >= v.latest {
		v.unit, v.latest = unit, s.last
	}
	if s.meta == v.noted {
		return
	}
	if v.noted = s.meta; v.segments == nil {
		v.segments = map[frame.Unit]map[frame.Segment]bool{}
	}
	if v.segments[unit] == nil {
		v.segments[unit] = map[frame.Segment]bool{}
	}
	for _, segment := range grid.AxisOf(&s.meta.Settings) {
		v.segments[unit][frame.Segment{StartHz: segment.StartHz, StepHz: segment.StepHz, Points: segment.Points}] = true
	}
}

// differsFrom reports whether the unit and axis of one of the sweeps will not do for all.
func (v *survey) differsFrom(unit frame.Unit, axis []frame.Segment) bool {
	return v.unit != unit || len(v.segments[unit]) > len(axis)
}

// axis holds all that was swept in the latest unit.
func (v *survey) axis() []frame.Segment {
	return joined(nil, slices.SortedFunc(maps.Keys(v.segments[v.unit]), func(a, b frame.Segment) int { return cmp.Compare(a.StartHz, b.StartHz) })...)
}
