package buffer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"rfgate/buffer"
	"rfgate/internal/durable"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func TestFramesAreAcceptedTogetherWithin250Milliseconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 100)
		r.add(3)
		time.Sleep(100 * time.Millisecond)
		r.add(3)
		if synctest.Wait(); r.Stats().Accepted != 0 {
			t.Fatal("frames were accepted without waiting for company")
		}
		time.Sleep(150 * time.Millisecond)
		if synctest.Wait(); r.Stats().Accepted != 6 {
			t.Fatalf("after 250 ms: %+v", r.Stats())
		}
	})
}

func TestAcceptedFramesSurviveAKill(t *testing.T) {
	r := newRig(t, 1601)
	r.accept(100)
	r.accept(1)
	sweeps, gaps := r.killed().drain()
	if wantSweeps(t, sweeps, upTo(0, 101)); len(gaps) > 0 {
		t.Errorf("gaps: %+v", gaps)
	}
}

func TestCloseCommitsWhatWasAdded(t *testing.T) {
	r := newRig(t, 100)
	r.add(5)
	sweeps, _ := r.drain()
	wantSweeps(t, sweeps, upTo(0, 5))
}

func TestAFrameLeavesOnlyWhenDelivered(t *testing.T) {
	r := newRig(t, 100)
	r.accept(10)
	r.Return(r.take(1 << 20))
	r.take(1 << 20) // still on its way when the agent stops
	r.reopen()
	first := r.take(0)
	r.Delivered(first)
	if s := r.Stats(); s.Accepted != 10 || s.Delivered != 1 || s.Queued != 9 || s.Dropped != 0 {
		t.Errorf("%+v", s)
	}
	sweeps, _ := r.drain()
	wantSweeps(t, sweeps, upTo(1, 10))
	if s := r.Stats(); s.Accepted != 10 || s.Delivered != 10 {
		t.Errorf("after restarts: %+v", s)
	}
}

func TestTakeWaitsUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := newRig(t, 1).Take(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestDeliveredFilesAreDeleted(t *testing.T) {
	r := newRig(t, 100_000)
	r.accept(300)
	if files := r.files("raw-*"); len(files) < 4 {
		t.Fatalf("25 MB are in %v", files)
	}
	var sweeps []int
	for r.Stats().Queued > 0 {
		parcel := r.take(1 << 20)
		numbers, _ := r.numbers(parcel.Frames)
		sweeps = append(sweeps, numbers...)
		r.Delivered(parcel)
	}
	slices.Sort(sweeps)
	wantSweeps(t, sweeps, upTo(0, 300))
	testkit.Eventually(t, "only the open file is left", func() bool { return len(r.files("raw-*")) <= 1 })
	if r.close(); len(r.files("raw-*")) != 0 {
		t.Errorf("left: %v", r.files("raw-*"))
	}
}

func TestClosedFilesAreValidBbolt(t *testing.T) {
	r := newRig(t, 1601)
	r.accept(200)
	r.close()
	db, err := bolt.Open(r.files("raw-*")[0], 0o600, &bolt.Options{ReadOnly: true})
	testkit.Must(t, err)
	defer db.Close()
	testkit.Must(t, db.View(func(tx *bolt.Tx) error {
		if last, _ := tx.Bucket([]byte("records")).Cursor().Last(); last[7] != 199 {
			t.Errorf("the last key is %x", last)
		}
		return <-tx.Check()
	}))
}

func TestANewerQueueIsLeftAlone(t *testing.T) {
	r := newRig(t, 1)
	r.close()
	testkit.Must(t, durable.Save(filepath.Join(r.dir, "ledger.json"), 2, "anything"))
	if _, err := buffer.Open(r.dir, r.options); !errors.Is(err, durable.ErrNewer) {
		t.Error(err)
	}
}

func TestRefusedFramesAreKeptAndReported(t *testing.T) {
	r := newRig(t, 100)
	r.accept(5)
	parcel := r.take(1 << 20)
	testkit.Must(t, r.SetAside(parcel, []frame.Refusal{{Index: 1, Reason: "no"}, {Index: 3, Reason: "no"}}))
	r.Delivered(parcel)
	sweeps, gaps := r.drain()
	if len(sweeps) != 0 || len(gaps) != 1 || gaps[0].Frames != 2 || gaps[0].Reason != "refused" || r.Stats().Dropped != 2 {
		t.Fatalf("sweeps %v, gaps %+v, %+v", sweeps, gaps, r.Stats())
	}
	file, err := os.Open(r.files("refused/*.rfx")[0])
	testkit.Must(t, err)
	defer file.Close()
	for frames, err := range frame.ReadFile(file) {
		testkit.Must(t, err)
		sweeps, _ = r.numbers(frames)
	}
	wantSweeps(t, sweeps, []int{1, 3})
}

func TestEveryFrameIsDeliveredOnceInAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		events := rapid.SliceOfN(rapid.IntRange(0, 599), 1, 25).Draw(rt, "events")
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 2000)
			var held []*buffer.Parcel
			var delivered []int
			waiting := func() int {
				n := int(r.Stats().Queued)
				for _, parcel := range held {
					n -= len(parcel.Frames)
				}
				return n
			}
			for _, event := range events {
				switch kind, size := event%6, event/6; {
				case kind == 0:
					r.add(size / 2)
					time.Sleep(time.Duration(size) * 200 * time.Millisecond)
				case kind <= 2 && waiting() > 0:
					held = append(held, r.take(size*500))
				case kind == 3 && len(held) > 0:
					numbers, _ := r.numbers(held[0].Frames)
					r.Delivered(held[0])
					delivered, held = append(delivered, numbers...), held[1:]
				case kind == 4 && len(held) > 0:
					r.Return(held[len(held)-1])
					held = held[:len(held)-1]
				case kind == 5 && size > 70:
					r.reopen()
					held = nil
				}
			}
			rest, _ := r.drain()
			wantSweeps(t, slices.Sorted(slices.Values(append(delivered, rest...))), upTo(0, r.added))
		})
	})
}

func BenchmarkThroughTheQueue(b *testing.B) {
	q, err := buffer.Open(b.TempDir(), buffer.Options{GapFrame: testkit.GapFrames(b, "s1"), Log: testkit.Log(b)})
	testkit.Must(b, err)
	defer q.Close()
	sweep := testkit.NewSweeper(b, "s1", "fm", 1601).Sweep(0)
	go func() {
		for range b.N {
			q.Add(sweep)
		}
	}()
	for taken := 0; taken < b.N; {
		parcel, err := q.Take(b.Context(), 1<<20)
		testkit.Must(b, err)
		taken += len(parcel.Frames)
		q.Delivered(parcel)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sweeps/s")
}

func TestLiveFramesThatFillEveryParcelStarveNothing(t *testing.T) {
	r := newRig(t, 8000)
	r.add(20)
	r.reopen()
	r.Add(r.options.GapFrame(frame.Gap{}))
	r.accept(16)
	var sweeps []int
	var gaps []frame.Gap
	for range 12 {
		parcel := r.take(1024)
		moreSweeps, moreGaps := r.numbers(parcel.Frames)
		sweeps, gaps = append(sweeps, moreSweeps...), append(gaps, moreGaps...)
		r.Delivered(parcel)
	}
	if wantSweeps(t, sweeps, []int{20, 21, 22, 0, 23, 24, 25, 1, 26, 27, 28, 2}); len(gaps) != 1 {
		t.Errorf("gaps: %v", gaps)
	}
}

func TestAnUnreadableLedgerStopsNothing(t *testing.T) {
	r := newRig(t, 10)
	r.add(5)
	r.close()
	path := filepath.Join(r.dir, "ledger.json")
	testkit.Must(t, errors.Join(os.Remove(path), os.Symlink(path, path)))
	sweeps, _ := r.drain()
	wantSweeps(t, sweeps, upTo(0, 5))
}
