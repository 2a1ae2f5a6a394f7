package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/drivers/registry"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

const (
	firstRetry = 250 * time.Millisecond
	// A link may return at any moment, while a refusal needs someone to act.
	maxRetryLink, maxRetryRefused = 5 * time.Second, time.Minute
	// turnLength is the least that a task keeps a shared receiver, so that setting it up is worthwhile.
	turnLength = 2 * time.Second
)

var errTurnOver = errors.New("the task's turn is over")

// runner runs one receiver's tasks in turn. Each receiver has its own, so a bad one holds up no other.
type runner struct {
	config   config.Receiver
	receiver drivers.Receiver
	log      *slog.Logger

	mu     sync.Mutex // guards what the status shows
	device string
	tasks  []*task
}

type task struct {
	config   config.Task
	recorder *taskRecorder
	// due is when the task may run next. The one that has been due longest goes first.
	due      time.Time
	failures int
	status   TaskStatus
}

func newRunner(receiver config.Receiver, cfg *config.Config, recorder *recorder, log *slog.Logger) (*runner, error) {
	r := &runner{config: receiver, log: log.With("receiver", receiver.Name)}
	for _, t := range cfg.Tasks {
		if t.Receiver == receiver.Name {
			status := TaskStatus{Name: t.Name, Function: t.Parts[0].Function, State: stateStarting}
			r.tasks = append(r.tasks, &task{config: t, recorder: recorder.forTask(t, receiver), status: status})
		}
	}
	endpoint := receiver.Endpoint
	endpoint.Log = r.log
	var err error
	r.receiver, err = registry.New(endpoint)
	return r, err
}

func (r *runner) run(ctx context.Context) {
	defer r.receiver.Close()
	for len(r.tasks) > 0 {
		t := slices.MinFunc(r.tasks, func(a, b *task) int { return a.due.Compare(b.due) })
		if !backoff.Sleep(ctx, time.Until(t.due)) {
			return
		}
		err := r.takeTurn(ctx, t)
		t.due = time.Now()
		if ctx.Err() == nil && !errors.Is(err, errTurnOver) {
			_ = r.receiver.Close() // the next turn starts from a clean connection
			t.due = t.due.Add(r.failed(t, err))
		}
	}
}

// takeTurn measures until another task is due and this one has had its turn.
func (r *runner) takeTurn(ctx context.Context, t *task) error {
	started := time.Now()
	return drivers.MeasureParts(ctx, r.receiver, t.config.Parts, func(m *drivers.Measurement) error {
		if err := t.recorder.record(m); err != nil || m.Type != frame.TypeData {
			return err
		}
		now := time.Now()
		r.measured(t, m, now)
		if now.Sub(started) >= turnLength && slices.ContainsFunc(r.tasks, func(other *task) bool { return other != t && other.due.Before(now) }) {
			return errTurnOver
		}
		return nil
	})
}

func (r *runner) measured(t *task, m *drivers.Measurement, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.status.State != stateMeasuring {
		r.log.Info("measuring", "task", t.config.Name, "device", m.Setup.Device)
	}
	r.device, t.failures = m.Setup.Device, 0
	t.status.State, t.status.Error, t.status.LastMeasured = stateMeasuring, "", now
	t.status.Measurements++
}

// failed notes why a task stopped, and returns how long it should wait.
func (r *runner) failed(t *task, err error) time.Duration {
	state, maxRetry := stateFailing, maxRetryLink
	if errors.Is(err, drivers.ErrRefused) {
		state, maxRetry = stateRefused, maxRetryRefused
	} else if errors.Is(err, drivers.ErrBusy) {
		state = stateHeld
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.status.State != state {
		r.log.Warn("cannot measure; retrying for ever", "task", t.config.Name, "error", err)
	}
	t.failures++
	t.status.State, t.status.Error = state, err.Error()
	return backoff.Delay(t.failures, firstRetry, maxRetry)
}

func (r *runner) status() ReceiverStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := ReceiverStatus{Name: r.config.Name, Address: r.config.Endpoint.Address, Device: r.device, Tasks: []TaskStatus{}}
	for _, t := range r.tasks {
		s.Tasks = append(s.Tasks, t.status)
	}
	return s
}
