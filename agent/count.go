package agent

import (
	"context"
	"slices"
	"time"

	"rfgate/agent/config"
	"rfgate/buffer"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

const (
	// A checkpoint lets delivered files go, and bounds what is counted again after a kill.
	checkpointInterval, checkpointBytes = 5 * time.Minute, 64 << 20
	// A large state is saved only after so many times its size in frames, so that saving it is no big part of the work.
	checkpointStates = 24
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
	// followed has the tasks on files, by name.
	followed map[string]*followedCount
	mark     buffer.Mark
	rules    rules
	// next are the rules of seen, the last configuration that was noticed.
	next                    rules
	seen                    *config.Config
	nextIsNew, followedOnce bool

	// closedUpTo is the time by which periods were last closed, if that is not in the checkpoint.
	closedUpTo           int64
	saved                time.Time
	newBytes, stateBytes int
	complained           map[string]bool
	// adding is the Meta of the frame that is being counted.
	adding *frame.Meta
}

func (a *agent) count(ctx context.Context) {
	c := &counting{agent: a, rules: rulesOf(a.current()), saved: time.Now(), complained: map[string]bool{}}
	c.counter, c.followed = c.newCounter(), map[string]*followedCount{}
	c.restore()
	defer c.checkpoint()
	for ctx.Err() == nil {
		next := c.mark
		frames, more := a.queue.Follow(&next)
		if len(frames) > 0 && !c.awaitFinalTimes(ctx, frames) {
			return
		}
		c.followConfig()
		c.recorder.recent.setFarBehind(!c.mark.HasCounted(c.earlier))
		// A replay does not repeat Advance, and would count a late frame in its period as well as in a row of its own.
		if slices.ContainsFunc(frames, c.isLate) {
			c.checkpoint()
		}
		for _, f := range frames {
			c.add(f)
		}
		if c.mark = next; len(frames) == 0 {
			c.idle(ctx, more)
		}
		since := time.Since(c.saved)
		if c.newBytes >= max(checkpointBytes, checkpointStates*min(c.stateBytes, checkpointBytes)) || since >= checkpointInterval || since >= hurriedCheckpointInterval && a.queue.Stats().NearlyFull {
			c.checkpoint()
		}
	}
}

func (c *counting) newCounter() *stats.Counter {
	return stats.NewCounter(c.options, func(f frame.Frame) {
		c.newBytes += len(f.Data)
		c.queue.Add(f)
	})
}

// isLate reports whether a frame's period may have been closed since the checkpoint.
func (c *counting) isLate(f frame.Frame) bool {
	if f.Type == frame.TypeData && f.ID.Origin != c.recorder.origin && isRecorded(f) {
		return c.followedOf(f.Meta.Summary.Task).closed
	}
	return f.Type == frame.TypeData && f.UnixMilli < c.closedUpTo
}

func (c *counting) restore() {
	restored := c.queue.Restored()
	c.mark = restored.Mark
	if restored.State == nil {
		return
	}
	if err := c.unmarshal(restored.State); err != nil {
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
	c.newBytes, c.adding = c.newBytes+len(f.Data), f.Meta
	var err error
	switch {
	case f.ID.Origin == c.recorder.origin:
		err = c.recorder.recent.use(f.ID.Sequence, func(levels []int16) error { return c.counter.AddKnown(f, levels) })
	case f.Type == frame.TypeData && isRecorded(f):
		err = c.followedOf(f.Meta.Summary.Task).add(f)
	default:
		err = c.counter.Add(f)
	}
	c.complain(f.Meta.Summary.Task, "a frame is left out of the statistics", err)
}

func (c *counting) options(summary frame.Summary) (o stats.Options) {
	if rule, watched, known := c.ruleOf(summary.Task); known {
		var err error
		o = stats.Options{Plan: rule.Plan, Watched: watched, UploadEvery: rule.UploadEvery}
		o.Threshold, err = rule.Threshold.For(stats.LevelUnit(c.adding))
		c.complain(summary.Task, "the measured threshold serves in place of the configured one", err)
	}
	return o
}

func (c *counting) complain(task, message string, err error) {
	if err != nil && !c.complained[task] {
		c.complained[task] = true
		c.log.Warn(message, "task", task, "error", err)
	}
}

// idle closes the periods that are over, now that every frame is counted, and waits for more.
func (c *counting) idle(ctx context.Context, more <-chan struct{}) {
	settled := c.recorder.now().Add(-lateness)
	before := c.newBytes
	c.counter.Stop(c.hasEnded)
	if c.counter.Advance(settled.UnixMilli()); c.newBytes > before {
		c.closedUpTo = settled.UnixMilli()
	}
	c.closeFollowed()
	select {
	case <-ctx.Done():
	case <-more:
	case c.counted <- c.mark:
	case <-time.After(lookInterval):
	}
}

func (c *counting) checkpoint() {
	if c.saved = time.Now(); c.newBytes > 0 {
		c.save()
	}
}

func (c *counting) save() {
	c.newBytes, c.closedUpTo = 0, 0
	for _, fc := range c.followed {
		fc.closed = false
	}
	if state, err := c.marshal(); err == nil {
		c.stateBytes = len(state)
		_ = c.queue.SaveCheckpoint(buffer.Checkpoint{Mark: c.mark, State: state}) // the last one still holds, and the queue reports the disk
	}
}
