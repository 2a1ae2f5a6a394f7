package rmtp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

// Recording reads RMTP's recording files: X-0.dat is a header, and X-1.dat and on hold the frames.
var Recording = source.Format{Name: "RMTP recording", Recognises: isRecording, Read: readRecording}

// The layout of a recording's header. The parameter string follows it.
const (
	centerAt, taskAt, functionAt, stationAt = 6, 14, 24, 29
	positionAt, countAt, startAt, endAt     = 37, 45, 49, 63
	recordingHeaderBytes                    = 77
	maxParameterBytes                       = 4000
)

const (
	// maxLeadBytes of damage may precede a file's first frame. The first file in a tar archive lies further in.
	maxLeadBytes = 256
	// maxUndecided is how many packets may pass before those of a recording without a header must have shown their function.
	maxUndecided = 512
)

var recordingMark = []byte("RMTP\x01\x01")

func isRecording(head []byte) bool {
	return bytes.HasPrefix(head, recordingMark) || new(reader).findHeader(head[:min(len(head), maxLeadBytes)], 0) >= 0
}

// recording is the state of a reading, which passes from one part to the next.
type recording struct {
	sink  source.Sink
	clock source.WallClock
	// record has the header's fields filled in.
	record source.Record
	// decoder is nil until the function is known. Meanwhile packets wait in undecided.
	decoder   *Decoder
	undecided []packet
	// noHeader is the error if they never show it.
	noHeader error
	// A sweep is numbered apart from what comes between its packets, or its number would depend on when it ends.
	numberers map[numbered]*source.Numberer
	// at is the offset of the packet that is being read.
	at int64
}

type numbered struct {
	channel string
	data    bool
}

func readRecording(in io.Reader, file source.File, sink source.Sink) error {
	if file.Zone == nil {
		return fmt.Errorf("an RMTP recording: %w", source.ErrNoZone)
	}
	part := partOf(file.Path)
	r, err := part.begin(file.Zone)
	if err != nil {
		return err
	}
	r.sink = sink
	if siblings := part.siblings(); part.number > 1 && !siblings[part.number-1].holdsAnything() && siblings[0].holdsAnything() {
		if err := r.skip(0, fmt.Errorf("part %d, which comes before it, is missing or empty; put it in the same folder, and import again", part.number-1)); err != nil {
			return err
		}
	}
	size, err := r.read(in)
	switch {
	case err != nil:
		return err
	case part.siblings()[part.number+1].holdsAnything():
		// A sweep in progress is the next part's, so that it comes out once, and whole.
		part.leave(r, size)
		return nil
	case len(r.undecided) > 0:
		return r.noHeader
	case r.decoder == nil:
		return nil
	}
	r.record.Unfinished = true
	return r.decoder.Flush()
}

// holdsAnything is false for a part that is not there, or that its recorder has only just made.
func (p part) holdsAnything() bool {
	ending, exists := p.ending(nil)
	return exists && ending.size > 0
}

func (r *recording) skip(at int64, why error) error { return r.sink.Skip(byteAt(at), why) }

func byteAt(offset int64) string { return "byte " + strconv.FormatInt(offset, 10) }

// read takes a file of headers, frames or both, and returns its size.
func (r *recording) read(from io.Reader) (int64, error) {
	in := storedReader{reader: newReader(from), fault: r.skip}
	for {
		err := in.await(func() bool { return len(in.unread) >= len(recordingMark) })
		if err == nil && bytes.HasPrefix(in.unread, recordingMark) {
			err = r.readHeader(&in)
		} else if err == nil {
			var p packet
			if p, r.at, err = in.packet(); errors.Is(err, io.EOF) {
				return in.offset, nil
			} else if err == nil {
				err = r.take(p)
			}
		}
		if err != nil {
			return 0, err
		}
	}
}

// await reads until there is enough, or no more.
func (r *storedReader) await(enough func() bool) error {
	for !enough() {
		if err := r.fill(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *storedReader) consume(n int) []byte {
	taken := r.unread[:n]
	r.unread, r.offset = r.unread[n:], r.offset+int64(n)
	return taken
}

func (r *recording) readHeader(in *storedReader) error {
	if r.decoder != nil { // several recordings in one stream
		if err := r.decoder.Flush(); err != nil {
			return err
		}
	}
	if err := in.await(func() bool { return len(in.unread) >= recordingHeaderBytes }); err != nil {
		return err
	} else if len(in.unread) < recordingHeaderBytes {
		return fmt.Errorf("the recording's header has %d of its %d bytes; copy the file again", len(in.unread), recordingHeaderBytes)
	}
	r.at = in.offset
	h := in.consume(recordingHeaderBytes)
	function, err := frame.ParseFunction(padded(h[functionAt:stationAt]))
	if err != nil {
		return fmt.Errorf("the recording's header is damaged, or a vendor's own: %w", err)
	}
	r.record = source.Record{
		Function: function, OrderingCenter: padded(h[centerAt:taskAt]), Task: padded(h[taskAt:functionAt]), Station: padded(h[stationAt:positionAt]),
	}
	r.decoder, r.undecided, r.numberers = nil, nil, nil
	if position := parsePosition(h[positionAt:countAt]); position != nil {
		start, _ := time.Parse("20060102150405", string(h[startAt:endAt])) // put reports a zero time
		content := frame.Content{Stamp: packet{time: start}.stamp(), Position: position}
		if err := r.put(&drivers.Measurement{Type: frame.TypePosition, Setup: &drivers.Setup{}, Content: content}); err != nil {
			return err
		}
	}

	// The parameters have no length: they end where frames, another header or the file does.
	end := 0
	err = in.await(func() bool {
		end = min(len(in.unread), maxParameterBytes+len(recordingMark))
		for _, mark := range [][]byte{startMark, recordingMark} {
			if at := bytes.Index(in.unread[:end], mark); at >= 0 {
				end = at
			}
		}
		return end < len(in.unread)
	})
	if err == nil {
		r.decoder, err = NewDecoder(function, padded(in.consume(end)), r.put)
	}
	return err
}

func (r *recording) take(p packet) error {
	if r.decoder == nil {
		return r.decide(p)
	}
	fault, err := r.decoder.take(p)
	if fault != nil && err == nil {
		return r.skip(r.at, fault)
	}
	return err
}

// decide holds the packets of a recording without a header, until they fit one function only.
func (r *recording) decide(p packet) error {
	p.payload = bytes.Clone(p.payload)
	if r.undecided = append(r.undecided, p); len(r.undecided) > maxUndecided {
		return r.noHeader
	}
	if p.kind != frame.TypeData {
		return nil
	}
	if r.record.Function = onlyFunction(r.undecided); r.record.Function == "" {
		return nil
	}
	held := r.undecided
	r.undecided = nil
	r.decoder, _ = NewDecoder(r.record.Function, "", r.put)
	for _, p := range held {
		if err := r.take(p); err != nil {
			return err
		}
	}
	return nil
}

func (r *recording) put(m *drivers.Measurement) (err error) {
	if m.DeviceTime.IsZero() {
		return r.skip(r.at, errors.New("its time is no valid date"))
	}
	if r.record.Time, err = r.clock.Resolve(m.DeviceTime); err != nil {
		return r.skip(r.at, err)
	}
	head := m.Content
	if r.decoder != nil {
		head = r.decoder.Head(m)
	}
	if r.numberers == nil || len(r.numberers) > 4*maxChannels {
		r.numberers = map[numbered]*source.Numberer{}
	}
	key := numbered{m.Setup.Channel, m.Type == frame.TypeData}
	if r.numberers[key] == nil {
		r.numberers[key] = &source.Numberer{}
	}
	r.record.Measurement, r.record.Sequence = *m, r.numberers[key].Next(r.record.Time, &head)
	return source.Deliver(r.sink, &r.record, func() string { return byteAt(r.at) })
}

func missingHeader(name string) error {
	return fmt.Errorf("these frames do not show their function by themselves; they need their header, %s", cmp.Or(name, "the file whose name ends in -0.dat, before them"))
}
