// Package clock gives the station its time: the system's uptime plus an offset
// learnt over NTP. It needs no right to set the system clock, and ignores its jumps.
package clock

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/internal/frame"
)

// maxHoldBack is the largest backward correction that is waited out, so that frames stay in order.
const maxHoldBack = 100 * time.Millisecond

// Options configure a clock.
type Options struct {
	// Dir keeps what must outlast the process.
	Dir string
	// Servers returns the NTP servers to ask now, as HOST:PORTs.
	Servers func() []string
	// CenterTime, if set, serves where NTP does not.
	CenterTime func(context.Context) (time.Time, error)
	// SetSystemClock steps the system clock whenever it is off.
	SetSystemClock bool
	Host           Host
	Log            *slog.Logger
}

// Clock is safe for concurrent use.
type Clock struct {
	options Options
	host    Host
	boot    uint64

	// estimate is nil until the first sync of this boot.
	estimate atomic.Pointer[estimate]
	latest   atomic.Int64
	trouble  atomic.Pointer[string]
	quarrel  atomic.Bool

	poller      poller
	mu          sync.Mutex
	corrections corrections
}

// Status is the state of the clock.
type Status struct {
	Source            string  `json:"source"`
	Server            string  `json:"server,omitempty"`
	UncertaintyMillis float64 `json:"uncertainty_ms,omitempty"`
	// SystemOffsetMillis is how far the system clock is ahead.
	SystemOffsetMillis float64   `json:"system_offset_ms"`
	DriftPPM           float64   `json:"drift_ppm"`
	LastSync           time.Time `json:"last_sync,omitzero"`
	// Error is what was wrong with the sources at the last poll.
	Error string `json:"error,omitempty"`
	// Quarrel means that they gave different times.
	Quarrel bool `json:"sources_disagree,omitempty"`
}

// Open returns a clock that goes on from the last run of this boot. It asks no server until Run or Poll.
func Open(options Options) (*Clock, error) {
	c := &Clock{options: options, host: options.Host, boot: options.Host.Boot()}
	c.poller.init(c)
	return c, c.load()
}

// Now returns the station's time and its quality. Until the first sync that is the
// system clock's, with what Correct needs to put it right.
func (c *Clock) Now() (time.Time, frame.Clock) {
	uptime, e := c.host.Uptime(), c.estimate.Load()
	if e == nil {
		return c.host.Wall().UTC(), frame.Clock{Source: frame.ClockUnsynced, Boot: c.boot, Uptime: uptime}
	}
	now, quality := e.at(uptime)
	if latest := time.Unix(0, c.latest.Load()).UTC(); latest.After(now) && latest.Sub(now) <= maxHoldBack {
		quality.Uncertainty += latest.Sub(now)
		return latest, quality
	}
	c.latest.Store(now.UnixNano())
	return now, quality
}

// Synced reports whether any source has vouched for the time in this boot.
func (c *Clock) Synced() bool { return c.estimate.Load() != nil }

// Status never waits for a server.
func (c *Clock) Status() Status {
	s := Status{Source: frame.ClockUnsynced.String(), Quarrel: c.quarrel.Load()}
	if trouble := c.trouble.Load(); trouble != nil {
		s.Error = *trouble
	}
	if e := c.estimate.Load(); e != nil {
		now, quality := e.at(c.host.Uptime())
		millis := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
		s.Source, s.Server, s.DriftPPM = quality.Source.String(), e.Sample.Server, -1e6*e.Drift.Rate
		s.UncertaintyMillis, s.SystemOffsetMillis = millis(quality.Uncertainty), millis(c.host.Wall().Sub(now))
		s.LastSync, _ = e.at(e.Sample.At)
	}
	return s
}
