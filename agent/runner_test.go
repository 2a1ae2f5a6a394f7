package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// bench runs one receiver's tasks in simulated time, which begins at midnight UTC on 1 January 2000.
type bench struct {
	t      *testing.T
	config *config.Config
	runner *runner
	stop   func()

	mu     sync.Mutex
	frames []frame.Frame
	// sweepTime is how long a measurement takes; fault, if it gives an error, ends Measure with it.
	sweepTime time.Duration
	fault     func(ctx context.Context, task drivers.Task) error
	held      bool
	opens     int
	// closeErr makes Close fail.
	closeErr error
	closes   int
	log      strings.Builder
}

func newBench(t *testing.T, tasks ...string) *bench {
	text := "station = 's1'\ndata_dir = 'data'\ntime_zone = 'UTC'\n[[receiver]]\nname = 'rx'\naddress = 'x'\n"
	for i, keys := range tasks {
		text += fmt.Sprintf("[[task]]\nname = '%c'\nfunction = 'FIXFQ'\nfrequency = '%d MHz'\n%s\n", 'a'+i, i+1, keys)
	}
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "station.toml"), []byte(text), config.Checks{})
	testkit.Must(t, err)
	return &bench{t: t, config: cfg, sweepTime: time.Second, fault: func(context.Context, drivers.Task) error { return nil }}
}

func (b *bench) start() *bench {
	recorder, err := newRecorder(b.config, func() (time.Time, frame.Clock) { return time.Now().UTC(), frame.Clock{} })
	testkit.Must(b.t, err)
	recorder.queue = b
	driver := func(drivers.Endpoint) (drivers.Receiver, error) { return b, nil }
	b.runner = newRunner(driver, b.config.Receivers[0], b.config, recorder, slog.New(slog.NewTextHandler(io.MultiWriter(&b.log, b.t.Output()), nil)))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.runner.run(ctx) })
	b.stop = func() { cancel(); running.Wait() }
	b.t.Cleanup(b.stop)
	return b
}

func (b *bench) Add(f frame.Frame) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f.Data = slices.Clone(f.Data)
	b.frames = append(b.frames, f)
}

func (b *bench) AddLocal(frame.Frame) {}

func (b *bench) Check(drivers.Task) error { return nil }

func (b *bench) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closes++
	b.held = b.held && b.closeErr != nil
	return b.closeErr
}

func (b *bench) failClose(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closeErr = err
}

func (b *bench) logged(text string) int { return strings.Count(b.log.String(), text) }

func (b *bench) hold(held bool) (was bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if was, b.held = b.held, held; held && !was {
		b.opens++
	}
	return was
}

func (b *bench) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) (err error) {
	b.hold(true)
	m := drivers.Measurement{Setup: &drivers.Setup{}}
	if task.StepHz == 0 {
		m.Setup.Readings, m.Readings = []frame.Reading{drivers.ReadingLevel}, []float32{1}
	} else {
		m.Setup.Unit, m.Levels = frame.DBMicrovolt, []int16{1, 2}
		m.Setup.SetAxis(frame.Segment{StartHz: task.StartHz, StepHz: task.StepHz, Points: 2})
	}
	for err == nil {
		if err = b.fault(ctx, task); err != nil {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(b.sweepTime):
			err = emit(&m)
		}
	}
	return err
}

// after lets time pass, and returns each task's measurements as times since the start, and the gaps.
func (b *bench) after(d time.Duration) (measured map[string][]time.Duration, gaps []frame.Gap) {
	time.Sleep(d)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	measured = map[string][]time.Duration{}
	for _, f := range b.frames {
		var content frame.Content
		if testkit.Must(b.t, content.Decode(f)); content.Gap != nil {
			gaps = append(gaps, *content.Gap)
		} else {
			measured[f.Meta.Summary.Task] = append(measured[f.Meta.Summary.Task], sinceStart(time.UnixMilli(f.UnixMilli)))
		}
	}
	return measured, gaps
}

func sinceStart(t time.Time) time.Duration { return t.Sub(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)) }

func (b *bench) state() string { return b.runner.status().Tasks[0].State }

func TestTasksTakeTurnsOfTheirDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "", "duration = '8s'").start()
		if measured, _ := b.after(2 * time.Minute); len(measured["a"]) != 30 || len(measured["b"]) != 90 || b.opens != 1 {
			t.Errorf("%d and %d measurements, %d opens", len(measured["a"]), len(measured["b"]), b.opens)
		}
	})
}

func TestAnIntervalRunsAtOnceAndThenOnTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(7 * time.Minute)
		b := newBench(t, "interval = '15m'").start()
		measured, _ := b.after(30 * time.Minute)
		if got := fmt.Sprint(measured["a"]); got != "[7m1s 15m1s 30m1s]" || b.hold(false) || b.state() != stateWaiting {
			t.Errorf("%s, %s", got, b.state())
		}
	})
}

func TestAnIntervalTaskGetsInBesideOneThatNeverStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		measured, _ := newBench(t, "", "interval = '1m'\nduration = '4s'").start().after(10*time.Minute - time.Second)
		if len(measured["b"]) != 10*5 || len(measured["a"]) != 599-10*5 {
			t.Errorf("%d and %d measurements", len(measured["a"]), len(measured["b"]))
		}
	})
}

func TestHoursAndDatesBoundATask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "hours = '23:58-00:02'\nfrom = 2000-01-02\nuntil = '2000/1/2'")
		b.sweepTime = 50 * time.Second
		measured, _ := b.start().after(72 * time.Hour)
		if got := fmt.Sprint(measured["a"]); got != "[24h0m50s 24h1m40s 47h58m50s 47h59m40s]" || b.hold(false) || b.state() != stateEnded {
			t.Errorf("%s, %s", got, b.state())
		}
	})
}

func TestASilentReceiverIsReopened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "")
		b.fault = func(ctx context.Context, _ drivers.Task) error {
			if at := sinceStart(time.Now()); at >= 10*time.Second && at < 40*time.Second {
				<-ctx.Done()
			}
			return ctx.Err()
		}
		if b.start().after(26 * time.Second); b.state() != stateSilent {
			t.Error(b.state())
		}
		_, gaps := b.after(time.Minute)
		if b.state() != stateMeasuring || b.opens != 3 || len(gaps) != 1 || gaps[0].Reason != "receiver_silent" || sinceStart(gaps[0].From) != 10*time.Second {
			t.Errorf("%s after %d opens, gaps %+v", b.state(), b.opens, gaps)
		}
	})
}

func TestASlowSweepIsNotTakenForSilenceForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "")
		b.sweepTime = 5 * time.Minute
		if measured, _ := b.start().after(time.Hour); len(measured["a"]) != 10 {
			t.Error(measured)
		}
	})
}

func TestARefusedTaskLeavesTheReceiverToTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "", "")
		b.fault = func(_ context.Context, task drivers.Task) error {
			if task.FrequencyHz == 1e6 {
				return drivers.ErrRefused
			}
			return nil
		}
		if measured, _ := b.start().after(10 * time.Minute); len(measured["b"]) != 600 || b.state() != stateRefused {
			t.Errorf("%d measurements, %s", len(measured["b"]), b.state())
		}
	})
}

func TestAPauseOutlastsARestartEndsByItselfAndLeavesAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "").start()
		b.after(10500 * time.Millisecond)
		if testkit.Must(t, b.runner.pause.set(t.Context(), 2*time.Hour)); b.hold(false) {
			t.Error("the receiver was not released")
		}
		b.after(time.Hour)
		b.stop()
		if measured, _ := b.start().after(59 * time.Minute); len(measured["a"]) != 10 || b.state() != statePaused {
			t.Errorf("%d measurements, %s", len(measured["a"]), b.state())
		}
		measured, gaps := b.after(2 * time.Minute)
		if len(measured["a"]) != 70 || len(gaps) != 1 || gaps[0].Reason != "paused" || gaps[0].To.Sub(gaps[0].From) != 2*time.Hour {
			t.Errorf("%d measurements, gaps %+v", len(measured["a"]), gaps)
		}
	})
}

func TestResumeEndsAPauseEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "").start()
		testkit.Must(t, b.runner.pause.set(t.Context(), time.Hour))
		b.after(time.Minute)
		testkit.Must(t, b.runner.pause.set(t.Context(), 0))
		measured, gaps := b.after(time.Minute)
		left, _ := os.ReadDir(b.runner.pause.dir)
		if len(measured["a"]) != 60 || len(gaps) != 1 || gaps[0].To.Sub(gaps[0].From) != time.Minute || len(left) != 0 || !strings.Contains(gaps[0].Detail, "operator") {
			t.Errorf("%d measurements, gaps %+v, files %v", len(measured["a"]), gaps, left)
		}
	})
}
