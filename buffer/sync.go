package buffer

import (
	"fmt"
	"slices"
	"time"

	"rfgate/internal/frame"
)

// AddSynced returns nil only once the disk has the frames. After an error they may be delivered all the same.
func (q *Queue) AddSynced(frames []frame.Frame) error {
	if q.lastFailure.Load() != nil && q.Stats().DiskError != "" {
		// A caller that retries must not fill the memory with copies.
		if err := q.commitAfter(nil); err != nil {
			return err
		}
	}
	return q.commitAfter(frames)
}

// commitAfter also fails if a commit of another goroutine's did, since that may have held these frames.
func (q *Queue) commitAfter(frames []frame.Frame) error {
	before := q.lastFailure.Load()
	for _, f := range frames {
		q.Add(f)
	}
	q.commit()
	if failure := q.lastFailure.Load(); failure != before {
		return fmt.Errorf("write the queue in %s: %w", q.dir, *failure)
	}
	return nil
}

// Earliest returns a time that is no later than any frame that waits, nor than bound.
func (q *Queue) Earliest(bound time.Time) time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	times := []int64{bound.UnixMilli()}
	for _, s := range q.series {
		for _, f := range s.files {
			if !s.Settled.covers(f.span) {
				times = append(times, f.From)
			}
		}
		for _, r := range s.unwritten {
			times = append(times, r.From)
		}
	}
	return time.UnixMilli(slices.Min(times))
}
