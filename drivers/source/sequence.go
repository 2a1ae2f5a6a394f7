package source

import (
	"hash/crc32"
	"math"
	"time"

	"rfgate/internal/frame"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Numberer gives a Sequence to records that have no key of their own. The zero value is ready.
//
// The upper half counts the records of one millisecond, which keeps their order. The lower half is
// a checksum, so that two files which part in the middle of a second do not overwrite each other.
type Numberer struct {
	at      int64
	ordinal uint64
	bytes   []byte
}

// Next numbers the next record. Its content is any part that will not change as the source grows.
func (n *Numberer) Next(at time.Time, content *frame.Content) uint64 {
	if milli := at.UnixMilli(); milli != n.at {
		n.at, n.ordinal = milli, 0
	}
	b := n.bytes[:0]
	for _, values := range [][]int16{content.Levels, content.Bearings} {
		for _, v := range values {
			b = append(b, byte(v>>8), byte(v))
		}
	}
	for _, reading := range content.Readings {
		bits := math.Float32bits(reading)
		b = append(b, byte(bits>>24), byte(bits>>16), byte(bits>>8), byte(bits))
	}
	n.bytes = append(append(append(b, content.Audio...), content.Raw...), content.Text...)
	n.ordinal++
	return (n.ordinal-1)<<32 | uint64(crc32.Checksum(n.bytes, castagnoli))
}
