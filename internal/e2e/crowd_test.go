package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/backoff"
	server "rfgate/internal/center"
	"rfgate/internal/frame"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

// crowdStation makes the requests of an agent, with its uplink's client and back-off. Its queue
// is a counter, since a thousand synced queues would measure this machine's disk and not the center.
type crowdStation struct {
	id        string
	center    *uplink.Center
	sweeper   testkit.Sweeper
	began     time.Time
	delivered atomic.Int64
}

func (s *crowdStation) due() int64 { return int64(time.Since(s.began)/time.Second) + 1 }

func (s *crowdStation) send(ctx context.Context, data [][]byte) {
	for failures := 0; ctx.Err() == nil; {
		var frames []frame.Frame
		for n := s.delivered.Load(); n < s.due(); n++ {
			frames = append(frames, frame.Frame{ID: frame.ID{Origin: 1, Sequence: uint64(n)}, UnixMilli: s.began.UnixMilli() + 1000*n, Meta: s.sweeper.Meta, Data: data[n%int64(len(data))]})
		}
		if _, err := s.center.Write(ctx, frames); err != nil {
			failures++
			backoff.Sleep(ctx, backoff.Delay(failures, 250*time.Millisecond, 3*time.Second))
			continue
		}
		failures = 0
		backoff.Sleep(ctx, time.Until(s.began.Add(time.Duration(s.delivered.Add(int64(len(frames))))*time.Second)))
	}
}

func (s *crowdStation) repeat(ctx context.Context, path string, request any, every time.Duration) {
	for ctx.Err() == nil {
		if s.center.Call(ctx, path, request, &struct{}{}) != nil {
			backoff.Sleep(ctx, backoff.Delay(1, 3*time.Second, 3*time.Second))
		} else if every > 0 {
			backoff.Sleep(ctx, backoff.Delay(1, every, every))
		}
	}
}

// usage is a process's CPU time, and its peak and its present memory of its own, without mapped files.
func usage(p *process) (cpu time.Duration, memory string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		cpu = time.Duration(user+system) * 10 * time.Millisecond
	}
	return cpu, fmt.Sprintf("%s", regexp.MustCompile(`(VmHWM|RssAnon):.*`).FindAll(status, -1))
}

// TestACrowdOfStationsLosesNothing runs RFGATE_STATIONS at a sweep a second, and kills the center so that all come back at once.
func TestACrowdOfStationsLosesNothing(t *testing.T) {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("RFGATE_STATIONS"), "40"))
	testkit.Must(t, err)
	phase, store := time.Duration(count)*60*time.Millisecond, "embedded"
	if storetest.WithHBase {
		store = storetest.HBaseURL(t)
	}
	c := newCenter(t, store)
	var data [][]byte
	for _, f := range testkit.NewSweeper(t, "s", "fm", 1601).Sweeps(0, 64) {
		data = append(data, f.Data)
	}
	stations := joinCrowd(t, c, count)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for _, s := range stations {
		time.Sleep(time.Second / time.Duration(count))
		s.began = time.Now()
		running.Go(func() { s.send(ctx, data) })
		running.Go(func() { s.repeat(ctx, api.ReportsPath, api.Report{Station: s.id}, api.ReportInterval) })
		running.Go(func() {
			s.repeat(ctx, api.ConfigPollPath, api.ConfigPoll{Station: s.id, ConfigState: api.ConfigState{State: api.ConfigNone}}, 0)
		})
	}
	behind := func() (most int64) {
		for _, s := range stations {
			most = max(most, s.due()-s.delivered.Load())
		}
		return most
	}
	testkit.Eventually(t, "all keep up", func() bool { return behind() <= 1 })
	before, _ := usage(c.process)
	time.Sleep(phase)
	after, memory := usage(c.process)
	t.Logf("%d stations for %v: %.2f cores, %s; none is over %d sweeps behind", count, phase, (after-before).Seconds()/phase.Seconds(), memory, behind())

	c.kill()
	time.Sleep(phase)
	c.launch()
	back := time.Now()
	testkit.Eventually(t, "all have caught up", func() bool { return behind() <= 2 })
	cpu, memory := usage(c.process)
	t.Logf("after %v away, all caught up in %v, with %v of CPU, %s", phase, time.Since(back).Round(100*time.Millisecond), cpu, memory)
	cancel()
	running.Wait()

	admin, err := server.LocalClient(c.dir)
	testkit.Must(t, err)
	defer admin.Close()
	for _, s := range stations {
		var text bytes.Buffer
		_, err := admin.Stream(t.Context(), api.FramesPath, url.Values{"station": {s.id}, "summaries": {"true"}}, &text)
		testkit.Must(t, err)
		n := int64(0)
		for line := range bytes.Lines(text.Bytes()) {
			if !bytes.Contains(line, fmt.Appendf(nil, `"0000000000000001-%d"`, n)) {
				t.Fatalf("station %s: sweep %d is %s", s.id, n, line)
			}
			n++
		}
		if n < s.delivered.Load() {
			t.Fatalf("station %s: %d of %d sweeps are stored", s.id, n, s.delivered.Load())
		}
	}
}

func joinCrowd(t *testing.T, c *center, count int) (stations []*crowdStation) {
	ids := "id,labels\n"
	for i := range count {
		ids += fmt.Sprintf("s%04d,crowd\n", i)
	}
	codes, dir := run(t, "rfcenter", "station", "add", writeIn(t, t.TempDir(), "stations.csv", []byte(ids)), "--data", c.dir), t.TempDir()
	for _, row := range strings.Fields(codes)[1:] {
		id, text, _ := strings.Cut(row, ",")
		code, err := api.ParseJoinCode(text)
		testkit.Must(t, err)
		_, err = uplink.Join(t.Context(), code, id, dir+"/"+id)
		testkit.Must(t, err)
		s := &crowdStation{id: id, center: uplink.NewCenter(id, dir+"/"+id), sweeper: testkit.NewSweeper(t, id, "fm", 1601)}
		t.Cleanup(func() { _ = s.center.Close() })
		stations = append(stations, s)
	}
	if len(stations) != count {
		t.Fatalf("%d codes for %d stations", len(stations), count)
	}
	return stations
}
