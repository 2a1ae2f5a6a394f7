package analyser_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/analyser"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/link/pseudoterminal"
	"rfgate/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errEnough = errors.New("enough")

const dBmBelowDBuV = 10700

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ramp gives levels that tell their frequency and their sweep, so that a misplaced or stale one shows.
type ramp struct {
	sweeps atomic.Int32
	// before may change a sweep's fate, by its number from 1.
	before func(sweep int) bool
}

func rampLevel(hz float64, sweep int) int16 { return int16(int(math.Round(hz/1e3))%9973 + sweep%1000) }

func (*ramp) Points(asked int) int { return asked }

func (r *ramp) Sweep(values []int16, axis frame.Segment, _ time.Time) bool {
	sweep := int(r.sweeps.Add(1))
	for i := range values {
		values[i] = rampLevel(axis.StartHz+float64(i)*axis.StepHz, sweep)
	}
	return r.before == nil || r.before(sweep)
}

func serve(t testing.TB, run func(context.Context) error) {
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func overTCP(t testing.TB, server *analysersim.Server) string {
	ln := must(net.Listen("tcp", "127.0.0.1:0"))
	serve(t, func(ctx context.Context) error { return server.Serve(ctx, ln) })
	return "scpi://" + ln.Addr().String()
}

func overSerial(t testing.TB, server *analysersim.Server) string {
	master, path, err := pseudoterminal.Open()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(0, err)
	serve(t, func(ctx context.Context) error { return server.ServeStream(ctx, master) })
	return "serial://" + path + "?baud=115200"
}

func endpoint(address string) drivers.Endpoint {
	return drivers.Endpoint{Address: address, Log: slog.New(slog.DiscardHandler)}
}

func open(t testing.TB, address string) drivers.Receiver {
	r := must(analyser.New(endpoint(address)))
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// bench is a simulated instrument, and a station's view of it.
type bench struct {
	*analysersim.Server
	t        *testing.T
	endpoint drivers.Endpoint
}

// newBench gives an instrument on which someone has made some settings.
func newBench(t *testing.T, model, settings string) *bench {
	b := &bench{Server: &analysersim.Server{Source: &ramp{}, Model: model}, t: t}
	b.endpoint = endpoint(overTCP(t, b.Server))
	b.endpoint.StateDir, b.endpoint.ProfileDir, b.endpoint.YieldFor = filepath.Join(t.TempDir(), "rx"), t.TempDir(), time.Hour
	b.panel(settings)
	return b
}

// open gives a new process's receiver. One that is not used again has crashed.
func (b *bench) open() drivers.Receiver {
	r := must(analyser.New(b.endpoint))
	b.t.Cleanup(func() { _ = r.Close() })
	return r
}

func (b *bench) panel(line string) string { return b.Panel(b.t.Context(), line) }

func fscan(startHz, stopHz, stepHz float64) drivers.Task {
	return drivers.Task{Function: frame.FrequencyScan, StartHz: startHz, StopHz: stopHz, StepHz: stepHz}
}

// take returns count measurements, or fewer and the error that came first.
func take(t *testing.T, r drivers.Receiver, task drivers.Task, count int) (taken []drivers.Measurement, err error) {
	err = r.Measure(t.Context(), task, func(m *drivers.Measurement) error {
		must(m.Append(nil, &must(frame.NewMeta(frame.Summary{Station: "s"}, m.Setup.Settings)).Settings))
		kept := *m
		kept.Levels = slices.Clone(m.Levels)
		if taken = append(taken, kept); len(taken) == count {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return taken, err
}
