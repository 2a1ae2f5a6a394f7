// Package scpi is an IEEE 488.2 client for instruments on TCP and serial links.
package scpi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rfgate/drivers/link"
)

const (
	// DefaultTimeout is far above the quarter second that slow instruments take to answer.
	DefaultTimeout = 5 * time.Second
	// maxLineBytes bounds a reply that is not a trace, such as a list of options.
	maxLineBytes = 64 << 10
	// pollInterval spaces the questions to an instrument that answers "not yet".
	pollInterval = 20 * time.Millisecond
	// readBufferBytes takes a common trace in one system call.
	readBufferBytes = 32 << 10
)

// ErrReply is wrapped by errors about a reply that makes no sense.
var ErrReply = errors.New("unexpected reply")

// Options adjust a Client. The zero value suits most instruments.
type Options struct {
	// Timeout is the longest silence before or within a reply. A reply that keeps
	// coming at the speed of the link may take any time.
	Timeout time.Duration
	// SkipBlankLines suits instruments that answer commands with an empty line.
	SkipBlankLines bool
	// CommandGap is a pause after each command, for instruments that lose the
	// second of two lines that arrive together.
	CommandGap time.Duration
	Trace      link.Tracer
	// Skipped, if set, is told of stale bytes and of replies that made no sense.
	Skipped func(bytes int)
	// NoErrorQueue suits instruments that do not answer SYST:ERR?. It may be set after Identify.
	NoErrorQueue bool
	// BareBlockIsEmpty suits instruments that say "no data" with #0, and send no indefinite block.
	BareBlockIsEmpty bool
	// KeepStatus leaves out the *CLS of a new link, which would hide that the instrument has restarted.
	KeepStatus bool
}

// Client talks to one instrument, for one goroutine at a time. An exchange that
// fails closes the link, and the next one opens and resynchronises it, so a late
// reply is never taken for a new one. The instrument may have restarted meanwhile.
type Client struct {
	// Options may be changed between calls, as when the model becomes known.
	Options Options

	address  link.Address
	identity string
	in       pacedReader
	replies  replyReader
	out      []byte
	// inStep means that no reply from before this link can still come.
	inStep bool
}

// NewClient returns a client that connects when it is first used.
func NewClient(address link.Address, options Options) *Client {
	c := &Client{Options: options, address: address}
	// Twice the line's own time leaves room for gaps between characters.
	c.in.perByte = 2 * address.ByteTime()
	c.replies.in = bufio.NewReaderSize(&c.in, readBufferBytes)
	return c
}

// Close lets go of the link. A later call opens it again.
func (c *Client) Close() error {
	conn := c.in.conn
	if conn == nil {
		return nil
	}
	c.in.conn = nil
	return conn.Close()
}

// Connected reports whether the link is open.
func (c *Client) Connected() bool { return c.in.conn != nil }

// Identify connects if need be, and returns the instrument's answer to *IDN?.
func (c *Client) Identify(ctx context.Context) (string, error) {
	if err := c.connect(ctx); err != nil {
		return "", err
	}
	return c.identity, nil
}

// Send sends a command that has no reply.
func (c *Client) Send(ctx context.Context, command string) error {
	return c.exchange(ctx, command, 0, func() error { return sleep(ctx, c.Options.CommandGap) })
}

// Query returns a one-line reply without the blanks around it.
func (c *Client) Query(ctx context.Context, query string) (string, error) {
	return c.query(ctx, query, 0)
}

func (c *Client) query(ctx context.Context, query string, wait time.Duration) (reply string, err error) {
	err = c.exchange(ctx, query, wait, func() error {
		line, err := c.replies.text(maxLineBytes)
		reply = string(line)
		return err
	})
	return reply, err
}

// Number returns a numeric reply. Overload and "no value" are NaN.
func (c *Client) Number(ctx context.Context, query string) (float64, error) {
	return c.number(ctx, query, 0)
}

func (c *Client) number(ctx context.Context, query string, wait time.Duration) (float64, error) {
	reply, err := c.query(ctx, query, wait)
	if err != nil {
		return 0, err
	}
	number, err := ParseNumber(reply)
	return number, c.checkReply(ctx, query, err)
}

// Block returns the data of a block of at most limit bytes, valid until the next
// call. Nothing marks the end of an indefinite block, so it must fill the limit.
func (c *Client) Block(ctx context.Context, query string, limit int) (data []byte, err error) {
	err = c.exchange(ctx, query, 0, func() (err error) {
		data, err = c.replies.block(limit)
		return err
	})
	return data, err
}

// Values appends a list of numbers to dst. Overload and "no value" are NaN. The
// list's size is bounded by what limit numbers can take; the caller checks the count.
func (c *Client) Values(ctx context.Context, dst []float64, query string, format Format, limit int) ([]float64, error) {
	err := c.exchange(ctx, query, 0, func() (err error) {
		dst, err = c.replies.values(dst, format, limit)
		return err
	})
	return dst, err
}

// Complete starts an operation, such as a sweep, and waits until it has ended.
func (c *Client) Complete(ctx context.Context, command string, wait time.Duration) error {
	return c.poll(ctx, command+";*OPC?", "*OPC?", wait, func(done float64) bool { return done == 1 })
}

// exchange sends a line and has read take the reply, which may take wait longer than usual to begin.
func (c *Client) exchange(ctx context.Context, line string, wait time.Duration, read func() error) error {
	if strings.ContainsAny(line, "\r\n") {
		return fmt.Errorf("the command %q holds a line break", line)
	}
	if err := c.connect(ctx); err != nil {
		return err
	}
	if !c.inStep {
		if err := c.explain(ctx, errorQuery, c.getInStep(ctx)); err != nil {
			return err
		}
		c.inStep = true
	}
	err := c.write(ctx, line, wait)
	if err == nil {
		err = read()
	}
	return c.checkReply(ctx, line, err)
}

// write sends a line, and starts the time for its reply.
func (c *Client) write(ctx context.Context, line string, wait time.Duration) error {
	c.out = append(append(c.out[:0], line...), '\n')
	timeout, sending := cmp.Or(c.Options.Timeout, DefaultTimeout), time.Duration(len(c.out))*c.in.perByte
	err := c.in.conn.Write(ctx, c.out, time.Now().Add(timeout+sending))
	c.in.expect(ctx, timeout, wait+sending)
	c.replies.skipBlankLines, c.replies.bareBlockIsEmpty = c.Options.SkipBlankLines, c.Options.BareBlockIsEmpty
	return err
}

func (c *Client) skip(bytes int) {
	if c.Options.Skipped != nil && bytes > 0 {
		c.Options.Skipped(bytes)
	}
}

// checkReply is check, and counts a senseless reply as skipped.
func (c *Client) checkReply(ctx context.Context, line string, err error) error {
	if errors.Is(err, ErrReply) {
		c.skip(c.in.received)
	}
	return c.check(ctx, line, err)
}

// check closes the link after an error, and says where the error arose.
func (c *Client) check(ctx context.Context, line string, err error) error {
	if err == nil {
		return nil
	}
	_ = c.Close() // the first error is the one that matters
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s: %s: %w", c.address, line, err)
}

func sleep(ctx context.Context, pause time.Duration) error {
	if pause <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// pacedReader ends a reply that falls silent, or drips more slowly than the link can explain.
type pacedReader struct {
	conn    *link.Conn
	perByte time.Duration

	ctx      context.Context
	silence  time.Duration
	deadline time.Time
	begun    bool
	received int
}

func (r *pacedReader) expect(ctx context.Context, silence, wait time.Duration) {
	r.ctx, r.silence, r.deadline, r.begun, r.received = ctx, silence, time.Now().Add(silence+wait), false, 0
}

func (r *pacedReader) Read(p []byte) (int, error) {
	n, err := r.conn.Read(r.ctx, p, r.deadline)
	if errors.Is(err, link.ErrTimeout) {
		if r.begun {
			return 0, fmt.Errorf("the reply stopped short: %w", err)
		}
		return 0, fmt.Errorf("no reply: %w", err)
	}
	r.received += n
	// Line ends may belong to an earlier reply, so they do not start this one.
	if !r.begun && !blank(p[:n]) {
		r.begun, r.deadline = true, time.Now().Add(r.silence)
	}
	r.deadline = r.deadline.Add(time.Duration(n) * r.perByte)
	if latest := time.Now().Add(r.silence); r.begun && r.deadline.After(latest) {
		r.deadline = latest
	}
	return n, err
}
