package power

import (
	"fmt"
	"slices"

	"rfgate/drivers/source/text"
	"rfgate/internal/frame/levels"
)

const (
	// maxRounds are waited for one without a garbled line. Then all hops seen so far make the sweep.
	maxRounds = 4
	// maxHops is far above the 7,250 that 1 MHz hops make of the widest receiver's range.
	maxHops = 100_000
	// shortSweeps in a row that lack hops, with no garbled line to explain it, mean that the band has narrowed.
	shortSweeps = 2
)

// learner holds hops back until one comes again, which shows what a sweep consists of.
type learner struct {
	sweeps sweeps
	held   []hop
	seen   map[float64]sighting
	points int
	// cleanFrom is the first held hop that no garbled line follows.
	cleanFrom int
	// second is where the time showed a second sweep to begin, or 0.
	second   int
	repeated bool
}

type sighting struct{ last, times int }

func (l *learner) garbled() { l.cleanFrom, l.sweeps.excused = len(l.held), true }

func (l *learner) add(h *hop) error {
	if p := l.sweeps.pattern; p != nil {
		if p.find(h) != nil {
			if err := l.sweeps.closeBefore(h); err != nil {
				return err
			} else if l.sweeps.short < shortSweeps || l.sweeps.hops > 0 {
				return l.sweeps.add(h)
			}
		}
		if err := l.sweeps.use(nil); err != nil {
			return err
		}
	}
	if err := l.releaseOtherRun(h); err != nil {
		return err
	}
	before, again := l.seen[h.lowHz]
	clean := again && before.last >= l.cleanFrom
	l.repeated = l.repeated || again
	l.hold(h)
	switch {
	case l.points > levels.MaxPoints || len(l.seen) > maxHops:
		return fmt.Errorf("%s: the sweep passes the limit of %d points or %d hops; record with wider bins", text.Where(h.line), levels.MaxPoints, maxHops)
	case clean:
		return l.lock(newPattern(l.held[before.last:len(l.held)-1], true))
	case before.times >= maxRounds:
		return l.lock(newPattern(l.held, false))
	}
	return nil
}

func (l *learner) hold(h *hop) {
	if l.seen == nil {
		l.seen = map[float64]sighting{}
	}
	times := l.seen[h.lowHz].times
	if times == 0 {
		l.points += len(h.levels)
	}
	l.seen[h.lowHz] = sighting{last: len(l.held), times: times + 1}
	l.held = append(l.held, *h)
	l.held[len(l.held)-1].levels = slices.Clone(h.levels)
}

// releaseOtherRun lets go of held hops that cannot be of one run with the next.
func (l *learner) releaseOtherRun(h *hop) error {
	if len(l.held) == 0 {
		return nil
	}
	last := &l.held[len(l.held)-1]
	if !h.alike(len(last.levels), last.stepHz) {
		return l.releaseAll(false)
	} else if l.repeated || !h.apartFrom(last.digits) {
		return nil
	}
	// The end of one sweep and the start of the next would have met by now, so the first was a run of its own.
	if l.second > 0 {
		held, second, cleanFrom := l.held, l.second, l.cleanFrom
		l.forget()
		if err := l.release(held[:second], false); err != nil {
			return err
		}
		for i := range held[second:] {
			l.hold(&held[second+i])
		}
		l.cleanFrom = max(0, cleanFrom-second)
	}
	if _, again := l.seen[h.lowHz]; !again && h.lowHz > last.lowHz {
		return l.releaseAll(false)
	}
	l.second = len(l.held)
	return nil
}

func (l *learner) forget() { *l = learner{sweeps: l.sweeps} }

// lock makes sweeps of the held hops, and of those to come.
func (l *learner) lock(p *pattern) error {
	held, own := l.held, len(l.held)
	l.forget()
	for own > 0 && p.find(&held[own-1]) != nil {
		own--
	}
	if err := l.release(held[:own], false); err != nil {
		return err
	}
	return l.sweeps.replay(p, held[own:])
}

func (l *learner) releaseAll(unfinished bool) error {
	held, second := l.held, l.second
	if l.repeated {
		second = 0
	}
	l.forget()
	if err := l.release(held[:second], unfinished); err != nil {
		return err
	}
	return l.release(held[second:], unfinished)
}

// release makes sweeps of a run that ended before its pattern was proved.
func (l *learner) release(run []hop, unfinished bool) error {
	if len(run) == 0 {
		return nil
	}
	l.sweeps.record.Unfinished = unfinished
	if err := l.sweeps.replay(newPattern(run, false), run); err != nil {
		return err
	}
	return l.sweeps.use(nil)
}

// end hands over what the end of the file has left open.
func (l *learner) end() error {
	l.sweeps.record.Unfinished = true
	if err := l.sweeps.emit(); err != nil {
		return err
	}
	return l.releaseAll(true)
}
