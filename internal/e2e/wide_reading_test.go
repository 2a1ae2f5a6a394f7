package e2e

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"rfgate/internal/api"
	server "rfgate/internal/center"
	"rfgate/internal/testkit"
)

// readings are commands of rfcenter, or requests to its API, under what they read at the usual size.
var readings = []struct {
	size string
	asks []string
}{
	{"3,600 sweeps of 1,601 points", []string{
		"frames --station raw --task fm --format table", "frames --station raw --task fm --format json", "frames --station raw --task fm --format csv",
		"frames --station raw --task fm --format cef", "frames --station raw --task fm --format spectrum.png", "frames --station raw --task fm --format waterfall.png",
		"frames --station raw --task fm --format json --min 97MHz --max 99MHz", "occupancy --station raw --task fm --recompute",
		"/v1/spectrum?station=raw&task=fm&HOURS"}},
	{"200 sweeps of 20,489 points in 3 segments", []string{"frames --station raw --task segments --format csv", "frames --station raw --task segments --format waterfall.png"}},
	{"1,800 sweeps of 997 listed frequencies", []string{
		"frames --station raw --task list --format table", "frames --station raw --task list --format json", "frames --station raw --task list --format csv",
		"frames --station raw --task list --format cef"}},
	{"18,000 fixed readings", []string{
		"frames --station raw --task fixed --format table", "frames --station raw --task fixed --format json", "frames --station raw --task fixed --format csv",
		"frames --station raw --task fixed --summaries --format table", "occupancy --station raw --task fixed --recompute"}},
	{"5 minutes of audio", []string{"frames --station raw --task fixed --format wav"}},
	{"1,800 sweeps of 401 bearings", []string{"/v1/bearings?station=raw&task=df&HOURS"}},
	{"3 days of 1,601 bins", []string{
		"occupancy --station long --task fm", "occupancy --station long --task fm --format json", "occupancy --station long --task fm --format png",
		"occupancy --station long --task fm --by hour --channels --format csv", "occupancy --station long --task fm --by day --channels",
		"occupancy --station long --task fm --by all", "occupancy --station long --task fm --min 90MHz --max 105MHz --format csv", "distribution --station long",
		"/v1/waterfall?station=long&task=fm&DAYS", "/v1/heat?station=long&task=fm&DAYS"}},
	{"3 days of 3,248 bins, 761 channels", []string{"occupancy --station long --task plan --by hour --format json"}},
	{"3 days of 10 watched", []string{"watched --station long --format csv", "watched --station long --by hour"}},
	{"10,000 positions, 1,000 gaps", []string{"positions --station long", "gaps --station long"}},
	{"30 tasks, a day", []string{
		"occupancy --station tasks", "report --month 2025-03 --station tasks", "frames --station tasks --task t7 --format json", "frames --station tasks --format json",
		"/v1/tasks?station=tasks"}},
	{"100 stations, 12 hours of 401 bins", []string{
		"occupancy --station CROWD", "occupancy --station CROWD --by all --format json", "report --month 2025-03 --station CROWD", "positions --station CROWD --format csv",
		"stations", "config push PLAN --all", "config history", "config status", "station list", "/metrics?"}},
	{"all of the above", []string{"backup BACKUP", "restore BACKUP --data SPARE", "start-up"}},
}

func crowdOf(scale int) (ids []string) {
	for i := range 100 * scale {
		ids = append(ids, fmt.Sprintf("s%04d", i))
	}
	return ids
}

// TestBenchmarkReading prints a table of every way to read, at a usual size and at ten times it.
// RFGATE_READING narrows it by a regular expression, and -artifacts keeps the centers' folders.
func TestBenchmarkReading(t *testing.T) {
	if os.Getenv("RFGATE_BENCH") == "" {
		t.Skip("set RFGATE_BENCH=1 to measure")
	}
	wanted := regexp.MustCompile(os.Getenv("RFGATE_READING"))
	usual, tenfold := newReadingCenter(t, 1), newReadingCenter(t, 10)
	fmt.Println("| Asked | Usual size | Time | At 10x | Center's CPU | At 10x | Center's memory | At 10x | Answer at 10x |\n|---|---|---|---|---|---|---|---|---|")
	for _, group := range readings {
		for _, ask := range group.asks {
			if wanted.MatchString(ask) {
				a, b := usual.best(ask), tenfold.best(ask)
				fmt.Printf("| `%s` | %s | %.2f s | %.2f s | %.2f s | %.2f s | %d MB | %d MB | %.2f MB, CRC %08x |\n", ask, group.size,
					a.wall.Seconds(), b.wall.Seconds(), a.cpu.Seconds(), b.cpu.Seconds(), a.kilobytes>>10, b.kilobytes>>10, float64(b.bytes)/1e6, b.crc)
			}
		}
	}
}

type readingCenter struct {
	*center
	words *strings.Replacer
	spare string
}

func newReadingCenter(t *testing.T, scale int) readingCenter {
	c := &center{t: t, dir: filepath.Join(t.ArtifactDir(), strconv.Itoa(scale)), address: testkit.FreeAddress(t), store: "embedded"}
	fillForReading(t, c.dir, scale)
	r, scratch := readingCenter{center: c, spare: filepath.Join(t.TempDir(), "spare")}, t.TempDir()
	r.startQuietly()
	for _, s := range joinCrowd(t, c, 100*scale) {
		report := api.Report{Station: s.id, Version: "1.0.0", Receivers: []api.ReceiverReport{{Name: "rx1", Tasks: make([]api.TaskReport, 5)}}}
		testkit.Must(t, s.center.Call(t.Context(), api.ReportsPath, report, &struct{}{}))
	}
	until := func(length time.Duration) string {
		return "from=" + readingStart.Format(time.RFC3339) + "&to=" + readingStart.Add(time.Duration(scale)*length).Format(time.RFC3339)
	}
	plan := writeIn(t, scratch, "plan.toml", []byte("[[task]]\nname = \"air\"\nfunction = \"FSCAN\"\nstart = \"118 MHz\"\nstop = \"137 MHz\"\nstep = \"25 kHz\"\n"))
	r.words = strings.NewReplacer("CROWD", strings.Join(crowdOf(scale), ","), "HOURS", until(time.Hour), "DAYS", until(72*time.Hour),
		"PLAN", plan, "BACKUP", filepath.Join(scratch, "center.bak"), "SPARE", r.spare)
	return r
}

func (c readingCenter) startQuietly() {
	serve := command("rfcenter", "serve", "--data", c.dir, "--listen", c.address)
	serve.Stderr = io.Discard
	c.process = launch(c.t, serve)
	testkit.Eventually(c.t, "the center answers", func() bool { return c.get(api.HealthPath+"?", io.Discard) == nil })
}

func (c readingCenter) get(link string, out io.Writer) error {
	admin, err := server.LocalClient(c.dir)
	if err != nil {
		return err
	}
	defer admin.Close()
	path, rest, _ := strings.Cut(link, "?")
	query, _ := url.ParseQuery(rest)
	_, err = admin.Stream(c.t.Context(), path, query, out)
	return err
}

// readingCost is that of one answer. It takes the answer's bytes.
type readingCost struct {
	wall, cpu        time.Duration
	kilobytes, bytes int
	crc              uint32
}

func (c *readingCost) Write(text []byte) (int, error) {
	c.bytes, c.crc = c.bytes+len(text), crc32.Update(c.crc, crc32.IEEETable, text)
	return len(text), nil
}

// best starts the center anew, so that its memory is this question's. It asks twice unless that is slow.
func (c readingCenter) best(ask string) readingCost {
	c.stop()
	c.startQuietly()
	cost := c.measure(ask)
	if cost.wall < time.Second/2 {
		again := c.measure(ask)
		cost.wall, cost.cpu = min(cost.wall, again.wall), min(cost.cpu, again.cpu)
	}
	return cost
}

// ownMemory leaves out the store's mapped pages, which the system takes back at will.
var ownMemory = regexp.MustCompile(`RssAnon:\s*(\d+)`)

func (c readingCenter) measure(ask string) (cost readingCost) {
	testkit.Must(c.t, os.RemoveAll(c.spare))
	if ask == "start-up" {
		c.stop()
		began := time.Now()
		c.startQuietly()
		cost.wall = time.Since(began)
		cost.cpu, _ = usage(c.process)
		cost.kilobytes = c.kilobytes()
		return cost
	}
	before, _ := usage(c.process)
	began, done, peak := time.Now(), make(chan error), 0
	go func() { done <- c.ask(c.words.Replace(ask), &cost) }()
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			peak = max(peak, c.kilobytes())
		case err := <-done:
			if err != nil || cost.bytes == 0 {
				c.t.Errorf("%s: %d bytes, %v", ask, cost.bytes, err)
			}
			after, _ := usage(c.process)
			cost.wall, cost.cpu, cost.kilobytes = time.Since(began), after-before, max(peak, c.kilobytes())
			return cost
		}
	}
}

func (c readingCenter) kilobytes() (kilobytes int) {
	if _, memory := usage(c.process); ownMemory.MatchString(memory) {
		kilobytes, _ = strconv.Atoi(ownMemory.FindStringSubmatch(memory)[1])
	}
	return kilobytes
}

func (c readingCenter) ask(ask string, out io.Writer) error {
	if strings.HasPrefix(ask, "/") {
		return c.get(ask, out)
	}
	args := append([]string{"rfcenter"}, strings.Fields(ask)...)
	if !strings.Contains(ask, "--data") {
		args = append(args, "--data", c.dir)
	}
	var stderr bytes.Buffer
	cmd := command(args...)
	cmd.Stdout, cmd.Stderr = out, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &stderr)
	}
	return nil
}
