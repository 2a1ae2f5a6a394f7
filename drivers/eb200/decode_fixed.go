package eb200

import (
	"math"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// firstInvalidOffset is the lowest of the codes that stand for no frequency offset.
const firstInvalidOffset = 9_999_999

var noReading = float32(math.NaN())

func reading(tenths int16) float32 {
	if hundredths(tenths) == levels.Missing {
		return noReading
	}
	return float32(tenths) / 10
}

func bearing(tenths int16) int16 { return frame.Bearing(float64(tenths) / 10) }

func (d *decoder) takeReadings(a *attribute) error {
	level, ok := a.array(flagLevel)
	if !ok {
		return errMalformed
	}
	offset, hasOffset := a.array(flagOffset)
	strength, hasStrength := a.array(flagFieldStrength)
	for i := range a.items {
		m := d.hold(frame.TypeData, d.setup, a.header.time(8))
		for _, name := range d.setup.Readings {
			value := noReading
			switch hz := int32(offset.u32(4 * i)); {
			case name == drivers.ReadingLevel:
				value = reading(level.i16(2 * i))
			case name == drivers.ReadingFieldStrength && hasStrength:
				value = reading(strength.i16(2 * i))
			case name == drivers.ReadingOffset && hasOffset && hz < firstInvalidOffset:
				value = float32(hz)
			}
			m.Readings = append(m.Readings, value)
		}
	}
	return nil
}

func (d *decoder) panoramaAxis(points int) frame.Segment {
	return frame.Segment{StartHz: d.centreHz - d.spanHz/2, StepHz: d.spanHz / float64(points-1), Points: points}
}

func appendConverted(dst []int16, values fields, first, count int, convert func(int16) int16) []int16 {
	for i := first; i < first+count; i++ {
		dst = append(dst, convert(values.i16(2*i)))
	}
	return dst
}

func (d *decoder) takePanorama(a *attribute) error {
	values, ok := a.spectrum()
	if !ok || a.items < 2 {
		return errMalformed
	}
	d.setAxis(d.panoramaAxis(a.items))
	m := d.hold(frame.TypeData, d.setup, a.header.time(32))
	m.Levels = appendConverted(m.Levels, values, 0, a.items, hundredths)
	return nil
}

// bearingAxis gives the bins of a DF panorama. One that does not fill the span has no known place.
func (d *decoder) bearingAxis(a *attribute) (frame.Segment, bool) {
	axis, step := d.panoramaAxis(a.items), float64(a.header.u32(24))
	if a.items < 2 {
		return axis, false
	}
	if step == 0 || !differs(step, axis.StepHz) {
		return axis, true
	}
	axis.StepHz = d.spanHz / float64(a.items)
	return axis, !differs(step, axis.StepHz)
}

func (d *decoder) takeBearings(a *attribute) error {
	level, hasLevel := a.array(flagDFLevel)
	azimuth, hasAzimuth := a.array(flagAzimuth)
	quality, hasQuality := a.array(flagQuality)
	axis, placed := d.bearingAxis(a)
	if !hasLevel || !hasAzimuth || !hasQuality || !placed && d.task.Function != frame.FixedDirection {
		return errMalformed
	}
	at := a.header.time(56)
	if d.task.Function == frame.WidebandDirection {
		// The span is one of a fixed few, so it is cut to the task's range.
		first := max(0, math.Ceil((d.task.StartHz-axis.StartHz)/axis.StepHz-gridSlack))
		end := min(float64(axis.Points), gridPoints(axis.StartHz, d.task.StopHz, axis.StepHz))
		if !(first < end) {
			return errMalformed
		}
		axis.StartHz, axis.Points = axis.StartHz+first*axis.StepHz, int(end-first)
		d.setAxis(axis)
		m := d.hold(frame.TypeData, d.setup, at)
		m.Levels = appendConverted(m.Levels, level, int(first), axis.Points, hundredths)
		m.Bearings = appendConverted(m.Bearings, azimuth, int(first), axis.Points, bearing)
		m.Qualities = appendConverted(m.Qualities, quality, int(first), axis.Points, hundredths)
		return nil
	}
	// The header has the bearing of the channel itself. Old firmware leaves only the middle bin.
	middle := a.items / 2 * 2
	channel := [...]int16{level.i16(middle), azimuth.i16(middle), quality.i16(middle)}
	if a.header.has(110) {
		channel = [...]int16{a.header.i16(104), a.header.i16(106), a.header.i16(108)}
	} else if !placed && a.items > 1 {
		return errMalformed
	}
	if d.task.Function == frame.IFDirection {
		d.setAxis(axis)
	}
	m := d.hold(frame.TypeData, d.setup, at)
	m.Levels = appendConverted(m.Levels, level, 0, d.setup.Points, hundredths)
	m.Readings = append(m.Readings, reading(channel[0]), reading(channel[1]), reading(channel[2]))
	if bearing(channel[1]) == levels.Missing {
		m.Readings[1] = noReading
	}
	return nil
}
