package clock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/internal/backoff"
)

const (
	// Polls begin shortestPoll apart, and slow down: less so while there is no time at all.
	shortestPoll, longestPollUnsynced, longestPoll = 2 * time.Second, 32 * time.Second, 128 * time.Second
	// quorumWait is how long a first sync waits for most of the servers to answer.
	quorumWait = 12 * time.Second
	// saveInterval spares the disk, and costs a restart only so much drift.
	saveInterval = 10 * time.Minute
	// stepBeyond is how far off the system clock is left, when it is ours to set.
	stepBeyond = 50 * time.Millisecond
	centerName = "the center"
)

// poller asks the sources. One poll runs at a time.
type poller struct {
	*Clock
	turn    chan struct{}
	servers map[string]*source
	center  *source
	meter   driftMeter
	// These are uptimes, or zero for never.
	polled, saved, firstAnswer time.Duration
	// doubtful means that a source has changed its story, and should be asked again soon.
	doubtful bool
}

func (p *poller) init(c *Clock) {
	p.Clock, p.turn, p.servers = c, make(chan struct{}, 1), map[string]*source{}
	if centerTime := c.options.CenterTime; centerTime != nil {
		p.center = &source{name: centerName, ask: func(ctx context.Context) (sample, error) { return askCenter(ctx, c.host, centerTime) }}
	}
}

// Run polls until ctx ends.
func (c *Clock) Run(ctx context.Context) {
	for polls := 1; ; polls++ {
		longest := longestPollUnsynced
		if c.poller.poll(ctx) {
			polls = 1
		}
		if c.Synced() {
			longest = longestPoll
		}
		if !backoff.Sleep(ctx, shortestPoll+backoff.Delay(polls, shortestPoll, longest)) {
			return
		}
	}
}

// Poll asks the sources now, unless that has only just been done.
func (c *Clock) Poll(ctx context.Context) { c.poller.poll(ctx) }

func (p *poller) poll(ctx context.Context) (doubtful bool) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return false
	}
	if p.polled != 0 && p.host.Uptime()-p.polled < shortestPoll {
		return p.doubtful
	}
	p.retrySave()
	d, tries := drift{Error: unknownDrift}, quickTries
	if e := p.estimate.Load(); e != nil {
		d, tries = e.Drift, 1
	}
	sources := p.currentServers()
	if len(sources) > 0 {
		p.polled = p.host.Uptime()
	}
	var asking sync.WaitGroup
	for _, s := range sources {
		asking.Go(func() { s.poll(ctx, p.host, d, tries) })
	}
	asking.Wait()
	answered := slices.ContainsFunc(sources, func(s *source) bool { return s.err == nil })
	if _, now := p.votes(sources, d); p.center != nil && (!answered || vote(now) < 0 || !p.Synced() && 2*len(now) <= len(sources)) {
		p.center.poll(ctx, p.host, d, tries)
		sources = append(sources, p.center)
	}
	if ctx.Err() == nil {
		p.decide(sources, d)
	}
	p.doubtful = slices.ContainsFunc(sources, func(s *source) bool { return s.suspect && s.err == nil })
	return p.doubtful
}

func (p *poller) currentServers() (sources []*source) {
	for _, server := range p.options.Servers() {
		if p.servers[server] == nil {
			p.servers[server] = &source{name: server, ask: func(ctx context.Context) (sample, error) { return askNTP(ctx, p.host, server) }}
		}
		sources = append(sources, p.servers[server])
	}
	return sources
}

// votes returns the sources' samples as they were taken, and carried to now.
func (p *poller) votes(sources []*source, d drift) (taken, now []sample) {
	uptime := p.host.Uptime()
	for _, s := range sources {
		if s.best != nil && uptime-s.best.At < sampleLife {
			taken, now = append(taken, *s.best), append(now, d.carry(*s.best, uptime))
		}
	}
	return taken, now
}

func (p *poller) decide(sources []*source, d drift) {
	var troubles []string
	defer func() { p.noteTrouble(strings.Join(troubles, "; ")) }()
	for _, s := range sources {
		if s.err != nil && !errors.Is(s.err, ErrNoSource) {
			troubles = append(troubles, fmt.Sprintf("%s: %v", s.name, s.err))
		}
	}
	unanswered := len(troubles)
	defer func() { p.quarrel.Store(len(troubles) > unanswered) }()
	taken, now := p.votes(sources, d)
	if len(now) == 0 {
		return
	}
	winner, last := vote(now), p.estimate.Load()
	if last == nil && !p.mayBeFirst(now, winner, len(sources)) {
		return
	}
	if winner < 0 && last != nil { // what we have believed so far breaks a tie
		taken, now = append(taken, last.Sample), append(now, d.carry(last.Sample, now[0].At))
		winner = vote(now)
	}
	if winner < 0 {
		if middle, ok := compromise(now); ok {
			p.adopt(middle, d)
		}
		troubles = append(troubles, "the sources disagree, and there is no majority")
		return
	}
	for _, s := range now {
		if !agree(s, now[winner]) {
			troubles = append(troubles, fmt.Sprintf("%s is outvoted, being off by %s", s.Server, (s.Offset-now[winner].Offset).Round(time.Millisecond)))
		}
	}
	// An earlier sample, even from an earlier run, may still be better than a coarse new one.
	if last == nil || !agree(d.carry(last.Sample, now[0].At), now[winner]) || now[winner].Error <= d.carry(last.Sample, now[0].At).Error {
		p.adopt(taken[winner], d)
	}
	p.steer()
}

// mayBeFirst keeps a lone early answer from correcting the whole backlog before the others can outvote it.
func (p *poller) mayBeFirst(votes []sample, winner, asked int) bool {
	if p.firstAnswer == 0 {
		p.firstAnswer = p.host.Uptime()
	}
	centerAgrees := winner >= 0 && slices.ContainsFunc(votes, func(s sample) bool { return s.Server == centerName && agree(s, votes[winner]) })
	if p.center != nil && errors.Is(p.center.err, ErrNoSource) {
		asked--
	}
	return 2*len(votes) > asked || centerAgrees || p.host.Uptime()-p.firstAnswer >= quorumWait
}

func (p *poller) adopt(s sample, known drift) {
	last, e := p.estimate.Load(), &estimate{Sample: s, Drift: known}
	if last == nil || s != last.Sample {
		e.Drift = p.meter.add(s, known)
	}
	stepped := last == nil || !agree(known.carry(last.Sample, s.At), s)
	if last == nil {
		p.noteFirstSync(e)
	}
	p.estimate.Store(e)
	if stepped || s.Source != last.Sample.Source {
		status := p.Status()
		p.options.Log.Info("the time is synced", "source", status.Source, "server", s.Server, "uncertainty_ms", status.UncertaintyMillis, "system_offset_ms", status.SystemOffsetMillis)
	}
	if stepped || p.host.Uptime()-p.saved >= saveInterval {
		p.saved = p.host.Uptime()
		p.saveEstimate(e)
	}
}

// steer sets the system clock, if that was asked for.
func (p *poller) steer() {
	now, quality := p.estimate.Load().at(p.host.Uptime())
	off := p.host.Wall().Sub(now)
	if !p.options.SetSystemClock || off.Abs() <= stepBeyond+quality.Uncertainty {
		return
	}
	if err := p.host.SetWall(now); err != nil {
		p.options.Log.Warn("the system clock cannot be set; that takes CAP_SYS_TIME or an administrator", "error", err)
	} else {
		p.options.Log.Info("the system clock was set", "was_ahead_by", off)
	}
}

func (p *poller) noteTrouble(trouble string) {
	if last := p.trouble.Swap(&trouble); trouble != "" && (last == nil || *last == "") {
		p.options.Log.Warn("trouble with the time sources", "error", trouble)
	}
}
