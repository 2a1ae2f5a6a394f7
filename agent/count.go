package agent

import (
	"context"
	"time"

	"rfgate/agent/schedule"
	"rfgate/buffer"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

const (
	// A checkpoint lets delivered files go, and bounds what is counted again after a kill.
	checkpointInterval, checkpointBytes = 5 * time.Minute, 64 << 20
	// hurriedCheckpointInterval applies when the queue is nearly full.
	hurriedCheckpointInterval = 10 * time.Second
	// lateness is how long after its time a frame may still be on its way into the queue.
	lateness = 3 * time.Second
)

// counting makes statistics from the queue, not from the receivers. So they hold exactly the
// accepted frames, and after a kill the same frames make the same rows again.
type counting struct {
	*agent
	counter *stats.Counter
	tasks   map[string]schedule.Schedule
	mark    buffer.Mark

	saved      time.Time
	newBytes   int
	complained bool
}

func (a *agent) count(ctx context.Context) {
	c := &counting{agent: a, tasks: map[string]schedule.Schedule{}, saved: time.Now()}
	options := map[string]stats.Options{}
	for _, t := range a.config.Tasks {
		options[t.Name], c.tasks[t.Name] = t.Statistics, t.Schedule
	}
	c.counter = stats.NewCounter(func(s frame.Summary) stats.Options { return options[s.Task] }, func(f frame.Frame) {
		c.newBytes += len(f.Data)
		a.queue.Add(f)
	})
	c.restore()
	defer c.checkpoint()
	for ctx.Err() == nil {
		next := c.mark
		frames, more := a.queue.Follow(&next)
		if len(frames) > 0 && !c.awaitFinalTimes(ctx, frames) {
			return
		}
		for _, f := range frames {
			c.add(f)
		}
		if c.mark = next; len(frames) == 0 {
			c.idle(ctx, more)
		}
		since := time.Since(c.saved)
		if c.newBytes >= checkpointBytes || since >= checkpointInterval || since >= hurriedCheckpointInterval && a.queue.Stats().NearlyFull {
			c.checkpoint()
		}
	}
}

func (c *counting) restore() {
	restored := c.queue.Restored()
	c.mark = restored.Mark
	if restored.State == nil {
		return
	}
	if err := c.counter.UnmarshalBinary(restored.State); err != nil {
		now := c.recorder.now()
		c.recorder.recordGap(c.recorder.station.Summary, frame.Gap{From: now, To: now, What: "statistics", Reason: "damaged", Detail: err.Error()})
	}
}

// awaitFinalTimes waits for the clock, as long as waiting loses nothing.
func (c *counting) awaitFinalTimes(ctx context.Context, frames []frame.Frame) bool {
	for c.clock.Correct(frames) < len(frames) {
		if c.queue.AboutToDrop(c.mark) {
			c.clock.GiveUpOn(frames)
		} else if !backoff.Sleep(ctx, lookInterval/4) {
			return false
		}
	}
	return true
}

func (c *counting) add(f frame.Frame) {
	c.newBytes += len(f.Data)
	if err := c.counter.Add(f); err != nil && !c.complained {
		c.complained = true
		c.log.Warn("a frame is left out of the statistics", "task", f.Meta.Summary.Task, "error", err)
	}
}

// idle closes the periods that are over, now that every frame is counted, and waits for more.
func (c *counting) idle(ctx context.Context, more <-chan struct{}) {
	settled := c.recorder.now().Add(-lateness)
	c.counter.Stop(func(task string) bool {
		s, configured := c.tasks[task]
		return !configured || !s.Until.IsZero() && s.Until.Before(settled)
	})
	c.counter.Advance(settled.UnixMilli())
	select {
	case <-ctx.Done():
	case <-more:
	case c.counted <- c.mark:
	case <-time.After(lookInterval):
	}
}

func (c *counting) checkpoint() {
	if c.saved = time.Now(); c.newBytes == 0 {
		return
	}
	c.newBytes = 0
	if state, err := c.counter.MarshalBinary(); err == nil {
		_ = c.queue.SaveCheckpoint(buffer.Checkpoint{Mark: c.mark, State: state}) // the last one still holds, and the queue reports the disk
	}
}
