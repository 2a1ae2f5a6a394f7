package config

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"rfgate/internal/frame"
	"rfgate/internal/units"
)

// maxTextBytes holds any path or list of hosts, and keeps a frame's summary small.
const maxTextBytes = 4096

// value reads a node as the type that its key wants. After a mistake, which it
// reports, a method's result is not to be relied on.
type value struct {
	*reader
	*node
}

// refuse reports what is wrong with a scalar. It is not for secrets.
func (v value) refuse(format string, args ...any) {
	v.add(v.place, "%s = %s: %s", v.label(), quote(v.text), fmt.Sprintf(format, args...))
}

// label is the key as messages name it. A tag's key can be any text.
func (v value) label() string {
	if _, known := knownKeys[v.key]; known {
		return v.key
	}
	return quote(v.key)
}

// is reports a value that is not of the kind wanted.
func (v value) is(want kind, wanted string) bool {
	if v.kind != want && v.kind != broken {
		found := map[kind]string{scalar: "a single value", boolean: "true or false", list: "a list", table: "a table"}[v.kind]
		v.add(v.place, "%s takes %s, not %s; write it as in %s", v.label(), wanted, found, cmp.Or(exampleOf(v.key), `key = "text"`))
	}
	return v.kind == want
}

// exact returns a scalar with any space around it.
func (v value) exact(wanted string) (string, bool) {
	switch {
	case !v.is(scalar, wanted):
	case len(v.text) > maxTextBytes:
		v.add(v.place, "%s is too long; shorten it to %d bytes", v.label(), maxTextBytes)
	case strings.ContainsFunc(v.text, unicode.IsControl) && strings.HasPrefix(v.typed, `"`) && strings.Contains(v.typed, `\`):
		// "C:\rfgate\temp" is valid TOML, with a carriage return and a tab in it.
		v.add(v.place, "%s%s", backslashes, rightForm(v.key, strings.Trim(v.typed, `"`), v.typed))
	case strings.ContainsFunc(strings.TrimSpace(v.text), unicode.IsControl):
		v.add(v.place, "%s has a tab, a line break or an invisible character; retype it on one line", v.label())
	default:
		return v.text, true
	}
	return "", false
}

func (v value) trimmed(wanted string) (string, bool) {
	text, ok := v.exact(wanted)
	return strings.TrimSpace(text), ok
}

func (v value) string() string {
	text, _ := v.trimmed("text")
	return text
}

// parsed gives a text's value by a function whose error names the cause and the remedy.
func parsed[T any](v value, wanted string, parse func(string) (T, error)) T {
	var result T
	if text, ok := v.trimmed(wanted); ok {
		var err error
		if result, err = parse(text); err != nil {
			v.refuse("%v", err)
		}
	}
	return result
}

func (v value) name() string {
	return parsed(v, "text", func(name string) (string, error) {
		if frame.CheckName(name) != nil && name != "" {
			return "", fmt.Errorf("it is too long; shorten it to %d bytes", frame.MaxNameBytes)
		}
		return name, frame.CheckName(name)
	})
}

// word reads one of some spellings, in any letter case and however it is hyphenated.
func (v value) word(spellings map[string]string) string {
	return parsed(v, "text", func(text string) (string, error) {
		if word, known := spellings[squeeze(text)]; known {
			return word, nil
		}
		return "", fmt.Errorf("there is no such %s; use one of %s", v.key, choices(spellings))
	})
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

func squeeze(word string) string { return separators.Replace(strings.ToLower(word)) }

func (v value) integer(low, high int) int {
	return parsed(v, "a number", func(text string) (int, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || n != math.Trunc(n) || n < float64(low) || n > float64(high) {
			return 0, fmt.Errorf("it is not in range; write a whole number from %d to %d", low, high)
		}
		return int(n), nil
	})
}

func (v value) degrees(limit float64, negative string) float64 {
	return parsed(v, "a number", func(text string) (float64, error) {
		degrees, err := strconv.ParseFloat(strings.Replace(strings.TrimSuffix(text, "°"), ",", ".", 1), 64)
		if err != nil || math.IsNaN(degrees) || math.Abs(degrees) > limit {
			return 0, fmt.Errorf("it is not a %s; write decimal degrees from -%g to %g, negative for %s", v.key, limit, limit, negative)
		}
		return degrees, nil
	})
}

// Below these, a number without a unit more likely lacks one than means Hz.
const (
	// leastBareTuningHz is where receivers and frequency allocations begin.
	leastBareTuningHz = 9000
	leastBareWidthHz  = 1000
)

// tuning reads a place in the spectrum.
func (v value) tuning() float64 {
	return parsed(v, "a frequency", func(text string) (float64, error) { return parseHz(text, leastBareTuningHz, "MHz") })
}

// width reads a step or a bandwidth.
func (v value) width() float64 {
	return parsed(v, "a frequency", func(text string) (float64, error) {
		hz, err := parseHz(text, leastBareWidthHz, "kHz")
		if err == nil && hz == 0 {
			return 0, fmt.Errorf("it must be above zero; remove the line, or write it as in %s", exampleOf(v.key))
		}
		return hz, err
	})
}

func parseHz(text string, leastBare float64, usualUnit string) (float64, error) {
	hz, err := units.ParseHz(text)
	if last, _ := utf8.DecodeLastRuneInString(text); err != nil || unicode.IsLetter(last) || hz == 0 || hz >= leastBare {
		return hz, err
	}
	if hz < 1 {
		usualUnit = "MHz"
	}
	return 0, fmt.Errorf(`without a unit that is only %g Hz; write "%[1]g %s", or "%[1]g Hz" if you mean it`, hz, usualUnit)
}

// each returns a list's values. A single value is a list of one.
func (v value) each() []value {
	if v.kind != list {
		return []value{v}
	}
	values := make([]value, len(v.items))
	for i, item := range v.items {
		values[i] = value{v.reader, item}
	}
	return values
}

// table returns the table of a key that has one, which is empty after a mistake.
func (v value) table(header string) *node {
	if !v.is(table, "a table") {
		return &node{place: v.place, damaged: true}
	}
	if v.brackets == 2 {
		v.add(v.place, "there is only one %s; write it with single brackets", header)
	}
	for _, again := range v.repeats {
		v.add(again.place, "%s is already on line %d; move these keys there", header, v.line)
	}
	return v.node
}

// tables returns the tables of a key that may have several.
func (v value) tables(header string) []*node {
	var tables []*node
	for _, item := range v.each() {
		if item.is(table, "tables") {
			tables = append(append(tables, item.node), item.repeats...)
		}
	}
	for _, n := range tables {
		if n.brackets == 1 {
			v.add(n.place, "%s needs double brackets; write %s", header[1:len(header)-1], header)
		}
	}
	return tables
}
