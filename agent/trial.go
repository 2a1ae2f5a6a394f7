package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/api"
)

const (
	// trialTime lets a dozen tasks have a turn each, and keeps an admin waiting no longer.
	trialTime = 30 * time.Second
	// settleTime keeps one failed try from making a task untried.
	settleTime = 2 * time.Second
	// unreachableTime is several tries, for an instrument that is slow to take a new client.
	unreachableTime = 3 * time.Second
	// trialLookInterval is how soon the center hears of a verdict.
	trialLookInterval = 100 * time.Millisecond
	// lastingRun is how long the agent must run for a later crash not to count as one in a row.
	lastingRun = 5 * time.Minute
)

// trial is the watch over the unproven tasks since the configuration last changed.
type trial struct {
	began time.Time
	// failingSince is by receiver.
	failingSince map[string]time.Time
	// untried says what is not proven yet, and why.
	untried string
}

// take puts an offer on trial, or rejects it.
func (l *live) take(offer api.ConfigOffer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if offer.Text == "" {
		l.kept = keptPushes{Push: offer.Push, Revision: offer.Revision}
		_ = l.save() // tried again with every look
		l.reconfigure()
		return
	}
	p := keptPush{Push: offer.Push, Revision: offer.Revision, Text: offer.Text}
	cfg, err := p.over(l.local)
	if err == nil {
		l.findUnproven(&p, cfg)
		next := l.kept.with(p)
		if !p.OnTrial {
			next.Pushes, next.Runs = []keptPush{p}, 0
		}
		// Unless the trial is on disk before it begins, a crash would be repeated at every start.
		if err = next.save(l.config.DataDir); err == nil {
			l.kept, l.unsaved = next, false
			l.apply(cfg, nil)
			return
		}
		err = cannotKeep(err)
	}
	l.kept.Push, l.kept.Revision, l.kept.Rejection = offer.Push, offer.Revision, shortened(err.Error())
	_ = l.save()
	l.publish(*l.inForce.Load())
}

// findUnproven notes what an instrument has yet to accept, if cfg is to follow what runs.
func (l *live) findUnproven(p *keptPush, cfg *config.Config) {
	var last keptPush
	if top := l.kept.top(); top != nil {
		last = *top
	}
	running := map[string]config.Task{}
	for _, t := range l.current().Tasks {
		running[t.Name] = t
	}
	for _, receiver := range cfg.Receivers {
		if receiver.ReadsFiles() { // files refuse nothing, and may be quiet for days
			continue
		}
		r := l.runners[receiver.Name]
		moved := r != nil && !sameLink(r.wanted.Endpoint, receiver.Endpoint)
		if moved && r.progress().works || slices.Contains(last.Worked, receiver.Name) {
			p.Worked = append(p.Worked, receiver.Name)
		}
		for _, t := range cfg.Tasks {
			if t.Receiver == receiver.Name && (moved || !sameTask(running[t.Name], t) || slices.Contains(last.Unproven, t.Name)) {
				p.Unproven = append(p.Unproven, t.Name)
			}
		}
	}
	p.OnTrial = len(p.Unproven) > 0
}

// watchTrials judges the push in force until ctx ends.
func (l *live) watchTrials(ctx context.Context) {
	for wait := trialLookInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-l.offered:
		case <-time.After(wait):
		}
		if wait = lookInterval; l.look() {
			wait = trialLookInterval
		}
	}
}

// look reports whether a trial is on.
func (l *live) look() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kept.unproven() && l.inForce.Load().unfit == nil {
		l.judge(l.kept.top())
	}
	onTrial := l.kept.unproven() && l.kept.top().OnTrial && l.inForce.Load().unfit == nil
	if l.kept.Runs > 0 && !onTrial && time.Since(l.trial.began) >= lastingRun {
		l.kept.Runs, l.unsaved = 0, true
	}
	if l.unsaved {
		_ = l.save()
	}
	return onTrial
}

// end notes that the agent stopped cleanly.
func (l *live) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kept.Runs > 0 || l.unsaved {
		l.kept.Runs = 0
		_ = l.save()
	}
}

func (l *live) judge(p *keptPush) {
	var unproven, worked, reasons []string
	waited, trying, watched := time.Since(l.trial.began), false, map[string]bool{}
	for _, name := range p.Unproven {
		watched[name] = true
	}
	for _, r := range l.inForce.Load().runners {
		receiver, progress := r.wanted.Name, r.progress()
		mustAnswer := slices.Contains(p.Worked, receiver) && !progress.measured
		if mustAnswer {
			worked = append(worked, receiver)
		}
		for _, t := range progress.tasks {
			if !watched[t.Name] || t.Measurements > 0 || t.State == stateEnded {
				continue
			}
			if t.refusal != "" {
				l.goBack(fmt.Sprintf("%s, task %s: %s", receiver, t.Name, t.refusal))
				return
			}
			if mustAnswer && t.unreachable() && l.trial.hasFailedForLong(receiver) {
				l.goBack(fmt.Sprintf("%s does not answer with its new settings: %s", receiver, t.Error))
				return
			}
			why := "it has not measured yet"
			switch {
			case t.State == stateWaiting:
				why = "it is not due yet"
			case t.State == statePaused:
				why = receiver + " is paused"
			case waited >= settleTime && progress.obstacle == stateHeld:
				why = receiver + " is busy"
			case waited >= settleTime && progress.obstacle != "" && !mustAnswer:
				why = receiver + " does not answer"
			default:
				trying = true
			}
			unproven, reasons = append(unproven, t.Name), append(reasons, fmt.Sprintf("task %s: %s", t.Name, why))
		}
	}
	onTrial := p.OnTrial && trying && waited < trialTime
	// While the trial lasts, a restart tries it all again.
	if changed := onTrial != p.OnTrial || !onTrial && (len(unproven) != len(p.Unproven) || len(worked) != len(p.Worked)); changed {
		p.OnTrial, p.Unproven, p.Worked = onTrial, unproven, worked
		if len(unproven) == 0 {
			p.Worked = nil
			l.kept.Pushes, l.kept.Runs = []keptPush{*p}, 0
		}
		_ = l.save() // before the center hears of it
	}
	l.trial.untried = strings.Join(reasons, "; ")
	l.publish(*l.inForce.Load())
}

func (t *trial) hasFailedForLong(receiver string) bool {
	if t.failingSince[receiver].IsZero() {
		t.failingSince[receiver] = time.Now()
	}
	return time.Since(t.failingSince[receiver]) >= unreachableTime
}

func (l *live) goBack(reason string) {
	l.kept.reject(shortened(reason))
	_ = l.save()
	l.reconfigure()
}

// progress is how a receiver's present tasks have fared.
type progress struct {
	tasks []taskProgress
	// measured means that one of them has. works means that one has not failed since, or that none has
	// failed yet: a station that has just started, or measures only by night, has its receiver to lose too.
	measured, works bool
	// obstacle is the state of a task that the receiver is too busy or too far for, unless another is measuring.
	obstacle string
}

type taskProgress struct {
	TaskStatus
	refusal string
}

func (t taskProgress) unreachable() bool { return t.State == stateFailing || t.State == stateSilent }

func (r *runner) progress() (p progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p.works = len(r.tasks) > 0 && !slices.ContainsFunc(r.tasks, func(t *task) bool { return t.status.Error != "" && t.status.State != stateHeld })
	for _, task := range r.tasks {
		t := taskProgress{task.status, task.refusal}
		p.tasks = append(p.tasks, t)
		p.measured = p.measured || t.Measurements > 0
		p.works = p.works || t.Measurements > 0 && !t.unreachable()
		if t.unreachable() || t.State == stateHeld {
			p.obstacle = t.State
		}
	}
	if slices.ContainsFunc(p.tasks, func(t taskProgress) bool { return t.State == stateMeasuring }) {
		p.obstacle = ""
	}
	return p
}
