package uplink_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/center"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*uplink.Uplink
	t     *testing.T
	queue *buffer.Queue
}

// drain starts an uplink from a new queue to a target.
func drain(t *testing.T, target uplink.Target) rig {
	queue, err := buffer.Open(t.TempDir(), buffer.Options{GapFrame: testkit.GapFrames(t, "s1"), Log: testkit.Log(t)})
	testkit.Must(t, err)
	r := rig{uplink.New(queue, target, 0, testkit.Log(t)), t, queue}
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		testkit.Must(t, errors.Join(target.Close(), queue.Close()))
	})
	return r
}

func (r rig) add(frames ...frame.Frame) {
	for _, f := range frames {
		r.queue.Add(f)
	}
}

func (r rig) untilDelivered(frames uint64) {
	r.t.Helper()
	testkit.Eventually(r.t, "all is delivered", func() bool { return r.queue.Stats().Delivered >= frames })
}

func joined(t *testing.T, c *centertest.Center) (target *uplink.Center, dataDir string) {
	dataDir = t.TempDir()
	_, err := uplink.Join(t.Context(), c.Code("s1"), "s1", dataDir)
	testkit.Must(t, err)
	return uplink.NewCenter("s1", dataDir), dataDir
}

type targetFunc func(context.Context, []frame.Frame) ([]frame.Refusal, error)

func (f targetFunc) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	return f(ctx, frames)
}

func (targetFunc) Ping(context.Context) error { return nil }

func (targetFunc) Close() error { return nil }

func TestRetriesNeverGiveUp(t *testing.T) {
	for name, failure := range map[string]func(context.Context) error{
		"refused": func(context.Context) error { return errors.New("connection refused") },
		"silent":  func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				back := time.Now().Add(24 * time.Hour)
				r := drain(t, targetFunc(func(ctx context.Context, _ []frame.Frame) ([]frame.Refusal, error) {
					if time.Now().Before(back) {
						return nil, failure(ctx)
					}
					return nil, nil
				}))
				r.add(testkit.NewSweeper(t, "s1", "fm", 10).Sweeps(0, 20)...)
				time.Sleep(time.Until(back) - time.Second)
				if s := r.queue.Stats(); s.Queued != 20 || r.Status().Error == "" {
					t.Errorf("during the outage: %+v, %+v", s, r.Status())
				}
				time.Sleep(5 * time.Minute)
				if s := r.queue.Stats(); s.Delivered != 20 || r.Status().Error != "" {
					t.Errorf("after it: %+v, %+v", s, r.Status())
				}
			})
		})
	}
}

func TestLostReceiptsMakeNoDuplicates(t *testing.T) {
	c := centertest.New(t)
	target, _ := joined(t, c)
	defer target.Close()
	var batches atomic.Int32
	r := drain(t, targetFunc(func(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
		refused, err := target.Write(ctx, frames)
		if batches.Add(1)%8 == 1 {
			err = errors.New("the receipt was lost")
		}
		return refused, err
	}))
	r.add(testkit.NewSweeper(t, "s1", "fm", 500).Sweeps(0, 300)...)
	if r.untilDelivered(300); len(c.Frames("s1")) != 300 {
		t.Errorf("%d frames", len(c.Frames("s1")))
	}
}

func TestRefusedFramesBlockNothing(t *testing.T) {
	c := centertest.New(t)
	target, _ := joined(t, c)
	r, sweeps := drain(t, target), testkit.NewSweeper(t, "s1", "fm", 10).Sweeps(0, 5)
	sweeps[2].Data = sweeps[2].Data[:7]
	r.add(testkit.NewSweeper(t, "earlier id", "fm", 10).Sweep(0))
	r.add(sweeps...)
	r.untilDelivered(4 + 1)
	if gaps := c.Frames("s1", "type=gap"); len(c.Frames("s1")) != 4 || gaps[0].Gap.Frames != 2 || r.queue.Stats().Dropped != 2 {
		t.Errorf("%+v, %+v", gaps[0].Gap, r.queue.Stats())
	}
}

func TestOneDamagedCopyOfTheCredentialDoesNoHarm(t *testing.T) {
	target, dataDir := joined(t, centertest.New(t))
	testkit.Must(t, os.Truncate(filepath.Join(dataDir, "credential.json"), 40))
	r := drain(t, target)
	r.add(testkit.NewSweeper(t, "s1", "fm", 10).Sweep(0))
	r.untilDelivered(1)
}

func TestAMistypedStationIDKeepsTheFramesQueued(t *testing.T) {
	_, dataDir := joined(t, centertest.New(t))
	r := drain(t, uplink.NewCenter("s11", dataDir))
	r.add(testkit.NewSweeper(t, "s1", "fm", 10).Sweep(0))
	testkit.Eventually(t, "it fails", func() bool { return r.Status().Error != "" })
	if s := r.queue.Stats(); s.Queued != 1 {
		t.Errorf("%+v", s)
	}
}

func TestLatencyIsNotTakenForALackOfBandwidth(t *testing.T) {
	for _, latency := range []time.Duration{600 * time.Millisecond, 2300 * time.Millisecond, 10 * time.Second, 40 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := drain(t, targetFunc(func(ctx context.Context, _ []frame.Frame) ([]frame.Refusal, error) {
				backoff.Sleep(ctx, latency)
				return nil, ctx.Err()
			}))
			sweeper := testkit.NewSweeper(t, "s1", "fm", 801)
			for n := 0; n < 150*20; n += 20 {
				r.add(sweeper.Sweeps(n, n+20)...)
				time.Sleep(latency / 2)
			}
			if s := r.queue.Stats(); s.Queued > 200 {
				t.Errorf("with %v: %+v", latency, s)
			}
		})
	}
}

func TestARunningUplinkFollowsAJoinToAnotherCenter(t *testing.T) {
	first, second := centertest.New(t), centertest.New(t)
	target, dataDir := joined(t, first)
	r, sweeper := drain(t, target), testkit.NewSweeper(t, "s1", "fm", 10)
	r.add(sweeper.Sweep(0))
	r.untilDelivered(1)
	_, err := uplink.Join(t.Context(), second.Code("s1"), "s1", dataDir)
	testkit.Must(t, err)
	testkit.Eventually(t, "the join is noticed", func() bool { url, _ := target.URL(); return url == second.Admin.URL })
	r.add(sweeper.Sweep(1))
	if r.untilDelivered(2); len(first.Frames("s1")) != 1 || len(second.Frames("s1")) != 1 {
		t.Error("the second frame did not go to the second center")
	}
}

func TestTheCenterIsFoundAtAnotherAddress(t *testing.T) {
	for _, inCode := range []bool{true, false} {
		later := testkit.FreeAddress(t)
		c := centertest.New(t, func(o *center.Options) {
			if inCode {
				o.Advertise = []string{o.Listen, later}
			}
		})
		target, dataDir := joined(t, c)
		c.Stop()
		c.Options.Listen = later
		c.Start()
		if !inCode {
			if _, err := uplink.Move(t.Context(), dataDir, centertest.New(t).Options.Listen); !errors.Is(err, api.ErrOtherCenter) {
				t.Error("a move to a stranger:", err)
			}
			_, err := uplink.Move(t.Context(), dataDir, later)
			testkit.Must(t, err)
		}
		r := drain(t, target)
		r.add(testkit.NewSweeper(t, "s1", "fm", 10).Sweep(0))
		r.untilDelivered(1)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int32
		r := drain(t, targetFunc(func(context.Context, []frame.Frame) ([]frame.Refusal, error) {
			attempts.Add(1)
			return nil, &api.Error{RetryAfter: 10 * time.Minute}
		}))
		r.add(testkit.NewSweeper(t, "s1", "fm", 10).Sweep(0))
		if time.Sleep(25 * time.Minute); attempts.Load() != 3 {
			t.Errorf("%d attempts", attempts.Load())
		}
	})
}
