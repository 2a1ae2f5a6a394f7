package rmtpsim

import (
	"bufio"
	"context"
	"encoding/hex"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// threePoints is a source of a few sweeps, whatever is asked.
type threePoints struct {
	sweeps int32
	asked  atomic.Int32
}

func (*threePoints) Points(int) int { return 3 }

func (s *threePoints) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	copy(values, []int16{1234, -150, 6000})
	return s.asked.Add(1) <= s.sweeps
}

type peer struct {
	t    *testing.T
	conn net.Conn
	in   *bufio.Reader
	// stop ends the server and waits for it.
	stop func()
}

func connect(t *testing.T, s *Server) peer {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := s.Serve(ctx, ln); err != nil {
			t.Error(err)
		}
	}()
	p := peer{t: t, stop: func() { cancel(); <-done }}
	t.Cleanup(p.stop)
	if p.conn, err = net.Dial("tcp", ln.Addr().String()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.conn.Close() })
	_ = p.conn.SetDeadline(time.Now().Add(20 * time.Second))
	p.in = bufio.NewReader(p.conn)
	if greeting, _ := p.in.ReadString('\n'); greeting != "RMTP:VERSION:01.01\n" {
		t.Fatalf("the greeting is %q", greeting)
	}
	return p
}

func (p peer) frame() []byte {
	p.t.Helper()
	head, err := p.in.Peek(6)
	if err != nil {
		p.t.Fatal(err)
	}
	whole := make([]byte, 4+int(head[4])+256*int(head[5]))
	if _, err := io.ReadFull(p.in, whole); err != nil {
		p.t.Fatal(err)
	}
	return whole
}

func (p peer) ask(line, status string) {
	p.t.Helper()
	_, _ = io.WriteString(p.conn, line+"\n")
	if reply := string(p.frame()[16:]); !strings.HasPrefix(reply, "RESULT:"+status) {
		p.t.Fatalf("%s got %q, want %s", line, reply, status)
	}
}

const (
	functionLine = "RMTP:FSCAN:11000001:11000000:0"
	band         = "startfreq=88MHz,stopfreq=108MHz,step=25kHz"
)

func TestLiteralBytesThenSilence(t *testing.T) {
	p := connect(t, &Server{Source: &threePoints{sweeps: 1}, Now: func() time.Time { return time.Date(2024, 3, 15, 10, 20, 30, 400e6, time.Local) }})
	p.ask(functionLine, "SUCCESSED")
	p.ask("RMTP:PARAM:"+band, "SUCCESSED")
	if report := string(p.frame()[15:]); !strings.HasPrefix(report, "\x07DEVICE=") || !strings.Contains(report, "stopfreq=88.05MHz") {
		t.Errorf("the device parameters are %q", report)
	}
	for _, want := range []string{
		"eeeeeeee2b00e807030f0a141e90010601010000c63e050000000050893f0500000000a86100000000000003000000",
		"eeeeeeee1a00e807030f0a141e9001000300000000000000d2046aff7017",
	} {
		if got := hex.EncodeToString(p.frame()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	p.ask("RMTP:RSTOP", "SUCCESSED")
	p.stop()
	if rest, err := io.ReadAll(p.in); len(rest) > 0 || err != nil {
		t.Errorf("got %q and %v, want a closed connection", rest, err)
	}
}

func TestNoSweepIsDrawnAfterStop(t *testing.T) {
	source := &threePoints{sweeps: 1 << 30}
	p := connect(t, &Server{Source: source, Interval: time.Millisecond})
	p.ask(functionLine, "SUCCESSED")
	p.ask("RMTP:PARAM:"+band, "SUCCESSED")
	p.frame()
	p.frame()
	_, _ = io.WriteString(p.conn, "RMTP:RSTOP\n")
	var sent int32
	for p.frame()[15] == typeData {
		sent++
	}
	time.Sleep(20 * time.Millisecond)
	if drawn := source.asked.Load(); drawn != sent {
		t.Errorf("%d sweeps were drawn and %d sent", drawn, sent)
	}
}

func TestRefusals(t *testing.T) {
	p := connect(t, &Server{Source: scene.NewAir(1)})
	for _, line := range []string{"RMTP:PARAM:" + band, "RMTP:FSCAN:a:b:c:0", "RMTP:FSCAN:a:b:10", "RMTP:FIXFQ:a:b:0", "hello"} {
		p.ask(line, "FAILURE")
	}
	p.ask(functionLine, "SUCCESSED")
	for _, more := range []string{"stopfreq=1MHz", "step=0kHz", "step=1Hz", "step=nan", "ifbw=1GHz", "detector=best", "rbw=1kHz"} {
		p.ask("RMTP:PARAM:"+band+","+more, "FAILURE")
	}
}

func FuzzParameters(f *testing.F) {
	f.Add(band + ",ifbw=9kHz,detector=rms")
	s := &Server{Source: scene.NewAir(1)}
	f.Fuzz(func(t *testing.T, arguments string) {
		if got, err := s.parseScan(arguments); err == nil && (got.axis.Points < 1 || !(got.axis.StopHz() <= highestHz)) {
			t.Errorf("accepted %+v", got.axis)
		}
	})
}
