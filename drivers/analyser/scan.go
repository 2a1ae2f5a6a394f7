package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// A sweep may take sweepTimeFactor times what the instrument expects, which
	// leaves out retracing, plus sweepGrace for an alignment that it starts by itself.
	sweepTimeFactor = 4
	sweepGrace      = 60 * time.Second
	// maxSweepSeconds is the longest sweep time that analysers offer.
	maxSweepSeconds = 16000
)

// scan runs one task on an instrument.
type scan struct {
	instrument
	task   drivers.Task
	device string

	// points is the length of each of the instrument's sweeps.
	points int
	parts  []part
	wait   time.Duration
	setup  *drivers.Setup

	trace       []float64
	levels      []int16
	measurement drivers.Measurement
}

// prepare sets the task up and visits each part, so that a refusal comes before any sweep.
func (s *scan) prepare(ctx context.Context) error {
	if err := s.reset(ctx); err != nil {
		return err
	}
	if err := s.ensureUnit(ctx); err != nil {
		return err
	}
	if err := s.setDetector(ctx, s.task.Detector); err != nil {
		return err
	}
	if s.task.RBWHz != 0 {
		if err := s.require(ctx, s.profile.Headers.RBW+" "+decimal(s.task.RBWHz), "choose an rbw that it has, or remove it"); err != nil {
			return err
		}
	}
	if err := s.choosePoints(ctx); err != nil {
		return err
	}
	if ceilDiv(int(gridPoints(s.task)), s.points) > maxParts {
		return refusal(fmt.Sprintf("the task needs more than %d sweeps of %d points", maxParts, s.points), nil, "widen the step or split the task")
	}
	s.parts = plan(s.task, s.points)
	s.setup = &drivers.Setup{Device: s.device}
	var axis []frame.Segment
	for i := range s.parts {
		segment, err := s.survey(ctx, &s.parts[i])
		if err != nil {
			return err
		}
		axis = extend(axis, segment)
	}
	s.setup.SetAxis(axis...)
	s.levels = make([]int16, 0, s.setup.Points)
	return nil
}

// choosePoints finds the length of a sweep: the task's, or else an even share of it.
func (s *scan) choosePoints(ctx context.Context) error {
	if s.profile.Headers.Points == "" {
		return s.countPoints(ctx)
	}
	total := int(gridPoints(s.task))
	if err := s.setPoints(ctx, min(total, s.profile.MaxPoints)); err != nil || s.points >= total {
		return err
	}
	return s.setPoints(ctx, ceilDiv(total, ceilDiv(total, s.points)))
}

// setPoints asks for a number of points, unless that is 0, and takes whatever the instrument gives.
func (s *scan) setPoints(ctx context.Context, points int) error {
	header := s.profile.Headers.Points
	if points != 0 {
		if _, err := s.client.Set(ctx, header+" "+strconv.Itoa(points)); err != nil {
			return err
		}
	}
	got, err := s.client.Number(ctx, header+"?")
	if err != nil {
		return err
	}
	return s.takePoints(got)
}

// countPoints takes the length from a trace, which needs a sweep only if there is none yet.
func (s *scan) countPoints(ctx context.Context) error {
	err := s.readTrace(ctx, maxSweepPoints)
	if err == nil && len(s.trace) < 2 {
		if err = s.allowSweepTime(ctx); err == nil {
			err = s.sweep(ctx, maxSweepPoints)
		}
	}
	if err != nil {
		return err
	}
	return s.takePoints(float64(len(s.trace)))
}

func (s *scan) takePoints(points float64) error {
	if !(points >= 2 && points <= maxSweepPoints) {
		return refusal(fmt.Sprintf("the analyser's sweep has %v points", points), nil, s.profileRemedy())
	}
	s.points = int(points)
	return nil
}

// survey tunes to a part, notes what the instrument made of it, and returns its share of the axis.
func (s *scan) survey(ctx context.Context, p *part) (segment frame.Segment, err error) {
	if err := s.tuneTo(ctx, p); err != nil {
		return segment, err
	}
	if p.state, err = s.readState(ctx); err != nil {
		return segment, err
	}
	settings, err := s.settings(p.state)
	if err != nil {
		return segment, err
	}
	if first := &s.setup.Settings; first.Unit == "" {
		*first = settings
	} else if settings.RBWHz != first.RBWHz || settings.Unit != first.Unit || settings.Detector != first.Detector {
		return segment, refusal("the analyser changes its rbw, unit or detector within the range", nil, "give an rbw and a detector, or split the task")
	}
	headers := &s.profile.Headers
	startHz, stopHz := p.state.number(headers.Start), p.state.number(headers.Stop)
	if !p.state.within(headers.Start, p.startHz, s.toleranceHz(p)) || !p.state.within(headers.Stop, p.stopHz, s.toleranceHz(p)) {
		return segment, fmt.Errorf("%w: someone retuned the analyser while it was being set up", drivers.ErrBusy)
	}
	stepHz := (stopHz - startHz) / float64(s.points-1)
	segment = frame.Segment{StartHz: startHz + float64(p.repeated)*stepHz, StepHz: stepHz, Points: s.points - p.repeated}
	return segment, s.allowSweepTime(ctx)
}

// toleranceHz tells rounding from clamping: an end may move by less than half a step.
func (s *scan) toleranceHz(p *part) float64 {
	const share = 0.49
	return share * cmp.Or(s.task.StepHz, (p.stopHz-p.startHz)/float64(s.points-1))
}

func (s *scan) tuneTo(ctx context.Context, p *part) error {
	return s.tune(ctx, p.startHz, p.stopHz, s.toleranceHz(p))
}

func (s *scan) allowSweepTime(ctx context.Context) (err error) {
	var seconds float64
	if header := s.profile.Headers.SweepTime; header != "" {
		seconds, err = s.client.Number(ctx, header+"?")
	}
	s.wait = max(s.wait, sweepGrace)
	if seconds > 0 {
		s.wait = max(s.wait, sweepGrace+time.Duration(sweepTimeFactor*min(seconds, maxSweepSeconds)*float64(time.Second)))
	}
	return err
}

// measure takes every part once. If the link fails after the first, it returns
// both the error and the measurement, with the rest of its bins missing.
func (s *scan) measure(ctx context.Context) (*drivers.Measurement, error) {
	s.levels = s.levels[:0]
	var err error
	for i := 0; i < len(s.parts) && err == nil; i++ {
		err = s.measurePart(ctx, &s.parts[i])
	}
	if err != nil && (len(s.levels) == 0 || ctx.Err() != nil || errors.Is(err, drivers.ErrBusy) || errors.Is(err, drivers.ErrRefused)) {
		return nil, err
	}
	for len(s.levels) < s.setup.Points {
		s.levels = append(s.levels, levels.Missing)
	}
	s.measurement = drivers.Measurement{Type: frame.TypeData, Setup: s.setup, Content: frame.Content{Levels: s.levels}}
	return &s.measurement, err
}

func (s *scan) measurePart(ctx context.Context, p *part) error {
	if len(s.parts) > 1 {
		if err := s.tuneTo(ctx, p); err != nil {
			return err
		}
	}
	// A trace that makes no sense may be the work of an operator, which the state will show.
	sweepErr := s.sweep(ctx, s.points)
	if sweepErr != nil && !errors.Is(sweepErr, scpi.ErrReply) {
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

// sweep triggers one sweep and reads its trace.
func (s *scan) sweep(ctx context.Context, limit int) error {
	if err := s.client.Complete(ctx, s.profile.Sweep, s.wait); err != nil {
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
	now, err := s.readState(ctx)
	if err != nil {
		return err
	}
	for _, query := range s.queries {
		if now[query] != p.state[query] {
			return fmt.Errorf("%w: someone is using the analyser: %s went from %.40q to %.40q, so the sweep was discarded",
				drivers.ErrBusy, query, p.state[query], now[query])
		}
	}
	return nil
}
