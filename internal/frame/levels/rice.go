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
	// blockRoom holds the longest block, and the word that is read or written beyond it.
	blockRoom = blockLength*4 + 16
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

func (p predictor) toward(next predictor, decay uint8) predictor {
	return p + (next-p)>>(decay&maxDecay)
}

// distance is about half the miss, and quicker to find.
func (p predictor) distance(v uint16) int32 {
	e := int32(v) - int32(p>>fractionBits)
	return max(e, -e)
}

// miss is the zigzag-coded error of the guess, modulo 2^16.
func (p predictor) miss(v uint16) uint16 {
	e := int16(v - p.guess())
	return uint16(e<<1 ^ e>>15)
}

// bestDecay tries a fast, a middling and a slow average on samples of the sweep.
// Smooth traces want the first, unaveraged noise the last.
func bestDecay(steps []uint16) uint8 {
	const sampleLength, sampleEvery = 32, 224
	var cost0, cost1, cost3 int32
	for at := 0; at < len(steps); at += sampleEvery * (1 + at>>12) { // a long sweep needs no more samples in proportion
		sample := steps[at:min(at+sampleLength, len(steps))]
		p0 := newPredictor(sample[0])
		p1, p3 := p0, p0
		for _, v := range sample {
			next := newPredictor(v)
			cost0, cost1, cost3 = cost0+p0.distance(v), cost1+p1.distance(v), cost3+p3.distance(v)
			p0, p1, p3 = next, p1.toward(next, 1), p3.toward(next, 3)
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

// riceEncode appends the coded steps to dst, and spoils them.
func riceEncode(dst []byte, steps []uint16, decay uint8) []byte {
	p := newPredictor(steps[0])
	var pending uint64
	var count uint
	for len(steps) > 0 {
		block := steps[:min(blockLength, len(steps))]
		var sum uint32
		p, sum = predictBlock(block, p, decay)
		k := riceParameter(sum, uint32(len(block)))
		dst = slices.Grow(dst, blockRoom)
		var written uint
		written, pending, count = writeBlock((*[blockRoom]byte)(dst[len(dst):cap(dst)]), block, k, pending|uint64(k)<<count, count+4)
		dst, steps = dst[:len(dst)+int(written)], steps[len(block):]
	}
	if count > 0 {
		dst = append(dst, byte(pending))
	}
	return dst
}

// predictBlock replaces each value by its miss.
func predictBlock(block []uint16, p predictor, decay uint8) (next predictor, sum uint32) {
	for i, v := range block {
		miss := p.miss(v)
		block[i], sum, p = miss, sum+uint32(miss), p.toward(newPredictor(v), decay)
	}
	return p, sum
}

// riceParameter is the base-2 logarithm of the mean, which suits a geometric distribution.
func riceParameter(sum, count uint32) uint {
	return uint(bits.Len32(min(sum/count, math.MaxUint16) >> 1))
}

// codeOf returns a miss's bits, least significant first, above a byte that holds their number.
func codeOf(miss uint16, k uint) uint64 {
	quotient := uint(miss) >> k
	if quotient >= escapeQuotient {
		return uint64(miss)<<escapeQuotient<<8 | (escapeQuotient + 16)
	}
	return (uint64(miss)&(1<<k-1)<<1|1)<<quotient<<8 | uint64(quotient+1+k)
}

// usualCodes are those short of an escape, for the parameters that receivers' noise gives.
var usualCodes = func() (tables [16][]uint32) {
	const largestUsual = 8
	for k := range uint(largestUsual + 1) {
		tables[k] = make([]uint32, escapeQuotient<<k)
		for miss := range tables[k] {
			tables[k][miss] = uint32(codeOf(uint16(miss), k))
		}
	}
	return tables
}()

// writeBlock adds codes to some pending bits. It returns the whole bytes written, and the bits left over.
func writeBlock(out *[blockRoom]byte, misses []uint16, k uint, pending uint64, count uint) (at uint, _ uint64, _ uint) {
	const roomBits = 52 // beside the 11 that may be pending
	table := usualCodes[k&15]
	for len(misses) > 0 {
		var code, length uint64
		if len(misses) >= 4 && int(misses[0]|misses[1]|misses[2]|misses[3]) < len(table) {
			a, b, c, d := uint64(table[misses[0]]), uint64(table[misses[1]]), uint64(table[misses[2]]), uint64(table[misses[3]])
			code, length = a>>8|b>>8<<(a&63)|(c>>8|d>>8<<(c&63))<<((a+b)&63), (a+b+c+d)&0xff
		}
		if length-1 < roomBits {
			misses = misses[4:]
		} else {
			one := codeOf(misses[0], k&15)
			code, length, misses = one>>8, one&0xff, misses[1:]
		}
		pending |= code << (count & 63)
		count += uint(length)
		binary.LittleEndian.PutUint64(out[at:at+8], pending)
		at, pending, count = at+count>>3, pending>>(count&56), count&7
	}
	return at, pending, count
}

// riceDecode fills values, and reports whether coded held exactly that many.
func riceDecode(values []int16, coded []byte, decay uint8, first, step uint32) bool {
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
			p = p.toward(newPredictor(v), decay)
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
