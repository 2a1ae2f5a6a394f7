package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rfgate/internal/frame/levels"
)

const (
	// MaxNameBytes bounds a station id or task name, which go into row keys and index rows.
	MaxNameBytes = 96
	// MaxMetaBytes bounds summary and settings together: room for 50,000 listed frequencies.
	MaxMetaBytes = 768 << 10
)

// Summary says who measured, and for whom. It is the Index:summary cell.
type Summary struct {
	Station           string            `json:"station"`
	Task              string            `json:"task,omitempty"`
	Function          Function          `json:"function,omitempty"`
	Receiver          string            `json:"receiver,omitempty"`
	Device            string            `json:"device,omitempty"`
	Antenna           string            `json:"antenna,omitempty"`
	Service           string            `json:"service,omitempty"`
	OrderingCenter    string            `json:"ordering_center,omitempty"`
	ControllingCenter string            `json:"controlling_center,omitempty"`
	Priority          int               `json:"priority"`
	Tags              map[string]string `json:"tags,omitempty"`
}

// Unit is the unit of a frame's levels.
type Unit string

// The units, spelt in ASCII so that every tool shows them alike.
const (
	DBMicrovolt         Unit = "dBuV"
	DBMicrovoltPerMetre Unit = "dBuV/m"
	DBMilliwatt         Unit = "dBm"
	DBUncalibrated      Unit = "dB"
)

// Segment is an even run of bins: bin n lies at StartHz + n*StepHz.
type Segment struct {
	StartHz float64 `json:"start_hz"`
	StepHz  float64 `json:"step_hz"`
	Points  int     `json:"points"`
	// A task of several segments has these for each, as they may differ.
	IFBWHz  float64 `json:"ifbw_hz,omitempty"`
	RBWHz   float64 `json:"rbw_hz,omitempty"`
	Antenna string  `json:"antenna,omitempty"`
}

// StopHz is the frequency of the last bin.
func (s Segment) StopHz() float64 { return s.StartHz + float64(s.Points-1)*s.StepHz }

// Reading names one of a frame's single values, such as a level or an azimuth.
type Reading struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
}

// AudioFormat says how to play a frame's audio.
type AudioFormat struct {
	// Codec is "gsm-ms" (GSM 6.10 in 65-byte blocks), "s16le" or "s8".
	Codec        string `json:"codec"`
	SampleRateHz int    `json:"sample_rate_hz"`
	Channels     int    `json:"channels"`
}

// Settings are what the receiver really used. They are the DataDetail:settings cell.
type Settings struct {
	Unit Unit `json:"unit,omitempty"`

	// Points is the number of levels. Their frequencies are FrequenciesHz, or
	// Segments one after another, or else StartHz + n*StepHz.
	Points        int       `json:"points,omitempty"`
	StartHz       float64   `json:"start_hz,omitempty"`
	StopHz        float64   `json:"stop_hz,omitempty"`
	StepHz        float64   `json:"step_hz,omitempty"`
	Segments      []Segment `json:"segments,omitempty"`
	FrequenciesHz []float64 `json:"frequencies_hz,omitempty"`

	FrequencyHz  float64 `json:"frequency_hz,omitempty"`
	SpanHz       float64 `json:"span_hz,omitempty"`
	IFBWHz       float64 `json:"ifbw_hz,omitempty"`
	RBWHz        float64 `json:"rbw_hz,omitempty"`
	Detector     string  `json:"detector,omitempty"`
	Polarization string  `json:"polarization,omitempty"`
	Demodulation string  `json:"demodulation,omitempty"`

	// HopPoints, if set, means that the sweep is joined from tunings of so many points, each weaker at its edges.
	HopPoints int `json:"hop_points,omitempty"`
	// MaxHoldSeconds, if set, means that each level is the highest of all sweeps in
	// so long a time, from the frame's own on.
	MaxHoldSeconds float64 `json:"max_hold_s,omitempty"`

	// Channel names the narrowband channel of a wideband task that the frame belongs to.
	Channel  string       `json:"channel,omitempty"`
	Readings []Reading    `json:"readings,omitempty"`
	Audio    *AudioFormat `json:"audio,omitempty"`
	// Other holds whatever else the receiver reported, in its own words.
	Other map[string]string `json:"other,omitempty"`
}

// SetAxis gives the settings a frequency axis of one or more segments.
func (s *Settings) SetAxis(segments ...Segment) {
	s.StartHz, s.StopHz = segments[0].StartHz, segments[len(segments)-1].StopHz()
	s.Points, s.StepHz, s.Segments = 0, segments[0].StepHz, nil
	for _, segment := range segments {
		s.Points += segment.Points
	}
	if len(segments) > 1 {
		s.StepHz, s.Segments = 0, segments
	}
}

// Axis returns the segments of the frequency axis; a listed frequency is one of one point.
func (s *Settings) Axis() []Segment {
	switch {
	case len(s.FrequenciesHz) > 0:
		axis := make([]Segment, len(s.FrequenciesHz))
		for i, hz := range s.FrequenciesHz {
			axis[i] = Segment{StartHz: hz, Points: 1}
		}
		return axis
	case len(s.Segments) > 0:
		return s.Segments
	case s.Points > 0:
		return []Segment{{StartHz: s.StartHz, StepHz: s.StepHz, Points: s.Points}}
	}
	return nil
}

// FrequencyOf returns the frequency of a bin, in Hz.
func (s *Settings) FrequencyOf(bin int) float64 {
	if bin < len(s.FrequenciesHz) {
		return s.FrequenciesHz[bin]
	}
	for _, segment := range s.Axis() {
		if bin < segment.Points {
			return segment.StartHz + float64(bin)*segment.StepHz
		}
		bin -= segment.Points
	}
	return 0
}

func (s *Settings) check() error {
	var points int64
	for _, segment := range s.Axis() {
		if segment.Points < 1 || segment.Points > levels.MaxPoints {
			return fmt.Errorf("a segment has %d points, and the limits are 1 and %d", segment.Points, levels.MaxPoints)
		}
		points += int64(segment.Points)
	}
	switch {
	case points != int64(s.Points):
		return fmt.Errorf("the frequency axis has %d points, not %d", points, s.Points)
	case points > levels.MaxPoints:
		return fmt.Errorf("the sweep has %d points, and the limit is %d; split it into several tasks", points, levels.MaxPoints)
	case points > 0 && s.Unit == "":
		return errors.New("the levels have no unit")
	}
	return nil
}

// Meta is a frame's summary and settings, parsed and as stored. It is immutable.
type Meta struct {
	Summary  Summary
	Settings Settings
	// The JSON is passed on as it came, so fields from a newer agent survive.
	SummaryJSON  []byte
	SettingsJSON []byte
}

// NewMeta checks and encodes a summary and settings.
func NewMeta(summary Summary, settings Settings) (*Meta, error) {
	summaryJSON, summaryErr := json.Marshal(summary)
	settingsJSON, settingsErr := json.Marshal(settings)
	if err := errors.Join(summaryErr, settingsErr); err != nil {
		return nil, err
	}
	return ParseMeta(summaryJSON, settingsJSON)
}

// ParseMeta parses and checks the two JSON cells, and keeps the slices.
func ParseMeta(summaryJSON, settingsJSON []byte) (*Meta, error) {
	if size := len(summaryJSON) + len(settingsJSON); size > MaxMetaBytes {
		return nil, fmt.Errorf("summary and settings take %d bytes, and the limit is %d", size, MaxMetaBytes)
	}
	m := &Meta{SummaryJSON: summaryJSON, SettingsJSON: settingsJSON}
	if err := json.Unmarshal(summaryJSON, &m.Summary); err != nil {
		return nil, fmt.Errorf("summary: %w", err)
	}
	if !slices.Equal(stationKeys(summaryJSON), []string{"station"}) {
		return nil, errors.New("summary: it must name exactly one station")
	}
	if err := m.Summary.check(); err != nil {
		return nil, fmt.Errorf("summary: %w", err)
	}
	if err := json.Unmarshal(settingsJSON, &m.Settings); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	if err := m.Settings.check(); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	return m, nil
}

// stationKeys returns the keys of a valid summary that some reader may take for
// the station, which decides who may write the frame. Readers differ on letter
// case, and on which of two equal keys counts.
func stationKeys(summaryJSON []byte) (keys []string) {
	decoder := json.NewDecoder(bytes.NewReader(summaryJSON))
	_, err := decoder.Token() // the opening brace
	for err == nil && decoder.More() {
		token, _ := decoder.Token()
		if key, _ := token.(string); strings.EqualFold(key, "station") {
			keys = append(keys, key)
		}
		err = decoder.Decode(new(json.RawMessage))
	}
	return keys
}

func (s *Summary) check() error {
	if err := CheckName(s.Station); err != nil {
		return fmt.Errorf("station: %w", err)
	}
	if err := CheckName(s.Task); err != nil && s.Task != "" {
		return fmt.Errorf("task: %w", err)
	}
	if s.Function != "" && !slices.Contains(Functions, s.Function) {
		return fmt.Errorf("%q is not a function", s.Function)
	}
	return nil
}

// CheckName says what is wrong with a station id, or a task's or receiver's name.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("it is empty; give it a name")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("it has %d bytes; shorten it to %d", len(name), MaxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q is not printable UTF-8; retype it", name)
	case strings.TrimSpace(name) != name:
		return fmt.Errorf("%q begins or ends with a space; remove it", name)
	}
	return nil
}
