package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/buffer"
	"rfgate/internal/testkit"
)

// fillQueue gives a stopped station a backlog of the task "old".
func (s *station) fillQueue(sweeps, points int) {
	queue, err := buffer.Open(agent.QueueDir(filepath.Join(s.dir, "data")), buffer.Options{GapFrame: testkit.GapFrames(s.t, s.id), Log: testkit.Log(s.t)})
	testkit.Must(s.t, err)
	sweeper := testkit.NewSweeper(s.t, s.id, "old", points)
	few, first := sweeper.Sweeps(0, 64), time.Now().UnixMilli()-1000*int64(sweeps)
	for n := range sweeps {
		f := few[n%len(few)]
		f.ID.Sequence, f.UnixMilli = uint64(n), first+1000*int64(n)
		queue.Add(f)
	}
	testkit.Must(s.t, queue.Close())
}

func TestAThinSlowLinkWithResetsMakesProgress(t *testing.T) {
	t.Parallel()
	c := newCenter(t, "embedded")
	link := testkit.NewLink(t, c.address, 64_000/8, 300*time.Millisecond)
	s := newStation(t, "s1", fmTask(newNumbered(t, 801, time.Second).address))
	s.joinThrough(c, link.Address)
	s.fillQueue(5000, 1601)
	s.start()
	const resets, between = 3, 8 * time.Second
	for range resets {
		time.Sleep(between)
		link.SetDown(false)
	}
	live, old := len(c.frames(s.id, "--task", "fm")), len(c.frames(s.id, "--task", "old", "--type", "all"))
	t.Logf("in %v: %d live sweeps, and %d frames of the backlog and its statistics", resets*between, live, old)
	s.until("live frames and the backlog both move", func(agent.Status) bool {
		link.SetDown(false)
		time.Sleep(between)
		return len(c.frames(s.id, "--task", "fm")) > live && len(c.frames(s.id, "--task", "old", "--type", "all")) > old
	})
}

func TestTheRateCapHolds(t *testing.T) {
	t.Parallel()
	c := newCenter(t, "embedded")
	link := testkit.NewLink(t, c.address, 0, 0)
	s := newStation(t, "s1", "[uplink]\nmax_rate = '400 kbit/s'\n")
	s.joinThrough(c, link.Address)
	s.fillQueue(5000, 1601)
	started := time.Now()
	s.start()
	s.until("some is delivered", func(status agent.Status) bool { return status.Delivered > 300 })
	const rate, firstBatch = 50_000, 110_000
	if sent := link.Uploaded.Load(); float64(sent) > firstBatch+rate*time.Since(started).Seconds() {
		t.Errorf("%d bytes in %v", sent, time.Since(started))
	}
}

func TestAProxyIsUsedAndItsErrorPageIsNoRefusal(t *testing.T) {
	c := newCenter(t, "embedded")
	var broken atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server, err := net.Dial("tcp", c.address)
		if err != nil || broken.Load() || r.Host != "center.test:8751" {
			http.Error(w, "<html>Access denied</html>", http.StatusForbidden)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	// Only the proxy knows the center's name, and nothing answers NTP.
	s := newStation(t, "s1", fmt.Sprintf("[clock]\nservers = [%q]\n", testkit.FreeAddress(t))+fmTask(newNumbered(t, 101, 20*time.Millisecond).address))
	s.joinThrough(c, "center.test:8751")
	broken.Store(true)
	s.start()
	s.until("the data waits", func(status agent.Status) bool { return hasProblem("uplink_down")(status) && status.Queued > 20 })
	broken.Store(false)
	if status := s.drain(); status.Dropped > 0 || slices.ContainsFunc(c.frames(s.id), func(l line) bool { return l.Clock != "center" }) {
		t.Errorf("%+v, %+v", status.Stats, status.Clock)
	}
	s.stop()
}

func TestARevokedCredentialOrAWrongServerMakesTheDataWait(t *testing.T) {
	t.Parallel()
	receiver := newNumbered(t, 101, 20*time.Millisecond)
	c, s := route{}.install(t, fmTask(receiver.address))
	c.stop()
	stranger := &center{t: t, dir: t.TempDir(), address: c.address, store: "embedded"}
	stranger.start()
	s.start()
	s.until("the stranger is noticed", func(status agent.Status) bool { return strings.Contains(status.Uplink.Error, "not the center") })
	stranger.stop()
	testkit.Must(t, os.Remove(filepath.Join(c.dir, "fleet.db")))
	c.start()
	s.until("the refusal is shown", func(status agent.Status) bool { return strings.Contains(status.Uplink.Error, "join again") })
	s.join(c)
	if status := s.drain(); status.Dropped > 0 {
		t.Errorf("%+v", status.Stats)
	}
	s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver)
}

func TestExportAndImportMakeNoDuplicatesWhenTheLinkReturns(t *testing.T) {
	t.Parallel()
	receiver := newNumbered(t, 101, 10*time.Millisecond)
	c, s := newCenter(t, "embedded"), newStation(t, "s1", fmTask(receiver.address))
	running, stopped := filepath.Join(s.dir, "running.rfx"), filepath.Join(s.dir, "stopped.rfx")
	s.start()
	s.until("frames are queued", func(status agent.Status) bool { return status.Queued > 100 })
	run(t, "rfgate", "queue", "export", running, "--config", s.config)
	wantFailure(t, "exists", "rfgate", "queue", "export", running, "--config", s.config)
	s.stop()
	run(t, "rfgate", "queue", "export", stopped, "--config", s.config)
	wantFailure(t, `of station "s1", not "s2"`, "rfcenter", "import", running, "--station", "s2", "--data", c.dir)
	run(t, "rfcenter", "import", running, stopped, "--station", "s1", "--data", c.dir)
	if imported := c.frames(s.id); len(imported) < 100 || imported[0].Clock != "unsynced" {
		t.Fatalf("%d frames", len(imported))
	}
	s.join(c)
	s.start()
	s.until("it is synced", func(status agent.Status) bool { return status.Clock.Source == "ntp" && status.Delivered > 0 })
	s.drain()
	s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver)
}

func TestVerifyAndABrokenExport(t *testing.T) {
	t.Parallel()
	c, s := newCenter(t, "embedded"), newStation(t, "s1", "")
	s.fillQueue(1000, 1601)
	if text := run(t, "rfgate", "queue", "verify", "--config", s.config); !strings.Contains(text, "frames are intact") {
		t.Error(text)
	}
	flip := func(path string) {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		data[bytes.LastIndex(data[:len(data)/2], []byte("RFB"))+2000]++
		testkit.Must(t, os.WriteFile(path, data, 0o600))
	}
	files, _ := filepath.Glob(filepath.Join(s.dir, "data", "queue", "raw-*"))
	flip(files[0])
	wantFailure(t, "frames are damaged", "rfgate", "queue", "verify", "--config", s.config)
	export := filepath.Join(s.dir, "all.rfx")
	run(t, "rfgate", "queue", "export", export, "--remove", "--config", s.config)
	run(t, "rfcenter", "import", export, "--data", c.dir)
	lost := int(c.frames(s.id, "--type", "gap")[0].Gap.Frames)
	if text := run(t, "rfgate", "queue", "stats", "--config", s.config); len(c.frames(s.id))+lost != 1000 || !strings.Contains(text, fmt.Sprintf(" 0 queued, %d dropped", lost)) {
		t.Errorf("%d lost; %s", lost, text)
	}
	flip(export)
	wantFailure(t, "skipped: 1", "rfcenter", "import", export, "--station", "s2", "--rename", "--data", c.dir)
	if salvaged := len(c.frames("s2")); salvaged < 700 || salvaged >= 1000-lost {
		t.Errorf("%d frames", salvaged)
	}
}

func TestVerifyFailsOnAFileThatIsGone(t *testing.T) {
	s := newStation(t, "s1", "")
	s.fillQueue(10, 1601)
	files, _ := filepath.Glob(filepath.Join(s.dir, "data", "queue", "raw-*"))
	testkit.Must(t, os.Remove(files[0]))
	wantFailure(t, "10 frames are damaged", "rfgate", "queue", "verify", "--config", s.config)
}

func TestAClonedOrRestoredFolderOverwritesNothing(t *testing.T) {
	t.Parallel()
	original := newNumbered(t, 101, 10*time.Millisecond)
	c, s := route{}.install(t, fmTask(original.address))
	s.start()
	s.until("frames flow", func(status agent.Status) bool { return status.Delivered > 20 })
	c.stop()
	s.until("frames are queued", func(status agent.Status) bool { return status.Queued > 20 })
	s.stop()
	clone := newStation(t, s.id, fmTask(newNumbered(t, 55, 10*time.Millisecond).address))
	testkit.Must(t, os.CopyFS(filepath.Join(clone.dir, "data"), os.DirFS(filepath.Join(s.dir, "data"))))
	c.start()
	s.start()
	s.untilDelivered(50)
	before := c.frames(s.id)

	clone.start()
	clone.untilDelivered(50)
	after := c.frames(s.id)
	fromOriginal := slices.DeleteFunc(slices.Clone(after), func(l line) bool { return len(l.Levels) == 55 })
	same := func(a, b line) bool {
		return a.ID == b.ID && a.Time.Equal(b.Time) && slices.Equal(hundredths(a), hundredths(b))
	}
	if !slices.EqualFunc(before, fromOriginal, same) || len(after) < len(before)+50 {
		t.Errorf("%d frames became %d, with %d of the clone's", len(before), len(fromOriginal), len(after)-len(fromOriginal))
	}
}
