// Package levels compresses one sweep of int16 values, losslessly and by itself.
//
// Receivers report on a coarse grid, often 0.5 dB, so the common step is divided
// out. Each value is then predicted from a leaky average of those before it, and
// the errors are Rice-coded. docs/formats.md gives the bytes.
package levels

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
)

// Missing is the value of a bin that was not measured.
const Missing int16 = math.MinInt16

// MaxPoints keeps even an incompressible sweep within one HBase cell. It covers
// 20 MHz to 8 GHz in steps of 2.5 kHz.
const MaxPoints = 4_000_000

// ErrCorrupt is returned for bytes that Append cannot have written.
var ErrCorrupt = errors.New("corrupt levels")

const (
	methodPlain = 0
	methodRice  = 1
)

// FromDB rounds decibels to hundredths. What does not fit, such as SCPI's
// 9.91E37, NaN or an infinity, is Missing.
func FromDB(db float64) int16 {
	hundredths := math.Round(db * 100)
	if !(math.Abs(hundredths) <= math.MaxInt16) {
		return Missing
	}
	return int16(hundredths)
}

type scratch struct {
	present []int16
	steps   []uint16
	bits    []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Append appends the coded form of at most MaxPoints values to dst.
func Append(dst []byte, values []int16) []byte {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)

	start := len(dst)
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	method := len(dst)
	dst = append(dst, methodRice)
	dst, present := s.appendMissingRuns(dst, values)
	if len(present) > 0 {
		dst = s.appendPresent(dst, present)
	}
	if len(dst)-start <= 2*len(values) {
		return dst
	}
	dst = append(dst[:method], methodPlain)
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint16(dst, uint16(v))
	}
	return dst
}

// appendMissingRuns writes where values are missing, and returns the others.
func (s *scratch) appendMissingRuns(dst []byte, values []int16) (out []byte, present []int16) {
	if !slices.Contains(values, Missing) {
		return append(dst, 0), values
	}
	s.present = s.present[:0]
	for {
		before := slices.Index(values, Missing)
		if before < 0 {
			s.present = append(s.present, values...)
			return append(dst, 0), s.present
		}
		end := before
		for end < len(values) && values[end] == Missing {
			end++
		}
		dst = binary.AppendUvarint(dst, uint64(end-before))
		dst = binary.AppendUvarint(dst, uint64(before))
		s.present = append(s.present, values[:before]...)
		values = values[end:]
	}
}

func (s *scratch) appendPresent(dst []byte, present []int16) []byte {
	s.steps = slices.Grow(s.steps[:0], len(present))[:len(present)]
	step := divideByCommonStep(s.steps, present)
	dst = binary.AppendVarint(dst, int64(present[0]))
	dst = binary.AppendUvarint(dst, uint64(step))
	if step == 0 {
		return dst
	}
	decay := bestDecay(s.steps)
	s.bits = riceEncode(s.bits, s.steps, decay)
	return append(append(dst, decay), s.bits...)
}

// divideByCommonStep finds the largest step that all values lie on, and writes
// each as (value + 32768) / step. It returns 0 if all values are equal.
func divideByCommonStep(steps []uint16, values []int16) uint32 {
	first := unsigned(values[0])
	differing := slices.IndexFunc(values, func(v int16) bool { return v != values[0] })
	if differing < 0 {
		return 0
	}
	var step uint32
	// Each round at least halves the step, so there are at most 16.
	for differing >= 0 {
		v := unsigned(values[differing])
		step = gcd(step, max(v, first)-min(v, first))
		differing = divide(steps, values, step, first%step)
	}
	return step
}

// divide returns the index of the first value that is off the grid, or -1.
func divide(steps []uint16, values []int16, step, remainder uint32) int {
	reciprocal := 1<<32/uint64(step) + 1 // exact for 16-bit operands
	steps = steps[:len(values)]
	for i, v := range values {
		quotient := uint32(uint64(unsigned(v)) * reciprocal >> 32)
		if quotient*step+remainder != unsigned(v) {
			return i
		}
		steps[i] = uint16(quotient)
	}
	return -1
}

func unsigned(v int16) uint32 { return uint32(uint16(v) ^ 0x8000) }

func gcd(a, b uint32) uint32 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
