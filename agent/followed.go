package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/buffer"
	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

const (
	// leastQueued keeps files flowing to the center when it is not the queue that has filled the disk.
	leastQueued = 64
	// maxSkew is below the half hour by which zones differ.
	maxSkew = 25 * time.Minute
	// longestFileWait bounds what is learnt from a quiet time, so that the next one is noticed within the hour.
	longestFileWait = 15 * time.Minute
)

var errNothingWritten = errors.New("the files have gained no measurement")

// followedQueue is the queue as a receiver that reads files sees it.
type followedQueue struct{ *buffer.Queue }

func (q followedQueue) Full() bool {
	stats := q.Stats()
	return stats.NearlyFull && stats.Queued > leastQueued
}

func (q followedQueue) Sync() error {
	q.End()
	if failure := q.Stats().DiskError; failure != "" {
		return errors.New(failure)
	}
	return nil
}

// recordedFrame keeps a measurement's own time, and derives its identity, so that a repeat makes the same row.
func (t *taskRecorder) recordedFrame(m *drivers.Measurement) (frame.Frame, error) {
	known, err := t.metaOf(m)
	if err != nil {
		return frame.Frame{}, source.Bad(err)
	}
	content := m.Content
	content.Clock = frame.Clock{Source: frame.ClockRecorded}
	f := frame.Frame{
		ID: frame.ID{Origin: known.origin, Sequence: m.Recorded.Sequence}, Type: m.Type, UnixMilli: m.Recorded.Time.UnixMilli(), Meta: known.meta,
	}
	if f.Data, err = content.Append(t.scratch[:0], &f.Meta.Settings); err == nil && (f.UnixMilli < 0 || f.UnixMilli > frame.MaxUnixMilli) {
		err = f.Check()
	}
	if err != nil {
		return f, source.Bad(err)
	}
	return f, nil
}

// follow is the turn of a task on files. Silence does not end it, since to reopen them is to read them again.
func (r *runner) follow(ctx context.Context, t *task) error {
	watchdog := time.AfterFunc(firstPatience, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		t.status.State, t.status.Error = stateSilent, errNothingWritten.Error()+" for a while; check the program that writes them"
	})
	defer watchdog.Stop()
	if t.failures == 0 {
		r.mu.Lock()
		t.status.State = stateStarting // no longer paused, although the files may be quiet
		r.mu.Unlock()
	}
	last := time.Now()
	return r.receiver.Measure(ctx, t.config.Parts[0], func(m *drivers.Measurement) error {
		if err := t.recorder.record(m); err != nil || m.Type != frame.TypeData || m.Setup.Channel != "" {
			return err
		}
		now := time.Now()
		t.noteWait(min(now.Sub(last), longestFileWait))
		last = now
		watchdog.Reset(max(t.patience, firstPatience))
		r.measured(t, m, now)
		if m.Recorded.Fresh {
			r.skew.Store(int64(m.Recorded.Time.Sub(r.recorder.now())))
		}
		return nil
	})
}

func (r *runner) noteTrouble(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = err
}

// fileProblems are those of a receiver that reads files.
func (r *runner) fileProblems(clockIsSynced bool) (problems []Problem) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble != nil {
		problems = append(problems, Problem{
			"recordings_unread", r.config.Name + ": " + r.trouble.Error(), "check the address, the files' permissions and the program that writes them; the agent keeps looking",
		})
	}
	if skew := time.Duration(r.skew.Load()); clockIsSynced && skew.Abs() > maxSkew {
		problems = append(problems, Problem{
			"recorded_time_off", fmt.Sprintf("%s: the time of what was just written differs from the station's by %s", r.config.Name, skew.Round(time.Minute)),
			"check the receiver's zone, and the clock of the program that writes the files",
		})
	}
	return problems
}
