package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/internal/center/centertest"
	"rfgate/internal/testkit"
)

// wrongClock is this host, but for a system clock that is off.
type wrongClock struct {
	clock.System
	by    atomic.Int64
	boots atomic.Uint64
}

func (w *wrongClock) Wall() time.Time { return time.Now().Round(0).Add(time.Duration(w.by.Load())) }
func (w *wrongClock) Boot() uint64    { return 1 + w.boots.Load() }

func (s *station) withWrongClock(by time.Duration) *wrongClock {
	host := &wrongClock{}
	host.by.Store(int64(by))
	s.host = host
	return host
}

func (s *station) measureMore() {
	s.t.Helper()
	var first *uint64
	s.until("more is measured", func(status agent.Status) bool {
		if first == nil {
			first = &status.Accepted
		}
		return status.Accepted > *first+30
	})
}

// wantRightTimes compares stored times with the receiver's, which is this host's, as is the NTP server's.
// A sweep takes a while to arrive, so the quickest of every ten shows the clock's error.
func wantRightTimes(t *testing.T, lines []centertest.Line) {
	t.Helper()
	var worst time.Duration
	for ten := range slices.Chunk(lines[:len(lines)/10*10], 10) {
		least := time.Hour
		for _, line := range ten {
			sent, err := time.ParseInLocation("2006-01-02T15:04:05.000", line.DeviceTime, time.Local)
			testkit.Must(t, err)
			if least = min(least, line.Time.Sub(sent)); line.Clock != "ntp" || line.UncertaintyMillis == 0 || line.Time.Sub(sent).Abs() > time.Minute {
				t.Fatalf("%s at %v, from %s", line.DeviceTime, line.Time, line.Clock)
			}
		}
		if worst = max(worst, least.Abs()); least.Abs() > 10*time.Millisecond+time.Duration(ten[0].UncertaintyMillis*1e6) {
			t.Errorf("off by %v, with an uncertainty of %v ms", least, ten[0].UncertaintyMillis)
		}
	}
	t.Logf("%d frames are within %v", len(lines), worst)
}

func TestAWrongClockThatStepsBothWaysGivesRightTimes(t *testing.T) {
	s := newStation(t, rmtpReceiver(t, "rx1")+scan("a", "rx1"))
	host := s.withWrongClock(time.Hour)
	s.start()
	for _, by := range []time.Duration{-time.Hour, 3 * time.Hour, time.Hour} {
		s.measureMore()
		host.by.Store(int64(by))
	}
	wantRightTimes(t, s.frames(120))
}

func TestADeadClockAndNoLinkStillGiveRightTimes(t *testing.T) {
	s := newStation(t, rmtpReceiver(t, "rx1")+scan("a", "rx1"))
	host := s.withWrongClock(-time.Since(time.Unix(600, 0)))
	s.center.Stop()
	for range 2 {
		s.start().problem("clock_unsynced")
		s.measureMore()
		host.by.Add(int64(time.Hour))
		s.measureMore()
		s.stop()
	}
	s.center.Start()
	wantRightTimes(t, s.start().frames(150))
}

func TestWhatNothingCanCorrectIsDeliveredUnsynced(t *testing.T) {
	t.Parallel()
	s := newStation(t, rmtpReceiver(t, "rx1")+scan("a", "rx1"))
	host := s.withWrongClock(-time.Since(time.Unix(600, 0)))
	s.center.Stop()
	s.start().measureMore()
	s.stop()
	host.boots.Add(1)
	s.center.Start()
	s.start().frames(1, "from=2026-01-01")
	for _, line := range s.frames(25, "to=1971-01-01") {
		if line.Clock != "unsynced" {
			t.Fatalf("%+v", line)
		}
	}
}

func TestUploadModes(t *testing.T) {
	t.Parallel()
	text := rmtpReceiver(t, "rx1") + rmtpReceiver(t, "rx2") + scan("held", "rx1") + "upload = 'max-hold'\nupload_every = '1s'\n" + scan("counted", "rx2") + "upload = 'statistics'\n"
	s := newStation(t, text).start()
	for _, line := range s.frames(2) {
		if line.Task != "held" || line.MaxHoldSeconds != 1 || line.Time.Nanosecond() != 0 || len(line.Levels) != 41 {
			t.Errorf("%+v", line)
		}
	}
	s.stop()
	s.config.Tasks = nil // a task that stops gives up its statistics at once
	s.start().frames(1, "task=counted", "type=distribution")
	var kinds []string
	for _, line := range s.center.Frames("s1", "task=counted", "type=all") {
		kinds = append(kinds, fmt.Sprint(line.DataType))
	}
	if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), " "); got != "129 130 131" {
		t.Error(got)
	}
}
