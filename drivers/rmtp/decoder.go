package rmtp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// ErrBadFrame marks stored bytes that gave no measurement. A Decoder goes on after it.
var ErrBadFrame = errors.New("bad RMTP frame")

// Decoder makes measurements of stored frames, as the driver does of live ones. It serves the
// frames of one measurement, in the order in which they came, and one goroutine.
//
// A measurement is emitted once it is whole, so a sweep of several frames may come out of a
// later Decode than the one that began it. Its DeviceTime is that of its first frame: the
// digits of the server's clock as if they were UTC, or zero if the frame holds no valid date.
// Frames of every nDataType are emitted. As ever, emit may keep nothing but the Setup.
type Decoder struct {
	feed *feed
	emit drivers.Emit
	// emitErr tells an error of emit's from a fault in the frames.
	emitErr error
	// answered is the channel that the last frame was a result for, if any.
	answered *channel

	stored bytes.Reader
	in     *reader
}

// NewDecoder returns a Decoder for a function's frames.
//
// Parameters may be empty, or are the task's, like "startfreq=88MHz,stopfreq=108MHz,step=25kHz".
// They serve until device parameters (type 7) come. They also stand in for a description header
// (type 6) until one comes, except in FIXFQ, WB_FQ and WB_DF, whose data they do not explain.
// Levels are then taken to be in dBµV, and the Setup's Other has unit=assumed.
func NewDecoder(function frame.Function, parameters string, emit drivers.Emit) (*Decoder, error) {
	f, known := functions[function]
	if !known {
		return nil, fmt.Errorf("RMTP has no function %q; use one of %v", function, frame.Functions)
	}
	d := &Decoder{emit: emit}
	d.feed = newFeed(request{function: f}, func(m *drivers.Measurement) error {
		d.emitErr = d.emit(m)
		return d.emitErr
	}, login{}, slog.New(slog.DiscardHandler))
	main := d.feed.main
	main.reset(parsePairs(trim(parameters)))
	if implied, enough := impliedDescription(function, main.reported); enough {
		main.header, main.description = []byte{}, implied
		_ = main.rebuild() // there is no sweep to emit
	}
	return d, nil
}

// Decode takes one or more whole frames, each with its start mark, and keeps none of the bytes.
// An error from emit ends it, and is returned as it is. Otherwise it takes every frame that it
// can, and returns the first fault, which wraps ErrBadFrame.
func (d *Decoder) Decode(frames []byte) error {
	if d.in == nil {
		d.in = newReader(&d.stored)
	}
	d.stored.Reset(frames)
	*d.in = reader{from: &d.stored, buffer: d.in.buffer, unread: d.in.buffer[:0]}
	var first error
	faults := func(at int64, why error) error {
		first = cmp.Or(first, fmt.Errorf("%w at byte %d: %w", ErrBadFrame, at, why))
		return nil
	}
	for in := (storedReader{reader: d.in, fault: faults}); ; {
		p, at, err := in.packet()
		if errors.Is(err, io.EOF) {
			return first
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrBadFrame, err)
		}
		if fault, err := d.take(p); err != nil {
			return err
		} else if fault != nil {
			_ = faults(at, fault)
		}
	}
}

// Pending reports whether a sweep has begun and is not yet emitted.
func (d *Decoder) Pending() bool { return d.feed.main.filled > 0 }

// Flush emits the sweep in progress, if any, with the rest of its bins missing.
func (d *Decoder) Flush() error { return d.feed.main.flush() }

// Head is the part of a measurement that later frames cannot change: of a sweep the bins of its
// first frame, and of any other everything. It may be called from emit, to number the measurement.
func (d *Decoder) Head(m *drivers.Measurement) frame.Content {
	if main := d.feed.main; m == &main.emitted {
		return frame.Content{Levels: main.head}
	}
	return m.Content
}

var (
	errUndescribed = errors.New("data with no description header before it; the frames that began the measurement are missing")
	errMisfit      = errors.New("the frame does not fit the measurement's description; check the function")
	errDescription = errors.New("the description header is damaged, or of another function or dialect; its data is skipped until a good one comes")
)

// take returns the packet's own fault, or else emit's error.
func (d *Decoder) take(p packet) (fault, err error) {
	t := d.feed.main
	if d.emitErr = nil; d.feed.wideband {
		t = d.followChannels(p)
	}
	if err := d.feed.take(p); err == nil || d.emitErr != nil {
		return nil, err
	}
	d.feed.skipped += int64(headerBytes + len(p.payload))
	switch {
	case p.kind == frame.TypeDescription:
		err = t.flush()
		t.reset(t.reported)
		return errDescription, err
	case p.kind == frame.TypeData && !t.isDescribed():
		return errUndescribed, nil
	}
	return errMisfit, nil
}

// idleID is that of a channel which is neither starting nor described. No data can bear it.
const idleID = 1

// followChannels starts the channels that live would have been asked for. It returns the track that a description is for.
func (d *Decoder) followChannels(p packet) *track {
	f := d.feed
	switch {
	case p.kind == frame.TypeResult:
		d.answered = nil
		if name := parseResult(decodeText(p.payload)).channel; name != "" {
			d.answered = d.channel(name)
		}
	case p.kind == frame.TypeDeviceParameters:
		c, pairs := d.answered, parsePairs(decodeText(p.payload))
		d.answered = nil
		if pairs["startfreq"] != "" {
			c = nil
		} else if c == nil && pairs["frequency"] != "" {
			c = d.channel("") // its description will name it
		}
		d.assign(c, 0)
	case p.kind == frame.TypeDescription && len(p.payload) > 1 && p.payload[1] > widebandID:
		c := d.channel(decodeText(p.payload[min(len(p.payload), channelDescriptionBytes):]))
		if starting := f.starting(); starting != nil && starting != c {
			c.reset(starting.reported)
		}
		d.assign(nil, 0)
		d.assign(c, p.payload[1])
		d.answered = nil
		return c.track
	}
	return f.main
}

// assign takes an id from the channel that has it, and gives it to c unless that is nil.
func (d *Decoder) assign(c *channel, id byte) {
	if other := d.feed.withID(id); other != nil {
		other.id = idleID
	}
	if c != nil {
		c.id = id
	}
}

func (d *Decoder) channel(wireName string) *channel {
	f := d.feed
	if c := f.named(wireName); c != nil {
		return c
	}
	if len(f.channels) > maxChannels { // more than there are ids, so one has none
		unused := slices.IndexFunc(f.channels, func(c *channel) bool { return c.id <= idleID })
		f.channels = slices.Delete(f.channels, unused, unused+1)
	}
	c := f.startChannel(channelRequest{name: unescape(wireName), wireName: wireName, audio: true})
	c.id = idleID
	return c
}
