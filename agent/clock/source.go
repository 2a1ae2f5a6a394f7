package clock

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/beevik/ntp"

	"rfgate/internal/frame"
)

const (
	// ntpTimeout is above the round trip of a geostationary link.
	ntpTimeout = 2 * time.Second
	// centerTimeout covers a new TLS connection too.
	centerTimeout = 15 * time.Second
	// A first time is tried for up to quickTries times, until it is this fine, since it corrects all frames before it.
	quickTries, fineEnough = 3, 2 * time.Millisecond
	// A server that says "slow down" is left alone for firstHold, doubled each time.
	firstHold, longestHold = 2 * time.Minute, 24 * time.Hour
	// sampleLife is how long a source that has gone quiet keeps its vote.
	sampleLife = 24 * time.Hour
)

// notBefore is earlier than any right clock. A source that says less has a dead clock of its own.
var notBefore = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// ErrNoSource is what Options.CenterTime returns while there is no center to ask.
var ErrNoSource = errors.New("no source")

// kissOfDeath is a server's request to be asked less often, or never again.
type kissOfDeath string

func (k kissOfDeath) Error() string { return fmt.Sprintf("it asks to be left alone (%q)", string(k)) }

// source is an NTP server, or the center over HTTPS.
type source struct {
	name string
	ask  func(context.Context) (sample, error)

	best *sample
	// suspect means that the last answer contradicted best. It takes two to be believed.
	suspect bool
	err     error
	// The source is not asked until this uptime.
	quietUntil, hold time.Duration
}

// poll asks the source, and keeps the better of its answer and what it said before.
func (s *source) poll(ctx context.Context, host Host, d drift, tries int) {
	if host.Uptime() < s.quietUntil {
		return
	}
	for range tries {
		got, err := s.ask(ctx)
		if err == nil && time.Unix(0, int64(got.At+got.Offset)).Before(notBefore) {
			err = errors.New("its own clock is not set")
		}
		if s.err = err; err != nil {
			break
		}
		got.Server = s.name
		if s.take(got, d); got.Error <= fineEnough {
			break
		}
	}
	if kiss, is := errors.AsType[kissOfDeath](s.err); is {
		s.hold = min(max(2*s.hold, firstHold), longestHold)
		if s.quietUntil = host.Uptime() + s.hold; kiss == "DENY" || kiss == "RSTR" {
			s.quietUntil = 1<<63 - 1
		}
	} else if s.hold > 0 {
		s.quietUntil = host.Uptime() + s.hold
	}
}

func (s *source) take(got sample, d drift) {
	if s.best == nil {
		s.best = &got
		return
	}
	before := d.carry(*s.best, got.At)
	contradicts := !agree(before, got)
	if contradicts && s.suspect || !contradicts && (got.Error <= before.Error || got.At-s.best.At > sampleLife/2) {
		s.best = &got
	}
	s.suspect = contradicts && !s.suspect
}

func askNTP(ctx context.Context, host Host, server string) (sample, error) {
	stop := func() bool { return false }
	defer func() { stop() }()
	response, err := ntp.QueryWithOptions(server, ntp.QueryOptions{
		Timeout: ntpTimeout,
		// The system clock plays no part, so it may be wrong by decades or jump in mid-exchange.
		GetSystemTime: func() time.Time { return notBefore.Add(host.Uptime()) },
		Dialer: func(_, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: ntpTimeout}).DialContext(ctx, "udp", address)
			if err == nil {
				stop = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	})
	if err != nil {
		return sample{}, err
	}
	if response.IsKissOfDeath() {
		return sample{}, kissOfDeath(response.KissCode)
	}
	offset := time.Duration(notBefore.UnixNano()) + response.ClockOffset
	// The root distance includes half of this exchange's round trip.
	return sample{At: host.Uptime(), Offset: offset, Error: response.RootDistance + response.Precision, Source: frame.ClockNTP}, response.Validate()
}

func askCenter(ctx context.Context, host Host, centerTime func(context.Context) (time.Time, error)) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, centerTimeout)
	defer cancel()
	before := host.Uptime()
	t, err := centerTime(ctx)
	half := (host.Uptime() - before) / 2
	return sample{At: before + half, Offset: time.Duration(t.UnixNano()) - before - half, Error: half + time.Microsecond, Source: frame.ClockCenter}, err
}
