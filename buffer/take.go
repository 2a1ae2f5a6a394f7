package buffer

import (
	"context"
	"fmt"

	"rfgate/internal/frame"
)

// maxHoles bounds the ledger on a link that never catches up. Past it, live
// frames wait until the backlog has closed a hole.
const maxHoles = 1000

// liveShare is how many parts of the link live frames may take for each part that is left to
// the rest: within a parcel or, where one frame fills a parcel, over several.
const liveShare = 3

// Parcel is frames on their way to the store. It ends in Delivered or Return.
type Parcel struct {
	Frames []frame.Frame
	// Bytes is about their size in a batch.
	Bytes int

	positions [seriesCount]spans
	setAside  [seriesCount]uint64
	metas     map[*frame.Meta]bool
}

// Take waits for frames, and returns them until they pass maxBytes: live frames
// first, then statistics and gap records, then the backlog, oldest first.
func (q *Queue) Take(ctx context.Context, maxBytes int) (*Parcel, error) {
	for ctx.Err() == nil {
		q.mu.Lock()
		p, raw := &Parcel{metas: map[*frame.Meta]bool{}}, q.series[rawSeries]
		q.readErr = nil
		if len(raw.Settled) < maxHoles && q.liveOnly < liveShare {
			q.fill(p, rawSeries, raw.live, maxBytes*liveShare/(liveShare+1))
		}
		if q.liveOnly++; !p.full(maxBytes) {
			q.liveOnly = 0
		}
		q.fill(p, derivedSeries, 0, maxBytes)
		q.fill(p, rawSeries, 0, maxBytes)
		changed := q.changed
		q.mu.Unlock()
		if len(p.Frames) > 0 {
			return p, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// fill adds a series' waiting frames, from a position on, to a parcel.
func (q *Queue) fill(p *Parcel, series int, from uint64, maxBytes int) {
	s := q.series[series]
	var frames []frame.Frame
	for run := s.busy.nextOutside(from); run.First < s.Next && !p.full(maxBytes); run = s.busy.nextOutside(run.First) {
		around, f, err := s.recordsAround(run.First)
		if err != nil {
			// It may pass, like a lack of file handles, so nothing is given up.
			q.readErr, run.First = err, f.End
			continue
		}
		at := around.search(run.First)
		if at == len(around) || around[at].First > run.First {
			q.loseHole(s, f, around, run.First)
			continue
		}
		r := around[at]
		if frames, err = frame.DecodeBatch(frames[:0], r.batch, &q.metas); err != nil || uint64(len(frames)) != r.length() {
			// The record is intact, so another release wrote it, and may yet deliver it.
			q.readErr, run.First = fmt.Errorf("frames %d to %d cannot be decoded: %w", r.First, r.End, err), r.End
			continue
		}
		taken := span{run.First, run.First}
		for ; taken.End < min(run.End, r.End) && !p.full(maxBytes); taken.End++ {
			p.add(frames[taken.End-r.First])
		}
		s.busy.add(taken)
		p.positions[series].add(taken)
	}
}

func (p *Parcel) full(maxBytes int) bool {
	return p.Bytes > maxBytes || len(p.Frames) >= frame.MaxBatchFrames
}

func (p *Parcel) add(f frame.Frame) {
	const frameOverhead = 8
	p.Frames = append(p.Frames, f)
	p.Bytes += frameOverhead + len(f.Data)
	if !p.metas[f.Meta] {
		p.metas[f.Meta] = true
		p.Bytes += len(f.Meta.SummaryJSON) + len(f.Meta.SettingsJSON)
	}
}

// Delivered records that the store has the parcel durably, but for what was set aside.
func (q *Queue) Delivered(p *Parcel) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, s := range q.series {
		for _, positions := range p.positions[i] {
			s.settle(positions)
		}
		s.Dropped += p.setAside[i]
	}
	q.ledgerIsStale = true
	q.publish()
}

// Return puts back a parcel that may not have arrived.
func (q *Queue) Return(p *Parcel) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, s := range q.series {
		for _, positions := range p.positions[i] {
			s.busy.remove(positions)
		}
		if n := len(s.commits); n > 0 {
			s.live = s.commits[n-1].first
		}
	}
	q.publish()
}
