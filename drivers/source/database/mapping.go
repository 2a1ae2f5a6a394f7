package database

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rfgate/agent/config"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

// field is something that a column, or a constant of the mapping, tells.
type field int

const (
	// The fields before describing make a description, which many rows share.
	fieldStation field = iota
	fieldTask
	fieldFunction
	fieldParameters
	fieldUnit
	fieldDevice
	fieldAntenna
	fieldRBW
	fieldStart
	fieldStop
	fieldStep
	fieldFrequencies
	fieldFrequency
	fieldZone
	fieldLatitude
	fieldLongitude
	// From here on there are no constants.
	fieldKey
	fieldTime
	fieldLevels
	fieldLevel
	fieldRMTP
	fieldCount

	describing = fieldFrequency
)

// fields have their key's name, an example of a constant, and what checks one and gives its text.
var fields = [fieldCount]struct {
	name, example string
	constant      func(string) (string, error)
}{
	{"station", `"51010001"`, name}, {"task", `"fm"`, name},
	{"function", `"FSCAN"`, checkedBy(frame.ParseFunction)},
	{"parameters", `"startfreq=88MHz,stopfreq=108MHz,step=25kHz"`, func(text string) (string, error) { return text, nil }},
	{"unit", `"dBuV"`, checkedBy(parseUnit)},
	{"device", `"EB200"`, name}, {"antenna", `"discone"`, name},
	{"rbw", `"100 kHz"`, inHz(config.ParseWidth)},
	{"start", `"88 MHz"`, inHz(config.ParseTuning)}, {"stop", `"108 MHz"`, inHz(config.ParseTuning)},
	{"step", `"25 kHz"`, inHz(config.ParseWidth)},
	{"frequencies", `["121.5 MHz", "243 MHz"]`, inHz(config.ParseTuning)},
	{"frequency", `"121.5 MHz"`, inHz(config.ParseTuning)},
	{"zone", `"Asia/Shanghai"`, checkedBy(units.ParseZone)},
	{"latitude", "30.66", checkedBy(parseDecimal)}, {"longitude", "104.06", checkedBy(parseDecimal)},
	{name: "key"}, {name: "time"}, {name: "levels"}, {name: "level"}, {name: "rmtp"},
}

func (f field) String() string    { return fields[f].name }
func (f field) columnKey() string { return f.String() + "_column" }

func name(text string) (string, error) { return text, frame.CheckName(text) }

func checkedBy[T any](parse func(string) (T, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		_, err := parse(text)
		return text, err
	}
}

func inHz(parse func(string) (float64, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		hz, err := parse(text)
		return strconv.FormatFloat(hz, 'f', -1, 64), err
	}
}

// mapping says where the measurements are, and how to read them.
type mapping struct {
	address
	table, query string
	columns      [fieldCount]string
	constants    [fieldCount][]byte
	// hzPer is the unit of each field's column.
	hzPer [fieldCount]float64
	// millisPer is the unit of a Unix time, and 0 for other times.
	millisPer float64
	levels    levelFormat
	// digest covers all that decides what is read, and no password.
	digest string
}

var (
	frequencyUnits = map[string]float64{"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
	timeFormats    = map[string]float64{"unix": 1000, "unix_ms": 1}
	levelUnits     = map[string]frame.Unit{"dbuv": frame.DBMicrovolt, "dbuv/m": frame.DBMicrovoltPerMetre, "dbm": frame.DBMilliwatt, "db": frame.DBUncalibrated}
	micro          = strings.NewReplacer("µ", "u", "μ", "u")
)

func choose[T any](choices map[string]T, text string) (T, error) {
	choice, known := choices[strings.ToLower(text)]
	if !known {
		return choice, fmt.Errorf("it is none of %s; use one of them", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}

func parseUnit(text string) (frame.Unit, error) { return choose(levelUnits, micro.Replace(text)) }

func oneOf[T any](choices map[string]T, into *T) func(string) error {
	return func(text string) (err error) {
		*into, err = choose(choices, text)
		return err
	}
}

func keep(into *string) func(string) error {
	return func(text string) error { *into = text; return nil }
}

func (m *mapping) settings(dir string) []config.Setting {
	settings := []config.Setting{
		{Name: "url", Example: exampleURL, Secret: true, Read: func(text string) error { return m.parseURL(strings.TrimSpace(text), dir) }},
		{Name: "password_env", Example: `"DB_PASSWORD"`, Secret: true, Read: keep(&m.passwordVariable)},
		{Name: "table", Example: `"sweeps"`, Read: keep(&m.table)},
		{Name: "query", Example: `"SELECT * FROM sweeps"`, Read: keep(&m.query)},
		{Name: "time_format", Example: `"unix"`, Read: oneOf(timeFormats, &m.millisPer)},
		{Name: "frequency_unit", Example: `"MHz"`, Read: oneOf(frequencyUnits, &m.hzPer[fieldFrequency])},
		{Name: "step_unit", Example: `"kHz"`, Read: oneOf(frequencyUnits, &m.hzPer[fieldStep])},
		{Name: "rbw_unit", Example: `"kHz"`, Read: oneOf(frequencyUnits, &m.hzPer[fieldRBW])},
		{Name: "encoding", Example: `"int16le"`, Read: oneOf(encodings, &m.levels.encoding)},
		{Name: "scale", Example: "0.01", Read: func(text string) (err error) {
			if m.levels.scale, err = parseDecimal(text); err != nil || m.levels.scale == 0 {
				return errors.New("it is the dB that a stored 1 stands for; write 0.01 for hundredths")
			}
			return nil
		}},
		{Name: "missing", Example: "-999", Read: func(text string) (err error) {
			m.levels.missing, err = parseDecimal(text)
			return err
		}},
	}
	for f := range fieldCount {
		settings = append(settings, config.Setting{Name: f.columnKey(), Example: `"name_of_column"`, Read: keep(&m.columns[f])})
		if f >= fieldKey {
			continue
		}
		settings = append(settings, config.Setting{Name: f.String(), Example: fields[f].example, List: f == fieldFrequencies, Read: func(text string) error {
			text, err := fields[f].constant(text)
			if m.constants[f] != nil {
				text = "," + text
			}
			m.constants[f] = append(m.constants[f], text...)
			return err
		}})
	}
	return settings
}

func parseMapping(path string, text []byte, options source.Options) (*mapping, error) {
	m := &mapping{levels: levelFormat{missing: math.NaN()}}
	if err := config.ParseSettings(path, text, m.settings(filepath.Dir(path)), m.check); err != nil {
		return nil, err
	}
	zone := ""
	if options.Zone != nil && m.constants[fieldZone] == nil {
		zone = options.Zone.String()
	}
	m.digest = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %v %v %v %q",
		m.url, m.table, m.query, m.columns, m.constants, m.hzPer, m.millisPer, m.levels, zone)))
	return m, nil
}

func (m *mapping) has(f field) bool { return m.columns[f] != "" || m.constants[f] != nil }

// keyOf names the line that gave a field.
func (m *mapping) keyOf(f field) string {
	if m.columns[f] != "" {
		return f.columnKey()
	}
	return f.String()
}

func (m *mapping) count(some ...field) (given int) {
	for _, f := range some {
		if m.has(f) {
			given++
		}
	}
	return given
}
