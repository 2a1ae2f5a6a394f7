package eb200

import (
	"errors"
	"math"
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// reorderWindow is how far from the expected number a datagram may be and still belong to the same count.
	reorderWindow = 64
	// maxHeldValues bounds what waits for a check of the settings: four of the largest sweeps.
	maxHeldValues = 4 * levels.MaxPoints
	// audioChunk spares the queue a frame for each datagram of 30 ms.
	audioChunk = 250 * time.Millisecond
	// hzTolerance allows for headers holding whole hertz.
	hzTolerance = 1
)

var (
	errOtherSettings = errors.New("the stream shows other settings")
	errMalformed     = errors.New("malformed attribute")
)

// decoder turns datagrams into measurements, which it holds until the settings have been checked.
type decoder struct {
	// tag is that of the task's own data.
	tag   int
	task  drivers.Task
	setup *drivers.Setup
	// centreHz and spanHz, or axis and stopHz, are what the headers must say.
	centreHz, spanHz float64
	axis             frame.Segment
	stopHz           float64
	channels         map[float64]int
	sweep            sweep

	audioSetup *drivers.Setup
	audioMode  int
	audio      []byte
	audioAt    time.Time

	held       []drivers.Measurement
	heldValues int

	attributes []attribute
	sequence   uint16
	counting   bool
	// used and unusable count attributes with the task's own tag.
	used, unusable int
	skipped        func(bytes int)
}

// take decodes a datagram. It returns errOtherSettings if the receiver was retuned.
func (d *decoder) take(datagram []byte) error {
	sequence, attributes, ok := parseDatagram(d.attributes[:0], datagram)
	if d.attributes = attributes; !ok {
		d.skipped(len(datagram))
		return nil
	}
	ahead := int(sequence - d.sequence)
	if d.counting && (ahead == 0 || ahead > math.MaxUint16-reorderWindow) {
		return nil // a repeat, or too late to be used
	}
	if slices.ContainsFunc(attributes, d.foreign) {
		if d.used > 0 && ahead <= reorderWindow {
			return errOtherSettings
		}
		d.unusable++ // left over from before this task
		return nil
	}
	if d.counting && ahead > 1 {
		d.sweep.lose(ahead - 1)
		d.flushAudio()
	}
	d.sequence, d.counting = sequence, true
	for i := range attributes {
		if err := d.takeAttribute(&attributes[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) takeAttribute(a *attribute) (err error) {
	switch {
	case a.tag == tagAudio && d.audioSetup != nil:
		err = d.takeAudio(a)
	case a.tag != d.tag || a.items == 0:
	case a.tag == tagCW:
		err = d.takeReadings(a)
	case a.tag == tagIFPan:
		err = d.takePanorama(a)
	case a.tag == tagDFPan:
		err = d.takeBearings(a)
	default:
		err = d.takeScan(a)
	}
	if errors.Is(err, errMalformed) {
		d.skipped(len(a.header.bytes) + len(a.data.bytes))
		d.sweep.lose(1)
		d.unusable++
		return nil
	}
	if a.tag == d.tag && a.items > 0 {
		d.used++
	}
	return err
}

func differs(a, b float64) bool { return math.Abs(a-b) > hzTolerance }

// foreign reports whether an attribute was taken with settings other than the task's.
func (d *decoder) foreign(a attribute) bool {
	h := a.header
	switch {
	case a.tag == tagAudio && d.audioSetup != nil:
		return h.has(8) && (int(h.i16(0)) != d.audioMode || differs(h.hz(4, 22), d.centreHz))
	case a.tag != d.tag:
		return false
	case a.tag == tagFScan || a.tag == tagMScan:
		return d.hasForeignFrequency(&a)
	case !h.has(8):
		return false
	case a.tag == tagCW:
		return differs(h.hz(0, 4), d.centreHz)
	case a.tag == tagIFPan:
		return differs(h.hz(0, 16), d.centreHz) || differs(float64(h.u32(4)), d.spanHz)
	case a.tag == tagDFPan:
		return differs(h.hz(0, 4), d.centreHz) || differs(float64(h.u32(8)), d.spanHz)
	case a.tag == tagDScan:
		// No query gives this scan's step, so the first header settles it.
		return differs(float64(h.u32(0)), d.axis.StartHz) || differs(float64(h.u32(4)), d.stopHz) ||
			d.used > 0 && differs(float64(h.u32(8)), d.axis.StepHz)
	}
	return differs(h.hz(0, 12), d.axis.StartHz) || differs(h.hz(4, 16), d.stopHz) || differs(float64(h.u32(8)), d.axis.StepHz)
}

// hold adds a measurement, reusing the memory of an earlier one.
func (d *decoder) hold(kind frame.DataType, setup *drivers.Setup, at time.Time) *drivers.Measurement {
	d.held = slices.Grow(d.held, 1)[:len(d.held)+1]
	m := &d.held[len(d.held)-1]
	*m = drivers.Measurement{Type: kind, Setup: setup, Content: frame.Content{
		Stamp:  frame.Stamp{DeviceTime: at},
		Levels: m.Levels[:0], Bearings: m.Bearings[:0], Qualities: m.Qualities[:0], Readings: m.Readings[:0], Audio: m.Audio[:0],
	}}
	d.heldValues += setup.Points
	return m
}

func (d *decoder) holdSweep(values []int16, at time.Time) {
	// The settings are checked long before the limit, unless one datagram claims to end many huge sweeps.
	if d.heldValues < maxHeldValues {
		m := d.hold(frame.TypeData, d.setup, at)
		m.Levels = append(m.Levels, values...)
	}
}

func (d *decoder) drop() { d.held, d.heldValues = d.held[:0], 0 }

// setAxis changes the setup only if it must, so that measurements share it.
func (d *decoder) setAxis(axis frame.Segment) {
	if s := d.setup; s.Points != axis.Points || s.StartHz != axis.StartHz || s.StepHz != axis.StepHz {
		setup := *s
		setup.SetAxis(axis)
		d.setup = &setup
	}
}

func (d *decoder) takeAudio(a *attribute) error {
	format := d.audioSetup.Audio
	frameBytes := 2 * format.Channels
	if !a.data.has(a.items * frameBytes) {
		return errMalformed
	}
	if len(d.audio) == 0 {
		d.audioAt = a.header.time(32)
	}
	for at := 0; at < a.items*frameBytes; at += 2 {
		sample := a.data.i16(at)
		d.audio = append(d.audio, byte(sample), byte(sample>>8))
	}
	// A datagram without samples ends a stretch of sound.
	if a.items == 0 || len(d.audio)/frameBytes >= format.SampleRateHz/int(time.Second/audioChunk) {
		d.flushAudio()
	}
	return nil
}

func (d *decoder) flushAudio() {
	if len(d.audio) > 0 {
		m := d.hold(frame.TypeAudio, d.audioSetup, d.audioAt)
		m.Audio, d.audio = append(m.Audio, d.audio...), d.audio[:0]
	}
}
