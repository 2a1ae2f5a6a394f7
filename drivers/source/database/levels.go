package database

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"rfgate/internal/frame/levels"
)

const (
	int16Bytes   = 2
	float32Bytes = 4
)

// encoding is that of a column of levels. Text has no width.
type encoding struct {
	width int
	order binary.ByteOrder
}

var encodings = map[string]encoding{
	"text":    {},
	"int16le": {int16Bytes, binary.LittleEndian}, "int16be": {int16Bytes, binary.BigEndian},
	"float32le": {float32Bytes, binary.LittleEndian}, "float32be": {float32Bytes, binary.BigEndian},
}

type levelFormat struct {
	encoding encoding
	// missing is a stored value, before the scale. It is NaN if there is none.
	scale, missing float64
}

var errTooManyPoints = fmt.Errorf("the sweep has over %d points, which is the limit", levels.MaxPoints)

// level gives a stored value in hundredths of a dB.
func (f *levelFormat) level(stored float64) (int16, error) {
	// The mark may have been kept as a float32, and is then only near what the mapping says.
	if math.IsNaN(stored) || math.IsInf(stored, 0) || float32(stored) == float32(f.missing) {
		return levels.Missing, nil
	}
	level := levels.FromDB(stored * f.scale)
	if level == levels.Missing {
		return 0, fmt.Errorf("the level %g is beyond ±327.67 dB; check encoding and scale, or set missing = %g", stored*f.scale, stored)
	}
	return level, nil
}

// decode reads a sweep into the memory of sweep.
func (f *levelFormat) decode(sweep []int16, stored []byte) ([]int16, error) {
	sweep = sweep[:0]
	add := func(value float64) error {
		if len(sweep) == levels.MaxPoints {
			return errTooManyPoints
		}
		level, err := f.level(value)
		sweep = append(sweep, level)
		return err
	}
	var err error
	switch width, order := f.encoding.width, f.encoding.order; {
	case width == 0:
		if err = eachNumber(stored, add); err != nil && (!utf8.Valid(stored) || slices.Contains(stored, 0)) {
			err = fmt.Errorf("%w; a blob needs its encoding in the mapping", err)
		}
	case len(stored)%width != 0:
		err = fmt.Errorf("its %d bytes are no whole number of %d-byte levels; check encoding", len(stored), width)
	default:
		for ; len(stored) > 0 && err == nil; stored = stored[width:] {
			if width == int16Bytes {
				err = add(float64(int16(order.Uint16(stored))))
			} else {
				err = add(float64(math.Float32frombits(order.Uint32(stored))))
			}
		}
	}
	if err == nil && len(sweep) == 0 {
		err = errors.New("it has no levels")
	}
	return sweep, err
}
