package eb200sim

import (
	"encoding/binary"
	"maps"
	"slices"
)

const (
	bitLevel    = 1 << 0
	bitOffset   = 1 << 1
	bitStrength = 1 << 2
	bitDFLevel  = 1 << 11
	bitAzimuth  = 1 << 12
	bitQuality  = 1 << 13
	bitChannel  = 1 << 16
	bitLow      = 1 << 17
	bitAudio    = 1 << 18
	bitHigh     = 1 << 21
	// The real bit of "IFPan1" is not published. This one is otherwise unused.
	bitPanorama = 1 << 24
	bitSwap     = 1 << 29
	bitHeader   = 1 << 31
)

// packet is an attribute before it is coded for a destination.
type packet struct {
	tag   string
	items int
	// header holds fixed-size numbers by their offset. Those past headerBytes are left out.
	header      map[int]any
	headerBytes int
	// arrays holds slices of int16 or uint32 by their flag.
	arrays map[uint32]any
}

// encode returns nil if the destination has asked for none of the packet's arrays.
func (p *packet) encode(g generation, to *slot) []byte {
	var order binary.ByteOrder = binary.BigEndian
	flags := to.flags & bitSwap
	if flags != 0 {
		order = binary.LittleEndian
	}
	var body []byte
	if to.flags&bitHeader != 0 && p.headerBytes > 0 {
		flags |= bitHeader
		body = make([]byte, p.headerBytes)
		for at, value := range p.header {
			if at+binary.Size(value) <= len(body) {
				_, _ = binary.Encode(body[at:], order, value) // it fits
			}
		}
	}
	headerBytes := len(body)
	for _, bit := range slices.Sorted(maps.Keys(p.arrays)) {
		if to.flags&bit != 0 || bit == bitAudio {
			flags |= bit
			body, _ = binary.Append(body, order, p.arrays[bit]) // its type has a fixed size
		}
	}
	if len(body) == headerBytes {
		return nil
	}
	to.sequence++
	be, tag := binary.BigEndian, tagNumbers[p.tag]
	wide := g == current && p.tag == "PSC"
	b := make([]byte, 28, 76+len(body))
	be.PutUint32(b, 0x000eb200)
	be.PutUint32(b[4:], [...]uint32{0x27, 0x30, 0x40, 0x60}[g]<<16|2)
	be.PutUint16(b[8:], uint16(to.sequence))
	if wide {
		b = b[:76]
		be.PutUint16(b[16:], tag+10000)
		be.PutUint32(b[20:], uint32(36+len(body)))
		be.PutUint32(b[40:], uint32(p.items))
		be.PutUint32(b[48:], uint32(headerBytes))
		be.PutUint32(b[52:], flags)
	} else {
		be.PutUint16(b[16:], tag)
		be.PutUint16(b[18:], uint16(8+len(body)))
		be.PutUint16(b[20:], uint16(p.items))
		b[23] = byte(headerBytes)
		be.PutUint32(b[24:], flags)
	}
	if g == miniport {
		b[22] = 0x77
	} else if g >= rack {
		be.PutUint16(b[10:], uint16(to.sequence>>16))
		be.PutUint32(b[12:], uint32(len(b)+len(body)))
	}
	return append(b, body...)
}
