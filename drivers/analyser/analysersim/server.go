// Package analysersim simulates swept analysers. It shares no code or data with their driver.
package analysersim

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/drivers/link/accept"
	"rfgate/drivers/scene"
)

// inputBufferBytes is the longest line that the instrument takes.
const inputBufferBytes = 4096

// Models returns the names that Server.Model takes.
func Models() []string { return slices.Sorted(maps.Keys(models)) }

// Server is one instrument, whose state all its connections share. Set its
// fields before it first serves.
type Server struct {
	// Source gives dBµV. Once it has no more sweeps, the instrument refuses to start one.
	Source scene.Source
	// Model is one of Models. The default is keysight-x.
	Model string
	// SweepTime is how long each sweep takes.
	SweepTime time.Duration
	// MaxPoints, if set, replaces the model's most points in a sweep, or its fixed number.
	MaxPoints int
	// HastyOPC makes *OPC? answer without waiting for the sweep.
	HastyOPC bool

	once       sync.Once
	instrument *instrument
	err        error
	sockets    sync.Map
}

func (s *Server) powerOn() error {
	s.once.Do(func() {
		m, known := models[strings.ToLower(cmp.Or(s.Model, "keysight-x"))]
		if !known {
			s.err = fmt.Errorf("%q is not a simulated model; use one of %v", s.Model, Models())
			return
		}
		if s.MaxPoints > 0 {
			m.points, m.maxPoints = s.MaxPoints, s.MaxPoints
		}
		m.commands = slices.Concat(common, m.commands)
		s.instrument = &instrument{model: m, hastyOPC: s.HastyOPC, source: s.Source, sweepTime: s.SweepTime}
		if s.Source == nil {
			s.instrument.source = scene.NewAir(0)
		}
		s.instrument.restart()
	})
	return s.err
}

// Panel runs a line of commands as an operator at the front panel would, and returns the replies.
func (s *Server) Panel(ctx context.Context, line string) string {
	if s.powerOn() != nil {
		return ""
	}
	return strings.TrimSpace(string(s.instrument.execute(ctx, nil, line, false)))
}

// Remote reports whether the last command came over a link, and left the front panel locked.
func (s *Server) Remote() bool {
	if s.powerOn() != nil {
		return false
	}
	s.instrument.mu.Lock()
	defer s.instrument.mu.Unlock()
	return s.instrument.remote
}

// Disconnect breaks every network connection.
func (s *Server) Disconnect() {
	for conn := range s.sockets.Range {
		if socket, ok := conn.(net.Conn); ok {
			_ = socket.Close()
		}
	}
}

// PowerCycle breaks every network connection, and restarts the instrument with its presets.
func (s *Server) PowerCycle() {
	if s.powerOn() == nil {
		s.Disconnect()
		s.instrument.restart()
	}
}

// Serve answers connections until ctx ends, and then returns nil. It closes ln and every connection.
func (s *Server) Serve(ctx context.Context, ln net.Listener) error {
	defer ln.Close()
	if err := s.powerOn(); err != nil {
		return err
	}
	return accept.Each(ctx, ln, func(ctx context.Context, conn net.Conn) {
		s.sockets.Store(conn, nil)
		defer s.sockets.Delete(conn)
		_ = s.ServeStream(ctx, conn) // a client's fault ends only its connection
	})
}

// ServeStream answers on one stream until that or ctx ends, and then returns nil. It closes rw.
func (s *Server) ServeStream(ctx context.Context, rw io.ReadWriteCloser) error {
	defer rw.Close()
	if err := s.powerOn(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = rw.Close() })()
	in := bufio.NewReaderSize(rw, inputBufferBytes)
	var reply []byte
	for overrun := false; ; {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			overrun = true
		case err != nil:
			return unlessEnded(ctx, err)
		case overrun:
			overrun = false
			s.instrument.overrun()
		default:
			if reply = s.instrument.execute(ctx, reply[:0], string(line), true); len(reply) == 0 {
				continue
			}
			if _, err := rw.Write(reply); err != nil {
				return unlessEnded(ctx, err)
			}
		}
	}
}

func unlessEnded(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
