// Package recount makes the statistics of imported frames. A day that an import has touched
// is counted anew from all that is stored of it, so files add up and nothing counts twice.
package recount

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/archive"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

// quietTime is how long a day waits for the rest of an import that was cut off, or that reads a pipe.
const quietTime = time.Minute

// Writer stores frames.
type Writer func(context.Context, []frame.Frame) ([]frame.Refusal, error)

// Recounter is safe for concurrent use.
type Recounter struct {
	// Delete removes what a count has superseded. It may be replaced before the first count.
	Delete func(ctx context.Context, frames []frame.Frame, before time.Time) error

	archive *archive.Archive
	write   Writer
	log     *slog.Logger
	// mu keeps an older count of a day from overwriting a newer one.
	mu sync.Mutex
}

// New counts an archive's frames, and stores the rows with write.
func New(a *archive.Archive, write Writer, log *slog.Logger) *Recounter {
	return &Recounter{Delete: a.Delete, archive: a, write: write, log: log}
}

// Run counts what no importer has asked for, until ctx ends.
func (r *Recounter) Run(ctx context.Context) {
	for failing := false; backoff.Sleep(ctx, quietTime); {
		err := r.countQuiet(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.log.Warn("cannot make the statistics of imported frames; trying again every minute", "error", err)
		}
		failing = err != nil
	}
}

func (r *Recounter) countQuiet(ctx context.Context) error {
	waiting := false
	for _, err := range r.archive.Uncounted(ctx, time.UnixMilli(frame.MaxUnixMilli)) {
		if err != nil {
			return err
		}
		waiting = true
		break
	}
	if !waiting {
		return nil
	}
	now, err := r.archive.Now(ctx)
	for left := 1; left > 0 && err == nil; {
		_, left, err = r.Count(ctx, now.Add(-quietTime), time.Second)
	}
	return err
}

// Count begins, for the length of a turn, on days that were last written to before a time of the
// store's clock. The zero time is now. It returns the time that it used, and how many days are left.
func (r *Recounter) Count(ctx context.Context, before time.Time, turn time.Duration) (_ time.Time, left int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before.IsZero() {
		time.Sleep(2 * time.Millisecond) // arrivals are in whole milliseconds, and the last must lie before
	}
	now, err := r.archive.Now(ctx)
	if err != nil {
		return before, 0, err
	}
	if before.IsZero() || before.After(now) {
		before = now
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var ends time.Time
	for day, err := range r.archive.Uncounted(ctx, before) {
		if ends.IsZero() {
			ends = time.Now().Add(turn)
		}
		switch {
		case err != nil:
			group.Go(func() error { return err })
		case time.Now().After(ends):
			left++
		default:
			group.Go(func() error {
				if err := r.countDay(ctx, day, now); err != nil {
					return err
				}
				return r.archive.Counted(ctx, day, before)
			})
		}
	}
	return before, left, group.Wait()
}
