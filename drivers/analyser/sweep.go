package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// measure takes every part once. If the link fails after the first, it returns
// both the error and the measurement, with the rest of its bins missing.
func (s *scan) measure(ctx context.Context) (*drivers.Measurement, error) {
	s.levels = s.levels[:0]
	var err error
	for i := 0; i < len(s.parts) && err == nil; i++ {
		err = s.measurePart(ctx, &s.parts[i])
	}
	if _, changed := errors.AsType[changeError](err); changed || err != nil && (len(s.levels) == 0 || ctx.Err() != nil) {
		return nil, err
	}
	for len(s.levels) < s.setup.Points {
		s.levels = append(s.levels, levels.Missing)
	}
	s.measurement = drivers.Measurement{Type: frame.TypeData, Setup: s.setup, Content: frame.Content{Levels: s.levels}}
	return &s.measurement, err
}

func (s *scan) measurePart(ctx context.Context, p *part) error {
	if p == &s.parts[0] && p != s.at {
		// Time has passed since the last look, and tuning would hide what an operator did in it.
		if err := s.confirm(ctx, s.at); err != nil {
			return err
		}
	}
	if p != s.at {
		// The instrument took this range before, so confirm will blame a refusal on an operator.
		if err := s.tuneTo(ctx, p); err != nil && !errors.Is(err, drivers.ErrRefused) {
			return err
		}
	}
	// A trace that makes no sense may be the work of an operator, which the state will show.
	sweepErr := s.sweep(ctx, s.points)
	if sweepErr != nil && !s.client.Connected() && !errors.Is(sweepErr, scpi.ErrReply) {
		return sweepErr
	}
	if err := cmp.Or(s.confirm(ctx, p), sweepErr); err != nil {
		return err
	}
	if len(s.trace) != s.points {
		return fmt.Errorf("%w: a trace of %d points, where %d were due", scpi.ErrReply, len(s.trace), s.points)
	}
	for _, db := range s.trace[p.repeated:] {
		s.levels = append(s.levels, levels.FromDB(db))
	}
	return nil
}

// trigger starts one sweep and waits for its end.
func (s *scan) trigger(ctx context.Context) error {
	p, began, wait := s.profile, time.Now(), sweepGrace+sweepTimeFactor*s.sweepTime
	if p.SweepDone != "" {
		if err := s.client.Send(ctx, p.Sweep); err != nil {
			return err
		}
		return s.client.AwaitBit(ctx, p.SweepDone, p.SweepDoneBit, wait)
	}
	err := s.client.Complete(ctx, p.Sweep, wait)
	if err == nil && p.WaitSweepTime && time.Since(began) < s.sweepTime {
		return pause(ctx, s.sweepTime+s.sweepTime/2) // the half is for retracing
	}
	return err
}

// sweep triggers one sweep and reads its trace.
func (s *scan) sweep(ctx context.Context, limit int) error {
	if err := s.trigger(ctx); err != nil {
		return err
	}
	complaints, err := s.client.Errors(ctx)
	if err != nil {
		return err
	}
	for _, complaint := range complaints {
		// After a standard error the trace may be the old one. Positive codes are
		// the maker's notices, such as an overload or an alignment that is due.
		if complaint.Code < 0 {
			return fmt.Errorf("the analyser did not sweep: %w", complaints)
		}
	}
	return s.readTrace(ctx, limit)
}

func (s *scan) readTrace(ctx context.Context, limit int) (err error) {
	s.trace, err = s.client.Values(ctx, s.trace[:0], s.profile.Trace, s.profile.Format, limit)
	return err
}

// confirm makes sure that the trace just read was taken with the part's settings.
func (s *scan) confirm(ctx context.Context, p *part) error {
	now, err := s.ask(ctx, s.queries)
	if err != nil {
		return err
	}
	for _, query := range s.queries {
		if now[query] != p.state[query] && headerOf(query) != s.profile.Headers.SweepTime {
			return changeError{query, p.state[query], now[query]}
		}
	}
	return nil
}
