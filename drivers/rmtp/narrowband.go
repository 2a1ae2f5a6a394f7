package rmtp

import (
	"cmp"
	"errors"
	"math"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// This file reads IF spectra and bearings, where each packet is a measurement.

const (
	directionDescriptionBytes = 9
	ifDescriptionBytes        = 25
	// channelDescriptionBytes precede a channel's name.
	channelDescriptionBytes = 27
	// ifPrefixBytes are the level at the centre and the count.
	ifPrefixBytes = 6
	// bearingBytes are the direction finder's level, quality, azimuth, elevation and compass.
	bearingBytes = 5 * 4
	// invalidValue is RMTP's mark for a float that was not measured.
	invalidValue = 999
)

var missingReading = float32(math.NaN())

func strengthIn(unit frame.Unit) frame.Reading {
	if unit == frame.DBMicrovoltPerMetre {
		return drivers.ReadingFieldStrength
	}
	return drivers.ReadingLevel
}

// bearingReadings keeps the compass apart: on a vehicle, the azimuth is from its heading.
func bearingReadings(unit frame.Unit) []frame.Reading {
	strength := strengthIn(unit)
	return []frame.Reading{
		strength, {Name: "df_" + strength.Name, Unit: strength.Unit},
		drivers.ReadingQuality, drivers.ReadingAzimuth, drivers.ReadingElevation, drivers.ReadingCompass,
	}
}

// describeDirection reads FIXDF's kind and frequency.
func describeDirection(b []byte) (description, error) {
	if len(b) != directionDescriptionBytes {
		return description{}, wrongSize("FIXDF", b)
	}
	hz, err := hertz(b[1:])
	if err != nil {
		return description{}, err
	}
	return description{unit: unitOf(b[0]), frequencyHz: hz[0], readings: bearingReadings(unitOf(b[0]))}, nil
}

func describeIF(b []byte) (description, error) {
	if len(b) != ifDescriptionBytes {
		return description{}, wrongSize("IF", b)
	}
	return describeSpan(b[0], b[1:])
}

func describeIFDirection(b []byte) (description, error) {
	d, err := describeIF(b)
	d.readings = bearingReadings(d.unit)
	return d, err
}

// describeChannel reads kind, channel, frequency, span, IF bandwidth and name.
func describeChannel(b []byte) (description, error) {
	if len(b) < channelDescriptionBytes || len(b) != channelDescriptionBytes+int(b[channelDescriptionBytes-1]) {
		return description{}, wrongSize("channel", b)
	}
	return describeSpan(b[0], b[2:channelDescriptionBytes-1])
}

func describeSpan(kind byte, b []byte) (description, error) {
	hz, err := hertz(b)
	if err != nil {
		return description{}, err
	}
	if hz[1] == 0 {
		return description{}, errors.New("the server describes a spectrum with a span of 0 Hz; set span")
	}
	unit := unitOf(kind)
	return description{unit: unit, frequencyHz: hz[0], spanHz: hz[1], ifbwHz: hz[2], readings: []frame.Reading{strengthIn(unit)}}, nil
}

// tune follows the frequency and the count of bins, which only data packets give.
// A frequency of 0 leaves the header's.
//
// RMTP does not say where an IF spectrum's bins lie. Both edges are taken to be
// included: the first bin is at the centre less half the span, and the last at the
// centre plus half. If a server leaves one edge out, no bin is off by more than a step.
func (t *track) tune(frequency uint64, points int) error {
	if frequency > maxHz {
		return errUnusable
	}
	hz := cmp.Or(float64(frequency), t.frequencyHz)
	if hz == t.frequencyHz && points == t.axis.Points {
		return nil
	}
	t.frequencyHz, t.axis = hz, frame.Segment{StartHz: hz, Points: points}
	if points > 1 {
		t.axis.StartHz, t.axis.StepHz = hz-t.spanHz/2, t.spanHz/float64(points-1)
	}
	return t.rebuild()
}

// hasBins reports whether an IF payload holds its count of bins and so many other bytes.
func hasBins(b []byte, others int64) bool {
	return len(b) >= ifPrefixBytes && ifPrefixBytes+2*int64(le.Uint32(b[2:]))+others == int64(len(b))
}

// ifData reads the level at the centre, the count, the centre frequency and the bins.
func (t *track) ifData(p packet) error {
	if !hasBins(p.payload, 8) {
		return errUnusable
	}
	return t.putIF(p, le.Uint64(p.payload[ifPrefixBytes:]), p.payload[ifPrefixBytes+8:], nil)
}

func (t *track) channelData(p packet) error {
	p.payload = p.payload[1:] // the id that led here
	return t.ifData(p)
}

// ifDirectionData reads the level at the centre, the count, the bins and a bearing.
func (t *track) ifDirectionData(p packet) error {
	if !hasBins(p.payload, bearingBytes) {
		return errUnusable
	}
	end := len(p.payload) - bearingBytes
	return t.putIF(p, 0, p.payload[ifPrefixBytes:end], p.payload[end:])
}

func (t *track) putIF(p packet, frequency uint64, bins, bearing []byte) error {
	if err := t.tune(frequency, len(bins)/2); err != nil {
		return err
	}
	t.bins = resize(t.bins, len(bins)/2)
	readLevels(t.bins, bins)
	t.values = append(t.values[:0], missingReading)
	if centre := int16(le.Uint16(p.payload)); centre != levels.Missing {
		t.values[0] = float32(centre) / 100
	}
	t.values = appendReadings(t.values, bearing)
	return t.put(p, t.setup, frame.Content{Levels: t.bins, Readings: t.values})
}

// directionData reads the receiver's level and a bearing.
func (t *track) directionData(p packet) error {
	if len(p.payload) != 4+bearingBytes {
		return errUnusable
	}
	t.values = appendReadings(t.values[:0], p.payload)
	return t.put(p, t.setup, frame.Content{Readings: t.values})
}

func appendReadings(values []float32, floats []byte) []float32 {
	for ; len(floats) > 0; floats = floats[4:] {
		value := float32At(floats)
		if value == invalidValue || math.IsInf(float64(value), 0) {
			value = missingReading
		}
		values = append(values, value)
	}
	return values
}
