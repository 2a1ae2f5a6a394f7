package tinysa

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"rfgate/drivers"
)

// state is what the instrument tells of its settings.
type state struct {
	display                  span
	sweeping                 bool
	rbw, attenuation, offset reading
}

func (s *shell) state(ctx context.Context) (now state, err error) {
	var status string
	if now.display, err = s.display(ctx); err == nil {
		status, err = s.ask(ctx, "status")
	}
	read := func(command string, into *reading) {
		if err == nil {
			*into, err = s.value(ctx, command)
		}
	}
	read("rbw", &now.rbw)
	read("attenuate", &now.attenuation)
	read("zero", &now.offset)
	now.sweeping = status == "Resumed"
	return now, err
}

// hold is our use of the paused instrument.
type hold struct {
	// limits are those of the input and mode that are chosen on the front panel.
	limits span
	found  state
	// plan is the one that is set up, and used is the state that its first scan left.
	plan plan
	used *state
}

// giveBack restores what is owed, by this run or an earlier one, unless an operator has taken over.
func (r *receiver) giveBack(ctx context.Context) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	if err := r.recall(ctx); err != nil {
		return err
	}
	if r.left != "" {
		now, err := r.shell.state(ctx)
		if err != nil {
			return err
		}
		r.spareOperator(now)
	}
	return r.restore(ctx)
}

func (r *receiver) restore(ctx context.Context) error {
	for _, command := range []*string{&r.undo.Display, &r.undo.RBW, &r.undo.Attenuation, &r.undo.Pause} {
		if err := r.putBack(ctx, command); err != nil {
			return err
		}
	}
	r.undo, r.left = undo{}, ""
	r.note()
	return nil
}

func (r *receiver) putBack(ctx context.Context, command *string) error {
	if *command == "" {
		return nil
	}
	_, err := r.shell.ask(ctx, *command)
	if err == nil {
		*command = ""
	}
	return err
}

// prepare connects, waits out an operator, and sets the plan up.
func (r *receiver) prepare(ctx context.Context, p plan) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	if err := r.recall(ctx); err != nil {
		return err
	}
	if r.yield.Active() {
		if err := r.observe(ctx); err != nil {
			return err
		}
	}
	switch {
	case r.held == nil:
		if err := r.take(ctx); err != nil {
			return err
		}
	case r.held.plan == p:
		return nil
	case r.held.used != nil:
		// The new settings would hide an operator's.
		if err := r.verify(ctx); err != nil {
			return err
		}
	}
	if limits := r.held.limits; p.startHz < limits.start || p.hz(p.points-1) > limits.stop {
		return fmt.Errorf("%w: this tinySA covers %g to %g MHz as it is set; keep start and stop within that, "+
			"or choose its other input or Ultra mode on the front panel", drivers.ErrRefused, float64(limits.start)/1e6, float64(limits.stop)/1e6)
	}
	r.held.plan, r.held.used = plan{}, nil
	r.expect(p)
	if err := r.setRBW(ctx, p); err != nil {
		return err
	}
	if err := r.setAttenuation(ctx, p); err != nil {
		return err
	}
	r.held.plan = p
	return nil
}

// take pauses the display's own sweep, which would change the automatic settings
// between a scan and their reading, and learns the instrument's limits.
func (r *receiver) take(ctx context.Context) error {
	// Only a generator has a level to explain.
	if usage, err := r.shell.ask(ctx, "level"); err != nil {
		return err
	} else if strings.HasPrefix(usage, "usage") {
		return fmt.Errorf("%w: the tinySA is set up as a signal generator; choose an input in its MODE menu", drivers.ErrRefused)
	}
	if err := r.putBack(ctx, &r.undo.Display); err != nil {
		return err
	}
	r.undo.Pause, r.left, r.leftBy = "resume", "", map[plan]string{}
	r.note()
	if err := r.shell.set(ctx, "pause"); err != nil {
		return err
	}
	found, err := r.shell.state(ctx)
	if err != nil {
		return err
	}
	if !found.offset.known {
		return fmt.Errorf("%w: the tinySA does not tell its level offset; update its firmware", drivers.ErrRefused)
	}
	// A scan takes any frequency and returns nonsense, but the display's range is clamped.
	widest := span{stop: 4e9} // the basic model counts in 32 bits
	if strings.HasPrefix(r.device, "tinySA4") {
		widest.stop = highestHz
	}
	r.undo.Display = found.display.command()
	r.note()
	if err := r.shell.set(ctx, widest.command()); err != nil {
		return err
	}
	limits, err := r.shell.display(ctx)
	if err == nil {
		err = r.putBack(ctx, &r.undo.Display)
	}
	if err == nil {
		found.display, err = r.shell.display(ctx)
	}
	if err == nil {
		r.held = &hold{limits: limits, found: found}
	}
	return err
}

// remember notes how to put a setting back. The shell does not tell whether one is
// automatic, so it is made so: if its value moves, it was not.
func (r *receiver) remember(ctx context.Context, name string, found reading, unit float64, command *string) error {
	if *command != "" {
		return nil
	}
	automatic := name + " auto"
	if *command = automatic; found.known {
		*command = name + " " + strconv.FormatFloat(found.value/unit, 'f', -1, 64)
	}
	r.note()
	if err := r.shell.set(ctx, automatic); err != nil {
		return err
	}
	now, err := r.shell.value(ctx, name)
	if err == nil && now == found {
		*command = automatic
		r.note()
	}
	return err
}

func (r *receiver) setRBW(ctx context.Context, p plan) error {
	const kilohertz = 1e3
	if err := r.remember(ctx, "rbw", r.held.found.rbw, kilohertz, &r.undo.RBW); err != nil {
		return err
	}
	if p.rbwHz == 0 {
		return r.shell.set(ctx, "rbw auto")
	}
	return r.shell.set(ctx, fmt.Sprintf("rbw %g", float64(p.rbwHz)/kilohertz))
}

func (r *receiver) setAttenuation(ctx context.Context, p plan) error {
	db, found := p.attenuationDB, r.held.found.attenuation
	if r.undo.Attenuation == "" {
		if db == asFound {
			return nil
		}
		r.undo.AttenuationDB = int(math.Round(found.value))
		if err := r.remember(ctx, "attenuate", found, 1, &r.undo.Attenuation); err != nil {
			return err
		}
	}
	if db == asFound {
		if !found.known {
			return r.putBack(ctx, &r.undo.Attenuation)
		}
		db = r.undo.AttenuationDB
	}
	return r.shell.set(ctx, "attenuate "+strconv.Itoa(db))
}

// verify reads the settings back, and yields if they are no longer ours.
func (r *receiver) verify(ctx context.Context) error {
	now, err := r.shell.state(ctx)
	h := r.held
	switch {
	case err != nil:
		return err
	case now.sweeping || now.display != h.found.display || now.offset != h.found.offset || h.used != nil && now != *h.used:
		return r.giveWay(ctx, "its settings were changed")
	}
	if h.used == nil {
		r.leftBy[h.plan] = fmt.Sprint(now)
		r.expect(h.plan)
	}
	h.used = &now
	return nil
}

// giveWay leaves the settings to the operator, and gives them a live display.
func (r *receiver) giveWay(ctx context.Context, what string) error {
	r.held, r.undo = nil, undo{Pause: r.undo.Pause}
	busy := r.yield.Begin(what)
	r.note()
	if err := r.observe(ctx); err != nil && !errors.Is(err, drivers.ErrBusy) {
		_ = r.disconnect() // an open keypad holds the shell up; the next call tries again
	}
	return busy
}

func (r *receiver) observe(ctx context.Context) error {
	if err := r.restore(ctx); err != nil {
		return err
	}
	now, err := r.shell.state(ctx)
	if err != nil {
		return err
	}
	now.attenuation = reading{} // if automatic, it follows the signals
	return r.yield.Observe(fmt.Sprint(now), r.endpoint.YieldFor)
}
