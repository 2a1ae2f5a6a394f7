package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// pushedTask is for the analyser of a station that pushable made.
func pushedTask(name, receiver, stop string) string {
	return fmt.Sprintf("[[task]]\nname = %q\nreceiver = %q\nfunction = 'FSCAN'\nstart = '400 MHz'\nstop = %q\nstep = '100 MHz'\n", name, receiver, stop)
}

// pushable joins a station that has an idle analyser, and the rest.
func pushable(t *testing.T, c *center, id, rest string) *station {
	analyser := start(t, "rfgate", "sim", "scpi", "--listen=127.0.0.1:0", "--rate", "20")
	s := newStation(t, id, rest+fmt.Sprintf("[[receiver]]\nname = 'analyser'\naddress = %q\n", analyser.line()))
	s.join(c)
	return s
}

func (c *center) config(args ...string) []string {
	return append([]string{"rfcenter", "config"}, append(args, "--data", c.dir)...)
}

func (c *center) pushing(text string, flags ...string) []string {
	path := filepath.Join(c.t.TempDir(), "plan.toml")
	testkit.Must(c.t, os.WriteFile(path, []byte(text), 0o600))
	return c.config(append([]string{"push", path}, flags...)...)
}

func (c *center) untilConfigSays(words string, args ...string) {
	c.t.Helper()
	testkit.Eventually(c.t, "the center says "+words, func() bool {
		return strings.Contains(strings.Join(strings.Fields(run(c.t, c.config(args...)...)), " "), words)
	})
}

// untilItRuns waits for just these tasks, each of which has measured.
func (s *station) untilItRuns(names string) {
	s.t.Helper()
	s.until("it runs "+names, func(status agent.Status) bool {
		var running []string
		for _, receiver := range status.Receivers {
			for _, task := range receiver.Tasks {
				if running = append(running, task.Name); task.Measurements == 0 {
					return false
				}
			}
		}
		return strings.Join(running, " ") == names
	})
}

func wantPushOutput(t *testing.T, succeeds bool, words string, args []string) {
	t.Helper()
	if stdout, err := try(args...); (err == nil) != succeeds || !strings.Contains(fmt.Sprint(stdout, err), words) {
		t.Fatalf("%v: got %v and %s, want %q", args[2:4], err, stdout, words)
	}
}

func TestBadPushesLeaveTheOldConfigurationAndLoseNoFrame(t *testing.T) {
	sweeps := make([][]int16, 500)
	for i := range sweeps {
		sweeps[i] = make([]int16, 801)
		sweeps[i][0] = int16(i)
	}
	sim := start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--rate", "50", "--loop", "--play", record(t, sweeps))
	c := newCenter(t, "embedded")
	s := pushable(t, c, "s1", fmTask(sim.line()))
	s.start()
	s.untilItRuns("fm")
	good := pushedTask("uhf", "analyser", "2 GHz")
	wantPushOutput(t, true, "s1: applied", c.pushing("\ufeff"+strings.ReplaceAll(good, "\n", "\r\n"), "--station", "s1", "--wait"))

	for _, bad := range []struct{ text, state, reason string }{
		{"", "refused", "the file is empty"},
		{"[[task]\n", "refused", "plan.toml:1"},
		{pushedTask("uhf", "nowhere", "2 GHz"), "rejected", "nowhere"},
		{pushedTask("uhf", "analyser", "90 GHz"), "rejected", "out of range"},
	} {
		wantPushOutput(t, false, bad.reason, c.pushing(bad.text, "--station", "s1", "--wait"))
		if line := run(t, c.config("history", "--limit", "1", "--format", "csv")...); !strings.Contains(line, "admin,plan.toml,s1,1 "+bad.state) || !strings.Contains(line, bad.reason) {
			t.Errorf("the history has %s, want %+v", line, bad)
		}
		if shown := run(t, c.config("show", "s1")...); shown != good {
			t.Errorf("after %+v, the station runs %s", bad, shown)
		}
		s.untilItRuns("fm uhf")
	}
	wantPushOutput(t, true, "config_rejected: revision 5", []string{"rfcenter", "station", "show", "s1", "--data", c.dir})

	wantPushOutput(t, true, "s1: applied", c.pushing(pushedTask("wide", "analyser", "3 GHz"), "--all", "--wait"))
	s.untilItRuns("fm wide")
	wantPushOutput(t, true, "-name = \"uhf\"\n+name = \"wide\"", c.config("diff", "1", "6"))
	wantPushOutput(t, true, "s1, back to revision 1: applied", c.config("rollback", "--all", "--wait"))
	s.untilItRuns("fm uhf")
	wantPushOutput(t, true, "back to station.toml alone: applied", c.config("rollback", "--all", "--to", "0", "--wait"))
	s.untilItRuns("fm")

	measured := s.until("it answers", func(agent.Status) bool { return true }).Receivers[0].Tasks[0].Measurements
	s.drain()
	frames := c.frames("s1", "--task", "fm")
	for i, frame := range frames {
		if got := int(hundredths(frame)[0]); got != i%len(sweeps) {
			t.Fatalf("frame %d of the untouched task is sweep %d", i, got)
		}
	}
	if uint64(len(frames)) < measured {
		t.Errorf("%d of %d sweeps arrived", len(frames), measured)
	}
}

func TestAPushStopsAtItsCanaryAndWaitsForAnOfflineStation(t *testing.T) {
	c := newCenter(t, "embedded")
	near, far := pushable(t, c, "near", ""), pushable(t, c, "far", "")
	near.start()
	wantPushOutput(t, false, "far: stopped: it was not sent, since station near rejected it", c.pushing(pushedTask("bad", "analyser", "90 GHz"), "--all", "--wait"))
	wantPushOutput(t, false, "exit status 3", c.pushing(pushedTask("uhf", "analyser", "2 GHz"), "--all", "--wait", "--timeout", "1s"))
	c.untilConfigSays("near applied", "status")

	c.stop()
	c.start()
	far.start()
	far.untilItRuns("uhf")
	c.untilConfigSays("all 2 applied", "history")
	c.untilConfigSays("far stopped", "status", "1")
}

func TestAStationKilledInMidTrialStartsOnItsLastGoodConfiguration(t *testing.T) {
	c := newCenter(t, "embedded")
	slow := start(t, "rfgate", "sim", "scpi", "--listen=127.0.0.1:0", "--rate", "0.02")
	s := pushable(t, c, "s1", fmt.Sprintf("[[receiver]]\nname = 'slow'\naddress = %q\n", slow.line()))
	s.start()
	wantPushOutput(t, true, "s1: applied", c.pushing(pushedTask("uhf", "analyser", "2 GHz"), "--all", "--wait"))
	run(t, c.pushing(pushedTask("long", "slow", "2 GHz"), "--all")...)
	c.untilConfigSays("the station is trying it", "status")
	s.kill()
	s.start()
	c.untilConfigSays("2 s1 rejected", "status")
	s.untilItRuns("uhf")
}
