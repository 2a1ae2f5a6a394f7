package scpi

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// noValue is just under SCPI's infinity, 9.9E37, and its "not a number", 9.91E37.
const noValue = 9e37

// Format is how an instrument sends a list of numbers. It is never guessed: a
// level read in the wrong byte order can look plausible.
type Format string

// The formats. ASCII is a list with commas, as a line or within a block.
const (
	ASCII              Format = "ascii"
	Real32BigEndian    Format = "real32-big-endian"
	Real32LittleEndian Format = "real32-little-endian"
	Real64BigEndian    Format = "real64-big-endian"
	Real64LittleEndian Format = "real64-little-endian"
)

type binaryFormat struct {
	size  int
	order binary.ByteOrder
}

var binaryFormats = map[Format]binaryFormat{
	Real32BigEndian: {4, binary.BigEndian}, Real32LittleEndian: {4, binary.LittleEndian},
	Real64BigEndian: {8, binary.BigEndian}, Real64LittleEndian: {8, binary.LittleEndian},
}

// Check says why f is not a format.
func (f Format) Check() error {
	if _, known := binaryFormats[f]; !known && f != ASCII {
		return fmt.Errorf("%q is not a format; use %s or one of %v", f, ASCII, slices.Sorted(maps.Keys(binaryFormats)))
	}
	return nil
}

func (f binaryFormat) append(dst []float64, data []byte) ([]float64, error) {
	if len(data)%f.size != 0 {
		return dst, fmt.Errorf("%w: %d bytes are not whole numbers of %d bytes", ErrReply, len(data), f.size)
	}
	for ; len(data) > 0; data = data[f.size:] {
		if f.size == 4 {
			dst = append(dst, valueOrNaN(float64(math.Float32frombits(f.order.Uint32(data)))))
		} else {
			dst = append(dst, valueOrNaN(math.Float64frombits(f.order.Uint64(data))))
		}
	}
	return dst, nil
}

func appendText(dst []float64, text []byte) ([]float64, error) {
	// Some instruments end the list with a comma.
	text = bytes.TrimSuffix(bytes.TrimSpace(text), []byte(","))
	if len(text) == 0 {
		return dst, nil
	}
	for field := range strings.SplitSeq(string(text), ",") {
		number, err := ParseNumber(field)
		if err != nil {
			return dst, err
		}
		dst = append(dst, number)
	}
	return dst, nil
}

// ParseNumber reads a decimal number, or one in the form #H, #Q or #B. Overload
// and "no value" are NaN.
func ParseNumber(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return valueOrNaN(number), nil
	}
	if len(text) > 2 && text[0] == '#' {
		if base := map[string]int{"H": 16, "Q": 8, "B": 2}[strings.ToUpper(text[1:2])]; base != 0 {
			if number, err := strconv.ParseUint(text[2:], base, 64); err == nil {
				return float64(number), nil
			}
		}
	}
	return 0, fmt.Errorf("%w: %.40q is not a number", ErrReply, text)
}

func valueOrNaN(number float64) float64 {
	if math.Abs(number) >= noValue {
		return math.NaN()
	}
	return number
}
