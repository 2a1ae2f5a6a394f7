package rmtpsim

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net"
	"runtime"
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
	for _, line := range []string{"RMTP:PARAM:" + band, "RMTP:FSCAN:a:b:c:0", "RMTP:FSCAN:a:b:10", "RMTP:IQ_FQ:a:b:0", "RMTP:AUDIO:ON", "RMTP:ALTER:step=1kHz", "RMTP:DTIME:a:bdate=2024-02-30,edate=2024-03-01", "hello"} {
		p.ask(line, "FAILURE")
	}
	p.ask(functionLine, "SUCCESSED")
	for _, more := range []string{"stopfreq=1MHz", "step=0kHz", "step=1Hz", "step=nan", "ifbw=1GHz", "detector=best", "rbw=1kHz"} {
		p.ask("RMTP:PARAM:"+band+","+more, "FAILURE")
	}
}

func TestOneCommandPerReadLosesTheSecond(t *testing.T) {
	p := connect(t, &Server{Source: &threePoints{}, Quirks: Quirks{OneCommandPerRead: true}})
	p.ask(functionLine+"\nRMTP:PARAM:"+band, "SUCCESSED")
	p.ask("RMTP:PARAM:"+band, "SUCCESSED")
}

// wholeFrames is a connection that checks what is written to it.
type wholeFrames struct {
	net.Conn
	t     *testing.T
	lines io.Reader
}

func (w wholeFrames) Read(p []byte) (int, error) { return w.lines.Read(p) }

func (wholeFrames) Close() error { return nil }

func (w wholeFrames) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && !bytes.HasPrefix(p, []byte("RMTP:")); {
		if len(rest) < 16 || wire.Uint32(rest) != 0xeeeeeeee || 4+int(wire.Uint16(rest[4:])) > len(rest) {
			w.t.Errorf("%d bytes that are no frame", len(rest))
			break
		}
		rest = rest[4+int(wire.Uint16(rest[4:])):]
	}
	return len(p), nil
}

// Whatever a client says, the server answers in whole frames and then lets go of the receiver.
func FuzzCommands(f *testing.F) {
	f.Add(functionLine + "\nRMTP:PARAM:" + band + ",ifbw=9kHz,detector=rms\nRMTP:RSTOP")
	f.Add("RMTP:MSCAN:a:b:0\nRMTP:PARAM:frequency=1MHz;;2MHz,ifbw=9kHz;,demodmode=AM;FM")
	f.Add("RMTP:IF_DF:a:b:0\nRMTP:PARAM:frequency=1MHz,squelchthreshold=3dBuV\nRMTP:AUDIO:ON\nRMTP:ALTER:span=5kHz")
	f.Add("RMTP:WB_DF:a:b:0\nRMTP:PARAM:startfreq=1,stopfreq=2\nRMTP:WBCIF:x:START:frequency=1.5\nRMTP:AUDIO:ON\nRMTP:WBCIF:x:STOP")
	f.Add("RMTP:VERIF:METHOD=00\nRMTP:GPSLA:a\nRMTP:QSTAT:a,b\nRMTP:FTIME:a:bdate=2024-01-01,edate=2024-01-02")
	f.Fuzz(func(t *testing.T, lines string) {
		c := &client{
			Server:   &Server{Source: &threePoints{sweeps: 100}, Interval: time.Hour},
			receiver: &arbiter{}, conn: wholeFrames{t: t, lines: strings.NewReader(lines)},
		}
		c.Heard = func(string) { runtime.Gosched() } // so that data is sent between commands
		if c.serve(t.Context()); c.receiver.holder != nil {
			t.Error("a client that has hung up holds the receiver")
		}
	})
}
