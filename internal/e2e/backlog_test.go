package e2e

import (
	"bytes"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// TestLargeBacklog reports what a backlog of RFGATE_BACKLOG_MB costs. None of it has been counted yet, which is the worst case.
func TestLargeBacklog(t *testing.T) {
	const bytesPerSweep = 1400
	c := newCenter(t, "embedded")
	link := testkit.NewLink(t, c.address, 0, 0)
	s := newStation(t, "s1", fmTask(newNumbered(t, 1601, 100*time.Millisecond).address))
	s.joinThrough(c, link.Address)
	s.fillQueue(setting(t, "RFGATE_BACKLOG_MB", 200)*(1_000_000/bytesPerSweep), 1601)
	link.SetDown(true)

	var log bytes.Buffer
	cmd := command("rfgate", "run", "--config", s.config)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GODEBUG=gctrace=1"), &log
	started := time.Now()
	s.process = launch(t, cmd)
	status := s.until("it runs", func(agent.Status) bool { return true })
	t.Logf("with %d MB queued, the status answered after %v", status.DiskBytes/1e6, time.Since(started).Round(time.Millisecond))
	s.until("it measures", func(now agent.Status) bool { return now.Accepted > status.Accepted })
	t.Logf("the first new frame was accepted after %v", time.Since(started).Round(time.Millisecond))

	for range setting(t, "RFGATE_BACKLOG_OUTAGES", 1) {
		link.SetDown(true)
		time.Sleep(8 * time.Second) // long enough for retries to reach their slowest
		link.SetDown(false)
		returned := time.Now()
		testkit.Eventually(t, "a live frame is stored", func() bool {
			return len(c.frames(s.id, "--task", "fm", "--from", returned.Format(time.RFC3339Nano))) > 0
		})
		t.Logf("a sweep taken after the link's return was queryable after %v", time.Since(returned).Round(time.Millisecond))
		time.Sleep(2 * time.Second)
	}
	s.stop()
	peak := 0
	for _, match := range regexp.MustCompile(`\d+->(\d+)->\d+ MB`).FindAllSubmatch(log.Bytes(), -1) {
		heap, _ := strconv.Atoi(string(match[1]))
		peak = max(peak, heap)
	}
	if t.Logf("the heap peaked at %d MiB", peak); peak == 0 || peak<<20 >= 64e6 {
		t.Error("the heap must stay under 64 MB")
	}
}
