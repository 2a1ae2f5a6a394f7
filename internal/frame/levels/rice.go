package levels

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	// blockLength values share a Rice parameter: short enough to follow a band's
	// change from noise to carriers, long enough that its 4 bits cost little.
	blockLength = 32
	// escapeQuotient zeros announce a plain 16-bit error, which bounds a code at 32 bits.
	escapeQuotient = 16
	// fractionBits is the precision of the running average.
	fractionBits = 8
	// maxDecay is the slowest average: each value moves it by 1/2^decay of the error.
	maxDecay = 7
)

// predictor is the leaky average, with half a unit added so that shifting rounds it.
type predictor int32

func newPredictor(first uint16) predictor {
	return predictor(first)<<fractionBits + 1<<(fractionBits-1)
}

func (p predictor) guess() uint16 { return uint16(p >> fractionBits) }

func (p predictor) after(v uint16, decay uint8) predictor {
	return p + (newPredictor(v)-p)>>(decay&maxDecay)
}

// miss is the zigzag-coded error of the guess, modulo 2^16.
func (p predictor) miss(v uint16) uint16 {
	e := int16(v - p.guess())
	return uint16(e<<1 ^ e>>15)
}

// bestDecay tries a fast, a middling and a slow average on samples of the sweep.
// Smooth traces want the first, unaveraged noise the last.
func bestDecay(steps []uint16) uint8 {
	const sampleLength, sampleEvery = 64, 256
	var cost0, cost1, cost3 int
	for at := 0; at < len(steps); at += sampleEvery {
		sample := steps[at:min(at+sampleLength, len(steps))]
		p0 := newPredictor(sample[0])
		p1, p3 := p0, p0
		for _, v := range sample {
			cost0 += int(p0.miss(v))
			cost1 += int(p1.miss(v))
			cost3 += int(p3.miss(v))
			p0, p1, p3 = p0.after(v, 0), p1.after(v, 1), p3.after(v, 3)
		}
	}
	switch min(cost0, cost1, cost3) {
	case cost0:
		return 0
	case cost1:
		return 1
	}
	return 3
}

// riceEncode codes steps into the memory of buffer.
func riceEncode(buffer []byte, steps []uint16, decay uint8) []byte {
	room := 5*len(steps) + 16
	w := bitWriter{out: slices.Grow(buffer[:0], room)[:room]}
	p := newPredictor(steps[0])
	var misses [blockLength]uint16
	for block := range slices.Chunk(steps, blockLength) {
		var sum uint32
		p, sum = predictBlock(misses[:len(block)], block, p, decay)
		w.writeBlock(misses[:len(block)], riceParameter(sum, uint32(len(block))))
	}
	return w.out[:w.at+int(w.count+7)/8]
}

func predictBlock(misses, block []uint16, p predictor, decay uint8) (next predictor, sum uint32) {
	misses = misses[:len(block)]
	for i, v := range block {
		misses[i] = p.miss(v)
		sum += uint32(misses[i])
		p = p.after(v, decay)
	}
	return p, sum
}

// riceParameter is the base-2 logarithm of the mean, which suits a geometric distribution.
func riceParameter(sum, count uint32) uint {
	return uint(bits.Len32(min(sum/count, math.MaxUint16) >> 1))
}

// bitWriter packs bits, least significant first.
type bitWriter struct {
	out     []byte
	at      int
	pending uint64
	count   uint
}

func (w *bitWriter) writeBlock(misses []uint16, k uint) {
	out, at := w.out, w.at
	pending, count := w.pending|uint64(k)<<w.count, w.count+4
	one := uint64(1) << (k & 15)
	for _, miss := range misses {
		quotient := uint(miss) >> (k & 15)
		code, length := (uint64(miss)&(one-1)<<1|1)<<(quotient&63), quotient+1+k
		if quotient >= escapeQuotient {
			code, length = uint64(miss)<<escapeQuotient, escapeQuotient+16
		}
		pending |= code << (count & 63)
		count += length
		binary.LittleEndian.PutUint64(out[at:at+8], pending)
		at += int(count >> 3)
		pending >>= count & 56
		count &= 7
	}
	w.at, w.pending, w.count = at, pending, count
}

// riceDecode fills values, and reports whether coded held exactly that many.
func riceDecode(values []int16, coded []byte, decay uint8, first, step uint32) bool {
	const blockRoom = blockLength*4 + 16 // the longest block, and the reader's look-ahead
	var padded [blockRoom]byte
	p := newPredictor(uint16(first / step))
	base := uint16(first%step) ^ 0x8000
	position := uint(0)
	for block := range slices.Chunk(values, blockLength) {
		if position > 8*uint(len(coded)) {
			return false
		}
		rest := coded[position/8:]
		if len(rest) < blockRoom {
			clear(padded[copy(padded[:], rest):])
			rest = padded[:]
		}
		position = position&^7 + readBlock(block, rest, position&7)
		for i, miss := range block {
			v := p.guess() + (uint16(miss)>>1 ^ -(uint16(miss) & 1))
			p = p.after(v, decay)
			block[i] = int16(v*uint16(step) + base)
		}
	}
	return (position+7)/8 == uint(len(coded))
}

// readBlock reads a block's errors from a bit position on, and returns the position after them.
func readBlock(misses []int16, coded []byte, position uint) uint {
	window := binary.LittleEndian.Uint64(coded) >> position
	k := uint(window & 15)
	window >>= 4
	at, count := 7, 56-position-4
	mask := uint64(1)<<k - 1
	for i := range misses {
		window |= binary.LittleEndian.Uint64(coded[at:at+8]) << (count & 63)
		at += int(63-count) >> 3
		count |= 56
		quotient := uint(bits.TrailingZeros64(window | 1<<escapeQuotient))
		miss, length := uint64(quotient)<<k|window>>((quotient+1)&63)&mask, quotient+1+k
		if quotient == escapeQuotient {
			miss, length = window>>escapeQuotient, escapeQuotient+16
		}
		misses[i] = int16(miss)
		window >>= length & 63
		count -= length
	}
	return 8*uint(at) - count
}
