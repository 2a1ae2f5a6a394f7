package buffer_test

import (
	"os"
	"slices"
	"testing"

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
	r.add(5)
	r.close()
	testkit.Must(t, os.Truncate(r.files("counted.json")[0], 9))
	r.open()
	restored := r.Restored()
	wantSweeps(t, r.follow(&restored.Mark), upTo(10, 15))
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
