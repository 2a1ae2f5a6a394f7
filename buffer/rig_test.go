package buffer_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/buffer"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
	_ "rfgate/internal/testkit/seeded"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a queue of numbered sweeps that can be closed and opened again.
type rig struct {
	*buffer.Queue
	t       *testing.T
	dir     string
	options buffer.Options
	sweeper testkit.Sweeper
	added   int
}

func newRig(t *testing.T, points int) *rig {
	r := &rig{t: t, dir: t.TempDir(), sweeper: testkit.NewSweeper(t, "s1", "fm", points)}
	r.options = buffer.Options{GapFrame: testkit.GapFrames(t, "s1"), Log: testkit.Log(t)}
	r.open()
	t.Cleanup(r.close)
	return r
}

func (r *rig) open() {
	r.t.Helper()
	var err error
	r.Queue, err = buffer.Open(r.dir, r.options)
	testkit.Must(r.t, err)
}

func (r *rig) close() {
	r.t.Helper()
	if q := r.Queue; q != nil {
		r.Queue = nil
		testkit.Must(r.t, q.Close())
	}
}

func (r *rig) reopen() { r.t.Helper(); r.close(); r.open() }

func (r *rig) add(sweeps int) {
	for range sweeps {
		r.Add(r.sweeper.Sweep(r.added))
		r.added++
	}
}

// accept adds sweeps, and waits until they are committed.
func (r *rig) accept(sweeps int) {
	r.t.Helper()
	committed := func() uint64 { s := r.Stats(); return s.Accepted + s.InMemory }
	want := committed() + uint64(sweeps)
	r.add(sweeps)
	testkit.Eventually(r.t, "the sweeps are committed", func() bool { return committed() >= want })
}

func (r *rig) take(maxBytes int) *buffer.Parcel {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	parcel, err := r.Take(ctx, maxBytes)
	testkit.Must(r.t, err)
	return parcel
}

// numbers checks each sweep against what was added, and returns their numbers and the gaps.
func (r *rig) numbers(frames []frame.Frame) (sweeps []int, gaps []frame.Gap) {
	r.t.Helper()
	for _, f := range frames {
		if f.Type == frame.TypeGap {
			var content frame.Content
			testkit.Must(r.t, content.Decode(f))
			gaps = append(gaps, *content.Gap)
			continue
		}
		want := r.sweeper.Sweep(int(f.ID.Sequence))
		if f.ID != want.ID || f.UnixMilli != want.UnixMilli || !bytes.Equal(f.Data, want.Data) || !bytes.Equal(f.Meta.SettingsJSON, want.Meta.SettingsJSON) {
			r.t.Fatalf("sweep %d has changed", f.ID.Sequence)
		}
		sweeps = append(sweeps, int(f.ID.Sequence))
	}
	return sweeps, gaps
}

// drain delivers everything, with the gap records that this brings to light, and returns it sorted.
func (r *rig) drain() (sweeps []int, gaps []frame.Gap) {
	r.t.Helper()
	for r.reopen(); ; r.reopen() {
		if r.reopen(); r.Stats().Queued == 0 {
			slices.Sort(sweeps)
			return sweeps, gaps
		}
		for r.Stats().Queued > 0 {
			parcel := r.take(1 << 20)
			moreSweeps, moreGaps := r.numbers(parcel.Frames)
			sweeps, gaps = append(sweeps, moreSweeps...), append(gaps, moreGaps...)
			r.Delivered(parcel)
		}
	}
}

func (r *rig) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(r.dir, pattern))
	testkit.Must(r.t, err)
	return paths
}

// killed returns a rig on a copy of the folder as it is now, which is what a kill would leave.
func (r *rig) killed() *rig {
	copied := *r
	copied.dir, copied.Queue = r.t.TempDir(), nil
	for _, path := range append(r.files("ledger.json"), r.files("*.db")...) {
		data, err := os.ReadFile(path)
		testkit.Must(r.t, err)
		testkit.Must(r.t, os.WriteFile(filepath.Join(copied.dir, filepath.Base(path)), data, 0o600))
	}
	r.t.Cleanup(copied.close)
	return &copied
}

func upTo(first, end int) (numbers []int) {
	for n := first; n < end; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func wantSweeps(t *testing.T, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d sweeps, want %d:\n got %v\nwant %v", len(got), len(want), got[:min(len(got), 50)], want[:min(len(want), 50)])
	}
}
