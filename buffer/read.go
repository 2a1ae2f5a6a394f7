package buffer

import (
	"fmt"

	"rfgate/internal/frame"
)

// read returns the frames from a position to the end of its record, and the
// position after them. It returns none where they are gone, and reports any that
// were still to be delivered as lost. After an error nothing is given up.
func (q *Queue) read(s *series, position uint64) (frames []frame.Frame, next uint64, err error) {
	if held := s.nextHeld(position); held > position {
		q.lose(s, span{position, held}, s.Times, reasonDamaged, "part of the queue is missing")
		return nil, held, nil
	}
	around, f, err := s.recordsAround(position)
	if err != nil {
		return nil, min(f.End, s.Next), err // it may pass, like a lack of file handles
	}
	at := around.search(position)
	if at == len(around) || around[at].First > position {
		return nil, q.loseHole(s, f, around, position), nil
	}
	r := around[at]
	if frames, err = frame.DecodeBatch(make([]frame.Frame, 0, min(r.length(), frame.MaxBatchFrames)), r.batch, &q.metas); err != nil || uint64(len(frames)) != r.length() {
		// The record is intact, so another release wrote it, and may yet deliver it.
		return nil, r.End, fmt.Errorf("frames %d to %d cannot be decoded: %w", r.First, r.End, err)
	}
	return frames[position-r.First:], r.End, nil
}

// Mark is a position in each series. What lies before it was added earlier.
type Mark [seriesCount]uint64

// End commits what was added, and returns the mark after it.
func (q *Queue) End() (end Mark) {
	q.commit()
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, s := range q.series {
		end[i] = s.Next
	}
	return end
}

// Each shows every queued frame before a mark, a record at a time, and takes none.
// Damage that it meets is reported like any other.
func (q *Queue) Each(end Mark, visit func([]frame.Frame) error) error {
	for _, i := range []int{derivedSeries, rawSeries} {
		for position := uint64(0); position < end[i]; {
			frames, next, err := q.readQueued(q.series[i], position, end[i])
			if err == nil && len(frames) > 0 {
				err = visit(frames)
			}
			if err != nil {
				return err
			}
			position = next
		}
	}
	return nil
}

func (q *Queue) readQueued(s *series, from, end uint64) (frames []frame.Frame, next uint64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	run := s.Settled.nextOutside(from)
	if run.First >= end {
		return nil, end, nil
	}
	s.fresh, s.freshBytes = nil, 0 // it is the disk that is asked about
	frames, next, err = q.read(s, run.First)
	next = min(next, run.End, end)
	return frames[:min(uint64(len(frames)), next-run.First)], next, err
}

// Release counts the queued frames before a mark as delivered, once they are safe elsewhere.
func (q *Queue) Release(end Mark) {
	q.mu.Lock()
	for _, i := range []int{derivedSeries, rawSeries} {
		q.series[i].settle(span{0, min(end[i], q.series[i].Next)})
	}
	q.ledgerIsStale = true
	q.mu.Unlock()
	q.tidy(true)
}
