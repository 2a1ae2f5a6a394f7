package agent

import (
	"context"
	"errors"
	"net/http"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/backoff"
)

const (
	// A link may return at any moment, while a center that refuses the station needs someone to act.
	maxPollRetry, maxPollRetryRefused = 10 * time.Second, time.Minute
	// maxRetryAfter keeps a wrong Retry-After from putting the station out of reach.
	maxRetryAfter = 5 * time.Minute
	// leastPollTime spares a center that answers at once with nothing.
	leastPollTime = time.Second
)

// poll waits at the center for pushes until ctx ends, and thereby tells it how the last one fared.
func (l *live) poll(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		address, err := l.center.URL()
		if err != nil {
			backoff.Sleep(ctx, lookInterval)
			continue
		}
		select {
		case <-l.news:
		default:
		}
		state, began := l.inForce.Load().poll, time.Now()
		offer, outdated, err := l.pollOnce(ctx, address, state)
		switch {
		case err == nil && offer.Push != "" && offer.Push != state.Push && ctx.Err() == nil:
			failures = 0
			l.take(offer)
			signal(l.offered)
		case outdated || ctx.Err() != nil:
		case err == nil:
			failures = 0
			backoff.Sleep(ctx, leastPollTime-time.Since(began))
		default:
			// The uplink reports outages, unless the frames go elsewhere.
			if failures++; failures == 1 && l.config.UplinkURL != "" {
				l.log.Warn("cannot ask the center for pushed configuration; retrying for ever", "error", err)
			}
			backoff.Sleep(ctx, pollDelay(failures, err))
		}
	}
}

// pollOnce is cut short once it is outdated: by a new state, or another address of the center.
func (l *live) pollOnce(ctx context.Context, address string, state api.ConfigPoll) (offer api.ConfigOffer, outdated bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := make(chan error)
	go func() { answered <- l.center.Await(ctx, api.ConfigPollPath, state, &offer, api.ConfigPollTime) }()
	for !outdated {
		select {
		case err = <-answered:
			return offer, false, err
		case <-l.news:
			outdated = l.inForce.Load().poll != state
		case <-time.After(lookInterval):
			now, _ := l.center.URL()
			outdated = now != address
		}
	}
	cancel()
	err = <-answered
	return offer, true, err
}

func pollDelay(failures int, err error) time.Duration {
	limit, least := maxPollRetry, time.Duration(0)
	if refusal, answered := errors.AsType[*api.Error](err); answered {
		least = min(max(refusal.RetryAfter, 0), maxRetryAfter)
		if refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests {
			limit = maxPollRetryRefused
		}
	}
	return least + backoff.Delay(failures, firstRetry, limit)
}
