package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// writeSweeps appends rtl_power's lines in Beijing's time, one a second. Their levels are all alike.
func writeSweeps(t *testing.T, path string, first time.Time, from, to int) {
	var text strings.Builder
	for n := from; n < to; n++ {
		at := first.Add(time.Duration(n)*time.Second + 8*time.Hour).UTC()
		fmt.Fprintf(&text, "%s, 88000000, 88100000, 25000.00, 10, -20.00, -21.00, -22.00, -23.00, -23.00\n", at.Format("2006-01-02, 15:04:05"))
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	testkit.Must(t, err)
	_, err = file.WriteString(text.String())
	testkit.Must(t, errors.Join(err, file.Close()))
}

func followTask(zone string) string {
	return fmt.Sprintf("[[receiver]]\nname = 'sdr'\naddress = 'file://sdr'\nzone = %q\n[[task]]\nname = 'fm'\n", zone)
}

func TestFollowedFilesCountOnceThroughKills(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		c, s := r.install(t, followTask("Asia/Shanghai"))
		dir, first, written := filepath.Join(s.dir, "sdr"), time.Date(2024, 3, 15, 1, 0, 0, 0, time.UTC), 0
		if text := run(t, "rfgate", "check", "--config", s.config); !strings.Contains(text, "nothing to read yet") {
			t.Error(text)
		}
		testkit.Must(t, os.Mkdir(dir, 0o700))
		write := func(part, sweeps int) {
			writeSweeps(t, filepath.Join(dir, fmt.Sprintf("fm-%d.csv", part)), first, written, written+sweeps)
			written += sweeps
		}
		write(8, 5000)
		wantFailure(t, "--zone", "rfgate", "probe", "file://"+dir)
		if text := run(t, "rfgate", "probe", "file://"+dir, "--zone", "+8"); !strings.Contains(text, `zone     = "+08:00"`) || strings.Contains(text, "function") {
			t.Error(text)
		}

		var accepted uint64
		for round := range 6 {
			write(8+round/2, 1500)
			s.start()
			// Until more is on the queue's disk than the saved position covers.
			accepted = s.until("more is accepted", func(st agent.Status) bool {
				return st.Accepted >= accepted+1400 && st.Receivers[0].Tasks[0].Measurements > 0
			}).Accepted
			if round == 3 {
				s.stop()
			} else {
				s.kill()
			}
		}
		s.start()
		s.until("it runs", func(agent.Status) bool { return true })
		run(t, "rfgate", "pause", "sdr", "--config", s.config)
		write(11, 10)
		run(t, "rfgate", "resume", "sdr", "--config", s.config)
		period := []string{"--from", "2024-03-15", "--to", "2024-03-16"}
		testkit.Eventually(t, "all has arrived", func() bool { return len(c.frames(s.id, period...)) >= written })
		if status := s.drain(); status.Accepted < uint64(written)+1400 {
			t.Errorf("%d frames were accepted, so the kills repeated too few", status.Accepted)
		}

		lines := c.frames(s.id, period...)
		for n, line := range lines {
			if !line.Time.Equal(first.Add(time.Duration(n)*time.Second)) || line.Clock != "recorded" || line.Task != "fm" || len(lines) != written {
				t.Fatalf("frame %d of %d is %+v; %d were written", n, len(lines), line, written)
			}
		}
		var window struct{ Sweeps int }
		text := run(t, append([]string{"rfcenter", "occupancy", "--data", c.dir, "--station", s.id, "--by", "all", "--format", "json"}, period...)...)
		if err := json.Unmarshal([]byte(text), &window); err != nil || window.Sweeps != written {
			t.Errorf("%d sweeps were written, and the statistics are %.400s", written, text)
		}
	})
}

func TestAWrongZoneShowsInTheStatus(t *testing.T) {
	_, s := route{}.install(t, followTask("UTC"))
	s.start()
	s.until("the folder is missed", hasProblem("recordings_unread"))
	testkit.Must(t, os.Mkdir(filepath.Join(s.dir, "sdr"), 0o700))
	first, written := time.Now(), 0
	s.until("the zone is doubted", func(st agent.Status) bool {
		writeSweeps(t, filepath.Join(s.dir, "sdr", "fm.csv"), first, written, written+1)
		written++
		return hasProblem("recorded_time_off")(st) && !hasProblem("recordings_unread")(st)
	})
}
