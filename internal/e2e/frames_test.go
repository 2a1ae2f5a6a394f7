package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"rfgate/internal/api"
	centerpkg "rfgate/internal/center"
	"rfgate/internal/frame"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// load stores frames as "rfcenter import" does.
func (c *center) load(frames []frame.Frame) {
	c.t.Helper()
	client, err := centerpkg.LocalClient(c.dir)
	testkit.Must(c.t, err)
	defer client.Close()
	testkit.Must(c.t, client.Call(c.t.Context(), api.ImportPath, frame.EncodeBatch(frames), new(any)))
}

func (c *center) framesCommand(station string, flags ...string) []string {
	return append([]string{"rfcenter", "frames", "--data", c.dir, "--station", station}, flags...)
}

func TestFramesAreExported(t *testing.T) {
	c, fm := newCenter(t, "embedded"), testkit.NewSweeper(t, "s1", "fm", 100)
	c.load(fm.Sweeps(0, 120))
	c.load(testkit.NewSweeper(t, "s1", "air", 10).Sweeps(0, 1))

	t.Run("range and zone", func(t *testing.T) {
		s := &fm.Meta.Settings
		lines := c.frames("s1", "--task", "fm", "--zone", "Asia/Shanghai", "--from", "2027-01-15 16:01", "--to", "2027-01-15T08:01:02Z",
			"--min", fmt.Sprintf("%.0f", s.FrequencyOf(20)), "--max", fmt.Sprintf("%.0f", s.FrequencyOf(29)+1))
		if len(lines) != 2 || lines[0].StartHz != s.FrequencyOf(20) || !slices.Equal(hundredths(lines[0]), fm.Levels(60)[20:30]) {
			t.Errorf("got %+v", lines)
		}
	})
	t.Run("summaries", func(t *testing.T) {
		lines := c.frames("s1", "--summaries", "--task", "fm")
		if len(lines) != 120 || lines[0].ID != fm.Sweep(0).ID.String() || lines[0].Levels != nil || lines[0].Unit != "" {
			t.Errorf("got %+v", lines[0])
		}
		for _, format := range []string{"table", "csv"} {
			if out := run(t, c.framesCommand("s1", "--summaries", "--format", format)...); strings.Count(out, "\n") != 122 || !strings.Contains(out, lines[119].ID) {
				t.Errorf("got %.300s", out)
			}
		}
	})
	t.Run("the ending gives the format", func(t *testing.T) {
		for name, beginning := range map[string]string{
			"a.txt": "TIME", "a.jsonl": `{"time"`, "A.CSV": "\ufefftime", "a.cef": "FileType", "a.png": "\x89PNG", "waterfall.png": "\x89PNG",
		} {
			path := filepath.Join(t.TempDir(), name)
			run(t, c.framesCommand("s1", "--task", "fm", "--output", path)...)
			if file, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(file), beginning) {
				t.Errorf("%s: %v, %.20q", name, err, file)
			}
		}
	})
	t.Run("a failure leaves the old file", func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "a.cef")
		testkit.Must(t, os.WriteFile(path, []byte("old"), 0o600))
		wantFailure(t, `--task "air"`, c.framesCommand("s1", "--output", path)...)
		files, _ := os.ReadDir(dir)
		if file, _ := os.ReadFile(path); string(file) != "old" || len(files) != 1 {
			t.Errorf("left %q among %v", file, files)
		}
	})
	t.Run("bad flags", func(t *testing.T) {
		for flags, words := range map[string]string{
			"--zone Mars": "IANA", "--min 2M --max 1M": "not below min", "--min fm": `min "fm"`, "--output a.xlsx": "--format",
			"--summaries --min 1M": "no frequency", "--summaries --format cef": "no values", "--format wav": "no frames of audio",
		} {
			wantFailure(t, words, c.framesCommand("s1", strings.Fields(flags)...)...)
		}
	})
	t.Run("progress on a terminal", func(t *testing.T) {
		c.load(testkit.NewSweeper(t, "s2", "fm", 1601).Sweeps(0, 200))
		screen, terminal, err := pty.Open()
		testkit.Must(t, err)
		defer screen.Close()
		cmd := command(c.framesCommand("s2", "--format", "json")...)
		cmd.Stderr = terminal
		launch(t, cmd) // nobody reads its output, so it takes long
		testkit.Must(t, terminal.Close())
		for shown, lines := "", bufio.NewReader(screen); !strings.Contains(shown, "B written"); {
			shown, err = lines.ReadString('\r')
			testkit.Must(t, err)
		}
	})
	t.Run("no picture to a terminal", func(t *testing.T) {
		terminal, err := pty.Start(command(c.framesCommand("s1", "--task", "fm", "--format", "spectrum.png")...))
		testkit.Must(t, err)
		defer terminal.Close()
		if shown, _ := io.ReadAll(terminal); !strings.Contains(string(shown), "--output") {
			t.Errorf("shown: %.100q", shown)
		}
	})
}

// It measures, and asserts no time: the ratio is for a quiet machine to show.
func TestBenchmarkOneStationsHourOnHBase(t *testing.T) {
	const sweeps, points, others, runs = 3600, 1601, 99, 7
	const sweepsPerBatch, stationsPerBatch = 10, 25
	if os.Getenv("RFGATE_BENCH_FRAMES") == "" {
		t.Skip("set RFGATE_BENCH_FRAMES=1 and RFGATE_TEST_HBASE to store 360,000 sweeps and time a query")
	}
	timeAmong := func(others int) time.Duration {
		c := newCenter(t, storetest.HBaseURL(t))
		defer c.stop()
		var stations []testkit.Sweeper
		for i := range others + 1 {
			stations = append(stations, testkit.NewSweeper(t, fmt.Sprintf("s%02d", i), "fm", points))
		}
		for first := 0; first < sweeps; first += sweepsPerBatch {
			for group := range slices.Chunk(stations, stationsPerBatch) {
				var batch []frame.Frame
				for _, s := range group {
					batch = append(batch, s.Sweeps(first, first+sweepsPerBatch)...)
				}
				c.load(batch)
			}
		}
		var times []time.Duration
		for range runs {
			began := time.Now()
			out := run(t, c.framesCommand("s00", "--format", "json", "--from", "2027-01-15T08:00Z", "--to", "2027-01-15T09:00Z")...)
			if times = append(times, time.Since(began)); strings.Count(out, "\n") != sweeps {
				t.Fatalf("got %d sweeps", strings.Count(out, "\n"))
			}
		}
		t.Logf("with %d other stations: %v", others, times)
		return slices.Sorted(slices.Values(times))[runs/2]
	}
	alone, among := timeAmong(0), timeAmong(others)
	t.Logf("medians: %v alone, %v among others, a ratio of %.2f", alone, among, among.Seconds()/alone.Seconds())
}
