package rmtp

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"

	"rfgate/internal/frame"
)

// The layout of a packet's header.
const (
	lengthAt    = 4
	timeAt      = 6
	typeAt      = 15
	headerBytes = 16
	// maxPayloadBytes is what the 16-bit length leaves.
	maxPayloadBytes = 0xffff - (headerBytes - lengthAt)
	// dateBytes are the year, month and day at the start of the time.
	dateBytes = 4
)

const (
	// bufferBytes holds several of the largest packets, and makes reads few.
	bufferBytes = 256 << 10
	// maxLineBytes is far above any greeting or unframed result.
	maxLineBytes = 4096
)

var (
	le        = binary.LittleEndian
	startMark = []byte{0xee, 0xee, 0xee, 0xee}
)

// packet is what RMTP calls a frame. Its payload is valid until the next read.
type packet struct {
	kind frame.DataType
	// time is zero if the header holds no valid date.
	time    time.Time
	payload []byte
	// skipped counts the bytes that were given up since the packet before.
	skipped int64
}

func (p packet) stamp() frame.Stamp {
	return frame.Stamp{DeviceTime: p.time, DeviceTimeIsLocal: !p.time.IsZero()}
}

// reader cuts a server's bytes into packets, without copying them.
type reader struct {
	from   io.Reader
	buffer []byte
	unread []byte
	// skipped counts every byte that was given up, and reported those already named in a packet.
	skipped, reported int64
	// started says that a packet has come, and date is that of the last one, valid or not.
	started bool
	date    [dateBytes]byte
}

func newReader(from io.Reader) *reader {
	buffer := make([]byte, bufferBytes)
	return &reader{from: from, buffer: buffer, unread: buffer[:0]}
}

// fill reads at least one more byte.
func (r *reader) fill() error {
	if len(r.unread) == 0 || cap(r.unread) < bufferBytes/2 {
		r.unread = r.buffer[:copy(r.buffer, r.unread)]
	}
	n, err := io.ReadAtLeast(r.from, r.unread[len(r.unread):cap(r.unread)], 1)
	r.unread = r.unread[:len(r.unread)+n]
	return err
}

func (r *reader) skip(n int) {
	r.unread = r.unread[n:]
	r.skipped += int64(n)
}

// line returns the next line, or as much as a line can be.
func (r *reader) line() ([]byte, error) {
	for {
		if err := otherDialect(r.unread); err != nil {
			return nil, err
		}
		line, rest, found := bytes.Cut(r.unread, []byte{'\n'})
		if found || len(line) > maxLineBytes {
			r.unread = r.unread[len(r.unread)-len(rest):]
			return line, nil
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
}

// next returns the next packet, after any garbage. When a reply is due, an
// unframed one is returned as a result packet.
func (r *reader) next(replyDue bool) (packet, error) {
	for {
		if !r.started {
			if err := otherDialect(r.unread); err != nil {
				return packet{}, err
			}
		}
		switch {
		case replyDue && (hasPrefixFold(r.unread, "RESULT:") || hasPrefixFold(r.unread, "RMTP:")):
			line, err := r.line()
			return packet{kind: frame.TypeResult, payload: line}, err
		case len(r.unread) < headerBytes || !r.started && mayBeOtherDialect(r.unread):
			if err := r.fill(); err != nil {
				return packet{}, err
			}
		case isHeader(r.unread) && (r.skipped == r.reported || hasKnownType(r.unread)):
			if p, whole, err := r.take(); whole || err != nil {
				return p, err
			}
		case replyDue:
			r.skip(1)
		default:
			r.skip(1 + indexOrEnd(r.unread[1:], startMark[0]))
		}
	}
}

// take reads the packet whose header comes next. RMTP has no checksum, so the
// only sign of a packet that was cut short, or of a false start mark, is another
// header within it. What precedes that header is then skipped.
func (r *reader) take() (p packet, whole bool, err error) {
	size := lengthAt + int(le.Uint16(r.unread[lengthAt:]))
	for searched := 1; ; {
		window := r.unread[:min(len(r.unread), size+headerBytes-1)]
		if at := r.findHeader(window, searched); at >= 0 {
			r.skip(at)
			return packet{}, false, nil
		}
		if len(window) >= size {
			break
		}
		searched = max(1, len(window)-headerBytes+1)
		if err := r.fill(); err != nil {
			return packet{}, false, err
		}
	}
	p = packet{
		kind:    frame.DataType(r.unread[typeAt]),
		time:    parseTime(r.unread[timeAt:]),
		payload: r.unread[headerBytes:size],
		skipped: r.skipped - r.reported,
	}
	r.started, r.date, r.reported = true, [dateBytes]byte(r.unread[timeAt:]), r.skipped
	r.unread = r.unread[size:]
	return p, true, nil
}

// findHeader is strict, because two levels of -43.70 dB also spell the start mark.
func (r *reader) findHeader(window []byte, from int) int {
	for ; ; from++ {
		at := bytes.Index(window[from:], startMark)
		if from += at; at < 0 || len(window)-from < headerBytes {
			return -1
		}
		h := window[from:]
		if isHeader(h) && hasKnownType(h) && (!parseTime(h[timeAt:]).IsZero() || r.started && [dateBytes]byte(h[timeAt:]) == r.date) {
			return from
		}
	}
}

func isHeader(b []byte) bool {
	return bytes.HasPrefix(b, startMark) && le.Uint16(b[lengthAt:]) >= headerBytes-lengthAt
}

func hasKnownType(header []byte) bool {
	return frame.DataType(header[typeAt]) <= frame.TypeChannelAudio
}

func indexOrEnd(b []byte, c byte) int {
	if at := bytes.IndexByte(b, c); at >= 0 {
		return at
	}
	return len(b)
}

func hasPrefixFold(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && bytes.EqualFold(b[:len(prefix)], []byte(prefix))
}

// parseTime reads the 9 bytes of a header's time, as if they were UTC.
func parseTime(b []byte) time.Time {
	year, month, day, milli := int(le.Uint16(b)), time.Month(b[2]), int(b[3]), int(le.Uint16(b[7:]))
	if year < 2000 || year > 2100 || month < time.January || month > time.December || b[4] > 23 || b[5] > 59 || b[6] > 59 || milli > 999 {
		return time.Time{}
	}
	t := time.Date(year, month, day, int(b[4]), int(b[5]), int(b[6]), milli*int(time.Millisecond), time.UTC)
	if t.Day() != day {
		return time.Time{}
	}
	return t
}

// reject counts the last packet as garbage, along with what was skipped before it.
func (r *reader) reject(p packet) {
	r.reported -= p.skipped
	r.skipped += int64(headerBytes + len(p.payload))
}
