package rmtpsim

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"rfgate/internal/frame"
)

const (
	typeData             = 0
	typeResult           = 4
	typeDescription      = 6
	typeDeviceParameters = 7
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

func (s *Server) description(axis frame.Segment) []byte {
	const segments = 1
	kind := byte(1)
	if s.FieldStrength {
		kind = 0
	}
	payload := wire.AppendUint16([]byte{kind}, segments)
	for _, hz := range []float64{axis.StartHz, axis.StopHz(), axis.StepHz} {
		payload = wire.AppendUint64(payload, uint64(hz))
	}
	return wire.AppendUint32(payload, uint32(axis.Points))
}

func appendScanData(dst []byte, at time.Time, first int, values []int16) []byte {
	dst = appendHeader(dst, at, typeData, 8+2*len(values))
	dst = wire.AppendUint32(wire.AppendUint32(dst, uint32(len(values))), uint32(first))
	dst = slices.Grow(dst, 2*len(values))
	room := dst[len(dst) : len(dst)+2*len(values)]
	for i, value := range values {
		wire.PutUint16(room[2*i:], uint16(value))
	}
	return dst[:len(dst)+len(room)]
}

// sweep sends sweeps until ctx ends, the client goes or the source runs dry.
func (c *client) sweep(ctx context.Context, axis frame.Segment) {
	var pace *time.Ticker
	if c.Interval > 0 {
		pace = time.NewTicker(c.Interval)
		defer pace.Stop()
	}
	values := make([]int16, axis.Points)
	var out []byte
	for number := 0; ctx.Err() == nil; number++ {
		at := c.now()
		if !c.Source.Sweep(values, axis, at) {
			return
		}
		var hangUp bool
		if out, hangUp = c.appendSweep(out[:0], number, at, values); !c.write(out) || hangUp {
			_ = c.conn.Close()
			return
		}
		if pace != nil {
			select {
			case <-pace.C:
			case <-ctx.Done():
			}
		}
	}
}

func (s *Server) appendSweep(dst []byte, number int, at time.Time, values []int16) (_ []byte, hangUp bool) {
	size := cmp.Or(s.PacketPoints, defaultPacketPoints)
	for first := 0; first < len(values) && !hangUp; first += size {
		start := len(dst)
		dst = appendScanData(dst, at, first, values[first:min(first+size, len(values))])
		if s.Fault != nil {
			var send []byte
			send, hangUp = s.Fault(number, first/size, dst[start:])
			dst = append(dst[:start], send...)
		}
	}
	return dst, hangUp
}
