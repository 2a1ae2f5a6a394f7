package center

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/frame"
)

func TestASilentStationsQueueRunsDown(t *testing.T) {
	began := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	last := fleet.Reported{At: began, LossAt: began.Add(-95 * time.Hour), Report: api.Report{Queue: api.QueueReport{RoomBytes: 100 * 3600, BytesPerSecond: 1}}}
	for after, want := range map[time.Duration]string{
		2 * time.Minute: "warning 4 days [frames_lost]",
		2 * time.Hour:   "critical 4 days [station_silent]",
		70 * time.Hour:  "critical 30 h [station_silent queue_filling]",
		200 * time.Hour: "critical 0 s [station_silent queue_filling]",
	} {
		h := judge(fleet.Station{Joined: began}, last, api.ConfigState{}, time.Time{}, began.Add(after))
		var names []string
		for _, p := range h.Problems {
			names = append(names, p.Name)
		}
		if got := fmt.Sprintf("%s %s %v", h.Health, fullIn(h), names); got != want {
			t.Errorf("after %v: got %s, want %s", after, got, want)
		}
	}
}

func TestARejectionSaysWhatRuns(t *testing.T) {
	now := time.Now()
	for running, want := range map[uint64]string{0: "station.toml alone is running", 3: "revision 3 is running"} {
		h := judge(fleet.Station{Joined: now}, fleet.Reported{At: now}, api.ConfigState{State: api.ConfigRejected, Revision: 4, Running: running}, now, now)
		if len(h.Problems) != 1 || !strings.HasPrefix(h.Problems[0].Remedy, want) {
			t.Errorf("got %v, want %q", h.Problems, want)
		}
	}
}

func TestAStationsOldRequestsGiveWayToItsNewOnes(t *testing.T) {
	l, began, ended := limits{callers: map[string]*usage{}}, time.Now(), 0
	open := func(after time.Duration) string {
		_, refusal := l.admit(stationLimit, "s", &openRequest{began.Add(after), frame.MaxBatchBytes, func() { ended++ }})
		return refusal
	}
	if refusals := open(0) + open(0) + open(0) + open(0); refusals != "" || open(time.Second) == "" || ended != 0 {
		t.Errorf("four fit and a fifth does not, but got %q with %d ended", refusals, ended)
	}
	if refusal := open(2 * time.Minute); refusal != "" || ended != 1 {
		t.Errorf("got %q with %d ended", refusal, ended)
	}
}
