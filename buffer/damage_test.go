package buffer_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

const (
	page = 4096
	// sweepsPerRecord is how many sweeps of 1,601 points share a record, at most.
	sweepsPerRecord = 25
)

func edit(t *testing.T, path string, change func(data []byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, change(data), 0o600))
}

// wantAccounted checks that each sweep was either delivered, once, or lies within a gap that counts it. It returns how many were lost.
func (r *rig) wantAccounted(sweeps []int, gaps []frame.Gap, reason string) (lost int) {
	r.t.Helper()
	for _, gap := range gaps {
		if lost += int(gap.Frames); gap.Reason != reason || gap.What == "" || gap.Detail == "" {
			r.t.Errorf("%+v", gap)
		}
	}
	if len(slices.Compact(slices.Clone(sweeps))) != len(sweeps) || len(sweeps)+lost != r.added || r.Stats().Dropped != uint64(lost) {
		r.t.Fatalf("%d delivered and %d reported lost, of %d; %+v", len(sweeps), lost, r.added, r.Stats())
	}
	for n := range r.added {
		at := time.UnixMilli(testkit.Epoch + 1000*int64(n))
		_, delivered := slices.BinarySearch(sweeps, n)
		if !delivered && !slices.ContainsFunc(gaps, func(g frame.Gap) bool { return !at.Before(g.From) && !at.After(g.To) }) {
			r.t.Fatalf("sweep %d is in no gap of %+v", n, gaps)
		}
	}
	return lost
}

// threeFiles returns a closed queue with 300 sweeps in each of three files.
func threeFiles(t *testing.T) *rig {
	r := newRig(t, 1601)
	for range 3 {
		r.reopen()
		r.add(300)
	}
	r.close()
	return r
}

func TestDamageToAClosedFile(t *testing.T) {
	inSweep := func(r *rig, data []byte) int { return bytes.Index(data, r.sweeper.Sweep(450).Data) + 100 }
	for name, c := range map[string]struct {
		damage      func(r *rig, data []byte) []byte
		least, most int
	}{
		"flipped byte": {func(r *rig, d []byte) []byte { d[inSweep(r, d)] ^= 0x10; return d }, 1, sweepsPerRecord},
		"zeroed page":  {func(r *rig, d []byte) []byte { clear(d[inSweep(r, d)/page*page:][:page]); return d }, 1, 2 * sweepsPerRecord},
		"torn write":   {func(r *rig, d []byte) []byte { clear(d[inSweep(r, d)/512*512:][:1536]); return d }, 1, 2 * sweepsPerRecord},
		"page of noise": {func(r *rig, d []byte) []byte {
			copy(d[inSweep(r, d)/page*page:][:page], bytes.Repeat([]byte{0xff, 0x52}, page))
			return d
		}, 1, 2 * sweepsPerRecord},
		"zeroed bbolt headers": {func(_ *rig, d []byte) []byte { clear(d[:4*page]); return d }, 0, 0},
		"truncated file":       {func(r *rig, d []byte) []byte { return d[:inSweep(r, d)] }, 1, 299},
		"empty file":           {func(*rig, []byte) []byte { return nil }, 300, 300},
		"another file's bytes": {func(r *rig, _ []byte) []byte { d, _ := os.ReadFile(r.files("raw-*")[0]); return d }, 300, 300},
	} {
		t.Run(name, func(t *testing.T) {
			r := threeFiles(t)
			edit(t, r.files("raw-*")[1], func(data []byte) []byte { return c.damage(r, data) })
			r.open()
			r.add(10)
			sweeps, gaps := r.drain()
			lost := r.wantAccounted(sweeps, gaps, "damaged")
			if kept := r.files("damaged/*"); lost < c.least || lost > c.most || len(kept) != min(lost, 1) {
				t.Errorf("%d sweeps were lost, and %v kept", lost, kept)
			}
		})
	}
}

func TestAMissingFileIsReported(t *testing.T) {
	for file := range 3 {
		r := threeFiles(t)
		testkit.Must(t, os.Remove(r.files("raw-*")[file]))
		if sweeps, gaps := r.drain(); r.wantAccounted(sweeps, gaps, "damaged") != 300 {
			t.Errorf("file %d: %+v", file, gaps)
		}
	}
}

func TestDamageToTheLedgerLosesNothing(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":         func([]byte) []byte { return nil },
		"changed digit": func(d []byte) []byte { return bytes.Replace(d, []byte(`"next":900`), []byte(`"next":100`), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			r := threeFiles(t)
			edit(t, r.files("ledger.json")[0], damage)
			sweeps, _ := r.drain()
			wantSweeps(t, sweeps, upTo(0, 900))
		})
	}
}

func TestDamageToTheFileThatAKillLeftOpen(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty, as after a power cut while it was created": func([]byte) []byte { return nil },
		"torn last commit": func(d []byte) []byte { return d[:bytes.LastIndex(d, []byte("RFQ"))+500] },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1601)
			r.accept(100)
			r.Release([3]uint64{}) // saves the ledger, as happens every two seconds
			r = r.killed()
			edit(t, r.files("raw-*")[0], damage)
			if sweeps, gaps := r.drain(); r.wantAccounted(sweeps, gaps, "damaged") == 0 {
				t.Error("nothing was damaged")
			}
		})
	}
}

func TestDamageToTheFileBeingWritten(t *testing.T) {
	for name, damage := range map[string]func(*os.File) error{
		"truncated":    func(f *os.File) error { return f.Truncate(3 * page) },
		"zeroed":       func(f *os.File) error { _, err := f.WriteAt(make([]byte, 20*page), 2*page); return err },
		"zeroed whole": func(f *os.File) error { _, err := f.WriteAt(make([]byte, 200*page), 0); return err },
	} {
		for _, writeFirst := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, 1601)
				r.accept(100)
				file, err := os.OpenFile(r.files("raw-*")[0], os.O_WRONLY, 0)
				testkit.Must(t, err)
				testkit.Must(t, errors.Join(damage(file), file.Close()))
				if writeFirst {
					r.accept(10)
				} else {
					r.Add(r.options.GapFrame(frame.Gap{What: "x", Reason: "damaged", Detail: "something to take"}))
					r.Return(r.take(1 << 20))
				}
				r.accept(10)
				if sweeps, gaps := r.drain(); r.wantAccounted(sweeps, gaps, "damaged") > 100 {
					t.Error("frames added after the damage were lost")
				}
			})
		}
	}
}

func TestAnyOneBadPageCostsOnlyTheRecordsOnIt(t *testing.T) {
	whole := newRig(t, 1601)
	for range 3 {
		whole.accept(60)
	}
	whole.close()
	rapid.Check(t, func(rt *rapid.T) {
		at, fill := rapid.Uint().Draw(rt, "page"), rapid.SampledFrom([]byte{0, 0xff, 1}).Draw(rt, "fill")
		r := whole.killed()
		edit(t, r.files("raw-*")[0], func(d []byte) []byte {
			copy(d[at%uint(len(d)/page)*page:], bytes.Repeat([]byte{fill}, page))
			return d
		})
		if sweeps, gaps := r.drain(); r.wantAccounted(sweeps, gaps, "damaged") > 2*sweepsPerRecord {
			rt.Errorf("%+v", gaps)
		}
		r.close()
	})
}

func TestALossIsReportedOnceThoughTheAgentIsKilled(t *testing.T) {
	r := threeFiles(t)
	testkit.Must(t, os.Remove(r.files("raw-*")[1]))
	r.open()
	r.Release([3]uint64{}) // the ledger has the loss, and no file has its record yet
	r = r.killed()
	sweeps, gaps := r.drain()
	r.wantAccounted(sweeps, slices.Compact(gaps), "damaged") // a repeat has the same identity
}
