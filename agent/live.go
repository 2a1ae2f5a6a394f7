package agent

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/drivers/registry"
	"rfgate/internal/api"
)

// inForce is what runs at one moment. It is replaced, and never changed.
type inForce struct {
	config  *config.Config
	runners []*runner
	poll    api.ConfigPoll
	// unfit is set while the kept push does not fit station.toml.
	unfit error
}

// current is the configuration in force: station.toml with any push laid over it. It is not to be changed.
func (a *agent) current() *config.Config { return a.inForce.Load().config }

// live changes a running agent's configuration, one change at a time.
type live struct {
	*agent
	options Options
	// start runs work until the agent stops.
	start func(work func(context.Context))
	// news tells the poll that the state has changed.
	news chan struct{}
	// offered makes the trial look at once.
	offered chan struct{}

	mu    sync.Mutex
	local *config.Config
	kept  keptPushes
	// unsaved means that the disk is behind kept.
	unsaved bool
	// runners also has those of removed receivers, which may still owe them their settings.
	runners map[string]*runner
	trial   trial
}

// openPushes settles the configuration to begin with. It writes nothing, as the queue's commands use it too.
func (a *agent) openPushes() (kept keptPushes, crashed *keptPush) {
	kept, err := loadPushes(a.config.DataDir)
	if err != nil {
		a.log.Warn("the pushed configuration is lost, so station.toml runs alone until the center offers it again", "error", err)
	}
	crashed = kept.afterCrash()
	cfg, unfit := kept.configure(a.config)
	a.inForce.Store(&inForce{config: cfg, unfit: unfit, poll: api.ConfigPoll{ConfigState: kept.state(unfit, "")}})
	return kept, crashed
}

// begin starts the receivers.
func (l *live) begin(crashed *keptPush) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kept.unproven() {
		l.kept.Runs++
	}
	if l.kept.unproven() || crashed != nil {
		if err := l.save(); err != nil && l.kept.unproven() && l.kept.top().OnTrial {
			l.kept.reject(cannotKeep(err).Error())
		}
	}
	l.reconfigure()
	if crashed == nil {
		return
	}
	// A receiver that only the rejected push knew may be owed its settings.
	if cfg, err := crashed.over(l.local); err == nil {
		for _, receiver := range cfg.Receivers {
			if l.runners[receiver.Name] == nil {
				l.startRunner(receiver, &config.Config{DataDir: cfg.DataDir}).remove()
			}
		}
	}
}

func (l *live) save() error {
	err := l.kept.save(l.config.DataDir)
	l.unsaved = err != nil
	return err
}

func cannotKeep(err error) error {
	return fmt.Errorf("the station cannot keep it on disk: %w; mend that, and push it again", err)
}

// reconfigure runs what is kept.
func (l *live) reconfigure() { l.apply(l.kept.configure(l.local)) }

// apply waits for no receiver.
func (l *live) apply(cfg *config.Config, unfit error) {
	next := *l.inForce.Load()
	before := next.config
	// The statistics must know a task before its first frame.
	counted := next
	counted.config = cfg
	l.inForce.Store(&counted)

	leaving := next.runners
	next.config, next.unfit, next.runners = cfg, unfit, nil
	for _, receiver := range cfg.Receivers {
		r := l.runners[receiver.Name]
		if r == nil || !r.assign(receiver, cfg.Tasks) {
			r = l.startRunner(receiver, cfg)
		}
		next.runners = append(next.runners, r)
	}
	for _, r := range leaving {
		if !slices.Contains(next.runners, r) {
			r.remove()
		}
	}
	if !slices.Equal(before.ClockServers, cfg.ClockServers) {
		l.start(l.clock.Poll)
	}
	if !reflect.DeepEqual(before.Position, cfg.Position) {
		l.recorder.recordPosition(cfg.Position)
	}
	l.trial = trial{began: time.Now(), failingSince: map[string]time.Time{}}
	l.publish(next)
}

func (l *live) startRunner(receiver config.Receiver, cfg *config.Config) *runner {
	driver := func(endpoint drivers.Endpoint) (drivers.Receiver, error) {
		if l.options.Trace != nil {
			endpoint.Trace = l.options.Trace(receiver.Name)
		}
		return registry.New(endpoint)
	}
	r := newRunner(driver, receiver, cfg, l.recorder, l.log)
	l.runners[receiver.Name] = r
	l.start(r.run)
	return r
}

// publish shows the state to the status and the center.
func (l *live) publish(next inForce) {
	before, remark := next.poll, strings.Join(slices.Concat(next.config.Notes, l.endedByPush(next.config)), "; ")
	if l.kept.unproven() {
		remark = cmp.Or(l.trial.untried, "not yet measured: "+strings.Join(l.kept.top().Unproven, ", "))
	}
	next.poll = api.ConfigPoll{Station: l.config.Station, Push: l.kept.Push, ConfigState: l.kept.state(next.unfit, remark)}
	l.inForce.Store(&next)
	if s := next.poll; s.Push != "" && (s.Push != before.Push || s.State != before.State || s.Running != before.Running) {
		say := l.log.Info
		if s.State == api.ConfigRejected {
			say = l.log.Warn
		}
		say("pushed configuration", "revision", s.Revision, "state", s.State, "running", s.Running, "reason", s.Reason)
	}
	if next.poll != before {
		signal(l.news)
	}
}

// endedByPush notes the tasks that do not run because of a pushed until, as with a mistyped year.
func (l *live) endedByPush(cfg *config.Config) (notes []string) {
	for _, t := range cfg.Tasks {
		until := t.Schedule.Until
		isLocal := func(own config.Task) bool { return own.Name == t.Name && own.Schedule.Until.Equal(until) }
		if !until.IsZero() && until.Before(l.recorder.now()) && !slices.ContainsFunc(l.local.Tasks, isLocal) {
			notes = append(notes, fmt.Sprintf("task %s does not run, since its until has passed", t.Name))
		}
	}
	return notes
}

// signal leaves a mark in a channel that has room for one.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
