package scpi

import (
	"context"
	"fmt"
	"math"
	"strings"
)

const (
	errorQuery = "SYST:ERR?"
	// maxQueuedErrors is above the length of any instrument's error queue.
	maxQueuedErrors = 128
)

// Error is an entry of an instrument's error queue. Code 0 means that it is empty.
type Error struct {
	Code int
	Text string
}

// Errors are the entries that an error queue held, oldest first.
type Errors []Error

func (e Errors) Error() string {
	entries := make([]string, len(e))
	for i, entry := range e {
		entries[i] = fmt.Sprintf("%d %.200q", entry.Code, entry.Text)
	}
	return strings.Join(entries, ", ")
}

// ParseError reads a reply to SYST:ERR?.
func ParseError(reply string) (Error, error) {
	// Quotes within the text are not always doubled, so only the first comma counts.
	number, text, _ := strings.Cut(reply, ",")
	code, err := ParseNumber(number)
	if err != nil || code != math.Trunc(code) || math.Abs(code) > math.MaxInt32 {
		return Error{}, fmt.Errorf("%w: %.60q is not an entry of the error queue", ErrReply, reply)
	}
	text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), `"`), `"`)
	return Error{Code: int(code), Text: text}, nil
}

// Errors empties the instrument's error queue.
func (c *Client) Errors(ctx context.Context) (Errors, error) {
	if c.Options.NoErrorQueue {
		return nil, nil
	}
	var queued Errors
	for range maxQueuedErrors {
		reply, err := c.Query(ctx, errorQuery)
		if err != nil {
			return nil, err
		}
		entry, err := ParseError(reply)
		if err != nil || entry.Code == 0 {
			return queued, c.checkReply(ctx, errorQuery, err)
		}
		queued = append(queued, entry)
	}
	return nil, c.check(ctx, errorQuery, fmt.Errorf("%w: the error queue never empties, and begins with %s", ErrReply, queued[:1].Error()))
}

// Set sends commands, and returns what the instrument then complains of.
func (c *Client) Set(ctx context.Context, commands ...string) (Errors, error) {
	for _, command := range commands {
		if err := c.Send(ctx, command); err != nil {
			return nil, err
		}
	}
	return c.Errors(ctx)
}
