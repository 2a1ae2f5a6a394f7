// Package analyser drives swept spectrum analysers over SCPI. What differs between
// models is in the profiles.
package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
	"rfgate/drivers/profile"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// highestHz is above any analyser, even with an external mixer.
const highestHz = 2e12

// New is the drivers.Driver for swept analysers.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	address, err := link.Parse(endpoint.Address)
	if err != nil {
		return nil, err
	}
	if endpoint.User != "" || endpoint.Password != "" {
		return nil, errors.New("a SCPI instrument has no login; remove user and password")
	}
	profiles, err := loadProfiles(endpoint.ProfileDir)
	if err != nil {
		return nil, err
	}
	r := &receiver{
		client:   scpi.NewClient(address, scpi.Options{Trace: endpoint.Trace, Skipped: endpoint.Skipped}),
		profiles: profiles,
		log:      endpoint.Log,
	}
	if endpoint.Model != "" {
		if r.named = r.profiles.Named(endpoint.Model); r.named == nil {
			return nil, fmt.Errorf("%q is not a model; use one of %v, or remove model to have it detected", endpoint.Model, r.profiles.Names())
		}
		r.adopt(r.named)
	}
	return r, nil
}

type receiver struct {
	client   *scpi.Client
	profiles profile.Set[Profile]
	// named is the profile that the endpoint asks for, if any.
	named    *Profile
	log      *slog.Logger
	identity string
}

func (r *receiver) Check(task drivers.Task) error {
	switch {
	case task.Function != frame.FrequencyScan:
		return fmt.Errorf("a swept analyser cannot do %q; use function FSCAN with start, stop and step, or a monitoring receiver", task.Function)
	case !(task.StartHz >= 0 && task.StartHz < task.StopHz && task.StopHz <= highestHz):
		return fmt.Errorf("start is %s Hz and stop is %s Hz; give a start below the stop, and a stop of at most %g GHz", decimal(task.StartHz), decimal(task.StopHz), highestHz/1e9)
	case !(task.StepHz >= 0 && task.StepHz <= task.StopHz-task.StartHz):
		return fmt.Errorf("a step of %s Hz does not fit between start and stop; give a smaller one", decimal(task.StepHz))
	case gridPoints(task) > levels.MaxPoints:
		return fmt.Errorf("the sweep has %.0f points, and the limit is %d; widen the step or split the task", gridPoints(task), levels.MaxPoints)
	case !(task.RBWHz >= 0 && task.RBWHz <= highestHz):
		return fmt.Errorf("rbw cannot be %s Hz; give a bandwidth, or remove it", decimal(task.RBWHz))
	case task.IFBWHz != 0:
		return errors.New("a swept analyser has no ifbw; give rbw instead")
	case task.Polarization != "":
		return errors.New("a swept analyser cannot choose a polarization; remove it, and note it in the antenna's name")
	case task.Detector != "" && !slices.Contains(detectorNames, task.Detector):
		return fmt.Errorf("%q is not a detector; use one of %v", task.Detector, detectorNames)
	}
	return nil
}

// gridPoints counts the task's points, or gives 0 if it leaves the step to the instrument.
func gridPoints(task drivers.Task) float64 {
	if task.StepHz == 0 {
		return 0
	}
	const rounding = 1e-6 // keeps a stop that lies on the grid
	return math.Floor((task.StopHz-task.StartHz)/task.StepHz+rounding) + 1
}

func (r *receiver) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	if err := r.Check(task); err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	profile, err := r.identify(ctx)
	if err != nil {
		return err
	}
	s := &scan{instrument: instrument{client: r.client, profile: profile}, task: task, device: r.identity}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	for {
		measurement, err := s.measure(ctx)
		if measurement != nil {
			if err := emit(measurement); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *receiver) identify(ctx context.Context) (*Profile, error) {
	identity, err := r.client.Identify(ctx)
	if err != nil {
		return nil, err
	}
	profile := r.named
	if profile == nil {
		profile = cmp.Or(r.profiles.Matching(identity), r.profiles.Named(fallbackProfile))
		r.adopt(profile)
	}
	if identity != r.identity {
		r.identity = identity
		r.log.Info("found an analyser", "identity", identity, "profile", profile.Name)
	}
	return profile, nil
}

func (r *receiver) adopt(profile *Profile) {
	r.client.Options.SkipBlankLines = profile.SkipBlankLines
	r.client.Options.CommandGap = time.Duration(profile.CommandGapMs) * time.Millisecond
}

func (r *receiver) Close() error { return r.client.Close() }
