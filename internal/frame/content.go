package frame

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"rfgate/internal/frame/levels"
)

// MaxDataBytes bounds a frame's coded content, so that it fits one HBase cell.
const MaxDataBytes = 9 << 20

// Content is what was measured. A frame has only the parts that its function gives.
type Content struct {
	Stamp
	// Levels are hundredths of a dB, or levels.Missing: one for each of the settings' points.
	Levels []int16
	// Bearings are made by Bearing, and Qualities are hundredths of the
	// receiver's own scale. Each has a value, or levels.Missing, for every level.
	Bearings  []int16
	Qualities []int16
	// Readings are in the order of the settings' Readings. NaN is a missing one.
	Readings []float32
	// Audio is in the settings' audio format.
	Audio    []byte
	Position *Position
	Text     string
	// Raw is a receiver's message that has no other form here, as it was sent.
	Raw []byte
	Gap *Gap
	// Statistics are coded by package stats, according to the frame's type.
	Statistics []byte
}

// Position is in degrees north and east.
type Position struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// Gap records time that was not measured, or frames that were lost.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// What was lost, such as "raw frames", and how many of them, if that is known.
	What   string `json:"what"`
	Frames uint64 `json:"frames"`
	// Reason is a fixed word for programs, and Detail a sentence for people.
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// bearingBias centres 0 to 360 degrees in an int16 of hundredths.
const bearingBias = 180

// Bearing turns degrees from north into a value of Content.Bearings. Anything
// outside 0 to 360 is missing.
func Bearing(degrees float64) int16 {
	if degrees < 0 || degrees > 360 {
		return levels.Missing
	}
	return levels.FromDB(degrees - bearingBias)
}

// BearingHundredths returns a bearing that is not missing in hundredths of a degree.
func BearingHundredths(bearing int16) int { return int(bearing) + 100*bearingBias }

// The sections of coded content. A reader skips those that it does not know.
const (
	sectionLevels = iota + 1
	sectionBearings
	sectionQualities
	sectionReadings
	sectionAudio
	sectionPosition
	sectionText
	sectionRaw
	sectionGap
	sectionStatistics
)

// Append appends the coded content to dst, or says how it disagrees with its settings.
func (c *Content) Append(dst []byte, settings *Settings) ([]byte, error) {
	if err := c.AgreesWith(settings); err != nil {
		return dst, err
	}
	start := len(dst)
	dst = appendStamp(dst, c.Stamp)
	dst = appendLevels(dst, sectionLevels, c.Levels)
	dst = appendLevels(dst, sectionBearings, c.Bearings)
	dst = appendLevels(dst, sectionQualities, c.Qualities)
	if len(c.Readings) > 0 {
		dst = binary.AppendUvarint(append(dst, sectionReadings), uint64(4*len(c.Readings)))
		for _, reading := range c.Readings {
			dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(reading))
		}
	}
	dst = appendSection(dst, sectionAudio, c.Audio)
	dst, positionErr := appendJSON(dst, sectionPosition, c.Position)
	dst = appendSection(dst, sectionText, []byte(c.Text))
	dst = appendSection(dst, sectionRaw, c.Raw)
	dst, gapErr := appendJSON(dst, sectionGap, c.Gap)
	dst = appendSection(dst, sectionStatistics, c.Statistics)
	if size := len(dst) - start; size > MaxDataBytes {
		return dst[:start], fmt.Errorf("the frame takes %d bytes, and the limit is %d; split the task", size, MaxDataBytes)
	}
	return dst, errors.Join(positionErr, gapErr)
}

// AgreesWith says how the numbers of values differ from the settings'.
func (c *Content) AgreesWith(settings *Settings) error {
	for _, values := range [][]int16{c.Levels, c.Bearings, c.Qualities} {
		if len(values) != 0 && len(values) != settings.Points {
			return fmt.Errorf("the frame has %d values for %d points", len(values), settings.Points)
		}
	}
	if len(c.Readings) != 0 && len(c.Readings) != len(settings.Readings) {
		return fmt.Errorf("the frame has %d readings for %d names", len(c.Readings), len(settings.Readings))
	}
	return nil
}

func appendSection(dst []byte, section byte, body []byte) []byte {
	if len(body) == 0 {
		return dst
	}
	return appendSized(append(dst, section), body)
}

func appendJSON[T any](dst []byte, section byte, value *T) ([]byte, error) {
	if value == nil {
		return dst, nil
	}
	body, err := json.Marshal(value)
	return appendSection(dst, section, body), err
}

func appendLevels(dst []byte, section byte, values []int16) []byte {
	if len(values) == 0 {
		return dst
	}
	dst = append(dst, section)
	start := len(dst)
	dst = levels.Append(dst, values)
	var size [binary.MaxVarintLen64]byte
	return slices.Insert(dst, start, size[:binary.PutUvarint(size[:], uint64(len(dst)-start))]...)
}

// Decode reads a frame's content into c. It reuses the memory of c's numbers,
// and Audio, Raw and Statistics point into the frame's data.
func (c *Content) Decode(f Frame) error {
	*c = Content{Levels: c.Levels[:0], Bearings: c.Bearings[:0], Qualities: c.Qualities[:0], Readings: c.Readings[:0]}
	r := reader{rest: f.Data}
	c.Stamp = readStamp(&r)
	for len(r.rest) > 0 {
		if section, body := r.byte(), r.sized(); r.err == nil {
			r.fail(c.decodeSection(section, body))
		}
	}
	if r.err != nil {
		return r.err
	}
	return c.AgreesWith(&f.Meta.Settings)
}

func (c *Content) decodeSection(section byte, body []byte) (err error) {
	switch section {
	case sectionLevels:
		c.Levels, err = levels.Decode(c.Levels, body)
	case sectionBearings:
		c.Bearings, err = levels.Decode(c.Bearings, body)
	case sectionQualities:
		c.Qualities, err = levels.Decode(c.Qualities, body)
	case sectionReadings:
		if len(body)%4 != 0 {
			return errTruncated
		}
		for ; len(body) >= 4; body = body[4:] {
			c.Readings = append(c.Readings, math.Float32frombits(binary.BigEndian.Uint32(body)))
		}
	case sectionAudio:
		c.Audio = body
	case sectionPosition:
		err = json.Unmarshal(body, &c.Position)
	case sectionText:
		c.Text = string(body)
	case sectionRaw:
		c.Raw = body
	case sectionStatistics:
		c.Statistics = body
	case sectionGap:
		err = json.Unmarshal(body, &c.Gap)
	}
	return err
}

// Check finds, without decompressing anything, a frame that must not be stored.
func (f Frame) Check() error {
	if f.UnixMilli < 0 || f.UnixMilli > MaxUnixMilli {
		return fmt.Errorf("its time, %d ms, is not within the years 1970 to 9999", f.UnixMilli)
	}
	if len(f.Data) > MaxDataBytes {
		return fmt.Errorf("it takes %d bytes, and the limit is %d", len(f.Data), MaxDataBytes)
	}
	r := reader{rest: f.Data}
	readStamp(&r)
	for len(r.rest) > 0 {
		section, body := r.byte(), r.sized()
		if section < sectionLevels || section > sectionQualities {
			continue
		}
		if count, err := levels.Count(body); err != nil || count != f.Meta.Settings.Points {
			r.fail(fmt.Errorf("its values do not match the %d points of its settings", f.Meta.Settings.Points))
		}
	}
	return r.err
}
