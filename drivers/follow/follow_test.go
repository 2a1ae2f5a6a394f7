package follow_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/follow"
	"rfgate/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Date(2024, 3, 15, 12, 0, 0, 0, time.UTC)

// csv is rtl_power's output, in which sweep n is n seconds after noon.
func csv(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, "%s, 88000000, 88100000, 25000.00, 10, -20.00, -21.00, -22.00, -23.00, -23.00\n", noon.Add(time.Duration(n)*time.Second).Format("2006-01-02, 15:04:05"))
	}
	return text.String()
}

// rig is a follower on a folder. It runs in a bubble, so its waits take no time.
type rig struct {
	t        *testing.T
	dir      string
	endpoint drivers.Endpoint
	stop     func() error

	mu      sync.Mutex
	got     []int
	skipped int
	trouble error
	full    bool
	syncErr error
}

func withRig(t *testing.T, name string, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, dir: t.TempDir()}
		r.endpoint = drivers.Endpoint{
			Address: "file://" + name, BaseDir: r.dir, StateDir: t.TempDir(), Zone: time.UTC, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Queue: r,
			Skipped: func(n int) { r.locked(func() { r.skipped += n }) }, Trouble: func(err error) { r.locked(func() { r.trouble = err }) },
		}
		test(r)
		_ = r.stop()
	})
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) Full() (full bool) { r.locked(func() { full = r.full }); return full }
func (r *rig) Sync() (err error) { r.locked(func() { err = r.syncErr }); return err }

func (r *rig) start() {
	receiver, err := follow.New(r.endpoint)
	testkit.Must(r.t, err)
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() {
		done <- receiver.Measure(ctx, drivers.Task{}, func(m *drivers.Measurement) error {
			if len(m.Levels) > 0 {
				r.locked(func() { r.got = append(r.got, int(m.Recorded.Time.Sub(noon).Seconds())) })
			}
			return nil
		})
	}()
	r.stop = sync.OnceValue(func() error { cancel(); return <-done })
}

func (r *rig) restart() {
	_ = r.stop()
	r.start()
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) add(name, text string) {
	file, err := os.OpenFile(r.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	testkit.Must(r.t, err)
	_, err = file.WriteString(text)
	testkit.Must(r.t, errors.Join(err, file.Close()))
}

// want checks that just these sweeps came since the last call, given as pairs of from and to.
func (r *rig) want(ranges ...int) {
	r.t.Helper()
	time.Sleep(2 * time.Second)
	synctest.Wait()
	var want []int
	for pair := range slices.Chunk(ranges, 2) {
		for n := pair[0]; n < pair[1]; n++ {
			want = append(want, n)
		}
	}
	r.locked(func() {
		r.t.Helper()
		if !slices.Equal(r.got, want) {
			r.t.Errorf("got %d sweeps %v, want %v", len(r.got), r.got[:min(len(r.got), 40)], ranges)
		}
		r.got = nil
	})
}

func (r *rig) wantTrouble(words string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if words == "" && r.trouble != nil || !strings.Contains(fmt.Sprint(r.trouble), words) {
		r.t.Errorf("the trouble is %v, want %q", r.trouble, words)
	}
}

func TestAGrowingFileIsReadOnce(t *testing.T) {
	withRig(t, "scan.csv", func(r *rig) {
		r.start()
		r.want()
		r.wantTrouble("scan.csv: file does not exist")
		line := csv(10, 11)
		r.add("scan.csv", csv(0, 10)+line[:60])
		r.want(0, 10)
		r.wantTrouble("")
		r.restart()
		r.want()
		r.add("scan.csv", line[60:]+"2024-03-15, 12:00:11, nonsense\n"+csv(11, 100))
		r.want(10, 100)
		r.restart()
		time.Sleep(2 * time.Minute)
		r.add("scan.csv", csv(100, 102))
		if r.want(100, 102); r.skipped != 1 {
			t.Errorf("%d parts were skipped", r.skipped)
		}
	})
}

func TestAFileBegunAnewIsReadFromItsStart(t *testing.T) {
	for name, begin := range map[string]func(r *rig) error{
		"truncated": func(r *rig) error { return os.Truncate(r.path("scan.csv"), 0) },
		"rotated":   func(r *rig) error { return os.Rename(r.path("scan.csv"), r.path("scan.csv.1")) },
		"deleted":   func(r *rig) error { return os.Remove(r.path("scan.csv")) },
	} {
		for _, address := range []string{"scan.csv", ".", "scan.*"} {
			t.Run(name+" in "+address, func(t *testing.T) {
				withRig(t, address, func(r *rig) {
					r.add("scan.csv", csv(0, 10))
					r.start()
					r.want(0, 10)
					testkit.Must(t, begin(r))
					r.add("scan.csv", csv(10, 90))
					r.want(10, 90)
					_ = r.stop()
					testkit.Must(t, begin(r))
					r.add("scan.csv", csv(90, 200))
					r.start()
					r.want(90, 200)
				})
			})
		}
	}
}

func TestAFileThatLostItsEndLosesNothingNew(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		r.add("a.csv", csv(0, 100))
		r.start()
		r.want(0, 100)
		_ = r.stop()
		testkit.Must(t, os.WriteFile(r.path("a.csv"), []byte(csv(0, 90)+csv(200, 220)), 0o600))
		r.start()
		r.want(200, 220)
	})
}

func TestAFolderIsReadInNaturalOrder(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		r.add("notes.txt", "not a recording\n")
		r.start()
		r.want()
		r.wantTrouble("no recording")
		_ = r.stop()
		for n := range 50 {
			r.add(fmt.Sprintf("part-%d.csv", n), csv(10*n, 10*n+10))
		}
		r.start()
		r.want(0, 500)
		testkit.Must(t, os.Remove(r.path("part-0.csv")))
		r.add("part-0.csv.gz", zip(csv(0, 10)))
		r.add("copy.csv", csv(10, 20))
		r.want()
		r.restart()
		r.want()
		for n := 500; n < 540; n += 20 {
			r.add("part-3.csv", csv(n, n+10))
			r.add("part-49.csv", csv(n+10, n+20))
			r.want(n, n+20)
		}
		r.wantTrouble("")
	})
}

func TestManyShortFilesAreKnownWhenRenamed(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		next := 0
		for n := range 100 {
			r.add(fmt.Sprintf("a%d.csv", n), csv(next, next+2+n%7))
			next += 2 + n%7
		}
		r.start()
		r.want(0, next)
		_ = r.stop()
		for n := range 100 {
			testkit.Must(t, os.Rename(r.path(fmt.Sprintf("a%d.csv", n)), r.path(fmt.Sprintf("b%d.csv", n))))
		}
		r.add("b99.csv", csv(next, next+3))
		r.start()
		r.want(next, next+3)
	})
}

func zip(text string) string {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(text))
	_ = zipper.Close()
	return zipped.String()
}

func TestASweepThatOnlyTheEndShowsComesOnce(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		r.add("a.csv", csv(0, 1))
		r.start()
		r.want()
		r.add("b.csv.gz", zip(csv(1, 9)))
		r.want(0, 9)
		r.add("a.csv.gz", zip(csv(0, 1)))
		r.want()
	})
}

func TestReadingWaitsForTheQueue(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		const all = follow.MaxRepeated + 100
		r.add("a.csv", csv(0, all))
		r.full = true
		r.start()
		r.want()
		r.locked(func() { r.full, r.syncErr = false, errors.New("the disk fails") })
		r.want(0, follow.MaxRepeated)
		r.wantTrouble("the disk fails")
		_ = r.stop()
		r.add("0.csv", csv(all, all+5))
		r.syncErr = nil
		r.start()
		r.want(0, all+5) // they were never safe, and come again before anything new
	})
}

func TestAZoneIsNeverGuessed(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		r.add("a.csv", csv(0, 5))
		r.endpoint.Zone = nil
		r.start()
		r.want()
		if err := r.stop(); !errors.Is(err, drivers.ErrRefused) || !strings.Contains(err.Error(), "zone = ") {
			t.Errorf("got %v", err)
		}
		r.endpoint.Zone = time.UTC
		r.start()
		r.want(0, 5)
	})
}

// half is one of the two RMTP frames of sweep n.
func half(n, first int) string {
	b, _ := binary.Append([]byte{0xee, 0xee, 0xee, 0xee, 22, 0, 0xe8, 7, 3, 15, 12, 0, byte(n), 0, 0, 0}, binary.LittleEndian, []int32{1, int32(first)})
	return string(b) + "\x10\x00"
}

func TestASweepAcrossTwoPartsComesOnce(t *testing.T) {
	withRig(t, ".", func(r *rig) {
		r.add("x-0.dat", "RMTP\x01\x01110000000000000017FSCAN11000001"+strings.Repeat("\x00", 12)+strings.Repeat("20240315120000", 2)+"startfreq=88MHz,stopfreq=88.025MHz,step=25kHz")
		r.start()
		r.add("x-1.dat", half(0, 0)+half(0, 1)+half(1, 0))
		r.want(0, 1)
		r.add("x-2.dat", half(1, 1)+half(2, 0)+half(2, 1)[:9])
		r.want(1, 2)
		r.restart()
		r.add("x-2.dat", half(2, 1)[9:]+half(3, 0))
		r.want(2, 3)
		r.add("y.csv", csv(10, 15))
		r.want(3, 4, 10, 15)
	})
}

func TestBadAddresses(t *testing.T) {
	for address, words := range map[string]string{"file://": "names no file", "file://~/sdr": "full path", "file:///a/*/b.csv": "only the file's name"} {
		if _, err := follow.New(drivers.Endpoint{Address: address}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
