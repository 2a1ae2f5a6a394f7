package drivers

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"rfgate/internal/frame"
)

var errPartDone = errors.New("the segment has been swept")

// MeasureParts is Receiver.Measure for a task of one or more segments. Several
// are swept in turn, and each round is emitted as one measurement.
func MeasureParts(ctx context.Context, receiver Receiver, parts []Task, emit Emit) error {
	if len(parts) == 1 {
		return receiver.Measure(ctx, parts[0], emit)
	}
	var r round
	for {
		r.axis, r.whole.Levels = nil, r.whole.Levels[:0]
		for _, part := range parts {
			err := receiver.Measure(ctx, part, func(m *Measurement) error {
				if m.Type != frame.TypeData {
					return emit(m)
				}
				return r.add(m)
			})
			if !errors.Is(err, errPartDone) {
				if len(r.axis) > 0 && ctx.Err() == nil && !errors.Is(err, ErrRefused) {
					_ = emit(r.finish()) // the segments so far were measured, and err is the one to report
				}
				return err
			}
		}
		if err := emit(r.finish()); err != nil {
			return err
		}
	}
}

// round gathers one sweep of each segment.
type round struct {
	first Setup
	axis  []frame.Segment
	whole Measurement
}

func (r *round) add(m *Measurement) error {
	if len(r.axis) == 0 {
		r.first, r.whole.Stamp = *m.Setup, m.Stamp
	} else if m.Setup.Unit != r.first.Unit {
		return fmt.Errorf("%w: the segments come in %s and in %s; make them separate tasks", ErrRefused, r.first.Unit, m.Setup.Unit)
	}
	for _, segment := range m.Setup.Axis() {
		if segment.IFBWHz == 0 && segment.RBWHz == 0 {
			segment.IFBWHz, segment.RBWHz = m.Setup.IFBWHz, m.Setup.RBWHz
		}
		if segment.Antenna == "" {
			segment.Antenna = m.Setup.Antenna
		}
		r.axis = append(r.axis, segment)
	}
	r.first.keepShared(m.Setup)
	r.whole.Levels = append(r.whole.Levels, m.Levels...)
	return errPartDone
}

// keepShared forgets the settings in which another segment differs. Each segment has its own.
func (s *Setup) keepShared(other *Setup) {
	keepIfEqual(&s.IFBWHz, other.IFBWHz)
	keepIfEqual(&s.RBWHz, other.RBWHz)
	keepIfEqual(&s.Antenna, other.Antenna)
	keepIfEqual(&s.Detector, other.Detector)
	keepIfEqual(&s.Polarization, other.Polarization)
	shared := map[string]string{}
	for key, value := range s.Other {
		if other.Other[key] == value {
			shared[key] = value
		}
	}
	s.Other = shared
}

func keepIfEqual[T comparable](value *T, other T) {
	if *value != other {
		*value = *new(T)
	}
}

func (r *round) finish() *Measurement {
	setup := r.first
	setup.SetAxis(r.axis...)
	if r.whole.Setup == nil || !reflect.DeepEqual(*r.whole.Setup, setup) {
		r.whole.Setup = &setup
	}
	return &r.whole
}
