package tinysa

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
	"rfgate/internal/frame/levels"
)

const (
	prompt = "ch> "
	// maxLine is what the firmware keeps of a command. It drops the rest in silence.
	maxLine = 47
	// maxText is well above any reply, and what is left of an abandoned scan.
	maxText = 64 << 10
	// countsPerDB is the scale of a scan's values.
	countsPerDB = 32
)

var (
	errGarbled = errors.New("the tinySA's answer makes no sense")
	errAborted = errors.New("a scan was stopped from the front panel")
)

// port is what the shell needs of a link.Conn.
type port interface {
	Read(ctx context.Context, p []byte, deadline time.Time) (int, error)
	Write(ctx context.Context, p []byte, deadline time.Time) error
	io.Closer
}

// shell is the firmware's command line, which echoes a command and ends its reply with a prompt.
type shell struct {
	port    port
	timeout time.Duration
	skipped func(bytes int)

	// inStep is false from sending a command until its prompt is read.
	inStep      bool
	writeFailed bool
	// busyUntil is when the last scan should have ended, at the latest.
	busyUntil time.Time

	buffer       [512]byte
	unread, text []byte
}

func (s *shell) deadline() time.Time {
	return time.Now().Add(s.timeout + max(0, time.Until(s.busyUntil)))
}

func (s *shell) skip(count int) {
	if s.skipped != nil && count > 0 {
		s.skipped(count)
	}
}

func (s *shell) write(ctx context.Context, text string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.inStep = false
	err := s.port.Write(ctx, []byte(text), s.deadline())
	s.writeFailed = err != nil
	return err
}

// fill waits until count bytes are unread.
func (s *shell) fill(ctx context.Context, count int, deadline time.Time) error {
	for len(s.unread) < count {
		kept := copy(s.buffer[:], s.unread)
		n, err := s.port.Read(ctx, s.buffer[kept:], deadline)
		s.unread = s.buffer[:kept+n]
		if errors.Is(err, link.ErrTimeout) {
			return fmt.Errorf("the tinySA does not answer (%w); check that it is on, with no keypad open on its display", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// until reads through a mark, and returns what came before it, valid until the next call.
func (s *shell) until(ctx context.Context, mark string) ([]byte, error) {
	deadline, suffix := s.deadline(), []byte(mark)
	for s.text = s.text[:0]; !bytes.HasSuffix(s.text, suffix); {
		err := s.fill(ctx, 1, deadline)
		if err == nil && (len(s.text) == maxText || time.Since(deadline) > s.timeout) {
			err = fmt.Errorf("%w: it does not end; check the address and its baud", errGarbled)
		}
		if err != nil {
			if ctx.Err() == nil {
				s.skip(len(s.text))
			}
			return nil, err
		}
		s.text, s.unread = append(s.text, s.unread[0]), s.unread[1:]
	}
	return s.text[:len(s.text)-len(mark)], nil
}

// greet finds the prompt on a new link, and returns what the instrument says that it is.
func (s *shell) greet(ctx context.Context) (string, error) {
	if err := s.write(ctx, "\r\n"); err != nil {
		return "", err
	}
	if _, err := s.until(ctx, prompt); err != nil {
		return "", err
	}
	reply, err := s.ask(ctx, "version")
	if err != nil {
		return "", err
	}
	device := strings.Join(strings.Fields(strings.ToValidUTF8(reply, "")), " ")
	if !strings.HasPrefix(device, "tinySA") {
		return "", fmt.Errorf("%w: the instrument is no tinySA, but %.40q; check the address", drivers.ErrRefused, device)
	}
	return device, nil
}

// resync drops late replies. The shell names an unknown command in its answer,
// and no earlier one can have had this name.
func (s *shell) resync(ctx context.Context) error {
	name := "sync" + rand.Text()[:8]
	if err := s.write(ctx, "\r"+name+"\r"); err != nil {
		return err
	}
	_, err := s.until(ctx, name+"?\r\n"+prompt)
	return err
}

// send gives a command and reads its echo.
func (s *shell) send(ctx context.Context, command string) error {
	if len(command) > maxLine {
		return fmt.Errorf("%w: %q is longer than the %d characters that a tinySA reads", drivers.ErrRefused, command, maxLine)
	}
	if !s.inStep {
		if err := s.resync(ctx); err != nil {
			return err
		}
	}
	s.busyUntil = time.Time{}
	if err := s.write(ctx, command+"\r"); err != nil {
		return err
	}
	stray, err := s.until(ctx, command+"\r\n")
	s.skip(len(stray))
	return err
}

func (s *shell) ask(ctx context.Context, command string) (string, error) {
	if err := s.send(ctx, command); err != nil {
		return "", err
	}
	reply, err := s.until(ctx, prompt)
	s.inStep = err == nil
	return string(bytes.TrimSpace(reply)), err
}

// set gives a command that is answered only when it is rejected.
func (s *shell) set(ctx context.Context, command string) error {
	reply, err := s.ask(ctx, command)
	if err == nil && reply != "" {
		usage, _, _ := strings.Cut(reply, "\r")
		return fmt.Errorf("%w: the tinySA answers %q with %.60q; give a value that this model has, or update its firmware", drivers.ErrRefused, command, usage)
	}
	return err
}

// scan fills values with hundredths of a dBm, and returns how many of them can be trusted.
func (s *shell) scan(ctx context.Context, startHz, stepHz int64, offsetDB float64, values []int16, allowed time.Duration) (int, error) {
	// The firmware divides the span by the points, and never measures the stop.
	stopHz := startHz + stepHz*int64(len(values))
	if err := s.send(ctx, fmt.Sprintf("scanraw %d %d %d", startHz, stopHz, len(values))); err != nil {
		return 0, err
	}
	s.busyUntil = time.Now().Add(allowed)
	stray, err := s.until(ctx, "{")
	if err != nil {
		return 0, err
	}
	s.skip(len(stray))
	for i := 0; ; i++ {
		if err := s.need(ctx, 1); err != nil {
			return i, err
		}
		switch marker := s.unread[0]; {
		case marker == '}' && i < len(values):
			return 0, errAborted // no prompt need follow
		case marker == '}':
			s.unread = s.unread[1:]
			stray, err := s.until(ctx, prompt)
			s.skip(len(stray))
			s.inStep = err == nil
			return i, err
		case marker != 'x' || i == len(values):
			// A byte was lost or added, and any of the values may be made of the wrong two.
			s.skip(3*i + len(s.unread))
			return 0, fmt.Errorf("%w at point %d of a scan; check the cable", errGarbled, i)
		}
		if err := s.need(ctx, 3); err != nil {
			return i, err
		}
		counts := int16(s.unread[1]) | int16(s.unread[2])<<8
		values[i], s.unread = levels.FromDB(float64(counts)/countsPerDB-offsetDB), s.unread[3:]
	}
}

// need is fill with a new deadline, as a long scan is alive while its points come.
func (s *shell) need(ctx context.Context, count int) error {
	if len(s.unread) >= count {
		return nil
	}
	return s.fill(ctx, count, s.deadline())
}

// A command without arguments prints its usage, and then its value on a line of its own.
var (
	valueLine = regexp.MustCompile(`\n *(-?\d{1,9}(?:\.\d{1,9})?) ?([mk]?)(?:Hz|dBm)?$`)
	exponents = map[string]string{"m": "e-3", "k": "e3"}
)

// value reads a setting. Old firmware does not tell some.
func (s *shell) value(ctx context.Context, command string) (reading, error) {
	reply, err := s.ask(ctx, command)
	match := valueLine.FindStringSubmatch(reply)
	if match == nil {
		return reading{}, err
	}
	value, err := strconv.ParseFloat(match[1]+exponents[match[2]], 64)
	return reading{value, true}, err
}

type reading struct {
	value float64
	known bool
}

// span is a range of frequencies, in Hz.
type span struct{ start, stop int64 }

func (s span) command() string { return fmt.Sprintf("sweep %d %d", s.start, s.stop) }

// display reads the range on the display.
func (s *shell) display(ctx context.Context) (shown span, err error) {
	reply, err := s.ask(ctx, "sweep")
	if err != nil {
		return span{}, err
	}
	if _, err := fmt.Sscanf(reply, "%d %d", &shown.start, &shown.stop); err != nil {
		s.skip(len(reply))
		return span{}, fmt.Errorf("%w: its range is %.40q", errGarbled, reply)
	}
	return shown, nil
}
