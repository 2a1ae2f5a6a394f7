package render

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"sync"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// decimalBytes holds the longest, ",-327.67".
const decimalBytes = 8

// decimal is a comma and a number's text, in the bytes of a little-endian word, padded with zeros.
type decimal uint64

// decimals has every value from math.MinInt16 on. Looking one up takes no branch that noise could mislead.
var decimals = sync.OnceValue(func() []decimal {
	table := make([]decimal, math.MaxUint16+1+frame.BearingHundredths(0))
	for i := range table {
		var text [decimalBytes]byte
		copy(text[:], ","+strconv.FormatFloat(float64(i+math.MinInt16)/hundredthsPerDB, 'f', -1, 64))
		table[i] = decimal(binary.LittleEndian.Uint64(text[:]))
	}
	return table
})

// appendDecimals prints hundredths exactly, each after a comma.
func appendDecimals(dst []byte, values []int16, bias int, missing string) []byte {
	table := decimals()[bias:]
	for _, value := range values {
		if value == levels.Missing {
			dst = append(append(dst, ','), missing...)
			continue
		}
		text := uint64(table[int(value)-math.MinInt16])
		dst = binary.LittleEndian.AppendUint64(dst, text)[:len(dst)+(bits.Len64(text)+7)/8]
	}
	return dst
}
