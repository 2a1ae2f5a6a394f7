package rmtpsim

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

const (
	typeData             = 0
	typeAudio            = 2
	typePosition         = 3
	typeResult           = 4
	typeDescription      = 6
	typeDeviceParameters = 7
	typeChannelAudio     = 8
)

var wire = binary.LittleEndian

func appendFrame(dst []byte, at time.Time, dataType byte, payload []byte) []byte {
	return append(appendHeader(dst, at, dataType, len(payload)), payload...)
}

func appendHeader(dst []byte, at time.Time, dataType byte, payloadBytes int) []byte {
	year, month, day := at.Date()
	hour, minute, second := at.Clock()
	dst = wire.AppendUint32(dst, 0xeeeeeeee)
	dst = wire.AppendUint16(dst, uint16(12+payloadBytes))
	dst = wire.AppendUint16(dst, uint16(year))
	dst = append(dst, byte(month), byte(day), byte(hour), byte(minute), byte(second))
	dst = wire.AppendUint16(dst, uint16(at.Nanosecond()/1e6))
	return append(dst, dataType)
}

// endFrame sets the length of the frame that begins at start.
func endFrame(dst []byte, start int) []byte {
	wire.PutUint16(dst[start+4:], uint16(len(dst)-start-4))
	return dst
}

func appendHz(dst []byte, frequencies ...float64) []byte {
	for _, hz := range frequencies {
		dst = wire.AppendUint64(dst, uint64(hz))
	}
	return dst
}

func appendFloats(dst []byte, values ...float64) []byte {
	for _, value := range values {
		dst = wire.AppendUint32(dst, math.Float32bits(float32(value)))
	}
	return dst
}

func appendPadded(dst []byte, text string, size int) []byte {
	field := make([]byte, size)
	copy(field, text)
	return append(dst, field...)
}

func appendLevels(dst []byte, values []int16) []byte {
	dst = slices.Grow(dst, 2*len(values))
	room := dst[len(dst) : len(dst)+2*len(values)]
	for i, value := range values {
		wire.PutUint16(room[2*i:], uint16(value))
	}
	return dst[:len(dst)+len(room)]
}
