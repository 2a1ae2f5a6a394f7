package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

var recordingStart = time.Date(2026, 5, 1, 8, 0, 0, 0, time.UTC)

const recordedBins = 16

// recordedLevel is in hundredths. Bin 3 is busy in every fourth sweep.
func recordedLevel(sweep, bin int) int16 {
	if bin == 3 && sweep%4 == 0 {
		return -1000
	}
	return int16(-5000 - (sweep*7+bin*13)%90)
}

// rtlPower writes a sweep a second, in two hops, as rtl_power does.
func rtlPower(from, to int) []byte {
	var text []byte
	for sweep := from; sweep < to; sweep++ {
		for hop := range 2 {
			low, at := 100_000_000+hop*recordedBins/2*10_000, recordingStart.Add(time.Duration(sweep)*time.Second)
			text = fmt.Appendf(text, "%s, %d, %d, 10000.00, 20", at.Format("2006-01-02, 15:04:05"), low, low+recordedBins/2*10_000)
			for i := range recordedBins/2 + 1 {
				text = fmt.Appendf(text, ", %.2f", float64(recordedLevel(sweep, hop*recordedBins/2+min(i, recordedBins/2-1)))/100)
			}
			text = append(text, '\n')
		}
	}
	return text
}

func gzipped(t *testing.T, text []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(text)
	testkit.Must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func writeIn(t *testing.T, dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	testkit.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
	return path
}

func (c *center) importing(station string, args ...string) []string {
	return append([]string{"rfcenter", "import", "--data", c.dir, "--station", station, "--zone", "UTC"}, args...)
}

// wantRecorded checks the frames and the occupancy of the first sweeps of rtlPower.
func (c *center) wantRecorded(sweeps int) {
	const station = "s"
	c.t.Helper()
	lines := c.frames(station)
	if len(lines) != sweeps {
		c.t.Fatalf("got %d sweeps, want %d", len(lines), sweeps)
	}
	for sweep, line := range lines {
		want := make([]int16, recordedBins)
		for bin := range want {
			want[bin] = recordedLevel(sweep, bin)
		}
		if !slices.Equal(hundredths(line), want) || line.Time.Sub(recordingStart) != time.Duration(sweep)*time.Second {
			c.t.Fatalf("sweep %d is %v at %v, want %v", sweep, hundredths(line), line.Time, want)
		}
	}
	var all struct {
		Sweeps   int
		Channels []struct{ Occupancy float64 }
	}
	text := run(c.t, "rfcenter", "occupancy", "--data", c.dir, "--station", station, "--by", "all", "--format", "json")
	testkit.Must(c.t, json.Unmarshal([]byte(text), &all))
	if all.Sweeps != sweeps || all.Channels[3].Occupancy != 0.25 || all.Channels[4].Occupancy != 0 {
		c.t.Errorf("the occupancy is %+v, want %d sweeps and a quarter in channel 3", all, sweeps)
	}
}

func TestImportedFilesAddUpAndNeverDouble(t *testing.T) {
	stores := []string{"embedded"}
	if storetest.WithHBase {
		stores = append(stores, storetest.HBaseURL(t))
	}
	for _, store := range stores {
		c, dir := newCenter(t, store), t.TempDir()
		first := rtlPower(0, 400)
		run(t, c.importing("s", writeIn(t, dir, "a.csv", first[:len(rtlPower(0, 1))/2]))...)                       // too short to show its axis
		run(t, c.importing("s", writeIn(t, dir, "a.csv", first[:len(rtlPower(0, 200))+len(rtlPower(0, 1))/2]))...) // it ends in mid-sweep
		run(t, c.importing("s", writeIn(t, dir, "a.csv", first))...)
		c.wantRecorded(400)

		writeIn(t, dir, "later/b", gzipped(t, rtlPower(400, 1000)))
		writeIn(t, dir, "README.txt", []byte("Recorded on the roof.\n"))
		run(t, c.importing("s", dir)...)
		c.wantRecorded(1000)

		piped := command(c.importing("s", "-")...)
		piped.Stdin = bytes.NewReader(rtlPower(800, 1200))
		testkit.Must(t, piped.Run())
		c.wantRecorded(1200)
	}
}

func TestImportReportsWhatItCannotRead(t *testing.T) {
	c, dir := newCenter(t, "embedded"), t.TempDir()
	garbled := writeIn(t, dir, "garbled.csv", slices.Concat(rtlPower(0, 4), []byte("2026-05-01, 08:0\x00\x00 ###\n"), rtlPower(4, 8)))
	wantFailure(t, "give it with --zone", "rfcenter", "import", garbled, "--data", c.dir, "--station", "s")
	wantFailure(t, "give one with --station", "rfcenter", "import", garbled, "--data", c.dir, "--zone", "UTC")
	wantFailure(t, "it is none of", c.importing("s", writeIn(t, dir, "notes.txt", []byte("Nothing here.\n")))...)
	wantFailure(t, "it is empty", c.importing("s", writeIn(t, dir, "empty.csv", nil))...)
	wantFailure(t, "no recording", c.importing("s", t.TempDir())...)
	if shown := run(t, c.importing("s", garbled, "--dry-run", "--show", "2")...); !strings.Contains(shown, "2026-05-01T08:00:01.000Z") || len(c.frames("s")) > 0 {
		t.Errorf("a dry run shows %q, or stores frames", shown)
	}

	stdout, err := try(c.importing("s", garbled)...)
	exit, _ := errors.AsType[*exec.ExitError](err)
	if exit == nil || exit.ExitCode() != 3 || !strings.Contains(err.Error(), "garbled.csv, line 9") || !strings.Contains(stdout, "Stored 8 frames") {
		t.Errorf("got %q and %v", stdout, err)
	}
	c.wantRecorded(8)

	zipped := gzipped(t, rtlPower(0, 4000))
	wantFailure(t, "unexpected EOF", c.importing("cut", writeIn(t, dir, "cut.gz", zipped[:len(zipped)/2]))...)
	if len(c.frames("cut")) == 0 {
		t.Error("the whole part of a cut file was not stored")
	}
}

func TestCEFExportImportsToTheSameLevels(t *testing.T) {
	c := newCenter(t, "embedded")
	s := newStation(t, "live", fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "50").line()))
	s.join(c)
	s.start()
	s.untilDelivered(60)
	exported := run(t, "rfcenter", "frames", "--data", c.dir, "--station", "live", "--format", "cef", "--zone", "Asia/Shanghai")
	run(t, "rfcenter", "import", writeIn(t, t.TempDir(), "fm.cef", []byte(exported)), "--data", c.dir, "--station", "copy")
	live, copied := c.frames("live"), c.frames("copy")
	if len(copied) != len(live) {
		t.Fatalf("got %d sweeps of %d", len(copied), len(live))
	}
	for i, want := range live {
		got := copied[i]
		if !reflect.DeepEqual(got.Levels, want.Levels) || got.StartHz != want.StartHz || got.StepHz != want.StepHz || got.Unit != want.Unit ||
			!got.Time.Equal(want.Time.Truncate(time.Second)) {
			t.Fatalf("sweep %d of %v has changed, and is of %v", i, want.Time, got.Time)
		}
	}
}
