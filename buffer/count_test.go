package buffer_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"rfgate/buffer"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func countedRig(t *testing.T) *rig {
	r := newRig(t, 100)
	r.options.Counted = true
	r.reopen()
	return r
}

func (r *rig) follow(mark *buffer.Mark) (sweeps []int) {
	for r.End(); ; {
		frames, _ := r.Follow(mark)
		if len(frames) == 0 {
			return slices.Sorted(slices.Values(sweeps))
		}
		more, _ := r.numbers(frames)
		sweeps = append(sweeps, more...)
	}
}

func TestAFileStaysUntilItIsDeliveredAndCounted(t *testing.T) {
	r := countedRig(t)
	var mark buffer.Mark
	r.add(10)
	wantSweeps(t, r.follow(&mark), upTo(0, 10))
	testkit.Must(t, r.SaveCheckpoint(buffer.Checkpoint{Mark: mark, State: []byte("ten")}))
	r.add(5)
	r.AddLocal(r.sweeper.Sweep(15))
	sweeps, _ := r.drain()
	wantSweeps(t, sweeps, upTo(0, 15))

	restored := r.Restored()
	if wantSweeps(t, r.follow(&restored.Mark), upTo(10, 16)); string(restored.State) != "ten" || r.Stats().Accepted != 15 {
		t.Errorf("%+v, %+v", restored, r.Stats())
	}
	testkit.Must(t, r.SaveCheckpoint(restored))
	if r.close(); len(r.files("*.db")) != 0 {
		t.Errorf("left: %v", r.files("*.db"))
	}
}

func TestALostCheckpointIsReportedAndNothingIsCountedTwice(t *testing.T) {
	r := countedRig(t)
	var mark buffer.Mark
	r.add(10)
	r.follow(&mark)
	testkit.Must(t, r.SaveCheckpoint(buffer.Checkpoint{Mark: mark, State: []byte("ten")}))
	r.add(3)
	r.follow(&mark) // these may be in a row that was sent since
	r.add(2)
	r.close()
	testkit.Must(t, os.Truncate(r.files("counted.json")[0], 9))
	r.open()
	restored := r.Restored()
	wantSweeps(t, r.follow(&restored.Mark), upTo(13, 15))
	testkit.Must(t, r.SaveCheckpoint(restored))
	if _, gaps := r.drain(); restored.State != nil || len(gaps) != 1 || gaps[0].What != "statistics" {
		t.Errorf("%+v, %+v", restored, gaps)
	}
}

func TestEachShowsWhatIsQueuedAndReleaseRemovesOnlyThat(t *testing.T) {
	r := newRig(t, 1601)
	r.accept(100)
	r.Delivered(r.take(0))
	sending := r.take(0)
	end := r.End()
	r.accept(5)
	var shown []int
	testkit.Must(t, r.Each(end, func(frames []frame.Frame) error {
		more, _ := r.numbers(frames)
		shown = append(shown, more...)
		return nil
	}))
	wantSweeps(t, shown, upTo(1, 100))
	r.Release(end)
	r.Return(sending)
	sweeps, _ := r.numbers(r.take(1 << 20).Frames)
	wantSweeps(t, sweeps, upTo(100, 105))
}

func TestDeliveredFramesThatCannotBeCountedAreReported(t *testing.T) {
	r := countedRig(t)
	r.add(50)
	r.drain()
	r.close()
	testkit.Must(t, os.Truncate(r.files("raw-*")[0], 0))
	r.open()
	r.add(1)
	wantSweeps(t, r.follow(&buffer.Mark{}), upTo(50, 51))
	if _, gaps := r.drain(); len(gaps) != 1 || gaps[0].Reason != "uncounted" || gaps[0].To.Sub(gaps[0].From) != 50*time.Second || r.Stats().Dropped != 0 {
		t.Errorf("%+v", gaps)
	}
}

func TestOnlyTheSeriesThatLosesFilesIsAboutToDrop(t *testing.T) {
	r := newRig(t, 100_000)
	r.options.Counted, r.options.MaxBytes = true, buffer.MinMaxBytes
	r.reopen()
	for n := range 300 {
		if r.add(1); n%5 == 0 {
			r.AddLocal(r.sweeper.Sweep(n))
			r.End()
		}
	}
	rawCounted := r.End()
	if rawCounted[2] = 0; !r.AboutToDrop(buffer.Mark{}) || r.AboutToDrop(rawCounted) {
		t.Errorf("%+v", r.Stats())
	}
}

func TestAKillBeforeTheFirstCheckpointCountsEverythingAgain(t *testing.T) {
	r := countedRig(t)
	r.add(10)
	r.follow(&buffer.Mark{})
	r.reopen()
	restored := r.Restored()
	wantSweeps(t, r.follow(&restored.Mark), upTo(0, 10))
}
