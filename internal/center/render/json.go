package render

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"rfgate/internal/frame"
)

const (
	timeLayout      = "2006-01-02T15:04:05.000Z"
	zonelessLayout  = "2006-01-02T15:04:05.000"
	hundredthsPerDB = 100
)

// JSON writes an object a line. docs/frames.md lists the fields.
type JSON struct {
	// Summaries says that the frames have no settings and no data.
	Summaries bool

	content frame.Content
	// shared holds the fields that come from each recent Meta.
	shared perMeta[[]byte]
}

// Append appends a line. A frame that does not decode gets an "error" in place of its values.
func (j *JSON) Append(dst []byte, f frame.Frame) []byte {
	dst = time.UnixMilli(f.UnixMilli).UTC().AppendFormat(append(dst, `{"time":"`...), timeLayout)
	dst = append(append(dst, `",`...), j.sharedFields(f.Meta)...)
	dst = strconv.AppendUint(append(dst, `,"data_type":`...), uint64(f.Type), 10)
	dst = append(append(append(dst, `,"id":"`...), f.ID.String()...), '"')
	if j.Summaries {
		return append(dst, "}\n"...)
	}
	c := &j.content
	if err := c.Decode(f); err != nil {
		return append(appendField(dst, "error", err.Error()), "}\n"...)
	}
	dst = appendStamp(dst, c.Stamp)
	dst = appendHundredths(dst, "levels", c.Levels, 0)
	dst = appendHundredths(dst, "bearings", c.Bearings, frame.BearingHundredths(0))
	dst = appendHundredths(dst, "qualities", c.Qualities, 0)
	dst = appendReadings(dst, c.Readings, f.Meta.Settings.Readings)
	dst = appendBase64(dst, "audio_base64", c.Audio)
	dst = appendBase64(dst, "raw_base64", c.Raw)
	dst = appendBase64(dst, "statistics_base64", c.Statistics)
	if c.Position != nil {
		dst = appendField(dst, "position", c.Position)
	}
	if c.Text != "" {
		dst = appendField(dst, "text", c.Text)
	}
	if c.Gap != nil {
		dst = appendField(dst, "gap", c.Gap)
	}
	return append(dst, "}\n"...)
}

func (j *JSON) sharedFields(meta *frame.Meta) []byte {
	if fields, known := j.shared.values[meta]; known {
		return fields
	}
	fields := struct {
		frame.Summary
		frame.Settings
		// These shadow fields that are stored only when they are not zero.
		StartHz  *float64        `json:"start_hz,omitempty"`
		StepHz   *float64        `json:"step_hz,omitempty"`
		Readings []frame.Reading `json:"reading_units,omitempty"`
	}{Summary: meta.Summary, Settings: meta.Settings, Readings: meta.Settings.Readings}
	fields.Settings.Readings = nil // "readings" is the key of the values
	if s := &meta.Settings; s.Points > 0 && len(s.FrequenciesHz) == 0 {
		fields.StartHz = &s.StartHz
		if len(s.Segments) == 0 {
			fields.StepHz = &s.StepHz
		}
	}
	object, _ := json.Marshal(fields) // it was parsed from JSON
	object = object[1 : len(object)-1]
	j.shared.keep(meta, object, len(object))
	return object
}

func appendName(dst []byte, name string) []byte {
	return append(append(append(dst, `,"`...), name...), `":`...)
}

func appendField(dst []byte, name string, value any) []byte {
	text, err := json.Marshal(value)
	if err != nil { // Go reads some times that it will not write
		return appendField(dst, "error", err.Error())
	}
	return append(appendName(dst, name), text...)
}

func appendStamp(dst []byte, s frame.Stamp) []byte {
	dst = append(append(append(dst, `,"clock":"`...), s.Clock.Source.String()...), '"')
	if s.Clock.Uncertainty > 0 {
		dst = strconv.AppendFloat(appendName(dst, "clock_uncertainty_ms"), float64(s.Clock.Uncertainty.Microseconds())/1000, 'f', -1, 64)
	}
	if s.DeviceTime.IsZero() {
		return dst
	}
	layout := time.RFC3339Nano
	if s.DeviceTimeIsLocal {
		layout = zonelessLayout
	}
	return append(s.DeviceTime.AppendFormat(append(dst, `,"device_time":"`...), layout), '"')
}

func appendHundredths(dst []byte, name string, values []int16, bias int) []byte {
	if len(values) == 0 {
		return dst
	}
	dst = appendName(dst, name)
	list := appendDecimals(dst, values, bias, "null")
	list[len(dst)] = '[' // in place of the first comma
	return append(list, ']')
}

func appendReadings(dst []byte, values []float32, names []frame.Reading) []byte {
	if len(values) == 0 {
		return dst
	}
	readings := make(map[string]*float32, len(values))
	for i, v := range values {
		readings[names[i].Name] = nil
		if !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0) {
			readings[names[i].Name] = &values[i]
		}
	}
	return appendField(dst, "readings", readings)
}

func appendBase64(dst []byte, name string, data []byte) []byte {
	if len(data) == 0 {
		return dst
	}
	return append(base64.StdEncoding.AppendEncode(append(appendName(dst, name), '"'), data), '"')
}
