package tinysa

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// slowness is how many times its estimate a scan may take, as spur removal and repeats slow it.
const slowness = 4

// sweep fills r.measurement, and reports whether it is to be emitted, which it
// may be in spite of an error.
func (r *receiver) sweep(ctx context.Context, p plan) (bool, error) {
	m, h := &r.measurement, r.held
	m.Levels = slices.Grow(m.Levels[:0], p.points)[:p.points]
	var done int
	var err error
	for err == nil && done < p.points {
		part := m.Levels[done:min(done+p.partPoints(), p.points)]
		allowed := slowness * time.Duration(len(part)) * p.pointTime()
		var count int
		count, err = r.shell.scan(ctx, p.hz(done), p.stepHz, h.found.offset.value, part, allowed)
		// The bandwidth is worked out by a scan, so it is known only after the first.
		if done += count; err == nil && (h.used == nil || done == p.points) {
			err = r.verify(ctx)
		}
	}
	if errors.Is(err, errAborted) {
		return false, r.giveWay(ctx, err.Error())
	}
	if done == 0 || err != nil && (ctx.Err() != nil || errors.Is(err, drivers.ErrBusy)) {
		return false, err
	}
	for i := done; i < p.points; i++ {
		m.Levels[i] = levels.Missing
	}
	m.Setup = r.setup(p, h.used)
	return true, err
}

// setup describes a sweep, with the pointer of the plan's last one if they are alike.
func (r *receiver) setup(p plan, used *state) *drivers.Setup {
	setup := &drivers.Setup{Device: r.device, Settings: frame.Settings{Unit: frame.DBMilliwatt}}
	setup.SetAxis(frame.Segment{StartHz: float64(p.startHz), StepHz: float64(p.stepHz), Points: p.points})
	if used != nil {
		setup.RBWHz = used.rbw.value
		if used.attenuation.known {
			setup.Other = map[string]string{"attenuation_db": strconv.FormatFloat(used.attenuation.value, 'f', -1, 64)}
		}
	}
	if r.setups == nil {
		r.setups = map[plan]*drivers.Setup{}
	}
	if !reflect.DeepEqual(r.setups[p], setup) {
		r.setups[p] = setup
	}
	return r.setups[p]
}
