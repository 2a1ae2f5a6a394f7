package clock

import (
	"math"
	"slices"
	"time"

	"rfgate/internal/frame"
)

const (
	// unknownDrift bounds the rate error of any working crystal, and wander how far a measured rate moves with temperature.
	unknownDrift, wander = 100e-6, 5e-6
	// slack lets sources agree that understate their own error a little.
	slack = 25 * time.Millisecond
	// maxQuarrel is how far apart sources with no majority may be, and still be better than none.
	maxQuarrel = time.Second
	// Drift is measured against up to maxAnchors earlier samples, anchorSpacing apart.
	maxAnchors, anchorSpacing = 32, 10 * time.Minute
)

// sample is what one source said: at this uptime, UTC was uptime + Offset, give or take Error.
type sample struct {
	At     time.Duration     `json:"uptime_ns"`
	Offset time.Duration     `json:"offset_ns"`
	Error  time.Duration     `json:"error_ns"`
	Source frame.ClockSource `json:"source"`
	Server string            `json:"server"`
}

// drift is how fast the offset changes, give or take Error.
type drift struct {
	Rate  float64 `json:"rate"`
	Error float64 `json:"error"`
}

// carry returns what a sample implies for another uptime.
func (d drift) carry(s sample, uptime time.Duration) sample {
	elapsed := float64(uptime - s.At)
	s.At, s.Offset, s.Error = uptime, s.Offset+time.Duration(d.Rate*elapsed), s.Error+time.Duration(d.Error*math.Abs(elapsed))
	return s
}

// agree takes two samples of one uptime.
func agree(a, b sample) bool { return (a.Offset - b.Offset).Abs() <= a.Error+b.Error+slack }

// estimate turns uptime into UTC.
type estimate struct {
	Sample sample `json:"sample"`
	Drift  drift  `json:"drift"`
}

func (e *estimate) at(uptime time.Duration) (time.Time, frame.Clock) {
	s := e.Drift.carry(e.Sample, uptime)
	return time.Unix(0, int64(uptime+s.Offset)).UTC(), frame.Clock{Source: s.Source, Uncertainty: s.Error}
}

// vote returns the index of the best among the samples that a majority agrees on, or -1. All are of one uptime.
func vote(samples []sample) int {
	best := -1
	for _, edge := range samples {
		// The most intervals overlap at the lower edge of one of them.
		point, members, finest := sample{Offset: edge.Offset - edge.Error - slack}, 0, -1
		for i, s := range samples {
			if agree(point, s) {
				if members++; finest < 0 || s.Error < samples[finest].Error {
					finest = i
				}
			}
		}
		if 2*members > len(samples) && (best < 0 || samples[finest].Error < samples[best].Error) {
			best = finest
		}
	}
	return best
}

// compromise covers samples of one uptime that disagree, if they do so only slightly.
func compromise(samples []sample) (s sample, ok bool) {
	s = samples[0]
	low, high := s.Offset-s.Error, s.Offset+s.Error
	for _, other := range samples {
		low, high = min(low, other.Offset-other.Error), max(high, other.Offset+other.Error)
	}
	s.Offset, s.Error = low+(high-low)/2, (high-low)/2
	return s, s.Error <= maxQuarrel
}

// driftMeter measures drift from the samples that were chosen.
type driftMeter struct{ anchors []sample }

// add returns the best drift that the samples so far show, or known if that is better.
func (m *driftMeter) add(s sample, known drift) drift {
	const impossibleDrift = 500e-6
	best := drift{Error: unknownDrift}
	if len(m.anchors) == 0 {
		best = known
	}
	for _, anchor := range m.anchors {
		elapsed := float64(s.At - anchor.At)
		if elapsed <= 0 {
			continue
		}
		// A step of the source within the slack passes for drift, so the error allows for one.
		measured := drift{float64(s.Offset-anchor.Offset) / elapsed, float64(s.Error+anchor.Error+slack)/elapsed + wander}
		if math.Abs(measured.Rate)-measured.Error > impossibleDrift || !agree(known.carry(m.anchors[len(m.anchors)-1], s.At), s) {
			m.anchors = []sample{s} // the source has stepped, which is not drift
			return drift{Error: unknownDrift}
		}
		if measured.Error < best.Error {
			best = measured
		}
	}
	if n := len(m.anchors); n == 0 || s.At-m.anchors[n-1].At >= anchorSpacing {
		m.anchors = append(slices.Delete(m.anchors, 0, max(n+1-maxAnchors, 0)), s)
	}
	return best
}
