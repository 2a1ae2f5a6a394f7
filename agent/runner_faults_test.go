package agent

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

var errCable = errors.New("the cable is out")

func TestAFailedReleaseFailsThePauseAndIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "").start()
		b.after(10500 * time.Millisecond)
		b.failClose(errCable)
		if err := b.runner.pause.set(t.Context(), time.Hour); !errors.Is(err, errCable) {
			t.Errorf("the pause gave %v", err)
		}
		if b.after(10 * time.Minute); b.state() != statePaused || b.closes < 10 || b.closes > 30 || b.logged("WARN") != 1 {
			t.Errorf("%s after %d tries and %d warnings", b.state(), b.closes, b.logged("WARN"))
		}
		b.failClose(nil)
		b.after(time.Minute + lookInterval)
		held, closes := b.hold(false), b.closes
		testkit.Must(t, b.runner.pause.set(t.Context(), time.Hour))
		if b.after(10 * time.Minute); held || b.closes != closes {
			t.Errorf("held: %t, and %d more tries", held, b.closes-closes)
		}
	})
}

func TestWhatACrashLeftIsPutBackThoughNoTaskIsDue(t *testing.T) {
	for name, tasks := range map[string][]string{"outside the hours": {"hours = '08:00-09:00'"}, "no tasks": nil} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench(t, tasks...)
				b.held = true
				if b.start().after(time.Minute); b.hold(false) || b.closes != 1 {
					t.Errorf("%d closes", b.closes)
				}
			})
		})
	}
}

func TestAFailureSoonAfterARecoveryIsTheSameOutage(t *testing.T) {
	segment := func(hz float64) drivers.Task {
		return drivers.Task{Function: frame.FrequencyScan, StartHz: hz, StopHz: hz + 1e3, StepHz: 1e3}
	}
	for name, parts := range map[string][]drivers.Task{
		"a later segment fails": {segment(1e6), segment(2e6)}, "each first sweep is the last": {segment(1e6)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const outage = 10 * time.Minute
				b, calls := newBench(t, ""), 0
				b.config.Tasks[0].Parts = parts
				b.fault = func(context.Context, drivers.Task) error {
					if calls++; calls%2 == 0 && sinceStart(time.Now()) < outage {
						return errCable
					}
					return nil
				}
				_, gaps := b.start().after(outage + time.Minute)
				if len(gaps) != 1 || sinceStart(gaps[0].From) != time.Second || (sinceStart(gaps[0].To)-outage).Abs() > 2*maxRetryLink {
					t.Errorf("gaps %+v", gaps)
				}
				if b.opens > int(outage/(maxRetryLink/2)) || b.logged("\n") != 3 || b.state() != stateMeasuring {
					t.Errorf("%s after %d opens and %d lines of log", b.state(), b.opens, b.logged("\n"))
				}
			})
		})
	}
}
