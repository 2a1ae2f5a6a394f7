package agent

import (
	"reflect"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/stats"
)

// removedRuleLife is how long a removed task's frames may still be waiting to be counted.
const removedRuleLife = 24 * time.Hour

// rules say how frames are counted. They change only at a checkpoint, and are part of it. After a kill
// the same frames thus make the same rows, whatever configuration the agent starts on.
type rules struct {
	Watched []stats.Channel
	Tasks   map[string]rule
}

type rule struct {
	Plan        stats.Plan
	UploadEvery time.Duration
	Threshold   config.Threshold
	// UntilMilli is when the task ends or was removed, or 0.
	UntilMilli int64
}

func rulesOf(cfg *config.Config) rules {
	r := rules{Tasks: map[string]rule{}}
	for _, t := range cfg.Tasks {
		one := rule{Plan: t.Statistics.Plan, UploadEvery: t.Statistics.UploadEvery, Threshold: t.Threshold}
		if !t.Schedule.Until.IsZero() {
			one.UntilMilli = t.Schedule.Until.UnixMilli()
		}
		r.Watched, r.Tasks[t.Name] = t.Statistics.Watched, one // all tasks share the list
	}
	return r
}

// followConfig takes up the configuration in force, once all that an earlier run may have counted is counted again.
func (c *counting) followConfig() {
	if cfg := c.current(); cfg != c.seen {
		c.seen, c.next, c.nextIsNew = cfg, rulesOf(cfg), true
	}
	if !c.nextIsNew || !c.mark.HasCounted(c.earlier) {
		return
	}
	c.nextIsNew = false
	now := c.recorder.now().UnixMilli()
	if !c.followedOnce { // a task that was removed before this run has no frames on their way
		c.followedOnce, now = true, now-2*lateness.Milliseconds()
	}
	for name, removed := range c.rules.Tasks {
		if _, stays := c.next.Tasks[name]; stays {
			continue
		}
		if removed.UntilMilli == 0 || removed.UntilMilli > now {
			removed.UntilMilli = now
		}
		if now-removed.UntilMilli < removedRuleLife.Milliseconds() {
			c.next.Tasks[name] = removed
		}
	}
	if !reflect.DeepEqual(c.rules, c.next) {
		c.rules = c.next
		clear(c.complained)
		c.save()
	}
}

// ruleOf also knows a task that began while an earlier run's frames were being counted.
func (c *counting) ruleOf(task string) (r rule, watched []stats.Channel, known bool) {
	if r, known = c.rules.Tasks[task]; known {
		return r, c.rules.Watched, true
	}
	if r, known = c.next.Tasks[task]; known {
		watched = c.next.Watched
	}
	return r, watched, known
}

// hasEnded reports whether no more frames of a task are to come.
func (c *counting) hasEnded(task string) bool {
	r, _, known := c.ruleOf(task)
	return !known || r.UntilMilli != 0 && r.UntilMilli < c.recorder.now().Add(-lateness).UnixMilli()
}
