package power

import (
	"cmp"
	"math"
	"slices"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// leastShapedHop is the fewest bins that show a tuner's passband. hackrf_sweep keeps only the flat part of its own.
const leastShapedHop = 8

// pattern is the hops of a sweep, and where their bins go.
type pattern struct {
	setup *drivers.Setup
	// slots are by rising frequency. A sweep begins with the first, and ends with last if that is known.
	slots []*slot
	last  *slot
	byLow map[float64]*slot
}

type slot struct {
	firstHz, stepHz float64
	bins            int
	// The hop's bins from..to go to the sweep's from at on. The others lie within a neighbour.
	from, to, at int
	filled       bool
}

func (s *slot) hz(bin int) float64 { return s.firstHz + float64(bin)*s.stepHz }

// newPattern takes hops that are alike. If they are one whole round, they also show its last.
func newPattern(hops []hop, round bool) *pattern {
	p := &pattern{setup: &drivers.Setup{}, byLow: make(map[float64]*slot, len(hops))}
	for _, h := range hops {
		if p.byLow[h.lowHz] == nil {
			s := &slot{firstHz: h.firstHz, stepHz: h.stepHz, bins: len(h.levels), to: len(h.levels)}
			p.byLow[h.lowHz], p.slots = s, append(p.slots, s)
		}
		p.setup.Device = cmp.Or(p.setup.Device, h.program)
	}
	slices.SortStableFunc(p.slots, func(a, b *slot) int { return cmp.Compare(a.firstHz, b.firstHz) })
	if round {
		first := slices.IndexFunc(hops, func(h hop) bool { return p.byLow[h.lowHz] == p.slots[0] })
		p.last = p.byLow[hops[(first+len(hops)-1)%len(hops)].lowHz]
	}
	p.setup.Unit = frame.DBUncalibrated
	p.setup.SetAxis(axisOf(trimOverlaps(p.slots))...)
	if bins := p.slots[0].bins; bins >= leastShapedHop && p.setup.Device != hackrfSweep &&
		!slices.ContainsFunc(p.slots, func(s *slot) bool { return s.to-s.from != bins }) {
		p.setup.HopPoints = bins
	}
	return p
}

func (p *pattern) find(h *hop) *slot {
	if s := p.byLow[h.lowHz]; s != nil && h.alike(s.bins, s.stepHz) {
		return s
	}
	return nil
}

// trimOverlaps parts neighbours in the middle of what they share, so that no
// frequency counts twice. It returns the slots that keep any bin.
func trimOverlaps(slots []*slot) (kept []*slot) {
	for _, s := range slots {
		if len(kept) > 0 {
			before := kept[len(kept)-1]
			shared := int(max(0, min(float64(2*s.bins), math.Round((before.hz(before.to)-s.firstHz)/s.stepHz))))
			given := min(shared/2, before.to-before.from-1)
			if shared-given >= s.bins {
				s.to = 0
				continue
			}
			before.to -= given
			s.from, s.at = shared-given, before.at+before.to-before.from
		}
		kept = append(kept, s)
	}
	return kept
}

// axisOf makes one segment of each stretch of slots that lie on an even grid.
func axisOf(slots []*slot) (axis []frame.Segment) {
	for len(slots) > 0 {
		n := 1
		for n < len(slots) && slots[n].lies(slots[n].from, slots[n-1].hz(slots[n-1].to)) {
			n++
		}
		if whole, even := grid(slots[:n]); even {
			axis = append(axis, whole)
		} else {
			for i := range n {
				one, _ := grid(slots[i : i+1])
				axis = append(axis, one)
			}
		}
		slots = slots[n:]
	}
	return axis
}

// lies says whether a bin is at a frequency, but for the rounding of the line's edges.
func (s *slot) lies(bin int, hz float64) bool {
	return math.Abs(s.hz(bin)-hz) <= min(spanSlackHz, s.stepHz/4)
}

func grid(slots []*slot) (g frame.Segment, even bool) {
	first, last := slots[0], slots[len(slots)-1]
	g = frame.Segment{StartHz: first.hz(first.from), StepHz: first.stepHz, Points: last.at + last.to - last.from - first.at}
	fits := func() bool {
		return !slices.ContainsFunc(slots, func(s *slot) bool {
			start := g.StartHz + float64(s.at-first.at)*g.StepHz
			return !s.lies(s.from, start) || !s.lies(s.to-1, start+float64(s.to-1-s.from)*g.StepHz)
		})
	}
	if len(slots) == 1 || fits() {
		return g, true
	}
	g.StepHz = (last.hz(last.from) - g.StartHz) / float64(last.at-first.at)
	return g, fits()
}
