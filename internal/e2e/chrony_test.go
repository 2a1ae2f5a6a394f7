//go:build peers

package e2e

import (
	"fmt"
	"math"
	"net"
	"os/exec"
	"os/user"
	"regexp"
	"strconv"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// chronyd runs as this user, with no files, no command port, and (-x) no control of the clock.
func chronyd(t *testing.T, args ...string) *exec.Cmd {
	me, err := user.Current()
	testkit.Must(t, err)
	return exec.Command("chronyd", append([]string{"-x", "-d", "-U", "-u", me.Username}, append(args, "cmdport 0", "bindcmdaddress /", "pidfile "+t.TempDir()+"/pid")...)...)
}

func TestPeerChronyServesTheAgent(t *testing.T) {
	address := testkit.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	launch(t, chronyd(t, "-4", "local stratum 3", "bindaddress "+host, "allow "+host, "port "+port))
	s := newStation(t, "s1", fmt.Sprintf("[clock]\nservers = [%q]\n", address))
	s.start()
	clock := s.until("it is synced", func(status agent.Status) bool {
		return status.Clock.Source == "ntp" && status.Clock.UncertaintyMillis < 5
	}).Clock
	if t.Logf("%+v", clock); clock.Server != address || math.Abs(clock.SystemOffsetMillis) > 10 {
		t.Error("chrony serves this host's own time")
	}
}

func TestPeerChronyTakesTheCentersTime(t *testing.T) {
	host, port, _ := net.SplitHostPort(newCenter(t, "embedded").address)
	output, err := chronyd(t, "-Q", "-t", "60", fmt.Sprintf("server %s port %s iburst", host, port)).CombinedOutput()
	match := regexp.MustCompile(`System clock wrong by (\S+) seconds \(ignored\)`).FindSubmatch(output)
	if err != nil || match == nil {
		t.Fatalf("%v: %s", err, output)
	}
	seconds, _ := strconv.ParseFloat(string(match[1]), 64)
	if t.Logf("%s", match[0]); math.Abs(seconds) > (10 * time.Millisecond).Seconds() {
		t.Error("the center serves this host's own time")
	}
}
