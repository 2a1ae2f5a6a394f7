package clock

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/internal/frame"
	"rfgate/internal/ntpserver"
	"rfgate/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world is real time that can also be skipped ahead, with a station whose clocks are off.
type world struct {
	t       *testing.T
	options Options
	began   time.Time
	boot    uint64
	// fast is how much too fast the station's crystal runs.
	fast               float64
	skipped, wallError atomic.Int64
}

func newWorld(t *testing.T, servers ...*server) *world {
	w := &world{t: t, began: time.Now(), boot: 1}
	w.wallError.Store(int64(-time.Since(time.Unix(1000, 0)))) // a dead battery
	var addresses []string
	for _, s := range servers {
		addresses = append(addresses, s.start(w))
	}
	w.options = Options{Dir: t.TempDir(), Servers: func() []string { return addresses }, Host: w, Log: testkit.Log(t)}
	return w
}

func (w *world) truth() time.Time { return time.Now().Add(time.Duration(w.skipped.Load())) }
func (w *world) Wall() time.Time  { return w.truth().Round(0).Add(time.Duration(w.wallError.Load())) }
func (w *world) Boot() uint64     { return w.boot }

func (w *world) SetWall(t time.Time) error {
	w.wallError.Store(int64(t.Sub(w.truth().Round(0))))
	return nil
}

func (w *world) Uptime() time.Duration {
	return time.Minute + time.Duration(float64(w.truth().Sub(w.began))*(1+w.fast))
}

func (w *world) open() *Clock {
	c, err := Open(w.options)
	testkit.Must(w.t, err)
	return c
}

func (w *world) pollAfter(c *Clock, d time.Duration) {
	w.skipped.Add(int64(d))
	c.Poll(w.t.Context())
}

// wantRight checks the time against the uncertainty that the clock itself states.
func (w *world) wantRight(c *Clock, source frame.ClockSource) time.Duration {
	w.t.Helper()
	before := w.truth()
	now, quality := c.Now()
	if quality.Source != source || now.Add(quality.Uncertainty).Before(before) || now.Add(-quality.Uncertainty).After(w.truth()) || quality.Uncertainty > 5*time.Second {
		w.t.Fatalf("it is off by %v, with %+v; %+v", now.Sub(before), quality, c.Status())
	}
	return quality.Uncertainty
}

// server is a real NTP server on loopback.
type server struct {
	off    atomic.Int64
	asked  atomic.Int32
	down   atomic.Bool
	tamper func(reply []byte)
}

func offBy(d time.Duration) *server {
	s := &server{}
	s.off.Store(int64(d))
	return s
}

func (s *server) start(w *world) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.Must(w.t, err)
	var serving sync.WaitGroup
	w.t.Cleanup(func() { conn.Close(); serving.Wait() })
	serving.Go(func() {
		now := func() time.Time { return w.truth().Add(time.Duration(s.off.Load())) }
		for request := make([]byte, 1500); ; {
			n, client, err := conn.ReadFrom(request)
			if err != nil {
				return
			}
			s.asked.Add(1)
			reply := ntpserver.Reply(request[:n], now(), now)
			if s.down.Load() {
				reply[0] |= 0xc0 // "not synchronised", which fails at once where silence would take a timeout
			} else if s.tamper != nil {
				s.tamper(reply)
			}
			_, _ = conn.WriteTo(reply, client)
		}
	})
	return conn.LocalAddr().String()
}

func TestJumpsOfTheSystemClockAreIgnored(t *testing.T) {
	w := newWorld(t, &server{})
	c := w.open()
	for _, wrong := range []time.Duration{time.Hour, -time.Hour, -50 * 365 * 24 * time.Hour, 30 * 365 * 24 * time.Hour} {
		w.pollAfter(c, time.Minute)
		w.wallError.Store(int64(wrong))
		w.wantRight(c, frame.ClockNTP)
		if off := c.Status().SystemOffsetMillis - float64(wrong.Milliseconds()); off < -1000 || off > 1000 {
			t.Errorf("%+v", c.Status())
		}
	}
}

func TestAWrongServerIsOutvoted(t *testing.T) {
	good := []*server{{}, {}}
	w := newWorld(t, offBy(time.Hour), good[0], good[1])
	c := w.open()
	w.pollAfter(c, 0)
	if w.wantRight(c, frame.ClockNTP); !strings.Contains(c.Status().Error, "outvoted") {
		t.Errorf("%+v", c.Status())
	}
	good[0].down.Store(true)
	good[1].down.Store(true)
	w.pollAfter(c, time.Hour)
	w.wantRight(c, frame.ClockNTP)
}

func TestTheCenterBreaksATie(t *testing.T) {
	w := newWorld(t, offBy(time.Hour), &server{})
	c := w.open()
	if w.pollAfter(c, 0); c.Synced() || !strings.Contains(c.Status().Error, "no majority") {
		t.Errorf("%+v", c.Status())
	}
	w.options.CenterTime = func(context.Context) (time.Time, error) { time.Sleep(200 * time.Millisecond); return w.truth(), nil }
	c = w.open()
	w.pollAfter(c, 0)
	w.wantRight(c, frame.ClockNTP)
}

func TestServersThatDifferSlightlyAreBetterThanNone(t *testing.T) {
	w := newWorld(t, offBy(400*time.Millisecond), &server{})
	c := w.open()
	w.pollAfter(c, 0)
	w.wantRight(c, frame.ClockNTP)
}

func TestBadRepliesAreRefused(t *testing.T) {
	for name, s := range map[string]*server{
		"not synchronised":      {tamper: func(reply []byte) { reply[0] |= 0xc0 }},
		"stratum 16":            {tamper: func(reply []byte) { reply[1] = 16 }},
		"not our request":       {tamper: func(reply []byte) { reply[30]++ }},
		"not a server":          {tamper: func(reply []byte) { reply[0]-- }},
		"a minute's dispersion": {tamper: func(reply []byte) { reply[9] = 60 }},
		"a dead clock":          offBy(-time.Since(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))),
	} {
		w := newWorld(t, s)
		c := w.open()
		if w.pollAfter(c, 0); c.Synced() || c.Status().Error == "" {
			t.Errorf("%s: %+v", name, c.Status())
		}
	}
}

func TestKissOfDeathIsObeyed(t *testing.T) {
	for code, want := range map[string]int32{"DENY": 1, "RSTR": 1, "RATE": 5} {
		s := &server{tamper: func(reply []byte) { reply[1] = 0; copy(reply[12:], code) }}
		w := newWorld(t, s)
		c := w.open()
		for range 360 {
			w.pollAfter(c, 10*time.Second)
		}
		if s.asked.Load() != want || c.Synced() {
			t.Errorf("%s: asked %d times in an hour", code, s.asked.Load())
		}
	}
}

func TestOneWildAnswerIsIgnoredButAStepIsFollowed(t *testing.T) {
	s := offBy(time.Hour)
	w := newWorld(t, s)
	c := w.open()
	w.pollAfter(c, 0)
	s.off.Store(0) // someone puts the server right
	w.pollAfter(c, time.Minute)
	w.pollAfter(c, time.Minute)
	w.wantRight(c, frame.ClockNTP)
	s.off.Store(int64(time.Hour))
	w.pollAfter(c, time.Minute)
	w.wantRight(c, frame.ClockNTP)
}

func TestDriftIsTrackedThroughAnOutage(t *testing.T) {
	w := newWorld(t, &server{})
	w.fast = 80e-6
	c := w.open()
	for range 150 {
		w.pollAfter(c, 2*time.Minute)
		w.wantRight(c, frame.ClockNTP)
	}
	c = w.open() // a restart keeps it
	w.skipped.Add(int64(24 * time.Hour))
	now, _ := c.Now()
	// Left alone, the crystal would have gained 6.9 s.
	if w.wantRight(c, frame.ClockNTP) > time.Second || now.Sub(w.truth()).Abs() > 300*time.Millisecond || c.Status().DriftPPM < 77 || c.Status().DriftPPM > 83 {
		t.Errorf("off by %v: %+v", now.Sub(w.truth()), c.Status())
	}
}

func TestTheCenterServesWhereNTPIsBlocked(t *testing.T) {
	w := newWorld(t)
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer silent.Close()
	w.options.Servers = func() []string { return []string{silent.LocalAddr().String()} }
	w.options.CenterTime = func(context.Context) (time.Time, error) { return w.truth(), nil }
	c := w.open()
	w.pollAfter(c, 0)
	w.wantRight(c, frame.ClockCenter)
}

func TestTheSystemClockIsSetOnlyIfAsked(t *testing.T) {
	for _, asked := range []bool{false, true} {
		w := newWorld(t, &server{})
		w.options.SetSystemClock = asked
		if w.pollAfter(w.open(), 0); asked != (time.Duration(w.wallError.Load()).Abs() < time.Second) {
			t.Errorf("asked: %v, and it is off by %v", asked, time.Duration(w.wallError.Load()))
		}
	}
}

// taken is a frame, and when it was really taken.
type taken struct {
	frame.Frame
	at time.Time
}

func (w *world) take(c *Clock, content frame.Content) taken {
	now, quality := c.Now()
	f := testkit.NewSweeper(w.t, "s1", "fm", 3).Sweep(0)
	if content.Clock = quality; content.Gap != nil {
		f.Type = frame.TypeGap
	}
	var err error
	f.Data, err = content.Append(nil, &f.Meta.Settings)
	testkit.Must(w.t, err)
	f.UnixMilli = now.UnixMilli()
	return taken{f, w.truth()}
}

func (w *world) wantFinal(c *Clock, f taken, source frame.ClockSource) (final frame.Frame, content frame.Content) {
	w.t.Helper()
	frames := []frame.Frame{f.Frame}
	if c.Correct(frames) != 1 {
		w.t.Fatal("its time is not final")
	}
	testkit.Must(w.t, content.Decode(frames[0]))
	off := time.UnixMilli(frames[0].UnixMilli).Sub(f.at).Abs()
	if content.Clock.Source != source || source == frame.ClockUnsynced && frames[0].UnixMilli != f.UnixMilli || source != frame.ClockUnsynced && off > time.Second {
		w.t.Fatalf("it is off by %v, with %+v", off, content.Clock)
	}
	return frames[0], content
}

func TestFramesFromBeforeTheFirstSyncAreCorrectedForGood(t *testing.T) {
	s := &server{}
	w := newWorld(t, s)
	c := w.open()
	early := w.take(c, frame.Content{Levels: []int16{1, 2, 3}})
	w.wallError.Add(int64(time.Hour))
	w.skipped.Add(int64(time.Hour))
	now, _ := c.Now()
	gap := w.take(c, frame.Content{Gap: &frame.Gap{From: now.Add(-time.Minute), To: now}})
	if c.Correct([]frame.Frame{early.Frame}) != 0 {
		t.Fatal("it did not wait for a sync")
	}
	c = w.open() // the agent restarts, and then the link comes up
	w.pollAfter(c, time.Hour)
	first, content := w.wantFinal(c, early, frame.ClockNTP)
	if !slices.Equal(content.Levels, []int16{1, 2, 3}) || content.Clock.Uncertainty < 720*time.Millisecond {
		t.Errorf("%+v", content)
	}
	if _, content := w.wantFinal(c, gap, frame.ClockNTP); gap.at.Sub(content.Gap.From).Round(2*time.Second) != time.Minute {
		t.Errorf("%+v", content.Gap)
	}

	s.off.Store(int64(20 * time.Millisecond))
	w.pollAfter(c, time.Hour)
	w.boot++
	testkit.Must(t, os.Truncate(filepath.Join(w.options.Dir, "corrections.json"), 20))
	if c = w.open(); c.Synced() {
		t.Error("the last boot's offset was taken for this one's")
	}
	if again, _ := w.wantFinal(c, early, frame.ClockNTP); again.UnixMilli != first.UnixMilli || !slices.Equal(again.Data, first.Data) {
		t.Error("a frame that may have been sent has changed")
	}
}

func TestFramesThatLeftUnsyncedStaySo(t *testing.T) {
	w := newWorld(t, &server{})
	c := w.open()
	left := w.take(c, frame.Content{})
	c.GiveUp()
	w.wantFinal(c, left, frame.ClockUnsynced)
	w.skipped.Add(int64(time.Minute))
	later := w.take(c, frame.Content{})
	c = w.open()
	w.pollAfter(c, 0)
	c.GiveUp()
	w.wantFinal(c, left, frame.ClockUnsynced)
	w.wantFinal(c, later, frame.ClockNTP)
}

func TestFramesOfABootThatSawNoSyncAreFinalAsTheyAre(t *testing.T) {
	w := newWorld(t, &server{})
	lost := w.take(w.open(), frame.Content{})
	w.boot++
	c := w.open()
	w.wantFinal(c, lost, frame.ClockUnsynced)
	w.pollAfter(c, 0)
	w.wantFinal(c, lost, frame.ClockUnsynced)
}

func TestRunEndsWithItsContext(t *testing.T) {
	w := newWorld(t, &server{})
	w.options.CenterTime = func(context.Context) (time.Time, error) { return time.Time{}, errors.New("down") }
	c := w.open()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	testkit.Eventually(t, "it is synced", c.Synced)
	cancel()
	running.Wait()
}

func TestALoneEarlyAnswerDoesNotCorrectTheBacklog(t *testing.T) {
	for _, othersReturn := range []bool{true, false} {
		first, late := &server{}, []*server{{}, {}}
		w := newWorld(t, first, late[0], late[1])
		c := w.open()
		early := w.take(c, frame.Content{})
		if othersReturn {
			first.off.Store(int64(time.Hour))
		}
		for _, down := range []bool{true, !othersReturn} {
			late[0].down.Store(down)
			late[1].down.Store(down)
			w.pollAfter(c, 15*time.Second)
		}
		w.wantFinal(c, early, frame.ClockNTP)
	}
}

func TestASmallStepOfTheServerStaysWithinTheUncertainty(t *testing.T) {
	s := offBy(-20 * time.Millisecond)
	w := newWorld(t, s)
	c := w.open()
	w.pollAfter(c, 0)
	s.off.Store(0)
	w.pollAfter(c, 10*time.Minute)
	w.skipped.Add(int64(24 * time.Hour))
	w.wantRight(c, frame.ClockNTP)
}
