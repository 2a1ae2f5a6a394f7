package e2e

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/api"
	"rfgate/internal/ntpserver"
	"rfgate/internal/testkit"
)

func TestAPushedStationIsForwardedAndRestoredOnEachRoute(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		c, s := r.install(t, fmTask(newNumbered(t, 401, 20*time.Millisecond).address))
		above, _ := r.install(t, "")
		c.sendTo(above, "above", "--raw")
		if r.straight {
			s.join(c)
		}
		s.start()
		s.untilItRuns("fm")
		wantPushOutput(t, true, ": applied", c.pushing("[[task]]\nname = 'fm'\ntags = {plan = 'first'}\n", "--all", "--wait"))
		c.untilHealth(s.id, "it reports", func(h api.StationHealth) bool { return h.Health == api.HealthOK && h.Config.Running == 1 })

		file := filepath.Join(t.TempDir(), "center.bak")
		run(t, "rfcenter", "backup", file, "--data", c.dir)
		c.kill()
		c.dir = t.TempDir()
		run(t, "rfcenter", "restore", file, "--data", c.dir)
		c.start()
		wantPushOutput(t, true, "back to station.toml alone: applied", c.config("rollback", "--all", "--wait"))
		s.untilDelivered(10)
		s.stop()
		if r.straight {
			c.link("resend", "above", "--from", "2d")
		}
		c.untilForwarded()
		// The embedded store has lost what came after the backup.
		kept, forwarded := len(c.frames(s.id, "--type", "all")), len(above.frames(s.id, "--type", "all"))
		if kept < 10 || forwarded < kept || r.hbase && forwarded != kept {
			t.Errorf("the center has %d frames, and the one above it %d", kept, forwarded)
		}
	})
}

func TestAPushReachesAStationThatHasMoved(t *testing.T) {
	c := newCenter(t, "embedded")
	old, next := testkit.NewLink(t, c.address, 0, 0), testkit.NewLink(t, c.address, 0, 0)
	s := newStation(t, "hill", fmTask(newNumbered(t, 401, 20*time.Millisecond).address))
	s.joinThrough(c, old.Address)
	run(t, "rfcenter", "station", "move", next.Address, "--all", "--data", c.dir)
	s.start()
	c.untilHealth("hill", "it has moved", func(h api.StationHealth) bool { return h.Report.Center == next.Address })
	old.SetDown(true)
	wantPushOutput(t, true, "hill: applied", c.pushing("watch = ['100 MHz']\n", "--all", "--wait"))

	old.SetDown(false)
	next.SetDown(true)
	wantPushOutput(t, true, "hill: applied", c.pushing("watch = ['101 MHz']\n", "--all", "--wait"))
}

func TestPushedClockServersAreAskedWithNoRestart(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { ntpserver.Serve(ctx, conn, func() time.Time { return time.Now().Add(time.Hour) }) })
	t.Cleanup(func() { cancel(); serving.Wait() })

	c, s := newCenter(t, "embedded"), newStation(t, "hill", "")
	s.join(c)
	s.start()
	s.until("it has the center's time", func(st agent.Status) bool { return !st.Clock.LastSync.IsZero() })
	wantPushOutput(t, true, "hill: applied", c.pushing(fmt.Sprintf("[clock]\nservers = [%q]\n", conn.LocalAddr()), "--all", "--wait"))
	s.until("it has the pushed server's time", func(st agent.Status) bool { return st.Clock.SystemOffsetMillis < -3500_000 })
	wantPushOutput(t, true, "applied", c.config("rollback", "--all", "--wait"))
	s.until("it has the center's time again", func(st agent.Status) bool { return st.Clock.SystemOffsetMillis > -100_000 })
}

func TestARefusedPushLeavesASharedReceiversTaskAndItsStatisticsWhole(t *testing.T) {
	c := newCenter(t, "embedded")
	s := pushable(t, c, "s1", pushedTask("uhf", "analyser", "2 GHz"))
	s.start()
	s.untilItRuns("uhf")
	wantPushOutput(t, false, "out of range", c.pushing(pushedTask("bad", "analyser", "90 GHz"), "--all", "--wait"))
	wantPushOutput(t, true, "s1: applied", c.pushing(pushedTask("wide", "analyser", "3 GHz"), "--all", "--wait"))
	wantPushOutput(t, true, "applied", c.config("rollback", "--all", "--wait"))
	s.untilItRuns("uhf")
	measured := s.until("it answers", func(agent.Status) bool { return true }).Receivers[0].Tasks[0].Measurements
	s.stop()
	s.configure("")
	s.start()
	s.untilItRuns("")
	s.drain()
	if got := len(c.frames(s.id, "--task", "uhf")); uint64(got) < measured {
		t.Errorf("%d of %d sweeps arrived", got, measured)
	}
	for _, task := range []string{"uhf", "wide"} {
		occupancy := []string{"rfcenter", "occupancy", "--station", s.id, "--task", task, "--by", "all", "--format", "json", "--data", c.dir}
		recomputed := strings.Replace(run(t, append(occupancy, "--recompute")...), `"recomputed":true,`, "", 1)
		testkit.Eventually(t, "the statistics of "+task+" are those of its sweeps", func() bool { return recomputed != "" && run(t, occupancy...) == recomputed })
	}
}
