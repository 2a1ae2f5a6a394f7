package scpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"rfgate/drivers/link"
)

const (
	// quietTime without a byte means that a serial line has nothing more in flight.
	quietTime = 100 * time.Millisecond
	// maxStaleBytes is room for the largest text trace, 100,001 points, left by an earlier client.
	maxStaleBytes = 4 << 20
	// maxDrainTime stops the wait on a port that never falls quiet, such as a GPS receiver's.
	maxDrainTime = 30 * time.Second
	// firstCommandGap keeps the first lines apart while the model is still unknown.
	firstCommandGap = 10 * time.Millisecond
)

// identityShape is "maker,model,serial[,firmware]", which no piece of a trace resembles.
var identityShape = regexp.MustCompile(`^"?[A-Za-z][A-Za-z&.][ -+\--~]{0,80},[ -+\--~]{1,160},[ -~]{0,240}$`)

func (c *Client) connect(ctx context.Context) error {
	if c.in.conn != nil {
		return nil
	}
	conn, err := link.Open(ctx, c.address, c.Options.Trace)
	if err != nil {
		return err
	}
	c.in.conn = conn
	c.replies.in.Reset(&c.in)
	c.replies.afterBlock, c.inStep = false, false
	return c.explain(ctx, "*IDN?", c.synchronise(ctx))
}

// explain is check, with the likely remedy for trouble on a new link.
func (c *Client) explain(ctx context.Context, line string, err error) error {
	if errors.Is(err, link.ErrTimeout) || errors.Is(err, ErrReply) {
		remedy := "check that this is the instrument's raw SCPI port"
		if c.address.Serial() {
			remedy = "check the cable, and that baud and parity are the instrument's"
		}
		err = fmt.Errorf("%w; %s", err, remedy)
	}
	return c.check(ctx, line, err)
}

// synchronise discards what earlier questions left behind. A new TCP connection
// needs this too, since it may lead to a serial server.
func (c *Client) synchronise(ctx context.Context) error {
	if c.address.Serial() {
		if err := c.drain(ctx); err != nil {
			return err
		}
	}
	return c.skipTo(ctx, "*IDN?", func(line []byte) bool {
		// A block without a terminator runs straight into the identity.
		if c.identity != "" && bytes.HasSuffix(line, []byte(c.identity)) {
			return true
		}
		found := identityShape.Match(line)
		if found {
			c.identity = strings.Trim(string(line), `"`)
		}
		return found
	})
}

// getInStep allows for an identity that was itself a late one. A reply of another shape settles that.
func (c *Client) getInStep(ctx context.Context) error {
	if !c.Options.KeepStatus {
		if err := c.write(ctx, "*CLS", 0); err != nil {
			return err
		}
		if err := sleep(ctx, max(c.Options.CommandGap, firstCommandGap)); err != nil {
			return err
		}
	}
	if c.Options.NoErrorQueue {
		c.replies.in.Reset(&c.in)
		return c.drain(ctx)
	}
	return c.skipTo(ctx, errorQuery, func(line []byte) bool {
		_, err := ParseError(string(line))
		return err == nil
	})
}

// drain ends any half-sent command, and reads until the line is quiet.
func (c *Client) drain(ctx context.Context) error {
	if err := c.write(ctx, "", 0); err != nil {
		return err
	}
	var stale [1024]byte
	for giveUp := time.Now().Add(maxDrainTime); time.Now().Before(giveUp); {
		n, err := c.in.conn.Read(ctx, stale[:], time.Now().Add(quietTime+c.in.perByte))
		c.skip(len(bytes.TrimSpace(stale[:n])))
		if errors.Is(err, link.ErrTimeout) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the port has sent for %v without being asked", ErrReply, maxDrainTime)
}

func (c *Client) skipTo(ctx context.Context, query string, wanted func(line []byte) bool) error {
	if err := c.write(ctx, query, 0); err != nil {
		return err
	}
	var last string
	for left := maxStaleBytes; left > 0; {
		line, err := c.replies.line(left)
		if err != nil {
			return fmt.Errorf("%w%s", err, last)
		}
		left -= len(line) + 1
		if line = bytes.TrimSpace(line); wanted(line) {
			return nil
		}
		c.skip(len(line))
		last = fmt.Sprintf(" (the last line was %.60q)", line)
	}
	return fmt.Errorf("%w: %d bytes came, but no answer%s", ErrReply, maxStaleBytes, last)
}
