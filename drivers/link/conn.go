package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

const (
	// dialTimeout allows for a few lost packets on a station's own network.
	dialTimeout = 10 * time.Second
	// patience is how long a wait goes without looking at its context. Serial ports
	// can be interrupted in no other way that leaves them open.
	patience = 50 * time.Millisecond
)

// ErrTimeout is returned when a deadline passes.
var ErrTimeout = os.ErrDeadlineExceeded

// Tracer is shown every byte that crosses a link. It must not keep data.
type Tracer func(sent bool, data []byte)

// transport waits for at most the given time, and then returns no error.
type transport interface {
	read(p []byte, wait time.Duration) (int, error)
	write(p []byte, wait time.Duration) (int, error)
	io.Closer
}

// Conn is an open link, used by one goroutine at a time. After an error from
// Write, only Close may be called.
type Conn struct {
	transport transport
	trace     Tracer
}

// Open connects to the address. The tracer may be nil.
func Open(ctx context.Context, address Address, trace Tracer) (*Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if address.Serial() {
		port, err := openSerial(address)
		if err != nil {
			return nil, err
		}
		return &Conn{port, trace}, nil
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", address.HostPort)
	if err != nil {
		return nil, fmt.Errorf("%w; check that the instrument is on, and its address and port", err)
	}
	return &Conn{socket{conn}, trace}, nil
}

// Read returns at least one byte or an error, by the deadline or the end of ctx.
func (c *Conn) Read(ctx context.Context, p []byte, deadline time.Time) (int, error) {
	for len(p) > 0 {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		// Bytes that came in time count even if this process was held up past the deadline.
		left := time.Until(deadline)
		n, err := c.transport.read(p, min(max(left, time.Millisecond), patience))
		switch {
		case n > 0:
			c.show(false, p[:n])
			return n, nil
		case err != nil:
			return 0, err
		case left <= 0:
			return 0, ErrTimeout
		}
	}
	return 0, nil
}

// Write sends all of p, by the deadline or the end of ctx.
func (c *Conn) Write(ctx context.Context, p []byte, deadline time.Time) error {
	for len(p) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := c.transport.write(p, patience)
		c.show(true, p[:n])
		if err != nil {
			return err
		}
		if p = p[n:]; len(p) > 0 && time.Now().After(deadline) {
			return ErrTimeout
		}
	}
	return nil
}

// Close lets go of the socket or port.
func (c *Conn) Close() error { return c.transport.Close() }

func (c *Conn) show(sent bool, data []byte) {
	if c.trace != nil && len(data) > 0 {
		c.trace(sent, data)
	}
}

type socket struct{ net.Conn }

func (s socket) read(p []byte, wait time.Duration) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(wait)) // fails only when Read will
	return socketResult(s.Read(p))
}

func (s socket) write(p []byte, wait time.Duration) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(wait)) // fails only when Write will
	return socketResult(s.Write(p))
}

func socketResult(n int, err error) (int, error) {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, nil
	case errors.Is(err, io.EOF):
		return n, fmt.Errorf("the instrument closed the connection: %w", io.ErrUnexpectedEOF)
	}
	return n, err
}
