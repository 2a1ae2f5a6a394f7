// Package analyser drives swept spectrum analysers over SCPI. What differs between
// models is in the profiles.
package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
	"rfgate/drivers/profile"
	"rfgate/drivers/scpi"
)

const (
	// closeTime is enough to read, restore and read again every setting at 9600 baud.
	closeTime = 5 * time.Second
	// setUpGrace lets a set-up finish when its task ends. A half-made one is hard to tell from an operator's work.
	setUpGrace = time.Second
)

// New is the drivers.Driver for swept analysers.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	address, err := link.Parse(endpoint.Address)
	if err != nil {
		return nil, err
	}
	if endpoint.User != "" || endpoint.Password != "" {
		return nil, errors.New("a SCPI instrument has no login; remove user and password")
	}
	profiles, err := loadProfiles(endpoint.ProfileDir)
	if err != nil {
		return nil, err
	}
	r := &receiver{profiles: profiles, log: endpoint.Log, stateDir: endpoint.StateDir, yieldFor: endpoint.YieldFor}
	r.client = scpi.NewClient(address, scpi.Options{Trace: endpoint.Trace, Skipped: endpoint.Skipped, KeepStatus: true})
	if endpoint.Model != "" {
		if r.named = profiles.Named(endpoint.Model); r.named == nil {
			return nil, fmt.Errorf("%q is not a model; use one of %v, or remove model to have it detected", endpoint.Model, profiles.Names())
		}
	}
	return r, nil
}

type receiver struct {
	instrument
	profiles profile.Set[Profile]
	// named is the profile that the endpoint asks for, if any.
	named    *Profile
	log      *slog.Logger
	identity string

	stateDir   string
	loan       loan
	diskFailed bool
	// watched means that the link has held since the settings were last seen to be ours.
	watched  bool
	yield    drivers.Yield
	yieldFor time.Duration
	// doubted holds the settings during a yield that may be due to a mere restart.
	doubted state
}

func (r *receiver) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	if err := r.Check(task); err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	if err := r.identify(ctx); err != nil {
		return err
	}
	if err := r.profile.suits(task); err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	s, err := r.setUp(ctx, task)
	for err == nil {
		var measurement *drivers.Measurement
		if measurement, err = s.measure(ctx); measurement != nil {
			if err := emit(measurement); err != nil {
				return err
			}
		}
	}
	if change, ok := errors.AsType[changeError](err); ok {
		return cmp.Or(r.disturbed(ctx, change), errRestarted)
	}
	return cmp.Or(ctx.Err(), err)
}

var errRestarted = errors.New("the analyser was restarted, so the sweep was discarded")

func (r *receiver) setUp(ctx context.Context, task drivers.Task) (*scan, error) {
	now, err := r.borrow(ctx, task)
	if err != nil {
		return nil, err
	}
	s := &scan{instrument: &r.instrument, task: task, device: r.identity}
	// A task without attenuation gets the station's own, not the last task's.
	if task.AttenuationDB == nil {
		s.first = r.profile.attenuation().commands(r.loan.Found, now)
	}
	ctx, cancel := withGrace(ctx, setUpGrace)
	defer cancel()
	if err = s.prepare(ctx); err == nil {
		r.settle(s.at.state, s.edges()...)
	} else if errors.Is(err, drivers.ErrRefused) {
		if now, err := r.look(ctx); err == nil {
			r.settle(now)
		}
	}
	return s, err
}

// withGrace returns a context that ends some time after its parent.
func withGrace(parent context.Context, grace time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

func (r *receiver) identify(ctx context.Context) error {
	r.watched = r.watched && r.client.Connected()
	identity, err := r.client.Identify(ctx)
	if err != nil || identity == r.identity {
		return err
	}
	r.identity = identity
	r.adopt(cmp.Or(r.named, r.profiles.Matching(identity), r.profiles.Named(fallbackProfile)))
	r.log.Info("found an analyser", "identity", identity, "profile", r.profile.Name)
	r.loadLoan()
	return nil
}

func (r *receiver) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	err := r.giveBack(ctx)
	if err != nil {
		err = fmt.Errorf("put the analyser's settings back: %w", err)
	}
	return errors.Join(err, r.release(ctx))
}

// release unlocks the front panel, which any traffic may lock, and frees the
// link, of which many instruments have only one.
func (r *receiver) release(ctx context.Context) (err error) {
	if r.client.Connected() && r.profile != nil && r.profile.Local != "" {
		err = r.client.Send(ctx, r.profile.Local)
	}
	return errors.Join(err, r.client.Close())
}
