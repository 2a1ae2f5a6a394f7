package frame

import (
	"encoding/binary"
	"fmt"
	"time"
)

const dataVersion = 1

// Stamp says how good a frame's time is, and what time the receiver gave.
type Stamp struct {
	Clock Clock
	// DeviceTime is zero if the receiver gave none.
	DeviceTime time.Time
	// DeviceTimeIsLocal means that the receiver named no zone. DeviceTime then
	// holds the digits of its clock as if they were UTC.
	DeviceTimeIsLocal bool
	// Provisional marks an imported frame that its source was perhaps still writing.
	Provisional bool
}

// Clock is the quality of the agent's time.
type Clock struct {
	Source ClockSource
	// Uncertainty bounds the error of a synced time. It is stored in microseconds, rounded up.
	Uncertainty time.Duration
	// Boot and Uptime place an unsynced frame on the one clock that never jumps,
	// so that its time can be corrected. Boot is 0 in other frames.
	Boot   uint64
	Uptime time.Duration
}

// ClockSource is where a frame's time came from.
type ClockSource uint8

// The sources of time.
const (
	// ClockUnsynced is the station's own clock, which nothing has vouched for.
	ClockUnsynced ClockSource = iota
	ClockNTP
	// ClockCenter is the center's time, read over HTTPS.
	ClockCenter
	// ClockImported is the time written in an imported file or database.
	ClockImported
	// ClockRecorded is the time written in a file that a station follows.
	ClockRecorded
)

func (s ClockSource) String() string {
	if names := [...]string{"unsynced", "ntp", "center", "imported", "recorded"}; int(s) < len(names) {
		return names[s]
	}
	return fmt.Sprintf("source %d", uint8(s))
}

const (
	flagsClockSource = 0x0f
	flagUptime       = 0x10
	flagDeviceTime   = 0x20
	flagDeviceLocal  = 0x40
	flagProvisional  = 0x80
)

func appendStamp(dst []byte, s Stamp) []byte {
	flags := len(dst) + 1
	dst = append(dst, dataVersion, byte(s.Clock.Source)&flagsClockSource)
	dst = binary.AppendUvarint(dst, uint64((s.Clock.Uncertainty+time.Microsecond-1)/time.Microsecond))
	if s.Provisional {
		dst[flags] |= flagProvisional
	}
	if s.Clock.Boot != 0 {
		dst[flags] |= flagUptime
		dst = binary.BigEndian.AppendUint64(dst, s.Clock.Boot)
		dst = binary.AppendUvarint(dst, uint64(s.Clock.Uptime.Microseconds()))
	}
	if !s.DeviceTime.IsZero() {
		dst[flags] |= flagDeviceTime
		if s.DeviceTimeIsLocal {
			dst[flags] |= flagDeviceLocal
		}
		dst = binary.BigEndian.AppendUint64(dst, uint64(s.DeviceTime.UnixNano()))
	}
	return dst
}

func readStamp(r *reader) (s Stamp) {
	if version := r.byte(); r.err == nil && version != dataVersion {
		r.fail(fmt.Errorf("%w: frame data of version %d", ErrVersion, version))
	}
	flags := r.byte()
	s.Clock.Source, s.Provisional = ClockSource(flags&flagsClockSource), flags&flagProvisional != 0
	s.Clock.Uncertainty = time.Duration(r.uvarint()) * time.Microsecond
	if flags&flagUptime != 0 {
		s.Clock.Boot = r.uint64()
		s.Clock.Uptime = time.Duration(r.uvarint()) * time.Microsecond
	}
	if flags&flagDeviceTime != 0 {
		s.DeviceTime = time.Unix(0, int64(r.uint64())).UTC()
		s.DeviceTimeIsLocal = flags&flagDeviceLocal != 0
	}
	return s
}

// Stamp reads a frame's stamp, and nothing after it.
func (f Frame) Stamp() (Stamp, error) {
	r := reader{rest: f.Data}
	s := readStamp(&r)
	return s, r.err
}

// Restamped returns the frame with another stamp. The rest of its data is copied, not recoded.
func (f Frame) Restamped(s Stamp) Frame {
	r := reader{rest: f.Data}
	readStamp(&r)
	f.Data = append(appendStamp(make([]byte, 0, len(f.Data)+binary.MaxVarintLen64), s), r.rest...)
	return f
}
