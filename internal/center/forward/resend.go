package forward

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

const (
	// A resend adds so much at a time, and only to a queue that is shorter than resendBacklog,
	// so that it neither fills the queue nor holds up live frames.
	resendBytes, resendFrames, resendBacklog = 1 << 20, 2048, 4096
	resendPoll, resendRetry                  = 50 * time.Millisecond, 5 * time.Second
)

// resend is a job of sending stored frames, by station and then by time.
type resend struct {
	period
	// Station is the one in hand, and Reached the time from which its frames are still to go.
	Station string `json:"station,omitempty"`
	Reached int64  `json:"reached_ms,omitempty"`
}

var errNewResend = errors.New("the resend has been widened")

func (s *state) resendAlso(p period) {
	if s.Resend != nil {
		p = p.union(s.Resend.period)
	}
	s.Resend = &resend{period: p}
}

// Resend has a link send stored frames, in the background and across restarts.
func (ls *Links) Resend(r api.ResendRequest) error {
	l, err := ls.named(r.Name)
	if err != nil {
		return err
	}
	p := period{max(r.From.UnixMilli(), 0), frame.MaxUnixMilli}
	if !r.To.IsZero() {
		p.To = min(r.To.UnixMilli()-1, p.To)
	} else if r.From.IsZero() && !r.All {
		p = period{frame.MaxUnixMilli, 0}
		for _, m := range l.current().Missed {
			p = p.union(m.period)
		}
		if p.To < p.From {
			return mistake("the link to %q has missed nothing; to send stored frames, give --from and --to, or --all", r.Name)
		}
	}
	if p.To < p.From {
		return mistake("--from must lie before --to")
	}
	return l.change(func(s *state) {
		s.resendAlso(p)
		s.Missed = maps.Clone(s.Missed)
		maps.DeleteFunc(s.Missed, func(_ string, m missed) bool { return p.union(m.period) == p })
	})
}

func (l *link) runResends(ctx context.Context) {
	for wait := resendPoll; backoff.Sleep(ctx, wait); {
		job := l.current().Resend
		if wait = resendPoll; job == nil {
			continue
		}
		err := (&resender{link: l, job: job}).run(ctx)
		switch {
		case errors.Is(err, errNewResend) || ctx.Err() != nil:
			continue
		case err != nil:
			wait = resendRetry
		default:
			l.log.Info("a resend is queued to its end")
		}
		l.mu.Lock()
		l.resendErr = err
		l.mu.Unlock()
	}
}

type resender struct {
	*link
	job   *resend
	items []item
	bytes int
}

func (r *resender) run(ctx context.Context) error {
	s, begun := r.current(), *r.job
	var types []frame.DataType
	for t := range 256 { // a newer station may have types that have no name here
		if s.sendsType(frame.DataType(t)) {
			types = append(types, frame.DataType(t))
		}
	}
	add := func(it item) error { return r.add(ctx, it) }
	for station, err := range r.links.archive.Stations(ctx) {
		if err != nil {
			return err
		} else if station < begun.Station || !s.Stations.Cover(station) {
			continue
		}
		q := archive.Query{Station: station, Types: types, From: time.UnixMilli(begun.From), To: time.UnixMilli(begun.To + 1)}
		if station == begun.Station {
			q.From = time.UnixMilli(begun.Reached)
		}
		if err := r.links.eachRemoval(ctx, station, begun.period, add); err != nil {
			return err
		}
		for f, err := range r.links.archive.Frames(ctx, q) {
			if err == nil {
				err = add(item{Frame: f})
			}
			if err != nil {
				return err
			}
		}
	}
	return r.flush(ctx, nil)
}

func (r *resender) add(ctx context.Context, it item) error {
	if r.items, r.bytes = append(r.items, it), r.bytes+len(it.Data); r.bytes < resendBytes && len(r.items) < resendFrames {
		return nil
	}
	next := &resend{r.job.period, it.Meta.Summary.Station, it.UnixMilli}
	if it.kind == kindRemoval {
		next.Reached = r.job.From
	}
	return r.flush(ctx, next)
}

// flush queues the items in hand, and then notes what is left to do.
func (r *resender) flush(ctx context.Context, next *resend) error {
	for stats := r.queue.Stats(); stats.Queued > resendBacklog || stats.Queued > 0 && stats.NearlyFull; stats = r.queue.Stats() {
		if !backoff.Sleep(ctx, resendPoll) {
			return ctx.Err()
		}
	}
	items, err := r.links.withVersions(ctx, r.items)
	if err == nil {
		err = r.enqueue(items)
	}
	if err != nil {
		return err
	}
	r.items, r.bytes, err = r.items[:0], 0, errNewResend
	saveErr := r.change(func(s *state) {
		if s.Resend == r.job {
			s.Resend, r.job, r.resendErr, err = next, next, nil, nil
		}
	})
	return errors.Join(err, saveErr)
}

// withVersions reads again the rows that may be replaced, so that no old content goes out under a new version.
func (ls *Links) withVersions(ctx context.Context, items []item) ([]item, error) {
	isFinal := func(it item) bool { return !mayBeReplaced(it.Frame) }
	replaceable := slices.DeleteFunc(slices.Clone(items), isFinal)
	if len(replaceable) == 0 {
		return items, nil
	}
	items = slices.DeleteFunc(items, func(it item) bool { return !isFinal(it) })
	// A version is written after its row, so a row that is read after it is at least as new.
	versions, err := ls.versionsOf(ctx, replaceable)
	for i := 0; i < len(replaceable) && err == nil; i++ {
		it, found := replaceable[i], false
		if it.Frame, found, err = ls.stored(ctx, it.Frame); found {
			it.version = max(versions[string(versionKey(it.Frame))], 1)
			items = append(items, it)
		}
	}
	return items, err
}
