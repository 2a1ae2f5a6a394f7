package agent

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"rfgate/agent/config"
	"rfgate/agent/schedule"
	"rfgate/drivers"
)

// assign gives a running runner its receiver's settings and its tasks. A task that is as it was
// does not notice. It returns false if the runner has ended, and another is needed.
func (r *runner) assign(receiver config.Receiver, all []config.Task) bool {
	defer r.pause.wake()
	now := r.recorder.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return false
	}
	old := map[string]*task{}
	for _, t := range r.tasks {
		old[t.config.Name] = t
	}
	untouched := sameEndpoint(r.wanted.Endpoint, receiver.Endpoint) && r.wanted.Antenna == receiver.Antenna
	r.tasks, r.wanted, r.removed, r.reassigned = nil, receiver, false, true
	for _, wanted := range all {
		if wanted.Receiver != receiver.Name {
			continue
		}
		if t := old[wanted.Name]; t != nil && untouched && sameTask(t.config, wanted) {
			r.tasks = append(r.tasks, t)
			delete(old, wanted.Name)
			continue
		}
		status := TaskStatus{Name: wanted.Name, Function: wanted.Parts[0].Function, State: stateStarting}
		if opens := wanted.Schedule.Opens(now); opens.Equal(schedule.Never) { // another's turn may keep the runner from looking
			status.State = stateEnded
		} else if opens.After(now) {
			status.State = stateWaiting
		}
		r.tasks = append(r.tasks, &task{
			config: wanted, recorder: r.recorder.forTask(wanted, receiver), readsFiles: receiver.ReadsFiles(), patience: firstPatience, status: status,
		})
	}
	for _, t := range old {
		t.retired.Store(true)
		r.retired = append(r.retired, t)
	}
	return true
}

// remove makes the runner end, once its receiver is put back as it was found.
func (r *runner) remove() {
	r.assign(r.wanted, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.removed = true
}

// endsNow reports whether a removed runner has nothing left to do.
func (r *runner) endsNow() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = r.removed && !r.held && !r.reassigned
	return r.ended
}

// followAssignment does the runner's own part of assign, between turns, and reports whether there was any.
func (r *runner) followAssignment() bool {
	r.mu.Lock()
	wanted, retired, reassigned := r.wanted, r.retired, r.reassigned
	r.retired, r.reassigned = nil, false
	r.mu.Unlock()
	if !reassigned {
		return false
	}
	for _, t := range retired {
		t.endOutage(r.recorder.now())
	}
	moved := !sameEndpoint(r.config.Endpoint, wanted.Endpoint)
	if moved || len(retired) > 0 && r.config.ReadsFiles() {
		r.release()
	}
	if moved {
		r.connect(wanted.Endpoint)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.config = wanted; moved {
		r.device, r.trouble = "", nil
		r.skew.Store(0)
	}
	return true
}

// connect chooses the driver. It touches no instrument.
func (r *runner) connect(endpoint drivers.Endpoint) {
	endpoint.Log, endpoint.StateDir = r.log, r.pause.dir
	endpoint.Skipped = func(bytes int) { r.skipped.Add(uint64(bytes)) }
	endpoint.Trouble, endpoint.Queue = r.noteTrouble, r.recorder.followed
	var err error
	if r.receiver, err = r.driver(endpoint); err != nil {
		r.receiver = noDriver{fmt.Errorf("%w: %w", drivers.ErrRefused, err)}
	}
	// An earlier run may have crashed, and Close knows what it left owed.
	r.held, r.releaseErr, r.releaseFailures, r.releaseAt = true, nil, 0, time.Time{}
}

// noDriver stands in where a profile has been spoilt since the configuration was checked.
type noDriver struct{ err error }

func (d noDriver) Check(drivers.Task) error                                  { return d.err }
func (d noDriver) Measure(context.Context, drivers.Task, drivers.Emit) error { return d.err }
func (noDriver) Close() error                                                { return nil }

// sameLink reports whether two endpoints talk alike to the same instrument.
func sameLink(a, b drivers.Endpoint) bool {
	return a.Address == b.Address && a.User == b.User && a.Password == b.Password && a.Model == b.Model
}

func sameEndpoint(a, b drivers.Endpoint) bool {
	return sameLink(a, b) && a.YieldFor == b.YieldFor && sameZone(a.Zone, b.Zone)
}

// sameTask leaves out how the task is counted, which its receiver never learns of.
func sameTask(a, b config.Task) bool {
	s, t := a.Schedule, b.Schedule
	return a.Receiver == b.Receiver && a.Service == b.Service && a.Upload == b.Upload && reflect.DeepEqual(a.Tags, b.Tags) && reflect.DeepEqual(a.Parts, b.Parts) &&
		s.Interval == t.Interval && s.Duration == t.Duration && slices.Equal(s.Hours, t.Hours) && s.From.Equal(t.From) && s.Until.Equal(t.Until) &&
		(sameZone(s.Zone, t.Zone) || s.Interval == 0 && len(s.Hours) == 0)
}

func sameZone(a, b *time.Location) bool {
	if a == nil || b == nil {
		return a == b
	}
	now := time.Now()
	return a.String() == b.String() && now.In(a).Format(time.RFC3339) == now.In(b).Format(time.RFC3339)
}
