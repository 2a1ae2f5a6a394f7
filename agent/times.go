package agent

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"rfgate/agent/clock"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

// timeGrace is how long frames wait for a time source while the store can be reached.
const timeGrace = 20 * time.Second

var errWaitingForTime = errors.New("frames wait for the clock's first sync, so that their times can be corrected")

func (a *agent) openClock(host clock.Host) (err error) {
	a.clock, err = clock.Open(clock.Options{
		Dir: a.config.DataDir, Servers: a.timeServers, SetSystemClock: a.config.SetSystemClock, Host: host, Log: a.log,
		CenterTime: func(ctx context.Context) (time.Time, error) {
			if _, err := a.center.URL(); err != nil {
				return time.Time{}, clock.ErrNoSource
			}
			return a.center.Time(ctx)
		},
	})
	return err
}

// timeServers are the configured ones, or else the center, which answers NTP on its own port number.
func (a *agent) timeServers() []string {
	servers := a.current().ClockServers
	if url, err := a.center.URL(); err == nil && len(servers) == 0 {
		return []string{strings.TrimPrefix(url, "https://")}
	}
	return servers
}

// finalTimes is a target that no frame passes before its time is final.
type finalTimes struct {
	uplink.Target
	agent *agent

	mu sync.Mutex
	// reachableSince is when the store was first seen to answer while no time source did.
	reachableSince time.Time
}

func (t *finalTimes) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	for t.agent.clock.Correct(frames) < len(frames) {
		if err := t.syncOrGiveUp(ctx); err != nil {
			return nil, err
		}
	}
	return t.Target.Write(ctx, frames)
}

// syncOrGiveUp gives up only if the frames could leave now: while the link is down, waiting costs nothing.
func (t *finalTimes) syncOrGiveUp(ctx context.Context) error {
	err := t.Ping(ctx)
	t.mu.Lock()
	if err != nil {
		t.reachableSince = time.Time{}
	} else if t.reachableSince.IsZero() {
		t.reachableSince = time.Now()
	}
	waited := time.Since(t.reachableSince)
	t.mu.Unlock()
	switch c := t.agent.clock; {
	case err != nil:
		return err
	case waited >= timeGrace || len(t.agent.timeServers()) == 0:
		c.GiveUp()
	default:
		if c.Poll(ctx); !c.Synced() {
			return errWaitingForTime
		}
	}
	return nil
}
