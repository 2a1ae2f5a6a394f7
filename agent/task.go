package agent

import (
	"errors"
	"sync/atomic"
	"time"

	"rfgate/agent/config"
	"rfgate/agent/schedule"
	"rfgate/drivers"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

const (
	firstRetry = 250 * time.Millisecond
	// A link may return at any moment, while a refusal needs someone to act.
	maxRetryLink, maxRetryRefused = 5 * time.Second, time.Minute
	// maxRetryRelease is long because an operator may be at the instrument, and a try can lock its panel.
	maxRetryRelease = time.Minute
	// steadyTime is how long a task must keep measuring for its outage to be over. A first
	// measurement proves little: it may be the part of a sweep that came before the next failure.
	steadyTime = 20 * time.Second

	// defaultTurn is how long a task keeps a shared receiver, so that setting it up is worthwhile.
	defaultTurn = 2 * time.Second

	// A receiver is silent once it has taken silenceFactor times its longest wait so far, and
	// leastPatience. Until a first measurement it gets firstPatience, doubled at each try, as a sweep may be slow.
	silenceFactor                = 4
	leastPatience, firstPatience = 15 * time.Second, time.Minute
	mostPatience                 = 24 * time.Hour

	// leastGap is the shortest interruption that is worth a gap record.
	leastGap = 30 * time.Second
)

var errSilent = errors.New("the receiver is connected but sends no measurements")

// task is a configured task and how it has fared. Only its runner's goroutine changes it.
type task struct {
	config   config.Task
	recorder *taskRecorder
	// readsFiles means that a failure leaves no gap, since the files are read later.
	readsFiles bool

	// Waiting is counted on the process's own clock, and the schedule on the station's time, which may be corrected.
	waitingSince, retryAt time.Time
	// lastRun is when the last run of a task with an interval began.
	lastRun time.Time

	failures    int
	outage      *frame.Gap
	outageSince time.Time
	// recoveredAt is the first measurement since the last failure, while the outage may yet go on.
	recoveredAt time.Time
	// warnedOf is the last state of this outage that was logged.
	warnedOf string

	longestWait time.Duration
	patience    time.Duration
	status      TaskStatus
	// refusal is the receiver's last, which outlasts the state.
	refusal string
	// retired is set from outside, once the task is changed or removed.
	retired atomic.Bool
}

// dueIn returns how long until the task should run, and whether it ever will.
func (t *task) dueIn(now time.Time) (wait time.Duration, ever bool) {
	s, earliest := t.config.Schedule, now
	// Only a clock that was put back leaves the last run in the future.
	if s.Interval > 0 && !t.lastRun.IsZero() && !t.lastRun.After(now) {
		if next := s.NextInterval(t.lastRun); next.After(now) {
			earliest = next
		}
	}
	opens := s.Opens(earliest)
	return max(opens.Sub(now), time.Until(t.retryAt)), !opens.Equal(schedule.Never)
}

// turn is the least time that a turn or run of the task lasts.
func (t *task) turn() time.Duration {
	s, part := t.config.Schedule, t.config.Parts[0]
	if takesTime := part.Audio || len(part.Channels) > 0; s.Duration > 0 || s.Interval > 0 && !takesTime {
		return s.Duration
	}
	return defaultTurn
}

// noteWait learns how long the receiver takes over a measurement.
func (t *task) noteWait(wait time.Duration) {
	t.longestWait = max(t.longestWait, wait)
	t.patience = max(silenceFactor*t.longestWait, leastPatience)
}

// failing reports whether nothing has been measured since a failure.
func (t *task) failing() bool { return t.failures > 0 && t.recoveredAt.IsZero() }

// noteFailure sets the next try, and returns the state that the error means.
func (t *task) noteFailure(err error) (state string) {
	state, maxRetry, since := stateFailing, maxRetryLink, time.Now()
	switch {
	case errors.Is(err, drivers.ErrRefused):
		state, maxRetry = stateRefused, maxRetryRefused
	case errors.Is(err, drivers.ErrBusy):
		state = stateHeld
	case errors.Is(err, errSilent):
		state, since, t.patience = stateSilent, since.Add(-t.patience), min(2*t.patience, mostPatience)
	}
	t.failures, t.recoveredAt = t.failures+1, time.Time{}
	t.retryAt = time.Now().Add(backoff.Delay(t.failures, firstRetry, maxRetry))
	if t.outage == nil && !t.readsFiles {
		t.outageSince = since
		t.outage = &frame.Gap{What: whatMeasurements, Reason: taskProblems[state].Name, Detail: err.Error()}
	}
	return state
}

const whatMeasurements = "measurements"

// endOutage records the time for which the task should have measured and could not.
func (t *task) endOutage(now time.Time) {
	from, to := now.Add(-time.Since(t.outageSince)), now
	if !t.recoveredAt.IsZero() {
		to = now.Add(-time.Since(t.recoveredAt))
	}
	if t.outage != nil && to.Sub(from) >= leastGap {
		t.outage.From, t.outage.To = from, to
		t.recorder.recordGap(t.recorder.summary, *t.outage)
	}
	t.outage, t.failures, t.recoveredAt, t.warnedOf = nil, 0, time.Time{}, ""
}
