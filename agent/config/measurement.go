package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

const (
	channelsHeader = "[[task.channels]]"
	// maxFrequencies is as many memories as the largest receivers have.
	maxFrequencies = 10_000
	// maxChannels is as many as RMTP can number.
	maxChannels = 155
)

var (
	demodulations = map[string]string{"fm": "FM", "am": "AM", "pm": "PM", "lsb": "LSB", "usb": "USB", "ssb": "SSB", "cw": "CW"}
	dfModes       = map[string]string{"normal": "normal", "norm": "normal", "continuous": "continuous", "continue": "continuous", "cont": "continuous", "gate": "gate"}
	switches      = map[string]string{"true": "true", "yes": "true", "on": "true", "1": "true", "false": "false", "no": "false", "off": "false", "0": "false"}
)

var channelSchema = schema[drivers.Channel]{channelsHeader, []key[drivers.Channel]{
	{"name", `"tower"`, required, func(c *drivers.Channel, v value) { c.Name = v.name() }},
	{"frequency", `"118.1 MHz"`, required, func(c *drivers.Channel, v value) { c.FrequencyHz = v.tuning() }},
	{"span", `"100 kHz"`, optional, func(c *drivers.Channel, v value) { c.SpanHz = v.width() }},
	{"ifbw", `"9 kHz"`, optional, func(c *drivers.Channel, v value) { c.IFBWHz = v.width() }},
	{"demodulation", `"AM"`, optional, func(c *drivers.Channel, v value) { c.Demodulation = v.word(demodulations) }},
	{"audio", "true", optional, func(c *drivers.Channel, v value) { c.Audio = v.flag() }},
}}

func (t *taskDraft) readChannels(v value) {
	tables, lines := v.tables(channelsHeader), map[string]int{}
	if len(tables) > maxChannels {
		v.add(v.place, "there are %d channels; keep at most %d", len(tables), maxChannels)
		return
	}
	for _, n := range tables {
		var channel drivers.Channel
		v.uniqueName(channelSchema.read(v.reader, n, &channel), channel.Name, lines)
		t.shared.Channels = append(t.shared.Channels, channel)
	}
}

func (t *taskDraft) readFrequencies(v value) {
	items, seen := v.each(), map[float64]bool{}
	if len(items) > maxFrequencies {
		v.add(v.place, "there are %d frequencies; keep at most %d, or split the task", len(items), maxFrequencies)
		return
	}
	for _, item := range items {
		hz := item.tuning()
		if seen[hz] && hz != 0 {
			v.add(item.place, "%s is listed twice; remove one", units.FormatHz(hz))
		}
		seen[hz] = true
		t.shared.FrequenciesHz = append(t.shared.FrequenciesHz, hz)
	}
	slices.Sort(t.shared.FrequenciesHz)
}

// checkFunctionKeys asks for the keys without which a function means nothing. The driver judges the rest.
func (t *taskDraft) checkFunctionKeys(r *reader) {
	f := t.fields
	var needed []string
	switch t.shared.Function {
	case frame.FixedFrequency, frame.FixedDirection, frame.IFSpectrum, frame.IFDirection:
		needed = []string{"frequency"}
	case frame.MemoryScan:
		needed = []string{"frequencies"}
	}
	for _, name := range needed {
		if f.lacks(name) {
			r.missing(f, taskHeader, name, knownKeys[name].example)
		}
	}
	plainSweep := t.shared.Function == frame.FrequencyScan || t.shared.Function == frame.WidebandSpectrum && len(t.shared.Channels) == 0
	if f.has("function") && f.has("segments") && !plainSweep {
		r.add(f.at("segments"), "only FSCAN, and WB_FQ without channels, take segments; make each range a task")
		f.doubtful["segments"] = true
	}
}

func (v value) flag() bool {
	if v.kind == boolean {
		return v.text == "true"
	}
	return v.word(switches) == "true"
}

// decibels reads a number with or without its unit, or the word that stands for no setting.
func (v value) decibels(low, high float64, unset string, spellings ...string) *float64 {
	return parsed(v, "a number", func(text string) (*float64, error) {
		text = strings.ReplaceAll(strings.ToLower(text), " ", "")
		if text == unset {
			return nil, nil
		}
		for _, unit := range spellings {
			text = strings.TrimSuffix(text, unit)
		}
		db, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil || math.IsNaN(db) || db < low || db > high {
			return nil, fmt.Errorf("it is not a value from %g to %g in that unit; write it as in %s", low, high, exampleOf(v.key))
		}
		return &db, nil
	})
}
