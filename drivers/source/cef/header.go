package cef

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source/text"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

var (
	// Only these fields are kept, so a header of any length takes no more memory.
	headerLine = regexp.MustCompile(`(?is)^"?(FileType|LocationName|Latitude|Longitude|FreqStart|FreqStop|AntennaType|FilterBandwidth|` +
		`LevelUnits|Date|DataPoints|Detector|Note)"?(?:[\s\p{Zs}:=,;]+(.*))?$`)
	// vital fields must be there, and must not be repeated with another value.
	vital = []string{"FreqStart", "FreqStop", "DataPoints", "LevelUnits"}

	exportNote  = regexp.MustCompile(`(?:^Task (.*)\. )?Times are UTC([+-]\d\d:\d\d)?\.`)
	maxHold     = regexp.MustCompile(`\s*max-hold over (\S+) s$`)
	sexagesimal = regexp.MustCompile(`^(\d{1,3})[.°: ]+([0-5]?\d)[.': ]+([0-5]?\d(?:[.,]\d+)?)"? ?([NSEW])$`)
	padding     = strings.NewReplacer("\u00a0", " ", "\x00", "")
	// The micro sign has several codes, and is a byte of its own in Windows' Western code page.
	unitSpellings = strings.NewReplacer("µ", "u", "μ", "u", "\xb5", "u", " ", "", "(", "", ")", "", "[", "", "]", "")
)

// header holds the fields by their names in lower case.
type header map[string]field

type field struct {
	value string
	line  int
}

func (h header) get(name string) string { return h[strings.ToLower(name)].value }

// take keeps the first value of a field. Of the notes it keeps the one that states the zone.
func (h header) take(match [][]byte, line int) error {
	name, value := strings.ToLower(string(match[1])), strings.TrimSpace(padding.Replace(string(match[2])))
	if match[0][0] == '"' || strings.HasPrefix(value, `"`) {
		value = strings.TrimSpace(strings.ReplaceAll(value, `"`, ""))
	}
	switch before := h[name].value; {
	case name == "note" && !exportNote.MatchString(value), name == "date" && !strings.ContainsAny(value, "0123456789"):
	case before == "":
		h[name] = field{value, line}
	case value != "" && value != before && slices.ContainsFunc(vital, func(v string) bool { return strings.EqualFold(v, name) }):
		return fmt.Errorf("%s is both %.40q and %.40q; remove the wrong one", match[1], before, value)
	}
	return nil
}

// perBand gives each band its own value, or else all of them the same.
func (h header) perBand(name string, bands int) []string {
	value := h.get(name)
	if !strings.Contains(value, ";") || bands == 1 || strings.Count(value, ";") >= bands {
		return slices.Repeat([]string{value}, bands)
	}
	values := append(strings.Split(value, ";"), make([]string, bands)...)[:bands]
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	return values
}

// export returns the task and the zone that rfcenter's own files state, or no zone.
func (h header) export() (task string, zone *time.Location) {
	match := exportNote.FindStringSubmatch(h.get("Note"))
	if match == nil {
		return "", nil
	} else if match[2] == "" {
		return h.plain(match[1]), time.UTC
	}
	stated, err := time.Parse("-07:00", match[2])
	if err != nil {
		return "", nil
	}
	_, seconds := stated.Zone()
	return h.plain(match[1]), time.FixedZone(match[2], seconds)
}

// plain undoes the escapes by which rfcenter keeps its files ASCII.
func (h header) plain(value string) string {
	if unquoted, err := strconv.Unquote(`"` + value + `"`); err == nil && h.get("Note") != "" && strings.Contains(value, `\`) {
		return unquoted
	}
	return value
}

func (h header) setup() (*drivers.Setup, error) {
	for _, name := range vital {
		if h.get(name) == "" {
			return nil, fmt.Errorf("the header has no %s; add it above the data", name)
		}
	}
	axis, err := h.axis()
	if err != nil {
		return nil, err
	}
	s := &drivers.Setup{}
	if s.Unit, err = h.unit(len(axis)); err != nil {
		return nil, err
	}
	s.Detector = h.plain(h.get("Detector"))
	if match := maxHold.FindStringSubmatch(s.Detector); match != nil {
		if seconds, ok := text.Number([]byte(match[1])); ok {
			s.Detector, s.MaxHoldSeconds = strings.TrimSuffix(s.Detector, match[0]), seconds
		}
	}
	first := axis[0]
	sameAntenna := !slices.ContainsFunc(axis, func(b frame.Segment) bool { return b.Antenna != first.Antenna })
	sameFilter := !slices.ContainsFunc(axis, func(b frame.Segment) bool { return b.RBWHz != first.RBWHz })
	for i := range axis {
		if sameAntenna {
			s.Antenna, axis[i].Antenna = first.Antenna, ""
		}
		if sameFilter {
			s.RBWHz, axis[i].RBWHz = first.RBWHz, 0
		}
	}
	s.SetAxis(axis...)
	if len(axis) > 1 && s.Points == len(axis) && sameAntenna && sameFilter {
		s.StartHz, s.StopHz, s.Segments = 0, 0, nil
		for _, band := range axis {
			s.FrequenciesHz = append(s.FrequenciesHz, band.StartHz)
		}
	}
	return s, nil
}

// maxBands is the number of listed frequencies that a frame's settings have room for.
const maxBands = 50_000

func (h header) axis() ([]frame.Segment, error) {
	bands := strings.Count(h.get("FreqStart"), ";") + 1
	if bands > maxBands {
		return nil, fmt.Errorf("FreqStart has %d bands, and the limit is %d", bands, maxBands)
	} else if strings.Count(h.get("FreqStop"), ";")+1 != bands {
		return nil, errors.New("FreqStart and FreqStop differ in their number of bands; correct the header")
	}
	starts, stops, counts := h.perBand("FreqStart", bands), h.perBand("FreqStop", bands), h.perBand("DataPoints", bands)
	filters, antennas := h.perBand("FilterBandwidth", bands), h.perBand("AntennaType", bands)
	axis, total := make([]frame.Segment, bands), 0
	for i := range axis {
		start, startErr := kilohertz("FreqStart", starts[i])
		stop, stopErr := kilohertz("FreqStop", stops[i])
		filter, filterErr := kilohertz("FilterBandwidth", filters[i])
		if _, unclear := errors.AsType[text.Unclear](filterErr); !unclear {
			filterErr = nil // such as "auto"
		}
		if err := errors.Join(startErr, stopErr, filterErr); err != nil {
			return nil, err
		}
		points, ok := text.Number([]byte(counts[i]))
		if !ok || points < 1 || points != math.Trunc(points) || text.Decimals([]byte(counts[i])) == 3 || points > float64(levels.MaxPoints-total) {
			return nil, fmt.Errorf("DataPoints is %.40q; it must be a whole number without separators, up to %d in all", counts[i], levels.MaxPoints)
		}
		axis[i] = frame.Segment{StartHz: start, Points: int(points), RBWHz: filter, Antenna: h.plain(antennas[i])}
		if total += int(points); points == 1 {
			axis[i].StartHz = (start + stop) / 2
		} else if axis[i].StepHz = (stop - start) / (points - 1); stop <= start {
			return nil, fmt.Errorf("FreqStop %s is not above FreqStart %s; correct the header", stops[i], starts[i])
		}
	}
	return axis, nil
}

func kilohertz(name, value string) (float64, error) {
	number := []byte(strings.TrimSpace(strings.TrimSuffix(strings.ToLower(value), "khz")))
	if comma := bytes.IndexByte(number, ','); 0 < comma && comma <= 3 && number[0] != '0' && text.Decimals(number) == 3 {
		return 0, text.Unclear(fmt.Sprintf("%s %.40q is ambiguous, as the comma may mark decimals or thousands; write kHz with a point, or none", name, value))
	}
	hz, err := text.Hertz(number, 3)
	if err != nil {
		return 0, fmt.Errorf("%s, in kHz: %w", name, err)
	}
	return hz, nil
}

func (h header) unit(bands int) (unit frame.Unit, _ error) {
	known := []frame.Unit{frame.DBMicrovolt, frame.DBMicrovoltPerMetre, frame.DBMilliwatt, frame.DBUncalibrated}
	for _, spelt := range h.perBand("LevelUnits", bands) {
		i := slices.IndexFunc(known, func(u frame.Unit) bool { return strings.EqualFold(string(u), unitSpellings.Replace(spelt)) })
		if i < 0 || unit != "" && unit != known[i] {
			return "", fmt.Errorf("LevelUnits is %.40q; it must be one of %v, the same for all bands", h.get("LevelUnits"), known)
		}
		unit = known[i]
	}
	return unit, nil
}

// position is nil if the header has none.
func (h header) position() (*frame.Position, error) {
	latitude, longitude := h.get("Latitude"), h.get("Longitude")
	if latitude == "" && longitude == "" {
		return nil, nil
	}
	p := frame.Position{Latitude: degrees(latitude, "NS"), Longitude: degrees(longitude, "EW")}
	if !onEarth(p) {
		return nil, fmt.Errorf("the position %.40q, %.40q is left out; write it as 52.10.04N and 005.10.09W", latitude, longitude)
	}
	return &p, nil
}

func onEarth(p frame.Position) bool {
	return math.Abs(p.Latitude) <= 90 && math.Abs(p.Longitude) <= 180
}

// degrees reads DD.MM.SS with a hemisphere, or signed decimal degrees. Anything else is NaN.
func degrees(value, hemispheres string) float64 {
	if decimal, ok := text.Number([]byte(value)); ok {
		return decimal
	}
	match := sexagesimal.FindStringSubmatch(strings.ToUpper(value))
	if match == nil || !strings.Contains(hemispheres, match[4]) {
		return math.NaN()
	}
	seconds := 0.0
	for _, part := range match[1:4] {
		n, _ := text.Number([]byte(part))
		seconds = seconds*60 + n
	}
	if match[4] == hemispheres[1:] {
		seconds = -seconds
	}
	return seconds / 3600
}
