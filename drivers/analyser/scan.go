package analyser

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	// A sweep may take sweepTimeFactor times what the instrument expects, which
	// leaves out retracing, plus sweepGrace for an alignment that it starts by itself.
	sweepTimeFactor = 4
	sweepGrace      = 60 * time.Second
	// maxSweepSeconds is the longest sweep time that analysers offer.
	maxSweepSeconds = 16000
	// maxRoundingDB is half the step of the coarsest attenuators.
	maxRoundingDB = 5
)

// scan runs one task on an instrument.
type scan struct {
	*instrument
	task   drivers.Task
	device string
	// first holds commands that undo an earlier task.
	first []string

	// points is the length of each of the instrument's sweeps.
	points int
	parts  []part
	// at is the part that the instrument is tuned to.
	at        *part
	sweepTime time.Duration
	setup     *drivers.Setup

	trace       []float64
	levels      []int16
	measurement drivers.Measurement
}

// prepare sets the task up and visits each part, so that a refusal comes before any sweep.
func (s *scan) prepare(ctx context.Context) error {
	if err := s.profile.suits(s.task); err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	if err := s.reset(ctx, s.first); err != nil {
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
	if db := s.task.AttenuationDB; db != nil {
		if err := s.setAttenuation(ctx, *db); err != nil {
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
	return s.honoured()
}

// honoured catches an instrument that drops a setting without complaint.
func (s *scan) honoured() error {
	h := &s.profile.Headers
	if got := s.setup.Detector; s.task.Detector != "" && got != "" && got != s.task.Detector {
		return refusal("the analyser stays with its "+got+" detector", nil, "choose another detector")
	}
	if db := s.task.AttenuationDB; db != nil && !s.at.state.within(h.Attenuation, *db, maxRoundingDB) {
		return refusal(fmt.Sprintf("the analyser gives its attenuation as %.40q", s.at.state[h.Attenuation+"?"]), nil, attenuationRemedy)
	}
	return nil
}

// edges gives every start and stop of a task that moves between parts.
func (s *scan) edges() (hz []float64) {
	for i := 0; i < len(s.parts) && len(s.parts) > 1; i++ {
		hz = append(hz, s.parts[i].state.number(s.profile.Headers.Start), s.parts[i].state.number(s.profile.Headers.Stop))
	}
	return hz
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
	if p.state, err = s.ask(ctx, s.queries); err != nil {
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
	} else if settings.Other[attenuationKey] != first.Other[attenuationKey] {
		first.Other[attenuationKey] = "auto"
	}
	headers := &s.profile.Headers
	startHz, stopHz := p.state.number(headers.Start), p.state.number(headers.Stop)
	if !p.state.within(headers.Start, p.startHz, s.toleranceHz(p)) || !p.state.within(headers.Stop, p.stopHz, s.toleranceHz(p)) {
		return segment, changeError{"the range", decimal(p.startHz) + " to " + decimal(p.stopHz), decimal(startHz) + " to " + decimal(stopHz)}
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
	s.at = p
	return s.tune(ctx, p.startHz, p.stopHz, s.toleranceHz(p))
}

func (s *scan) allowSweepTime(ctx context.Context) (err error) {
	var seconds float64
	if header := s.profile.Headers.SweepTime; header != "" {
		seconds, err = s.client.Number(ctx, header+"?")
	}
	if seconds > 0 {
		s.sweepTime = max(s.sweepTime, time.Duration(min(seconds, maxSweepSeconds)*float64(time.Second)))
	}
	return err
}
