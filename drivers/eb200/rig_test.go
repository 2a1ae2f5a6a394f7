package eb200_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/eb200"
	"rfgate/drivers/eb200/eb200sim"
	"rfgate/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ramp gives each frequency its own level, so that a shifted bin shows.
type ramp struct{}

func levelAt(hz float64) int16 { return int16(int64(math.Round(hz/250))%997*10 - 2000) }

func (ramp) Points(asked int) int { return asked }

func (ramp) Sweep(values []int16, axis frame.Segment, _ time.Time) bool {
	for i := range values {
		values[i] = levelAt(axis.StartHz + float64(i)*axis.StepHz)
	}
	return true
}

var (
	fixed   = drivers.Task{Function: frame.FixedFrequency, FrequencyHz: 101.7e6}
	wide    = drivers.Task{Function: frame.WidebandSpectrum, StartHz: 88e6, StopHz: 108e6, StepHz: 25e3}
	listed  = drivers.Task{Function: frame.MemoryScan, FrequenciesHz: []float64{145.5e6, 121.5e6, 156.8e6}, IFBWHz: 15e3}
	errDone = errors.New("enough")
)

type rig struct {
	*testing.T
	sim      *eb200sim.Server
	endpoint drivers.Endpoint
	skipped  atomic.Int64
	stop     func()
}

func start(t *testing.T, sim *eb200sim.Server, parameters string) *rig {
	t.Parallel()
	r := &rig{T: t}
	r.endpoint = drivers.Endpoint{
		Address: r.serve(sim, "127.0.0.1:0") + parameters, StateDir: t.TempDir(), ProfileDir: t.TempDir(), YieldFor: 200 * time.Millisecond,
		Log: slog.New(slog.DiscardHandler), Skipped: func(n int) { r.skipped.Add(int64(n)) },
	}
	return r
}

// serve switches a receiver on, and returns its address.
func (r *rig) serve(sim *eb200sim.Server, address string) string {
	sim.Source, sim.Interval = ramp{}, cmp.Or(sim.Interval, 10*time.Millisecond)
	ln, err := eb200sim.Listen(address)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- sim.Serve(ctx, ln) }()
	r.sim, r.stop = sim, sync.OnceFunc(func() { cancel(); r.must(<-served) })
	r.Cleanup(r.stop)
	return "scpi://" + ln.Addr().String()
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() drivers.Receiver {
	receiver, err := eb200.New(r.endpoint)
	r.must(err)
	r.Cleanup(func() { _ = receiver.Close() })
	return receiver
}

func (r *rig) measure(receiver drivers.Receiver, task drivers.Task, emit drivers.Emit) error {
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	return receiver.Measure(ctx, task, emit)
}

func (r *rig) take(receiver drivers.Receiver, task drivers.Task, kind frame.DataType, count int) (taken []drivers.Measurement) {
	r.Helper()
	err := r.measure(receiver, task, func(m *drivers.Measurement) error {
		if _, err := m.Append(nil, &m.Setup.Settings); err != nil || m.Type != kind {
			return err
		}
		c := *m
		c.Levels, c.Bearings, c.Qualities = slices.Clone(m.Levels), slices.Clone(m.Bearings), slices.Clone(m.Qualities)
		c.Readings, c.Audio = slices.Clone(m.Readings), slices.Clone(m.Audio)
		if taken = append(taken, c); len(taken) == count {
			return errDone
		}
		return nil
	})
	if !errors.Is(err, errDone) {
		r.Fatalf("%s: %v", task.Function, err)
	}
	return taken
}

func (r *rig) one(receiver drivers.Receiver, task drivers.Task) drivers.Measurement {
	r.Helper()
	return r.take(receiver, task, frame.TypeData, 1)[0]
}

// missing checks every level against the source, and counts those that are not there.
func (r *rig) missing(m drivers.Measurement) (count int) {
	r.Helper()
	for bin, level := range m.Levels {
		if hz := m.Setup.FrequencyOf(bin); level == math.MinInt16 {
			count++
		} else if level != levelAt(hz) {
			r.Fatalf("%v Hz has level %d, want %d", hz, level, levelAt(hz))
		}
	}
	return count
}

func (r *rig) fails(err, kind error, words string) {
	if r.Helper(); err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		r.Fatalf("got %v, want %v with %q", err, kind, words)
	}
}

func (r *rig) isAs(snapshot string) {
	if r.Helper(); r.sim.Snapshot() != snapshot {
		r.Fatalf("the receiver has\n%s\nwant\n%s", r.sim.Snapshot(), snapshot)
	}
}

func ignore(*drivers.Measurement) error { return nil }
