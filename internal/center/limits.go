package center

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

// limit is one caller's share of the center.
type limit struct {
	perSecond rate.Limit
	burst     int
	// bytesInHand bounds the requests that are open at once. Each counts as leastRequestBytes or more.
	bytesInHand int64
	// yieldsAfter, if set, is the age at which an open request gives way to a new one. It may be
	// on a connection that a cut link has left behind, and must not lock its station out.
	yieldsAfter time.Duration
}

const leastRequestBytes = 4 << 20

var (
	// A station has five requests open at most, and makes under twenty a second.
	stationLimit = limit{perSecond: 200, burst: 400, bytesInHand: 4 * frame.MaxBatchBytes, yieldsAfter: time.Minute}
	// A token may be shared by a room of people.
	tokenLimit = limit{perSecond: 500, burst: 5000, bytesInHand: 64 * leastRequestBytes}
)

type limits struct {
	mu      sync.Mutex
	callers map[string]*usage
}

type usage struct {
	rate  *rate.Limiter
	open  []*openRequest
	bytes int64
}

type openRequest struct {
	began time.Time
	bytes int64
	end   func()
}

// serve runs a handler within the share of a caller that has proved who it is.
func (l *limits) serve(most limit, caller string, h handler, w http.ResponseWriter, r *http.Request) (any, error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	request := &openRequest{time.Now(), min(max(r.ContentLength, leastRequestBytes), frame.MaxBatchBytes), func() {
		cancel()
		_ = http.NewResponseController(w).SetReadDeadline(time.Now())
	}}
	u, refusal := l.admit(most, caller, request)
	if refusal != "" {
		return nil, &api.Error{Status: http.StatusTooManyRequests, Message: refusal + "; try again in a second", RetryAfter: time.Second}
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		u.close(request)
	}()
	return h(w, r.WithContext(ctx))
}

func (l *limits) admit(most limit, caller string, request *openRequest) (_ *usage, refusal string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.callers[caller]
	if u == nil {
		u = &usage{rate: rate.NewLimiter(most.perSecond, most.burst)}
		l.callers[caller] = u
	}
	if !u.rate.Allow() {
		return nil, "this caller makes too many requests"
	}
	for u.bytes+request.bytes > most.bytesInHand {
		oldest := u.open[0]
		if most.yieldsAfter == 0 || request.began.Sub(oldest.began) < most.yieldsAfter {
			return nil, "this caller has too many requests open"
		}
		oldest.end()
		u.close(oldest)
	}
	u.open, u.bytes = append(u.open, request), u.bytes+request.bytes
	return u, ""
}

func (u *usage) close(request *openRequest) {
	if at := slices.Index(u.open, request); at >= 0 {
		u.open, u.bytes = slices.Delete(u.open, at, at+1), u.bytes-request.bytes
	}
}
