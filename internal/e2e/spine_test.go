package e2e

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/drivers/scene"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// route is a way from a station to a store.
type route struct {
	name            string
	hbase, straight bool
}

func eachRoute(t *testing.T, test func(t *testing.T, r route)) {
	for _, r := range []route{{"center and embedded", false, false}, {"center and HBase", true, false}, {"straight to HBase", true, true}} {
		if storetest.WithHBase || !r.hbase {
			t.Run(r.name, func(t *testing.T) { test(t, r) })
		}
	}
}

// install returns a center to read from, and a station that is ready to start.
func (r route) install(t *testing.T, tasks string) (*center, *station) {
	store := "embedded"
	if r.hbase {
		store = storetest.HBaseURL(t)
	}
	c := newCenter(t, store)
	if r.straight {
		return c, newStation(t, "51010001", fmt.Sprintf("[uplink]\nurl = %q\n%s", store, tasks))
	}
	s := newStation(t, "51010001", tasks)
	s.join(c)
	return c, s
}

// recordings are one of awkward values, and those in the folder RFGATE_SWEEPS if that is set.
func recordings(t *testing.T) []string {
	random, sweeps := rand.New(rand.NewPCG(1, 1)), make([][]int16, 300)
	for i := range sweeps {
		for range 6000 { // more than one RMTP packet
			sweeps[i] = append(sweeps[i], int16(random.IntN(1<<(1+i%16)-1)-(1<<(i%16)-1)))
		}
	}
	paths := []string{record(t, sweeps)}
	if dir := os.Getenv("RFGATE_SWEEPS"); dir != "" {
		more, _ := filepath.Glob(filepath.Join(dir, "*.i16"))
		paths = append(paths, more...)
	}
	return paths
}

func TestARecordingComesBackExact(t *testing.T) {
	for _, path := range recordings(t) {
		recording, err := scene.OpenRecording(path, 0, false)
		testkit.Must(t, err)
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		want := make([]int16, len(data)/2)
		_, err = binary.Decode(data, binary.LittleEndian, want)
		testkit.Must(t, err)
		sweeps := len(want) / recording.Points(0)

		t.Run(filepath.Base(path), func(t *testing.T) {
			eachRoute(t, func(t *testing.T, r route) {
				sim := start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--play", path, "--rate", "0")
				c, s := r.install(t, fmTask(sim.line()))
				s.start()
				s.untilDelivered(sweeps)
				var got []int16
				lines := c.frames(s.id)
				for _, line := range lines {
					got = append(got, hundredths(line)...)
				}
				if len(lines) != sweeps || !slices.Equal(got, want) {
					t.Fatalf("%d sweeps came back of %d, or their levels differ", len(lines), sweeps)
				}
				if l := lines[0]; l.Station != s.id || l.Task != "fm" || l.Function != "FSCAN" || l.Unit != "dBuV" || l.StartHz != 88e6 || l.StepHz != 25e3 {
					t.Errorf("%+v", l)
				}
			})
		})
	}
}

func TestAnAnalyserOnTCPAndOnSerial(t *testing.T) {
	for name, flags := range map[string][]string{"tcp": {"--listen", "127.0.0.1:0"}, "serial": {"--pty"}} {
		t.Run(name, func(t *testing.T) {
			sweeper := testkit.NewSweeper(t, "s", "t", 801)
			sweeps := [][]int16{sweeper.Levels(0), sweeper.Levels(1), sweeper.Levels(2)}
			sim := start(t, append([]string{"rfgate", "sim", "scpi", "--play", record(t, sweeps), "--rate", "0"}, flags...)...)
			c, s := route{}.install(t, fmTask(sim.line()))
			s.start()
			s.untilDelivered(len(sweeps))
			lines := c.frames(s.id)
			for i, line := range lines {
				got := hundredths(line)
				for bin := range got {
					got[bin] += 10700 // from dBm to dBµV
				}
				if line.Unit != "dBm" || line.StepHz != 25e3 || !slices.Equal(got, sweeps[i]) {
					t.Errorf("sweep %d: %s, %v Hz, %v", i, line.Unit, line.StepHz, got[:5])
				}
			}
			if len(lines) != len(sweeps) {
				t.Errorf("%d sweeps", len(lines))
			}
		})
	}
}

func TestEveryAcceptedFrameArrivesOnceAfterAnOutage(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		if r.straight {
			t.Skip("no center is on this route")
		}
		receiver := newNumbered(t, 801, 5*time.Millisecond)
		c, s := r.install(t, fmTask(receiver.address))
		s.start()
		s.until("frames flow", func(st agent.Status) bool { return st.Delivered > 100 })
		c.stop()
		queued := s.until("the outage shows", hasProblem("uplink_down")).Queued
		accepted := uint64(0)
		for _, end := range []func(*process){(*process).stop, (*process).kill} {
			status := s.until("more is queued", func(st agent.Status) bool { return st.Queued > queued+200 })
			queued, accepted = status.Queued, status.Accepted
			end(s.process)
			s.start()
		}
		s.until("the agent runs again", func(st agent.Status) bool { return st.Accepted > accepted })
		c.start()
		if status := s.drain(); status.Dropped != 0 || status.Delivered != status.Accepted {
			t.Errorf("%+v", status.Stats)
		}
		if listed := len(c.frames(s.id)); len(s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver)) != listed {
			t.Errorf("the index lists %d sweeps", listed)
		}
	})
}

func TestTheAgentWaitsForItsReceiverAndItsCenter(t *testing.T) {
	address := testkit.FreeAddress(t)
	c, s := newCenter(t, "embedded"), newStation(t, "成都一号站", fmTask("rmtp://"+address))
	wantFailure(t, "not running", "rfgate", "status", "--config", s.config)
	s.start()
	for range 2 {
		before := s.until("the receiver is missed", hasProblem("receiver_unreachable")).Accepted
		sim := start(t, "rfgate", "sim", "rmtp", "--listen", address, "--rate", "50")
		s.until("it measures", func(st agent.Status) bool { return st.Accepted > before+10 && hasProblem("not_joined")(st) })
		sim.kill()
	}
	s.join(c)
	s.until("a join needs no restart", func(st agent.Status) bool { return st.Delivered > 20 })
	wantFailure(t, "another rfgate is running", "rfgate", "run", "--config", s.config)
	if text := run(t, "rfgate", "status", "--config", s.config); !strings.Contains(text, "accepted") || !strings.Contains(text, s.id) {
		t.Error(text)
	}
	if text := run(t, "rfcenter", "frames", "--data", c.dir, "--station", s.id); !strings.Contains(text, "88 MHz to 108 MHz, 801 points") {
		t.Error(text)
	}
}

func TestJoinCodesAndTokens(t *testing.T) {
	c, s := newCenter(t, "embedded"), newStation(t, "s1", "")
	code := c.code("s1")
	wantFailure(t, "mistyped", "rfgate", "join", code[:len(code)-3], "--config", s.config)
	wantFailure(t, `is for station "s2"`, "rfgate", "join", c.code("s2"), "--config", s.config)
	run(t, "rfgate", "join", strings.ToLower(code), "--config", s.config)
	wantFailure(t, "used already", "rfgate", "join", code, "--config", s.config)

	admin, err := os.ReadFile(filepath.Join(c.dir, "admin.token"))
	testkit.Must(t, err)
	run(t, "rfcenter", "frames", "--station", "s1", "--url", "https://"+c.address, "--token", string(admin))
	c.stop()
	wantFailure(t, `is "rfcenter serve" running?`, "rfcenter", "frames", "--station", "s1", "--data", c.dir)
}

func TestAConfigMistakeNamesFileLineAndRemedy(t *testing.T) {
	s := newStation(t, "s1", strings.Replace(fmTask("rmtp://127.0.0.1:1"), "step", "stepp", 1))
	wantFailure(t, s.config+":15: ", "rfgate", "run", "--config", s.config)
	wantFailure(t, "did you mean step?", "rfgate", "run", "--config", s.config)
}

func TestDemoShowsFramesOfThreeStations(t *testing.T) {
	demo := start(t, "rfcenter", "demo")
	for seen := map[string]bool{}; len(seen) < 3; {
		if fields := strings.Fields(demo.line()); len(fields) > 3 && fields[3] == "frames" && strings.HasPrefix(fields[0], "5101") {
			seen[fields[0]] = true
		}
	}
	demo.stop()
}
