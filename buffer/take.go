package buffer

import (
	"context"
	"math"
	"slices"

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

	parts    []part
	setAside [seriesCount]uint64
	metas    map[*frame.Meta]bool
}

// part is a run of a parcel's frames.
type part struct {
	series int
	span
	period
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
	for run := s.busy.nextOutside(from); run.First < s.Next && !p.full(maxBytes); run = s.busy.nextOutside(from) {
		var frames []frame.Frame
		var err error
		if frames, from, err = q.read(s, run.First); err != nil {
			q.readErr = err
		}
		if len(frames) > cap(p.Frames)-len(p.Frames) && len(p.Frames) > 0 { // the frames so far tell how many will fit
			p.Frames = slices.Grow(p.Frames, min(len(p.Frames)*(maxBytes/p.Bytes+1), frame.MaxBatchFrames, int(min(s.Next-run.First, frame.MaxBatchFrames))))
		}
		taken, when := span{run.First, run.First}, period{math.MaxInt64, math.MinInt64}
		for ; len(frames) > 0 && taken.End < run.End && !p.full(maxBytes); taken.End++ {
			p.add(frames[0])
			when, frames = when.union(period{frames[0].UnixMilli, frames[0].UnixMilli}), frames[1:]
		}
		if s.busy.add(taken); taken.length() > 0 {
			from = taken.End
			p.parts = append(p.parts, part{series, taken, when})
		}
	}
}

func (p *Parcel) full(maxBytes int) bool {
	return p.Bytes > maxBytes || len(p.Frames) >= frame.MaxBatchFrames
}

func (p *Parcel) add(f frame.Frame) {
	const frameOverhead = 8
	again := len(p.Frames) > 0 && p.Frames[len(p.Frames)-1].Meta == f.Meta
	p.Frames = append(p.Frames, f)
	p.Bytes += frameOverhead + len(f.Data)
	if !again && !p.metas[f.Meta] {
		p.metas[f.Meta] = true
		p.Bytes += len(f.Meta.SummaryJSON) + len(f.Meta.SettingsJSON)
	}
}

// Delivered records that the store has the parcel durably, but for what was set aside.
func (q *Queue) Delivered(p *Parcel) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, part := range p.parts {
		q.series[part.series].settle(part.span)
	}
	for i, s := range q.series {
		s.Dropped += p.setAside[i]
	}
	q.ledgerIsStale = true
	q.publish()
}

// Return puts back a parcel that may not have arrived.
func (q *Queue) Return(p *Parcel) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, part := range p.parts {
		s := q.series[part.series]
		for _, unsettled := range s.Settled.outside(part.span) {
			s.busy.remove(unsettled)
		}
		if held := s.nextHeld(part.First); held > part.First {
			q.lose(s, span{part.First, min(held, part.End)}, part.period, reasonQueueFull, "they were dropped to make room while they were being sent")
		}
	}
	if raw := q.series[rawSeries]; len(raw.commits) > 0 {
		raw.live = raw.commits[len(raw.commits)-1].first
	}
	q.publish()
}
