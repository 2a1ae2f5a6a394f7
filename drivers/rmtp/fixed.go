package rmtp

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// The layout of FIXFQ.
const (
	// fixedDescriptionBytes are the kind, frequency and count that precede the items.
	fixedDescriptionBytes = 11
	// An item is a name, a default minimum and a unit.
	itemNameBytes, itemUnitAt, itemBytes = 16, 20, 30
	// fixedDataBytes are the frequency and modulation code that precede the values.
	fixedDataBytes = 10
)

// conversion is a value's way to another unit.
type conversion struct{ scale, offset float64 }

var unchanged = conversion{scale: 1}

// sharedReadings are the items that other instruments give too, by the server's name
// and unit in canonical form. An empty unit is the one that RMTP gives the name.
var sharedReadings = []struct {
	name    string
	units   []string
	reading frame.Reading
	conversion
}{
	{"LEVEL", []string{"DBUV", ""}, drivers.ReadingLevel, unchanged},
	{"LEVEL", []string{"DBM"}, drivers.ReadingLevel, conversion{1, 106.99}}, // across 50 ohms
	{"LEVEL", []string{"DBUV/M"}, drivers.ReadingFieldStrength, unchanged},
	{"FIELDSTRENGTH", []string{"DBUV/M", ""}, drivers.ReadingFieldStrength, unchanged},
	{"FREQOFFSET", []string{"HZ"}, drivers.ReadingOffset, unchanged},
	{"FREQOFFSET", []string{"KHZ", ""}, drivers.ReadingOffset, conversion{scale: 1e3}},
	{"FREQOFFSET", []string{"MHZ"}, drivers.ReadingOffset, conversion{scale: 1e6}},
	{"ELVANGLE", []string{"°", "度", "DEG", "DEGREE", ""}, drivers.ReadingElevation, unchanged},
}

// The micro sign, the Greek letter, and the capital that an upper-case echo makes of both.
var spellMicro = strings.NewReplacer("\u00b5", "u", "\u03bc", "u", "\u039c", "u")

// padded reads a field of fixed size. Some servers leave old bytes after the NUL.
func padded(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return decodeText(text)
}

func describeFixed(b []byte) (description, error) {
	if len(b) < fixedDescriptionBytes || len(b) != fixedDescriptionBytes+itemBytes*int(le.Uint16(b[9:])) {
		return description{}, wrongSize("FIXFQ", b)
	}
	hz, err := hertz(b[1:9])
	if err != nil {
		return description{}, err
	}
	d, uses := description{unit: unitOf(b[0]), frequencyHz: hz[0]}, map[string]int{}
	for item := range slices.Chunk(b[fixedDescriptionBytes:], itemBytes) {
		reading, conversion := readingOf(padded(item[:itemNameBytes]), padded(item[itemUnitAt:]))
		for name := reading.Name; uses[reading.Name] > 0; {
			uses[name]++
			reading.Name = name + "_" + strconv.Itoa(uses[name])
		}
		uses[reading.Name]++
		d.readings, d.conversions = append(d.readings, reading), append(d.conversions, conversion)
	}
	return d, nil
}

func readingOf(name, unit string) (frame.Reading, conversion) {
	theirs := frame.Reading{Name: cmp.Or(spellMicro.Replace(name), "unnamed"), Unit: spellMicro.Replace(unit)}
	name, unit = canonical(theirs.Name), canonical(theirs.Unit)
	for _, shared := range sharedReadings {
		if shared.name == name && slices.Contains(shared.units, unit) {
			return shared.reading, shared.conversion
		}
	}
	return theirs, unchanged
}

func (t *track) fixedData(p packet) error {
	if len(p.payload) != fixedDataBytes+4*len(t.readings) {
		return errUnusable
	}
	if err := t.tune(le.Uint64(p.payload), 0); err != nil {
		return err
	}
	t.values = appendReadings(t.values[:0], p.payload[fixedDataBytes:])
	for i, c := range t.conversions {
		t.values[i] = float32(float64(t.values[i])*c.scale + c.offset)
	}
	return t.put(p, t.setup, frame.Content{Readings: t.values, Text: modulationName(int(le.Uint16(p.payload[8:])))})
}

// modulations are in the order of their codes. 0 means that none was asked for.
var modulations = []string{
	"", "FM", "BPSK", "QPSK", "8PSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM",
	"AM", "SSB", "DSB", "RSB", "PAM", "FSK", "PSK", "ASK", "MSK", "GMSK",
	"FM-FDM", "512QAM", "FM-TV", "OFDM", "OQPSK", "pi/4QPSK", "pi/4DQPSK", "other", "1024QAM", "PWM",
}

func modulationName(code int) string {
	switch {
	case code < len(modulations):
		return modulations[code]
	case code == invalidValue:
		return "unknown"
	}
	return "code " + strconv.Itoa(code)
}
