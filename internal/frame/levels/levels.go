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
	// Most sweeps are whole, and finding their step shows that.
	if step, whole := s.divideByCommonStep(values); whole {
		dst = s.appendPresent(append(dst, 0), values, step)
	} else {
		dst = s.appendMissingRuns(dst, values)
		step, _ = s.divideByCommonStep(s.present)
		dst = s.appendPresent(dst, s.present, step)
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

// appendMissingRuns writes where values are missing, and keeps the others.
func (s *scratch) appendMissingRuns(dst []byte, values []int16) []byte {
	s.present = s.present[:0]
	for {
		before := slices.Index(values, Missing)
		if before < 0 {
			s.present = append(s.present, values...)
			return append(dst, 0)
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

func (s *scratch) appendPresent(dst []byte, present []int16, step uint32) []byte {
	if len(present) == 0 {
		return dst
	}
	dst = binary.AppendUvarint(binary.AppendVarint(dst, int64(present[0])), uint64(step))
	if step == 0 {
		return dst
	}
	decay := bestDecay(s.steps)
	return riceEncode(append(dst, decay), s.steps, decay)
}

// divideByCommonStep finds the largest step that all values lie on, and keeps each as
// (value + 32768) / step. The step is 0 if all are equal. It gives up at a missing value.
func (s *scratch) divideByCommonStep(values []int16) (step uint32, whole bool) {
	if len(values) == 0 {
		return 0, true
	}
	s.steps = slices.Grow(s.steps[:0], len(values))[:len(values)]
	first := unsigned(values[0])
	differing := slices.IndexFunc(values, func(v int16) bool { return v != values[0] })
	// Each round at least halves the step, so there are at most 16.
	for differing >= 0 && values[differing] != Missing {
		v := unsigned(values[differing])
		step = gcd(step, max(v, first)-min(v, first))
		differing = divide(s.steps, values, step, first%step)
	}
	return step, differing < 0 && values[0] != Missing
}

// divide returns the index of the first value that is missing or off the grid, or -1.
func divide(steps []uint16, values []int16, step, remainder uint32) int {
	reciprocal := 1<<32/uint64(step) + 1 // exact for 16-bit operands
	steps = steps[:len(values)]
	for i := divideByFours(steps, values, step, remainder); i < len(values); i++ {
		u := unsigned(values[i])
		quotient := uint32(uint64(u) * reciprocal >> 32)
		if u == 0 || quotient*step+remainder != u {
			return i
		}
		steps[i] = uint16(quotient)
	}
	return -1
}

// divideByFours does as many values as it can in the four lanes of a word, and returns their number.
// No lane borrows or carries while levels are within 163 dB of zero, which also leaves out Missing.
func divideByFours(steps []uint16, values []int16, step, remainder uint32) (done int) {
	const ones, signs, evenLanes = 0x0001000100010001, 0x8000800080008000, 0x0000ffff0000ffff
	reciprocal, remainders := 1<<16/uint64(step)+1, uint64(remainder)*ones // exact for multiples of the step
	for ; done+4 <= len(values) && step <= 1<<14; done += 4 {
		v, q := values[done:done+4:done+4], steps[done:done+4:done+4]
		four := uint64(uint16(v[0])) | uint64(uint16(v[1]))<<16 | uint64(uint16(v[2]))<<32 | uint64(uint16(v[3]))<<48
		multiples := (four ^ signs) - remainders
		quotients := (multiples&evenLanes)*reciprocal>>16&evenLanes | (multiples>>16&evenLanes)*reciprocal&^evenLanes
		if (four^four<<1)&signs != 0 || quotients*uint64(step) != multiples {
			break
		}
		q[0], q[1], q[2], q[3] = uint16(quotients), uint16(quotients>>16), uint16(quotients>>32), uint16(quotients>>48)
	}
	return done
}

func unsigned(v int16) uint32 { return uint32(uint16(v) ^ 0x8000) }

func gcd(a, b uint32) uint32 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
