// Package backoff spaces out retries that never give up.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Delay is the wait after some failures in a row: it doubles from first up to
// limit, and is jittered so that a fleet does not return all at once.
func Delay(failures int, first, limit time.Duration) time.Duration {
	const enoughDoublings = 20
	delay := min(first<<min(max(failures-1, 0), enoughDoublings), limit)
	return delay/2 + rand.N(delay/2+1)
}

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
