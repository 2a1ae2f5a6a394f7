package eb200

import (
	"fmt"
	"slices"
	"time"

	"rfgate/internal/frame/levels"
)

const (
	// lostSizeMargin allows for a lost datagram having been larger than any that came.
	lostSizeMargin = 2
	// maxMisfits is how many sweeps in a row may have the wrong length. One is a restarted scan.
	maxMisfits = 3
)

// sweep joins the pieces of a scan. A bin is placed only where it surely belongs,
// and pieces share a sweep only if a whole sweep cannot have been lost between them.
type sweep struct {
	points int
	done   func(values []int16, at time.Time)

	values []int16
	at     time.Time
	// next is the bin after the last one placed, and confirmed is what it was when the settings were last checked.
	next, confirmed int
	// lost counts datagrams since the last bin placed, and largest is the most items in one.
	lost, largest int64

	// Pieces that do not say where they belong gather in run. It is anchored if it began with the sweep.
	run      []int16
	runAt    time.Time
	anchored bool
	// length is the items of a whole sweep, once one has been counted. Off the grid there may be one beyond the stop.
	length  int
	onGrid  bool
	misfits int
}

// place puts down a bin whose place is known.
func (s *sweep) place(bin int, value int16, at time.Time) {
	if bin >= s.points {
		return
	}
	if bin < s.next || s.lost*s.largest*lostSizeMargin >= int64(bin-s.next+s.points) {
		s.finish()
	}
	if s.next == 0 {
		s.values, s.at = slices.Grow(s.values[:0], s.points), at
	}
	s.pad(bin)
	s.values, s.next, s.lost = append(s.values, value), bin+1, 0
}

func (s *sweep) pad(to int) {
	for len(s.values) < to {
		s.values = append(s.values, levels.Missing)
	}
}

func (s *sweep) finish() {
	if s.next > 0 {
		s.pad(s.points)
		s.done(s.values, s.at)
	}
	s.next, s.confirmed = 0, 0
}

// follow takes a bin that is known only to follow the one before it.
func (s *sweep) follow(value int16, at time.Time) error {
	if len(s.run) == 0 {
		s.runAt = at
	}
	if s.run = append(s.run, value); len(s.run) <= s.points+1 {
		return nil
	}
	s.anchored = false
	return s.misfit()
}

func (s *sweep) misfit() error {
	count := len(s.run)
	s.run, s.confirmed = s.run[:0], 0
	if s.misfits++; s.misfits < maxMisfits {
		return nil
	}
	return fmt.Errorf("the receiver's sweeps do not have the %d points of its settings (counted %d); try another start, stop or step", s.points, count)
}

func (s *sweep) placeRun(first int) {
	for i, value := range s.run {
		s.place(first+i, value, s.runAt)
	}
	s.run = s.run[:0]
}

// end takes the marker after a sweep's last bin.
func (s *sweep) end() (err error) {
	count := len(s.run)
	switch {
	case count == 0:
	case count > s.points, count == s.points && (s.anchored || s.onGrid):
		s.length, s.misfits = count, 0
		s.placeRun(0)
	case s.anchored:
		err = s.misfit()
	case count <= s.length:
		s.placeRun(s.length - count)
	default:
		s.run = s.run[:0]
	}
	s.finish()
	s.anchored, s.lost = true, 0
	return err
}

// lose notes that datagrams went missing.
func (s *sweep) lose(datagrams int) {
	if s.anchored {
		s.placeRun(0)
	} else if len(s.run) > 0 {
		// A run between two losses has no sure place. It was at most a datagram for each largest piece.
		s.lost += int64(len(s.run))/max(s.largest, 1) + 1
	}
	s.run, s.anchored = s.run[:0], false
	s.lost += int64(datagrams)
}

// confirm notes that all bins so far were taken with the right settings.
func (s *sweep) confirm() {
	if s.confirmed = s.next; s.anchored && len(s.run) > 0 {
		s.confirmed = min(len(s.run), s.points)
	}
}

// abandon gives up the sweep under way, and hands on as much of it as was confirmed.
func (s *sweep) abandon() {
	confirmed := s.confirmed
	s.lose(0)
	s.next = min(s.next, confirmed)
	s.values = s.values[:s.next]
	s.finish()
}
