package buffer_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rfgate/buffer"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func (r *rig) bytesOnDisk() (bytes int64) {
	for _, path := range r.files("*.db") {
		if info, err := os.Stat(path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestAtTheCapTheOldestRawFramesGoAndStatisticsStay(t *testing.T) {
	r := newRig(t, 100_000)
	r.options.MaxBytes = buffer.MinMaxBytes
	r.reopen()
	statistics := frame.Gap{What: "x", Reason: "queue_full", Detail: "the oldest frame of all"}
	r.Add(r.options.GapFrame(statistics))
	r.reopen()
	if r.accept(150); r.Stats().Dropped != 0 {
		t.Fatalf("under the cap: %+v", r.Stats())
	}
	sending := r.take(200_000)
	for range 40 {
		r.add(10)
		r.End()
	}
	r.Return(sending)
	if r.close(); r.bytesOnDisk() > buffer.MinMaxBytes || r.bytesOnDisk() < buffer.MinMaxBytes*8/10 {
		t.Errorf("%d bytes", r.bytesOnDisk())
	}
	sweeps, gaps := r.drain()
	lost := r.wantAccounted(sweeps, gaps, "queue_full")
	if wantSweeps(t, sweeps, upTo(lost, r.added)); !slices.Contains(gaps, statistics) {
		t.Error("the statistics were dropped")
	}
}

func TestStatisticsGoOnlyWhenNothingElseIsLeft(t *testing.T) {
	r := newRig(t, 100_000)
	r.options.MaxBytes = buffer.MinMaxBytes
	r.reopen()
	for n := range 300 {
		f := r.sweeper.Sweep(n)
		f.Type = frame.TypeMaxHold
		if r.Add(f); n%10 == 0 {
			r.End()
		}
	}
	if r.close(); r.bytesOnDisk() > buffer.MinMaxBytes {
		t.Errorf("%d bytes", r.bytesOnDisk())
	}
	r.added = 300
	sweeps, gaps := r.drain()
	if r.wantAccounted(sweeps, gaps, "queue_full"); gaps[0].What != "statistics and gap records" {
		t.Errorf("%+v", gaps[0])
	}
}

func TestWhenOthersFillTheDiskTheQueueKeepsItsSize(t *testing.T) {
	r := newRig(t, 100_000)
	r.accept(300)
	r.close()
	before := r.bytesOnDisk()
	r.options.ReserveBytes = 1 << 60
	r.open()
	for range 40 {
		r.add(10)
		r.End()
	}
	if r.close(); r.bytesOnDisk() > before+9<<20 || r.bytesOnDisk() < before-9<<20 {
		t.Errorf("%d bytes became %d", before, r.bytesOnDisk())
	}
	r.options.ReserveBytes = 0
	sweeps, gaps := r.drain()
	wantSweeps(t, sweeps, upTo(r.wantAccounted(sweeps, gaps, "queue_full"), r.added))
}

// unwritable makes the queue's folder a plain file, until the returned function is called.
func (r *rig) unwritable() (mend func()) {
	away := filepath.Join(r.t.TempDir(), "away")
	testkit.Must(r.t, os.Rename(r.dir, away))
	testkit.Must(r.t, os.WriteFile(r.dir, nil, 0o600))
	return func() {
		testkit.Must(r.t, os.Remove(r.dir))
		testkit.Must(r.t, os.Rename(away, r.dir))
	}
}

func TestWithAnUnwritableDiskFramesAreStillDelivered(t *testing.T) {
	r := newRig(t, 1601)
	mend := r.unwritable()
	if r.accept(10); r.Stats().Accepted != 0 || r.Stats().DiskError == "" {
		t.Errorf("%+v", r.Stats())
	}
	parcel := r.take(1 << 20)
	sweeps, _ := r.numbers(parcel.Frames)
	wantSweeps(t, sweeps, upTo(0, 10))
	r.Delivered(parcel)
	r.accept(10)
	mend()
	testkit.Eventually(t, "what waited is written", func() bool { return r.Stats().Accepted == 20 && r.Stats().DiskError == "" })
	sweeps, _ = r.killed().drain()
	wantSweeps(t, sweeps, upTo(10, 20))
}

func TestWithNoDiskAndNoLinkMemoryIsBounded(t *testing.T) {
	r := newRig(t, 100_000)
	mend := r.unwritable()
	r.add(500)
	if r.End(); r.Stats().InMemory > 150 {
		t.Errorf("%+v", r.Stats())
	}
	mend()
	sweeps, gaps := r.drain()
	wantSweeps(t, sweeps, upTo(r.wantAccounted(sweeps, gaps, "disk_unwritable"), 500))
}

func TestLiveFramesAndStatisticsPassTheBacklog(t *testing.T) {
	r := newRig(t, 1601)
	r.add(1000)
	r.Add(r.options.GapFrame(frame.Gap{}))
	r.reopen()
	r.accept(2)
	parcel := r.take(8000)
	sweeps, _ := r.numbers(parcel.Frames)
	if wantSweeps(t, sweeps[:4], []int{1000, 1001, 0, 1}); parcel.Frames[2].Type != frame.TypeGap {
		t.Error("the gap record did not go before the backlog")
	}
}

func TestWithinTheReserveAHealthyLinkLosesNothing(t *testing.T) {
	r := newRig(t, 100_000)
	r.options.ReserveBytes = 1 << 60
	r.reopen()
	for range 40 {
		r.add(10)
		for r.End(); r.Stats().Queued > 0; {
			r.Delivered(r.take(1 << 20))
		}
		r.Release(buffer.Mark{}) // deletes delivered files, as happens after each commit
	}
	if s := r.Stats(); s.Delivered != 400 || s.Dropped != 0 {
		t.Errorf("%+v", s)
	}
}
