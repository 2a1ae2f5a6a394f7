// Package tinysasim simulates the shell of a tinySA or a tinySA Ultra.
package tinysasim

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	lineLimit = 47
	// scanLimit bounds the memory of one scan.
	scanLimit = 1 << 20
	// dBuVAtZeroDBm holds for 50 ohms.
	dBuVAtZeroDBm = 107
)

// Server is one instrument. Its settings outlast a stream, as they do on a battery.
type Server struct {
	// Source gives dBµV, which are reported as dBm. A scan command takes one sweep of it.
	// If it is nil, made-up air is measured; once it runs out, scans get no answer.
	Source scene.Source
	Ultra  bool
	// SweepTime is how long each scan command takes.
	SweepTime time.Duration

	touched atomic.Bool
	mutex   sync.Mutex
	panel   *panel
}

// Touch presses the screen, which stops the scan under way, or else the next, half way.
func (s *Server) Touch() { s.touched.Store(true) }

// Do runs any command but a scan, as if from the front panel, and returns what it prints.
func (s *Server) Do(line string) (reply string) {
	s.with(func(p *panel) { reply = p.run(strings.Fields(line)) })
	return reply
}

func (s *Server) with(use func(*panel)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.panel == nil {
		s.panel = newPanel(s.Ultra)
	}
	use(s.panel)
}

// ServeStream answers on the stream until it or ctx ends, which is no error, and closes it.
func (s *Server) ServeStream(ctx context.Context, stream io.ReadWriteCloser) error {
	closeStream := sync.OnceValue(stream.Close)
	defer func() { _ = closeStream() }()
	defer context.AfterFunc(ctx, func() { _ = closeStream() })()
	err := s.serve(ctx, bufio.NewReader(stream), bufio.NewWriter(stream))
	if ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// serve leaves write errors to Flush, which reports the first.
func (s *Server) serve(ctx context.Context, in *bufio.Reader, out *bufio.Writer) error {
	var line []byte
	for {
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		switch c, err := in.ReadByte(); {
		case err != nil:
			return err
		case c == '\r':
			_, _ = out.WriteString("\r\n")
			if words := strings.Fields(string(line)); len(words) > 0 && words[0] == "scanraw" {
				_ = out.Flush()
				_, _ = out.Write(s.scan(ctx, words[1:]))
			} else {
				_, _ = out.WriteString(s.Do(string(line)) + "ch> ")
			}
			line = line[:0]
		case c >= ' ' && len(line) < lineLimit:
			line = append(line, c)
			_ = out.WriteByte(c)
		}
	}
}

func (s *Server) scan(ctx context.Context, args []string) []byte {
	if len(args) != 3 {
		return []byte("usage: scanraw {start(Hz)} {stop(Hz)} [points] [options]\r\nch> ")
	}
	start, stop, points := integer(args[0]), integer(args[1]), integer(args[2])
	if start > stop || points < 1 || points > scanLimit {
		return []byte("frequency range is invalid\r\nch> ")
	}
	step := (stop - start) / points
	var zero int64
	s.with(func(p *panel) {
		p.chooseRBW(step)
		zero = p.zero
	})
	source := s.Source
	if source == nil {
		source = scene.NewAir(1)
	}
	values := make([]int16, source.Points(int(points)))
	axis := frame.Segment{StartHz: float64(start), StepHz: float64(step), Points: len(values)}
	if !source.Sweep(values, axis, time.Now()) {
		return nil
	}
	select {
	case <-ctx.Done():
	case <-time.After(s.SweepTime):
	}
	sent, end := points, "}ch> "
	if s.touched.Swap(false) {
		if sent /= 2; s.Ultra {
			end = "}" // its firmware gives no prompt after a stopped command
		}
	}
	reply := []byte{'{'}
	for i := range sent {
		var raw int
		if value := values[i*int64(len(values))/points]; value != levels.Missing {
			raw = int(math.Round((float64(value)/100 - dBuVAtZeroDBm + float64(zero)) * 32))
		}
		reply = append(reply, 'x', byte(raw), byte(raw>>8))
	}
	return append(reply, end...)
}
