package agent_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
	"rfgate/internal/center/centertest"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type simulator interface {
	Serve(context.Context, net.Listener) error
}

// background runs work until the returned function is called, or the test ends.
func background(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- work(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); testkit.Must(t, <-done) })
	t.Cleanup(stop)
	return stop
}

func serve(t *testing.T, sim simulator) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	background(t, func(ctx context.Context) error { return sim.Serve(ctx, listener) })
	return listener.Addr().String()
}

func rmtpReceiver(t *testing.T, name string) string {
	return receiver(name, "rmtp://"+serve(t, &rmtpsim.Server{Source: scene.NewAir(1), Interval: 20 * time.Millisecond}))
}

func receiver(name, address string) string {
	return fmt.Sprintf("[[receiver]]\nname = %q\naddress = %q\n", name, address)
}

func scan(name, receiver string) string {
	return fmt.Sprintf("[[task]]\nname = %q\nreceiver = %q\nfunction = 'FSCAN'\nstart = '88 MHz'\nstop = '89 MHz'\nstep = '25 kHz'\n", name, receiver)
}

// station is an agent that has joined a center of its own.
type station struct {
	t      *testing.T
	center *centertest.Center
	config *config.Config
	host   clock.Host
	stop   func()
}

func newStation(t *testing.T, text string) *station {
	s, path := &station{t: t, center: centertest.New(t), host: clock.System{}}, filepath.Join(t.TempDir(), "station.toml")
	head := fmt.Sprintf("station = 's1'\ndata_dir = 'data'\nlisten = %q\n", testkit.FreeAddress(t))
	testkit.Must(t, os.WriteFile(path, []byte(head+text), 0o600))
	var err error
	s.config, err = agent.LoadConfig(path)
	testkit.Must(t, err)
	_, err = uplink.Join(t.Context(), s.center.Code("s1"), "s1", s.config.DataDir)
	testkit.Must(t, err)
	return s
}

func (s *station) start() *station {
	s.stop = background(s.t, func(ctx context.Context) error { return agent.Run(ctx, s.config, s.host, testkit.Log(s.t)) })
	return s
}

func (s *station) frames(atLeast int, parameters ...string) (lines []centertest.Line) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprint("frames arrive for ", parameters), func() bool {
		lines = s.center.Frames("s1", parameters...)
		return len(lines) >= atLeast
	})
	return lines
}

func (s *station) until(what string, holds func(agent.Status) bool) {
	s.t.Helper()
	testkit.Eventually(s.t, what, func() bool {
		status, err := agent.Connect(s.config).Status(s.t.Context())
		return err == nil && holds(status)
	})
}

func (s *station) problem(name string) (found agent.Problem) {
	s.t.Helper()
	s.until("there is a problem "+name, func(status agent.Status) bool {
		return slices.ContainsFunc(status.Problems, func(p agent.Problem) bool { found = p; return p.Name == name })
	})
	return found
}

func TestTasksShareAReceiverInTurn(t *testing.T) {
	t.Parallel()
	s := newStation(t, rmtpReceiver(t, "rx1")+scan("a", "rx1")+scan("b", "rx1")).start()
	b := s.frames(1, "task=b")[0]
	s.frames(1, "task=a", "from="+b.Time.Format(time.RFC3339Nano))
}

func TestSegmentsMakeOneFrame(t *testing.T) {
	t.Parallel()
	text := rmtpReceiver(t, "rx1") + scan("a", "rx1") + "segments = [{start = '118 MHz', stop = '119 MHz', step = '100 kHz'}]"
	for _, line := range newStation(t, text).start().frames(3) {
		if len(line.Levels) != 41+11 || len(line.Segments) != 2 || line.Segments[1].StartHz != 118e6 || line.Segments[1].StepHz != 100e3 || line.StepHz != 0 {
			t.Errorf("%d levels on %+v", len(line.Levels), line.Segments)
		}
	}
}

func TestASilentReceiverHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer silent.Close()
	newStation(t, receiver("mute", "rmtp://"+silent.Addr().String())+rmtpReceiver(t, "rx2")+scan("a", "mute")+scan("b", "rx2")).start().frames(10, "task=b")
}

func TestARefusedLoginIsAProblemWithARemedy(t *testing.T) {
	t.Parallel()
	address := serve(t, &rmtpsim.Server{Source: scene.NewAir(1), User: "op", Password: "right"})
	s := newStation(t, receiver("rx1", "rmtp://"+address)+"user = 'op'\npassword = 'wrong'\n"+scan("a", "rx1")).start()
	if p := s.problem("task_refused"); p.Remedy == "" {
		t.Errorf("%+v", p)
	}
}

func TestTheConfiguredPositionIsStored(t *testing.T) {
	t.Parallel()
	if p := newStation(t, "latitude = 30.5\nlongitude = 104.25\n").start().frames(1, "type=position")[0].Position; p.Latitude != 30.5 || p.Longitude != 104.25 {
		t.Errorf("%+v", p)
	}
}

func TestATakenStatusPortStopsNothing(t *testing.T) {
	t.Parallel()
	s := newStation(t, rmtpReceiver(t, "rx1")+scan("a", "rx1"))
	taken, err := net.Listen("tcp", s.config.Listen)
	testkit.Must(t, err)
	defer taken.Close()
	s.start().frames(1)
	s.until("the status is found", func(status agent.Status) bool { return status.Delivered > 0 })
}

func TestStatusIsNotServedToAnotherSitesName(t *testing.T) {
	t.Parallel()
	s := newStation(t, "").start()
	s.until("it runs", func(agent.Status) bool { return true })
	request, err := http.NewRequest(http.MethodGet, "http://"+s.config.Listen+"/v1/status", nil)
	testkit.Must(t, err)
	request.Host, request.Close = "pages.example", true
	response, err := (&http.Transport{}).RoundTrip(request)
	testkit.Must(t, err)
	if response.Body.Close(); response.StatusCode != http.StatusForbidden {
		t.Error(response.Status)
	}
}
