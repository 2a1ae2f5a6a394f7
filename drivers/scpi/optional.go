package scpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"rfgate/drivers/link"
)

// probePatience is the quarter second that slow instruments take. A later reply still counts.
const probePatience = 250 * time.Millisecond

// Probe asks a query that the instrument may not know, and gives "" if it does not.
// Unlike Query, it costs no timeout then. The error queue may hold a complaint afterwards.
func (c *Client) Probe(ctx context.Context, query string) (reply string, err error) {
	read := func() error {
		line, err := c.replies.text(maxLineBytes)
		reply = string(line)
		return err
	}
	err = c.exchange(ctx, query, 0, func() error {
		c.in.deadline = time.Now().Add(probePatience + time.Duration(len(query))*c.in.perByte)
		if _, err := c.replies.begin(); !errors.Is(err, link.ErrTimeout) {
			return read()
		}
		// Replies come in order, so the identity shows that no other is on its way.
		if err := c.write(ctx, "*IDN?", 0); err != nil {
			return err
		}
		if err := read(); err != nil || strings.Trim(reply, `"`) == c.identity {
			reply = ""
			return err
		}
		line, err := c.replies.text(maxLineBytes)
		if err == nil && string(bytes.Trim(line, `"`)) != c.identity {
			return fmt.Errorf("%w: %.60q where the identity was due", ErrReply, line)
		}
		return err
	})
	return reply, err
}

// PowerOnBit of *ESR? is set from a restart until it is read or cleared.
const PowerOnBit = 7

// HasBit reports whether a register, as a number, has a bit set. "No value" has none.
func HasBit(register float64, bit int) bool {
	return register >= 0 && register <= math.MaxInt32 && int32(register)>>bit&1 == 1
}

// AwaitBit polls a register until a bit is set, for instruments without *OPC?.
func (c *Client) AwaitBit(ctx context.Context, query string, bit int, wait time.Duration) error {
	return c.poll(ctx, query, query, wait, func(register float64) bool { return HasBit(register, bit) })
}

func (c *Client) poll(ctx context.Context, first, again string, wait time.Duration, done func(float64) bool) error {
	deadline := time.Now().Add(wait)
	for query := first; ; query = again {
		got, err := c.number(ctx, query, max(0, time.Until(deadline)))
		if err != nil || done(got) {
			return err
		}
		if time.Now().After(deadline) {
			return c.check(ctx, first, fmt.Errorf("%s still gives %v after %v: %w", again, got, wait, link.ErrTimeout))
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}
