package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	errInterrupted = errors.New("the task's hours are over, or the receiver was paused")
)

// runner runs one receiver's tasks in turn. Each receiver has its own, so a bad one holds up no other.
type runner struct {
	config   config.Receiver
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

	mu      sync.Mutex // guards what the status shows
	device  string
	tasks   []*task
	trouble error
}

func newRunner(driver drivers.Driver, receiver config.Receiver, cfg *config.Config, recorder *recorder, log *slog.Logger) (*runner, error) {
	r := &runner{config: receiver, recorder: recorder, log: log.With("receiver", receiver.Name)}
	for _, t := range cfg.Tasks {
		if t.Receiver == receiver.Name {
			status := TaskStatus{Name: t.Name, Function: t.Parts[0].Function, State: stateStarting}
			r.tasks = append(r.tasks, &task{config: t, recorder: recorder.forTask(t, receiver), readsFiles: receiver.ReadsFiles(), patience: firstPatience, status: status})
		}
	}
	endpoint := receiver.Endpoint
	endpoint.Log, endpoint.StateDir = r.log, receiverDir(cfg.DataDir, receiver.Name)
	endpoint.Skipped = func(bytes int) { r.skipped.Add(uint64(bytes)) }
	endpoint.Trouble, endpoint.Queue = r.noteTrouble, recorder.followed
	r.pause = loadPause(endpoint.StateDir, recorder.now)
	var err error
	r.receiver, err = driver(endpoint)
	return r, err
}

func (r *runner) run(ctx context.Context) {
	r.held = true // an earlier run may have crashed, and Close knows what it left owed
	for ctx.Err() == nil {
		t, wait := r.next()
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
	for _, t := range r.tasks {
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
	var first, lookedForOthers time.Time
	err := drivers.MeasureParts(ctx, r.receiver, t.config.Parts, func(m *drivers.Measurement) error {
		if err := t.recorder.record(m); err != nil || m.Type != frame.TypeData || m.Setup.Channel != "" {
			return err
		}
		now := time.Now()
		t.noteWait(now.Sub(last))
		watchdog.Reset(t.patience)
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
		if r.pause.requested() || t.config.Schedule.Opens(now).After(now) {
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
	t.status.State, t.status.Error = state, err.Error()
}

func (r *runner) status() ReceiverStatus {
	s := ReceiverStatus{
		Name: r.config.Name, Address: r.config.Endpoint.Address, Tasks: []TaskStatus{},
		SkippedBytes: r.skipped.Load(), PausedUntil: r.pause.until(),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Device = r.device
	for _, t := range r.tasks {
		s.Tasks = append(s.Tasks, t.status)
	}
	return s
}
