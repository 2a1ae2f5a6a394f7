// Package uplink drains the queue to the center, or straight into HBase. It never
// gives up, and since a frame always makes the same row, a retry never duplicates.
package uplink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

const (
	// senders keep the link busy while a batch waits for its receipt.
	senders = 2

	firstRetry = 250 * time.Millisecond
	// A dead link is probed often, which costs next to nothing, so that its return is seen at once.
	maxRetryUnreached = 3 * time.Second
	// A center that answers "no" costs a whole batch each time.
	maxRetryRefused = 20 * time.Second
	// maxRetryAfter keeps one wrong header from silencing a station for good.
	maxRetryAfter = time.Hour
)

// Target is where frames go.
type Target interface {
	// Write returns nil only once the store durably has every frame that it does not refuse for good.
	Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error)
	// Ping returns nil if the target can be reached.
	Ping(ctx context.Context) error
	Close() error
}

// Status is the state of the link.
type Status struct {
	// LastDelivery is zero before the first of this run.
	LastDelivery time.Time `json:"last_delivery,omitzero"`
	// Error is why frames are waiting, if the last attempt failed.
	Error string `json:"error,omitempty"`
	// ShutOut says that the center answered, and did not take the credential.
	ShutOut bool `json:"-"`
}

// Uplink moves frames from a queue to a target.
type Uplink struct {
	queue   *buffer.Queue
	target  Target
	maxRate float64
	log     *slog.Logger

	mu        sync.Mutex
	pace      pace
	failures  int
	notBefore time.Time
	status    Status
}

// New returns an uplink that does nothing until Run. A maxRate above 0 caps its bytes a second.
func New(queue *buffer.Queue, target Target, maxRate float64, log *slog.Logger) *Uplink {
	return &Uplink{queue: queue, target: target, maxRate: maxRate, log: log, pace: newPace()}
}

// Status returns the state of the link.
func (u *Uplink) Status() Status {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.status
}

// Run delivers until ctx ends.
func (u *Uplink) Run(ctx context.Context) {
	var running sync.WaitGroup
	for range senders {
		running.Go(func() {
			for ctx.Err() == nil {
				u.deliverNext(ctx)
			}
		})
	}
	running.Wait()
}

func (u *Uplink) current() (p pace, wait time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.pace, time.Until(u.notBefore)
}

// admit charges a parcel to the rate cap, unless the other sender has just failed or used the rate up.
func (u *Uplink) admit(parcel *buffer.Parcel) bool {
	// What HTTP, TLS and TCP add to a request and its receipt, and to each of its bytes.
	const requestBytes, framing = 700, 1.06
	u.mu.Lock()
	defer u.mu.Unlock()
	now := time.Now()
	if now.Before(u.notBefore) {
		return false
	} else if u.maxRate > 0 {
		u.notBefore = now.Add(time.Duration((requestBytes + framing*float64(parcel.Bytes)) / u.maxRate * float64(time.Second)))
	}
	return true
}

func (u *Uplink) deliverNext(ctx context.Context) {
	pace, wait := u.current()
	if wait > 0 {
		backoff.Sleep(ctx, wait)
		return
	}
	size := pace.batchBytes
	if u.maxRate > 0 {
		size = min(size, max(int(min(u.maxRate*batchTime.Seconds(), maxBatchBytes)), minBatchBytes))
	}
	parcel, err := u.queue.Take(ctx, size)
	if err != nil {
		return
	}
	if !u.admit(parcel) {
		u.queue.Return(parcel)
		return
	}
	started, deadline := time.Now(), pace.deadline(parcel.Bytes)
	attempt, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if err = u.deliver(attempt, parcel); err == nil {
		u.succeeded(parcel, time.Since(started))
		u.queue.Delivered(parcel)
		return
	}
	if ctx.Err() == nil {
		if attempt.Err() != nil {
			err = fmt.Errorf("no receipt within %s: %w", deadline.Round(time.Second), err)
		}
		u.failed(err, attempt.Err() != nil)
	}
	u.queue.Return(parcel)
}

func (u *Uplink) deliver(ctx context.Context, parcel *buffer.Parcel) error {
	refused, err := u.target.Write(ctx, parcel.Frames)
	if err != nil || len(refused) == 0 {
		return err
	}
	if err := u.queue.SetAside(parcel, refused); err != nil {
		return fmt.Errorf("set refused frames aside: %w", err)
	}
	return nil
}

func (u *Uplink) succeeded(parcel *buffer.Parcel, took time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failures > 0 || u.status.LastDelivery.IsZero() {
		u.log.Info("delivering frames")
	}
	u.pace.succeeded(parcel.Bytes, len(parcel.Frames), took)
	u.failures, u.status = 0, Status{LastDelivery: time.Now()}
}

func (u *Uplink) failed(err error, timedOut bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failures++; u.failures == 1 {
		u.log.Warn("cannot deliver; frames wait in the queue, and are retried for ever", "error", err)
	}
	u.pace.failed(timedOut)
	u.status.Error, u.status.ShutOut = err.Error(), false
	wait := backoff.Delay(u.failures, firstRetry, maxRetryUnreached)
	if refusal := (*api.Error)(nil); errors.As(err, &refusal) {
		wait, u.status.ShutOut = backoff.Delay(u.failures, firstRetry, maxRetryRefused), refusal.Status == http.StatusUnauthorized
		if refusal.RetryAfter > 0 {
			wait = min(refusal.RetryAfter, maxRetryAfter) + backoff.Delay(1, firstRetry, firstRetry)
		}
	}
	if until := time.Now().Add(wait); until.After(u.notBefore) {
		u.notBefore = until
	}
}
