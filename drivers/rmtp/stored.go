package rmtp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// storedReader cuts stored bytes into packets, and says where the bytes are that make none.
type storedReader struct {
	*reader
	// offset is that of the first unread byte.
	offset int64
	fault  func(at int64, why error) error
}

// packet returns the next one and its offset, or io.EOF.
func (r *storedReader) packet() (p packet, at int64, err error) {
	p, err = r.next(false)
	if errors.Is(err, drivers.ErrRefused) {
		return p, 0, errors.New("its frames are of another RMTP than the 2008 edition, which alone can be read")
	}
	lost, what := p.skipped, "are no frame"
	if errors.Is(err, io.EOF) {
		r.skip(len(r.unread))
		lost, what, r.reported = r.skipped-r.reported, "at the end are no whole frame", r.skipped
	}
	if lost > 0 {
		err = cmp.Or(r.fault(r.offset, fmt.Errorf("%d bytes %s", lost, what)), err)
	}
	if r.offset += lost; err != nil {
		return p, 0, err
	}
	at = r.offset
	r.offset += int64(headerBytes + len(p.payload))
	return p, at, nil
}

// impliedDescription is what a task's parameters say of its data, if that is enough to read it.
func impliedDescription(function frame.Function, pairs map[string]string) (d description, enough bool) {
	enough = true
	hz := func(text string, unit frequencyUnit) float64 {
		value, ok := parseHz(text, unit)
		enough = enough && ok && value > 0
		return value
	}
	d = description{unit: frame.DBMicrovolt, unitAssumed: true}
	switch function {
	case frame.FrequencyScan:
		start, stop, step := hz(pairs["startfreq"], megahertz), hz(pairs["stopfreq"], megahertz), hz(pairs["step"], kilohertz)
		points := math.Floor((stop-start+hzTolerance/2)/step) + 1
		if !(points >= 1 && points <= levels.MaxPoints) {
			return d, false
		}
		d.axis = frame.Segment{StartHz: start, StepHz: step, Points: int(points)}
	case frame.MemoryScan:
		for item := range strings.SplitSeq(strings.TrimRight(pairs["frequency"], "; "), ";") {
			d.frequenciesHz = append(d.frequenciesHz, hz(item, megahertz))
		}
	case frame.FixedDirection:
		d.frequencyHz, d.readings = hz(pairs["frequency"], megahertz), bearingReadings(d.unit)
	case frame.IFSpectrum, frame.IFDirection:
		d.frequencyHz, d.spanHz, d.readings = hz(pairs["frequency"], megahertz), hz(pairs["span"], kilohertz), bearingReadings(d.unit)
		if function == frame.IFSpectrum {
			d.readings = d.readings[:1]
		}
	default:
		return d, false
	}
	return d, enough
}

// onlyFunction returns the one function that the packets fit, which end with data, or else "".
func onlyFunction(packets []packet) (only frame.Function) {
	for _, function := range frame.Functions {
		d, _ := NewDecoder(function, "", func(*drivers.Measurement) error { return nil })
		var fault error
		for _, p := range packets {
			fault, _ = d.take(p)
		}
		if fault == nil {
			if only != "" {
				return ""
			}
			only = function
		}
	}
	return only
}
