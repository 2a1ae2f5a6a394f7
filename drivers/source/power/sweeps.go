package power

import (
	"cmp"
	"slices"
	"time"

	"rfgate/drivers/source"
	"rfgate/drivers/source/text"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// sweeps joins the hops of a known pattern into records.
type sweeps struct {
	sink     source.Sink
	zone     *time.Location
	clock    source.WallClock
	numberer source.Numberer
	pattern  *pattern

	// The open sweep has so many hops, the first on this line and the latest at this time.
	record     source.Record
	hops, line int
	latest     time.Time
	badTime    error

	// short counts the sweeps in a row that lacked hops, unless a garbled line excused it.
	short   int
	excused bool
}

// use ends the open sweep and changes the pattern.
func (s *sweeps) use(p *pattern) error {
	err := s.emit()
	if s.pattern, s.short = p, 0; p != nil {
		s.record.Type, s.record.Function, s.record.Setup = frame.TypeData, frame.FrequencyScan, p.setup
		s.record.Levels = slices.Grow(s.record.Levels[:0], p.setup.Points)[:p.setup.Points]
	}
	return err
}

func (s *sweeps) replay(p *pattern, hops []hop) error {
	err := s.use(p)
	for i := 0; i < len(hops) && err == nil; i++ {
		if err = s.closeBefore(&hops[i]); err == nil {
			err = s.add(&hops[i])
		}
	}
	s.short = 0
	return err
}

// closeBefore ends the open sweep if a hop of the pattern cannot be part of it.
func (s *sweeps) closeBefore(h *hop) error {
	if slot := s.pattern.find(h); slot != nil && (slot.filled || slot == s.pattern.slots[0]) || h.apartFrom(s.latest) {
		return s.emit()
	}
	return nil
}

func (s *sweeps) add(h *hop) error {
	slot := s.pattern.byLow[h.lowHz]
	if s.hops == 0 {
		s.begin(h)
	}
	copy(s.record.Levels[slot.at:], h.levels[slot.from:slot.to])
	s.hops, s.latest, slot.filled = s.hops+1, h.digits, true
	if s.hops == len(s.pattern.slots) || slot == s.pattern.last {
		return s.emit()
	}
	return nil
}

// begin takes the time and the number from the first hop, which later hops cannot change.
func (s *sweeps) begin(h *hop) {
	s.clock.Zone = cmp.Or(s.zone, time.UTC)
	s.line = h.line
	if s.record.Time, s.badTime = s.clock.Resolve(h.digits); s.badTime == nil {
		s.record.Sequence = s.numberer.Next(s.record.Time, &frame.Content{Levels: h.levels})
	}
	for i := range s.record.Levels {
		s.record.Levels[i] = levels.Missing
	}
}

func (s *sweeps) emit() error {
	if s.hops == 0 {
		return nil
	}
	if s.short++; s.excused || s.hops == len(s.pattern.slots) {
		s.short = 0
	}
	s.hops, s.excused = 0, false
	for _, slot := range s.pattern.slots {
		slot.filled = false
	}
	if s.badTime != nil {
		return s.sink.Skip("the sweep from "+text.Where(s.line), s.badTime)
	}
	return source.Deliver(s.sink, &s.record, func() string { return text.Where(s.line) })
}
