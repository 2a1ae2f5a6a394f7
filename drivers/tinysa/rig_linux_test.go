package tinysa_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/link/pseudoterminal"
	"rfgate/drivers/tinysa"
	"rfgate/drivers/tinysa/tinysasim"
	"rfgate/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ramp gives each frequency its own level, in quarters of a dB, which the wire carries exactly.
type ramp struct{}

func rampAt(hz float64) int16     { return int16(int64(hz)%251) * 25 }
func (ramp) Points(asked int) int { return asked }
func (ramp) Sweep(values []int16, axis frame.Segment, _ time.Time) bool {
	for i := range values {
		values[i] = rampAt(axis.StartHz + float64(i)*axis.StepHz)
	}
	return true
}

var band = drivers.Task{Function: frame.FrequencyScan, StartHz: 88e6, StopHz: 108e6, StepHz: 25e3}

// rig is a simulator on a pseudo-terminal whose name survives a replug.
type rig struct {
	*testing.T
	sim      *tinysasim.Server
	endpoint drivers.Endpoint
	path     string
	unplug   func()
	// fault, if set, replaces the next long write of the simulator.
	fault   atomic.Pointer[func(io.Writer, []byte)]
	skipped int
}

type faulty struct {
	io.ReadWriteCloser
	rig *rig
}

func (f faulty) Write(p []byte) (int, error) {
	if len(p) > 600 {
		if fault := f.rig.fault.Swap(nil); fault != nil {
			(*fault)(f.ReadWriteCloser, p)
			return len(p), nil
		}
	}
	return f.ReadWriteCloser.Write(p)
}

func newRig(t *testing.T, ultra bool) *rig {
	r := &rig{T: t, sim: &tinysasim.Server{Source: ramp{}, Ultra: ultra}, path: filepath.Join(t.TempDir(), "tty")}
	r.endpoint = drivers.Endpoint{
		Address: "serial://" + r.path, Log: slog.New(slog.DiscardHandler),
		Skipped: func(n int) { r.skipped += n },
	}
	r.plug()
	t.Cleanup(func() { r.unplug() })
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) plug() {
	master, path, err := pseudoterminal.Open()
	must(r.T, err)
	must(r.T, os.Symlink(path, r.path))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.sim.ServeStream(ctx, faulty{master, r}) }()
	r.unplug = sync.OnceFunc(func() {
		_ = os.Remove(r.path)
		cancel()
		if err := <-done; err != nil {
			r.Error(err)
		}
	})
}

func (r *rig) receiver() drivers.Receiver {
	receiver, err := tinysa.New(r.endpoint)
	must(r.T, err)
	r.Cleanup(func() { _ = receiver.Close() })
	return receiver
}

func (r *rig) panel() string {
	return r.sim.Do("sweep") + r.sim.Do("status") + r.sim.Do("rbw") + r.sim.Do("attenuate")
}

var errEnough = errors.New("enough")

// once returns the first measurement, if any, and the error that was not ours.
func once(ctx context.Context, receiver drivers.Receiver, task drivers.Task) (got *drivers.Measurement, err error) {
	err = receiver.Measure(ctx, task, func(m *drivers.Measurement) error {
		kept := *m
		kept.Levels, got = slices.Clone(m.Levels), &kept
		return errEnough
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return got, err
}

// good takes a sweep, and checks every level against its frequency.
func good(t *testing.T, receiver drivers.Receiver, task drivers.Task) *drivers.Measurement {
	t.Helper()
	m, err := once(t.Context(), receiver, task)
	must(t, err)
	if len(m.Levels) != m.Setup.Points || m.Setup.Unit != frame.DBMilliwatt {
		t.Fatalf("%d levels for %+v", len(m.Levels), m.Setup)
	}
	for i, level := range m.Levels {
		if want := rampAt(m.Setup.FrequencyOf(i)) - 10700; level != want {
			t.Fatalf("bin %d is %d, want %d", i, level, want)
		}
	}
	return m
}
