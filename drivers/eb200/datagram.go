package eb200

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"rfgate/internal/frame/levels"
)

var magic = []byte{0x00, 0x0e, 0xb2, 0x00}

const (
	datagramHeaderBytes = 16
	// maxDatagramBytes is four times what UDP can carry, since wide attributes on TCP may be larger.
	maxDatagramBytes = 256 << 10
)

const (
	tagFScan = 101
	tagMScan = 201
	tagDScan = 301
	tagAudio = 401
	tagIFPan = 501
	tagCW    = 801
	tagPScan = 1201
	tagDFPan = 1401
	// Tags from firstWideTag on have longer fields. The wide twin of a tag is wideTwin above it.
	firstWideTag = 5000
	wideTwin     = 10000
)

// Each of these flags adds an array to an attribute's data.
const (
	flagLevel         = 0x1
	flagOffset        = 0x2
	flagFieldStrength = 0x4
	flagDFLevel       = 0x800
	flagAzimuth       = 0x1000
	flagQuality       = 0x2000
	flagFrequencyLow  = 0x20000
	flagFrequencyHigh = 0x200000
	// fourByteFlags are the offset, three FM deviations, the bandwidth and the frequency.
	fourByteFlags = flagOffset | 0x40 | 0x80 | 0x100 | 0x400 | flagFrequencyLow | flagFrequencyHigh
	knownArrays   = flagFrequencyHigh<<1 - 1

	flagLittleEndian = 0x20000000
	flagSquelched    = 0x40000000
)

// endOfSweep is the level of the extra item that follows a sweep's last bin.
const endOfSweep = 2000

// fields are bytes in an attribute's own order. What lies past their end reads as
// zero, since headers grow with the firmware.
type fields struct {
	bytes  []byte
	little bool
}

func (f fields) has(end int) bool { return end <= len(f.bytes) }

func (f fields) i16(at int) int16 {
	switch {
	case !f.has(at + 2):
		return 0
	case f.little:
		return int16(binary.LittleEndian.Uint16(f.bytes[at:]))
	}
	return int16(binary.BigEndian.Uint16(f.bytes[at:]))
}

func (f fields) u32(at int) uint32 {
	switch {
	case !f.has(at + 4):
		return 0
	case f.little:
		return binary.LittleEndian.Uint32(f.bytes[at:])
	}
	return binary.BigEndian.Uint32(f.bytes[at:])
}

func (f fields) u64(at int) uint64 {
	switch {
	case !f.has(at + 8):
		return 0
	case f.little:
		return binary.LittleEndian.Uint64(f.bytes[at:])
	}
	return binary.BigEndian.Uint64(f.bytes[at:])
}

// hz joins the two words of a frequency.
func (f fields) hz(lowAt, highAt int) float64 {
	return float64(uint64(f.u32(highAt))<<32 | uint64(f.u32(lowAt)))
}

func (f fields) time(at int) time.Time {
	if nanoseconds := f.u64(at); nanoseconds > 0 && nanoseconds <= math.MaxInt64 {
		return time.Unix(0, int64(nanoseconds)).UTC()
	}
	return time.Time{}
}

// attribute is one tagged part of a datagram.
type attribute struct {
	tag, items   int
	flags        uint32
	header, data fields
}

// attributeBytes gives the size that an attribute claims, or 0 if too little of it is there to tell.
func attributeBytes(b []byte) int64 {
	switch {
	case len(b) >= 4 && binary.BigEndian.Uint16(b) < firstWideTag:
		return 4 + int64(binary.BigEndian.Uint16(b[2:]))
	case len(b) >= 8:
		return 24 + int64(binary.BigEndian.Uint32(b[4:]))
	}
	return 0
}

func parseAttribute(b []byte) (a attribute, ok bool) {
	head := fields{bytes: b}
	a.tag = int(uint16(head.i16(0)))
	var items, start, headerBytes int64
	if a.tag >= firstWideTag {
		items, headerBytes, a.flags, start = int64(head.u32(24)), int64(head.u32(32)), head.u32(36), 60
	} else {
		items, headerBytes, a.flags, start = int64(head.i16(4)), int64(uint8(head.i16(6))), head.u32(8), 12
	}
	if start+headerBytes > int64(len(b)) || items < 0 || items > maxDatagramBytes {
		return a, false
	}
	if a.tag > wideTwin {
		a.tag -= wideTwin
	}
	little := a.flags&flagLittleEndian != 0
	a.items, a.header, a.data = int(items), fields{b[start : start+headerBytes], little}, fields{b[start+headerBytes:], little}
	return a, true
}

// parseDatagram appends a datagram's attributes to dst. It ignores the size field, which old models leave zero.
func parseDatagram(dst []attribute, b []byte) (sequence uint16, attributes []attribute, ok bool) {
	if len(b) <= datagramHeaderBytes || !bytes.HasPrefix(b, magic) {
		return 0, dst, false
	}
	for rest := b[datagramHeaderBytes:]; len(bytes.TrimLeft(rest, "\x00")) > 0; {
		size := attributeBytes(rest)
		if size == 0 || size > int64(len(rest)) {
			return 0, dst, false
		}
		a, ok := parseAttribute(rest[:size])
		if !ok {
			return 0, dst, false
		}
		dst, rest = append(dst, a), rest[size:]
	}
	return binary.BigEndian.Uint16(b[8:]), dst, true
}

// array returns a flag's values, if all of them are there. Arrays follow one another in rising bit order.
func (a *attribute) array(flag uint32) (fields, bool) {
	start, end := 0, 0
	for bit := uint32(1); bit <= flag; bit <<= 1 {
		if a.flags&bit == 0 {
			continue
		}
		start, end = end, end+2*a.items
		if bit&fourByteFlags != 0 {
			end += 2 * a.items
		}
	}
	if a.flags&flag == 0 || !a.data.has(end) {
		return fields{}, false
	}
	return fields{a.data.bytes[start:end], a.data.little}, true
}

// spectrum returns the levels of a panorama. Newer models send them under a flag of their own.
func (a *attribute) spectrum() (fields, bool) {
	if a.flags&flagSquelched != 0 {
		return fields{}, false // bins are left out, so a place no longer gives a frequency
	}
	if a.flags&knownArrays == 0 && a.data.has(2*a.items) {
		return fields{a.data.bytes[:2*a.items], a.data.little}, true
	}
	return a.array(flagLevel)
}

// hundredths converts tenths. The codes for "no measurement" do not fit, and so are missing.
func hundredths(tenths int16) int16 {
	if tenths > math.MaxInt16/10 || tenths < math.MinInt16/10 {
		return levels.Missing
	}
	return tenths * 10
}

// splitStream finds the next datagram of a TCP stream. It returns how many bytes
// of garbage come first, and the datagram's size, which is 0 until all of it is there.
func splitStream(data []byte) (garbage, size int) {
	const enoughToJudge, magicAndVersion = datagramHeaderBytes + 8, 8
	for {
		at := bytes.Index(data[garbage:], magic)
		if at < 0 {
			return max(garbage, len(data)-len(magic)+1), 0
		}
		garbage += at
		rest := data[garbage:]
		if len(rest) < enoughToJudge {
			return garbage, 0
		}
		claimed := int64(binary.BigEndian.Uint32(rest[12:]))
		if claimed > maxDatagramBytes || claimed < datagramHeaderBytes+attributeBytes(rest[datagramHeaderBytes:]) {
			garbage++
			continue
		}
		if claimed > int64(len(rest)) {
			return garbage, 0
		}
		// A datagram that was cut short would take the next one's header for levels.
		next := bytes.Index(rest[1:claimed], rest[:magicAndVersion])
		if next < 0 {
			return garbage, int(claimed)
		}
		garbage += 1 + next
	}
}
