package levels

import (
	"encoding/binary"
	"math"
	"slices"
)

// Count returns how many values the coded bytes hold, without decoding them.
func Count(coded []byte) (int, error) {
	r := reader{rest: coded}
	return r.uvarint(MaxPoints), r.err
}

// Decode returns the values, reusing the memory of dst.
func Decode(dst []int16, coded []byte) ([]int16, error) {
	r := reader{rest: coded}
	count := r.uvarint(MaxPoints)
	method := r.uvarint(methodRice)
	if r.err != nil || method == methodPlain && len(r.rest) != 2*count {
		return nil, ErrCorrupt
	}
	values := slices.Grow(dst[:0], count)[:count]
	if method == methodPlain {
		for i := range values {
			values[i] = int16(binary.LittleEndian.Uint16(r.rest[2*i:]))
		}
		return values, nil
	}

	runs, missing, covered := r, 0, 0
	for length := r.uvarint(count); length > 0; length = r.uvarint(count - covered) {
		covered += length + r.uvarint(count-covered-length)
		missing += length
	}
	// The present values are decoded into the tail, then moved forward around the runs.
	present := values[missing:]
	if r.err != nil || len(present) > 0 && !decodePresent(present, r) {
		return nil, ErrCorrupt
	}
	at := 0
	for length := runs.uvarint(count); length > 0; length = runs.uvarint(count) {
		before := runs.uvarint(count)
		at += copy(values[at:], present[:before])
		present = present[before:]
		fill(values[at:at+length], Missing)
		at += length
	}
	return values, nil
}

func decodePresent(values []int16, r reader) bool {
	zigzagFirst := r.uvarint(math.MaxUint16)
	first := int16(zigzagFirst>>1) ^ -int16(zigzagFirst&1)
	step := uint32(r.uvarint(math.MaxUint16))
	if step == 0 {
		fill(values, first)
		return r.err == nil
	}
	decay := uint8(r.uvarint(maxDecay))
	return r.err == nil && riceDecode(values, r.rest, decay, unsigned(first), step)
}

func fill(values []int16, v int16) {
	for i := range values {
		values[i] = v
	}
}

// reader reads bounded numbers, and zeros after the first bad one.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) uvarint(limit int) int {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 || v > uint64(limit) {
		r.rest, r.err = nil, ErrCorrupt
		return 0
	}
	r.rest = r.rest[n:]
	return int(v)
}
