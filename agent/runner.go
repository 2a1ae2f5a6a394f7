package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

// lookInterval is how often the schedule is looked at, so that a corrected clock is followed.
const lookInterval = time.Second

// Why a turn ends, other than a failure.
var (
	errTurnOver    = errors.New("the turn is over")
	errInterrupted = errors.New("the task's hours are over, it was changed, or the receiver was paused")
)

// runner runs one receiver's tasks in turn. Each receiver has its own, so a bad one holds up no other.
type runner struct {
	config   config.Receiver
	driver   drivers.Driver
	receiver drivers.Receiver
	recorder *recorder
	pause    *pause
	log      *slog.Logger
	skipped  atomic.Uint64
	// skew is the time of the last fresh record in a file, less the station's.
	skew atomic.Int64

	// held means that the receiver may have something to get back. After a failed release, the next is at releaseAt.
	held            bool
	releaseErr      error
	releaseFailures int
	releaseAt       time.Time

	mu      sync.Mutex // guards what the status shows, and what assign changes
	device  string
	tasks   []*task
	trouble error
	// wanted is what config is to become, and retired are the tasks that were taken away. Only assign changes wanted.
	wanted                     config.Receiver
	retired                    []*task
	reassigned, removed, ended bool
}

func newRunner(driver drivers.Driver, receiver config.Receiver, cfg *config.Config, recorder *recorder, log *slog.Logger) *runner {
	r := &runner{
		config: receiver, driver: driver, recorder: recorder, log: log.With("receiver", receiver.Name),
		pause: loadPause(receiverDir(cfg.DataDir, receiver.Name), recorder.now),
	}
	r.connect(receiver.Endpoint)
	r.assign(receiver, cfg.Tasks)
	return r
}

func (r *runner) run(ctx context.Context) {
	for ctx.Err() == nil && !r.endsNow() {
		t, wait := r.next()
		if r.followAssignment() {
			continue
		}
		if t == nil {
			if !time.Now().Before(r.releaseAt) || r.pause.awaited() {
				r.release()
			}
			r.pause.idle(ctx, min(wait, lookInterval), r.releaseErr)
			continue
		}
		r.held, r.releaseAt = true, time.Time{}
		err := r.takeTurn(ctx, t)
		if t.waitingSince = time.Now(); ctx.Err() == nil && !errors.Is(err, errTurnOver) && !errors.Is(err, errInterrupted) {
			r.failed(t, err)
			r.release() // the next turn starts from a clean connection
		}
	}
	r.release()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range slices.Concat(r.tasks, r.retired) {
		t.endOutage(r.recorder.now())
	}
}

// release lets go of the receiver. If its settings could not be put back, it stays held, for another try.
func (r *runner) release() {
	if !r.held {
		return
	}
	if r.releaseErr = r.receiver.Close(); r.releaseErr == nil {
		if r.releaseFailures > 0 {
			r.log.Info("the receiver is released")
		}
		r.held, r.releaseFailures = false, 0
		return
	}
	if r.releaseFailures++; r.releaseFailures == 1 {
		r.log.Warn("the receiver may not be as it was found; retrying while it is idle", "error", r.releaseErr)
	}
	r.releaseAt = time.Now().Add(backoff.Delay(r.releaseFailures, lookInterval, maxRetryRelease))
}

// next returns the due task that has waited longest, or else how long until one is due.
func (r *runner) next() (next *task, wait time.Duration) {
	paused, ended := r.pause.check()
	if ended != nil && !r.config.ReadsFiles() { // files keep what was measured meanwhile
		summary := r.recorder.station.Summary
		summary.Receiver = r.config.Name
		r.recorder.recordGap(summary, *ended)
		r.log.Info("the pause is over")
	}
	now, wait := r.recorder.now(), lookInterval
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tasks {
		dueIn, ever := t.dueIn(now)
		switch {
		case !ever:
			r.rest(t, stateEnded, now)
		case paused:
			r.rest(t, statePaused, now)
			continue
		case dueIn > 0 && (!t.failing() || t.config.Schedule.Opens(now).After(now)):
			r.rest(t, stateWaiting, now)
		case dueIn <= 0 && (next == nil || t.waitingSince.Before(next.waitingSince)):
			next = t
		}
		wait = min(wait, dueIn)
	}
	return next, wait
}

func (r *runner) rest(t *task, state string, now time.Time) {
	r.endOutage(t, now)
	t.status.State, t.status.Error = state, ""
}

func (r *runner) endOutage(t *task, now time.Time) {
	if !t.recoveredAt.IsZero() {
		r.log.Info("measuring again", "task", t.config.Name, "device", r.device)
	}
	t.endOutage(now)
}

// takeTurn measures until the task has had its turn and has no more to do, or another is due.
func (r *runner) takeTurn(ctx context.Context, t *task) error {
	began, s := r.recorder.now(), t.config.Schedule
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer end(nil)
	watching.Go(func() { end(r.watchTurn(ctx, s.Closes(began), t)) })
	if r.config.ReadsFiles() {
		err := r.follow(ctx, t)
		return cmp.Or(context.Cause(ctx), err)
	}
	watchdog := time.AfterFunc(t.patience, func() { end(errSilent) })
	defer watchdog.Stop()

	last := time.Now()
	var first, lookedForOthers, wound time.Time
	err := drivers.MeasureParts(ctx, r.receiver, t.config.Parts, func(m *drivers.Measurement) error {
		if err := t.recorder.record(m); err != nil || m.Type != frame.TypeData || m.Setup.Channel != "" {
			return err
		}
		now := time.Now()
		t.noteWait(now.Sub(last))
		if now.Sub(wound) >= lookInterval/100 { // winding it costs as much as a small frame
			watchdog.Reset(t.patience)
			wound = now
		}
		r.measured(t, m, now)
		if last = now; first.IsZero() {
			first, t.lastRun = now, began
		}
		switch {
		case now.Sub(first) < t.turn():
		case s.Interval > 0:
			return errTurnOver
		case now.Sub(lookedForOthers) >= lookInterval/10:
			if lookedForOthers = now; r.anotherIsDue(t) {
				return errTurnOver
			}
		}
		return nil
	})
	if cause := context.Cause(ctx); errors.Is(cause, errSilent) {
		return fmt.Errorf("%w for %s", cause, t.patience.Round(time.Second))
	} else if cause != nil {
		return cause
	}
	return err
}

// watchTurn returns when the turn must be cut short, or is over.
func (r *runner) watchTurn(ctx context.Context, closes time.Time, t *task) error {
	for {
		now := r.recorder.now()
		if r.pause.requested() || t.retired.Load() || t.config.Schedule.Opens(now).After(now) {
			return errInterrupted
		}
		wait := lookInterval
		if now.Before(closes) {
			wait = min(wait, closes.Sub(now))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-r.pause.changed:
		case <-time.After(wait):
		}
	}
}

func (r *runner) anotherIsDue(running *task) bool {
	now := r.recorder.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tasks {
		if t == running {
			continue
		}
		if dueIn, _ := t.dueIn(now); dueIn <= 0 {
			return true
		}
	}
	return false
}

func (r *runner) measured(t *task, m *drivers.Measurement, now time.Time) {
	if t.status.Measurements == 0 {
		r.log.Info("measuring", "task", t.config.Name, "device", m.Setup.Device)
	}
	if t.failing() {
		t.recoveredAt = now
	} else if t.failures > 0 && now.Sub(t.recoveredAt) >= steadyTime {
		r.endOutage(t, r.recorder.now())
		r.releaseFailures = 0 // the next one is news
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.device = m.Setup.Device
	t.status.State, t.status.Error, t.status.LastMeasured = stateMeasuring, "", now
	t.status.Measurements++
	if m.Recorded != nil {
		t.status.Function = m.Recorded.Function
	}
}

func (r *runner) failed(t *task, err error) {
	state := t.noteFailure(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.warnedOf != state {
		t.warnedOf = state
		r.log.Warn("cannot measure; retrying for ever", "task", t.config.Name, "error", err)
	}
	if t.status.State, t.status.Error = state, err.Error(); state == stateRefused {
		t.refusal = err.Error()
	}
}

func (r *runner) status() ReceiverStatus {
	s := ReceiverStatus{Tasks: []TaskStatus{}, SkippedBytes: r.skipped.Load(), PausedUntil: r.pause.until()}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Name, s.Address, s.Device = r.wanted.Name, r.wanted.Endpoint.Address, r.device
	for _, t := range r.tasks {
		s.Tasks = append(s.Tasks, t.status)
	}
	return s
}
