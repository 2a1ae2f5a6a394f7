package rmtp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"strconv"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// description is what a description header says.
type description struct {
	unit frame.Unit
	// axis or frequenciesHz are those of a sweep, and stopHz is where FSCAN claims to end.
	axis          frame.Segment
	frequenciesHz []float64
	stopHz        float64
	bearings      bool

	frequencyHz, spanHz, ifbwHz float64
	readings                    []frame.Reading
	// conversions bring FIXFQ's values to the units of its readings.
	conversions []conversion
	// unitAssumed means that a parameter string stands in for the header, which alone names the unit.
	unitAssumed bool
}

func unitOf(kind byte) frame.Unit {
	if kind == 0 {
		return frame.DBMicrovoltPerMetre
	}
	return frame.DBMicrovolt
}

func wrongSize(function string, payload []byte) error {
	return dialectError(fmt.Sprintf("a dialect whose %s description (%d bytes) is laid out otherwise", function, len(payload)))
}

// hertz reads a run of frequencies.
func hertz(b []byte) ([]float64, error) {
	all := make([]float64, len(b)/8)
	for i := range all {
		hz := int64(le.Uint64(b[8*i:]))
		if hz < 0 || hz > maxHz {
			return nil, fmt.Errorf("the server describes a frequency of %d Hz, which cannot be; check the task and the receiver", hz)
		}
		all[i] = float64(hz)
	}
	return all, nil
}

// track is the state of one function or channel.
type track struct {
	function
	assembler
	log         *slog.Logger
	channelName string

	// reported and header are the last type 7 and type 6. header is nil until one has come.
	reported map[string]string
	header   []byte
	description

	// plain is the setup by the device parameters alone. setup is that of the data, and sound of the audio.
	plain, setup, sound *drivers.Setup

	// These are reused by each measurement that is one packet.
	single drivers.Measurement
	bins   []int16
	// run is the levels of MSCAN's entries that follow one another.
	run    []byte
	values []float32
}

func newTrack(f function, channelName string, emit drivers.Emit, log *slog.Logger) *track {
	t := &track{function: f, assembler: assembler{emit: emit}, log: log, channelName: channelName}
	t.reset(nil)
	return t
}

// reset forgets the description and any sweep in progress.
func (t *track) reset(reported map[string]string) {
	t.filled, t.header, t.description = 0, nil, description{}
	_ = t.setReported(reported) // there is no sweep to emit
}

func (t *track) isDescribed() bool { return t.header != nil }

func (t *track) put(p packet, setup *drivers.Setup, content frame.Content) error {
	content.Stamp = p.stamp()
	t.single = drivers.Measurement{Type: p.kind, Setup: setup, Content: content}
	return t.emit(&t.single)
}

func (t *track) report(p packet, text string) error {
	if reported := parsePairs(text); !maps.Equal(reported, t.reported) {
		if err := t.setReported(reported); err != nil {
			return err
		}
	}
	return t.put(p, t.plain, frame.Content{Text: text})
}

func (t *track) setReported(reported map[string]string) error {
	plain := setupOf(reported)
	plain.Channel = t.channelName
	t.reported, t.plain = reported, &plain
	return t.rebuild()
}

func (t *track) takeDescription(p packet) error {
	d, err := t.describe(p.payload)
	switch {
	case err != nil && t.isDescribed():
		return errors.New("a new description header is damaged, so the frequencies of what follows are unknown; check the server")
	case err != nil:
		return err
	case bytes.Equal(p.payload, t.header):
		err = t.flush()
	default:
		t.header, t.description = bytes.Clone(p.payload), d
		err = t.rebuild()
	}
	if err != nil {
		return err
	}
	return t.put(p, t.setup, frame.Content{Raw: p.payload})
}

// rebuild joins the device parameters and the description, which has the last word.
func (t *track) rebuild() error {
	setup := *t.plain
	setup.FrequencyHz, setup.IFBWHz = t.frequencyHz, cmp.Or(t.ifbwHz, setup.IFBWHz)
	sound := setup
	sound.Audio = &frame.AudioFormat{Codec: "gsm-ms", SampleRateHz: 11025, Channels: 1}

	setup.Unit, setup.SpanHz, setup.Readings = t.unit, t.spanHz, t.readings
	setup.FrequenciesHz, setup.Points = t.frequenciesHz, len(t.frequenciesHz)
	if t.axis.Points > 0 {
		setup.SetAxis(t.axis)
	}
	// A stop within a step of the last bin is only off the grid. Beyond that the
	// header contradicts itself, and the frames keep both of its claims.
	if t.stopHz != 0 && math.Abs(t.stopHz-t.axis.StopHz()) > t.axis.StepHz {
		t.log.Warn("the server's stop frequency disagrees with its start, step and points", "stop_hz", t.stopHz, "last_bin_hz", t.axis.StopHz())
		setup.Other = map[string]string{"stopfreq": strconv.FormatFloat(t.stopHz, 'f', 0, 64) + "Hz"}
		maps.Copy(setup.Other, t.plain.Other)
	}
	if t.unitAssumed {
		setup.Other = map[string]string{"unit": "assumed"}
		maps.Copy(setup.Other, t.plain.Other)
	}
	t.setup, t.sound = &setup, &sound
	return t.begin(t.setup, t.bearings)
}

// audio keeps what is not whole GSM blocks as it came, since it would play as noise.
func (t *track) audio(p packet, blocks []byte) error {
	if len(blocks)%gsmBlockBytes != 0 {
		return t.put(p, t.plain, frame.Content{Raw: p.payload})
	}
	return t.put(p, t.sound, frame.Content{Audio: blocks})
}
