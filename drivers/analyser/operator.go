package analyser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
)

// doubtTime is the yield when a restart cannot be told from an operator. A further change shows the operator.
const doubtTime = 30 * time.Second

// changeError is a setting that changed without us.
type changeError struct{ query, from, to string }

func (c changeError) Error() string {
	return fmt.Sprintf("%s went from %.40q to %.40q", headerOf(c.query), c.from, c.to)
}

// borrow makes sure that the instrument is free, and records what must be put back
// before anything is changed. It returns the present settings.
func (r *receiver) borrow(ctx context.Context, task drivers.Task) (state, error) {
	now, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	if r.loan.Yielding {
		err = r.observe(ctx, now)
	} else {
		err = r.review(ctx, now)
	}
	if err != nil {
		return nil, err
	}
	r.beginChange(now, task.StartHz, task.StopHz)
	if r.profile.inMode(now) {
		return now, nil
	}
	// The analyser's own settings can be read only in its own mode.
	if err := r.switchMode(ctx, r.profile.Mode); err != nil {
		return nil, err
	}
	if now, err = r.look(ctx); err != nil {
		return nil, err
	}
	if !r.profile.inMode(now) {
		return nil, refusal("the instrument does not take "+r.profile.Mode, nil, "put it into its spectrum analyser mode")
	}
	r.beginChange(now, task.StartHz, task.StopHz)
	return now, nil
}

func (r *receiver) beginChange(now state, startHz, stopHz float64) {
	found := maps.Clone(now)
	maps.Copy(found, r.loan.Found)
	edges := []float64{found.number(r.profile.Headers.Start), found.number(r.profile.Headers.Stop)}
	r.record(loan{Found: found, Left: now, EdgesHz: slices.DeleteFunc(edges, math.IsNaN), Changing: &[2]float64{startHz, stopHz}})
}

// review yields if the settings are not as we left them.
func (r *receiver) review(ctx context.Context, now state) error {
	if change, found := r.loan.foreignChange(r.profile, now); found {
		return r.disturbed(ctx, change)
	}
	return nil
}

// disturbed hands the instrument to whoever changed it. It returns nil if that was only a restart.
func (r *receiver) disturbed(ctx context.Context, change changeError) error {
	// The operator gets the display back even if the task ends just now.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTime)
	defer cancel()
	status, err := r.client.Probe(ctx, "*ESR?")
	if err != nil {
		return err
	}
	now, err := r.look(ctx)
	if err != nil {
		return err
	}
	register, noStatus := scpi.ParseNumber(status)
	if scpi.HasBit(register, scpi.PowerOnBit) {
		r.log.Info("the analyser was restarted")
		// Some start with their last settings. Those that are still ours are still owed.
		maps.DeleteFunc(r.loan.Found, func(query, _ string) bool { return now[query] != r.loan.Left[query] })
		r.settle(now)
		return nil
	}
	if header := r.profile.Headers.Continuous; r.profile.inMode(now) && !now.on(header) {
		if err := r.client.Send(ctx, header+" ON"); err != nil {
			return err
		}
		if now, err = r.look(ctx); err != nil {
			return err
		}
	}
	r.record(loan{Yielding: true})
	if r.doubted = nil; noStatus != nil && !r.watched {
		r.doubted = now
	}
	busy := r.yield.Begin(change.Error())
	_ = r.yield.Observe(fmt.Sprint(now), r.yieldFor) // starts the quiet time
	_ = r.release(ctx)                               // the next look tries again
	return busy
}

// observe ends the yield once the instrument has been left alone.
func (r *receiver) observe(ctx context.Context, now state) error {
	if !r.yield.Active() {
		_ = r.yield.Begin("") // it began before this process did
	}
	quiet := min(r.yieldFor, doubtTime)
	if !maps.Equal(now, r.doubted) {
		quiet, r.doubted = r.yieldFor, nil
	}
	if err := r.yield.Observe(fmt.Sprint(now), quiet); err != nil {
		_ = r.release(ctx) // the next look tries again
		return err
	}
	r.record(loan{})
	return nil
}

// giveBack restores what was found, unless an operator has taken over. If the link fails, the loan stands.
func (r *receiver) giveBack(ctx context.Context) error {
	// The record is read only once the instrument has said what it is.
	if r.loan.Found == nil && (r.identity != "" || !Owed(r.stateDir)) {
		return nil
	}
	if r.client.Connected() {
		// A link that broke while idle shows it only when used. This closes it then, and the next use opens it again.
		_, _ = r.client.Query(ctx, "*IDN?")
	}
	if err := r.identify(ctx); err != nil || r.loan.Found == nil {
		return err
	}
	now, err := r.look(ctx)
	if err == nil {
		err = r.review(ctx, now)
	}
	if errors.Is(err, drivers.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	p := r.profile
	if !p.inMode(now) {
		r.record(loan{})
		return nil
	}
	r.beginChange(now, 0, 0)
	found := r.loan.Found
	complaints, err := r.client.Set(ctx, p.restoring(found, now)...)
	if err != nil {
		return err
	}
	if now, err = r.look(ctx); err != nil {
		return err
	}
	if command := p.modeCommand(found); command != "" {
		if err := r.switchMode(ctx, command); err != nil {
			return err
		}
	}
	r.record(loan{})
	var stuck []string
	for query, reply := range found {
		if header := headerOf(query); now[query] != reply && header != headerOf(p.Mode) && !p.drifts(header, now) {
			stuck = append(stuck, header+" "+reply)
		}
	}
	if slices.Sort(stuck); len(stuck) > 0 {
		return fmt.Errorf("it did not take %.400q %w", strings.Join(stuck, "; "), complaints)
	}
	return nil
}
