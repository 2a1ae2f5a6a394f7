package config

import (
	"cmp"
	"math"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/units"
)

const exampleStart, exampleStop, exampleStep = `"88 MHz"`, `"108 MHz"`, `"25 kHz"`

var sweeps = []frame.Function{frame.FrequencyScan, frame.WidebandSpectrum, frame.WidebandDirection}

// segment is a range to sweep, in Hz: the task's own, or a further one.
type segment struct {
	start, stop, step float64
	fields            fields
}

var segmentSchema = schema[segment]{segmentsHeader, []key[segment]{
	{"start", exampleStart, required, func(s *segment, v value) { s.start = v.tuning() }},
	{"stop", exampleStop, required, func(s *segment, v value) { s.stop = v.tuning() }},
	{"step", exampleStep, optional, func(s *segment, v value) { s.step = v.width() }},
}}

func (t *taskDraft) readSegments(v value) {
	for _, n := range v.tables(segmentSchema.header) {
		var s segment
		s.fields = segmentSchema.read(v.reader, n, &s)
		t.segments = append(t.segments, s)
	}
}

// ranges returns what a task sweeps, in order of frequency, or nothing after a
// mistake. A function that needs no range gets one that is all zero.
func (t *taskDraft) ranges(r *reader) []segment {
	f, all := t.fields, t.segments
	t.own.fields = f
	switch {
	case !f.lacks("start") || !f.lacks("stop"),
		slices.Contains(sweeps, t.shared.Function) && len(all) == 0 && !f.doubtful["segments"]:
		for _, end := range []string{"start", "stop"} {
			if f.lacks(end) {
				r.missing(f, taskSchema.header, end, knownKeys[end].example)
			}
		}
		all = append([]segment{t.own}, all...)
	case len(all) == 0:
		return []segment{t.own}
	}

	var good []segment
	for _, s := range all {
		if s.fields.lacks("step") {
			s.step = t.own.step
		}
		if s.check(r) {
			good = append(good, s)
		}
	}
	slices.SortStableFunc(good, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	if !apart(r, good) || len(good) < len(all) || !fitOneFrame(r, f.place, good) {
		return nil
	}
	return good
}

func (s segment) check(r *reader) bool {
	f := s.fields
	switch {
	case !f.has("start") || !f.has("stop"):
	case s.start > s.stop:
		r.add(f.at("start"), "start (%s) is above stop (%s); swap them, or check their units", units.FormatHz(s.start), units.FormatHz(s.stop))
	case s.start == s.stop:
		r.add(f.at("stop"), "start and stop are both %s; raise stop by at least one step", units.FormatHz(s.stop))
	case s.step > 0 && s.points() < 2:
		r.add(cmp.Or(f.byKey["step"], f.node).place, "step (%s) is wider than the range %s; use a smaller step, or check its unit", units.FormatHz(s.step), s)
	default:
		return !f.damaged
	}
	return false
}

func (s segment) String() string { return units.FormatHz(s.start) + " to " + units.FormatHz(s.stop) }

// points is 0 if the step is left to the instrument.
func (s segment) points() float64 {
	if s.step == 0 {
		return 0
	}
	const rounding = 1e-6
	return math.Floor((s.stop-s.start)/s.step+rounding) + 1
}

// apart reports overlaps among sorted segments. One may start where another stops, as bands do.
func apart(r *reader, segments []segment) bool {
	ok := true
	var highest segment
	for _, s := range segments {
		if s.start < highest.stop {
			earlier, later := highest, s
			if later.fields.line < earlier.fields.line {
				earlier, later = later, earlier
			}
			r.add(later.fields.at("start"), "%s overlaps %s on line %d; narrow one, or move it to another task", later, earlier, earlier.fields.at("start").line)
			ok = false
		}
		if s.stop > highest.stop {
			highest = s
		}
	}
	return ok
}

func fitOneFrame(r *reader, task place, segments []segment) bool {
	var points float64
	for _, s := range segments {
		points += s.points()
	}
	if points > levels.MaxPoints {
		r.add(task, "the task has %.10g points, and the limit is %d; use a larger step, or split it into several tasks", points, levels.MaxPoints)
	}
	return points <= levels.MaxPoints
}
