package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"rfgate/internal/stats"
)

const (
	bandHeader  = "[[band]]"
	watchHeader = "[[watch]]"
)

// Band is a named range, and its channel plan if it has one. Stations and the center's bands file write it alike.
type Band struct {
	Name            string
	StartHz, StopHz float64
	// Plan is per bin unless the band gives a spacing or channels.
	Plan stats.Plan
}

type bandDraft struct {
	Band
	raster   stats.Raster
	hasFirst bool
}

var channelRules = map[string]string{"maximum": "maximum", "max": "maximum", "centre": "centre", "center": "centre", "power": "power"}

var bandSchema = schema[bandDraft]{bandHeader, []key[bandDraft]{
	{"name", `"FM broadcasting"`, required, func(b *bandDraft, v value) { b.Name = v.name() }},
	{"start", exampleStart, required, func(b *bandDraft, v value) { b.StartHz = v.tuning() }},
	{"stop", exampleStop, required, func(b *bandDraft, v value) { b.StopHz = v.tuning() }},
	{"spacing", `"100 kHz"`, optional, func(b *bandDraft, v value) { b.raster.SpacingHz = v.width() }},
	{"first", `"87.6 MHz"`, optional, func(b *bandDraft, v value) { b.raster.FirstHz, b.hasFirst = v.tuning(), true }},
	{"width", `"12.5 kHz"`, optional, func(b *bandDraft, v value) { b.raster.WidthHz = v.width() }},
	{"channels", `[{name = "16", frequency = "156.8 MHz"}]`, optional, func(b *bandDraft, v value) {
		b.Plan.Channels = v.namedFrequencies("[[band.channels]]", stats.MaxChannels)
	}},
	{"rule", `"maximum"`, optional, func(b *bandDraft, v value) {
		b.Plan.Rule = map[string]stats.ChannelRule{"centre": stats.Centre, "power": stats.Power}[v.word(channelRules)]
	}},
}}

var watchSchema = schema[stats.Channel]{watchHeader, []key[stats.Channel]{
	{"name", `"distress"`, optional, func(c *stats.Channel, v value) { c.Name = v.name() }},
	{"frequency", `"121.5 MHz"`, required, func(c *stats.Channel, v value) { c.FrequencyHz = v.tuning() }},
	{"width", `"25 kHz"`, optional, func(c *stats.Channel, v value) { c.WidthHz = v.width() }},
}}

// namedFrequencies reads a list of which each item is a table, or only a frequency.
func (v value) namedFrequencies(header string, most int) (channels []stats.Channel) {
	items, lines := v.each(), map[float64]int{}
	add := func(at place, c stats.Channel) {
		if line, taken := lines[c.FrequencyHz]; taken && c.FrequencyHz != 0 {
			v.add(at, "this frequency is already on line %d; remove one", line)
		}
		channels, lines[c.FrequencyHz] = append(channels, c), at.line
	}
	for _, item := range items {
		if item.kind == scalar {
			add(item.place, stats.Channel{FrequencyHz: item.tuning()})
			continue
		}
		for _, n := range item.tables(header) {
			var c stats.Channel
			schema[stats.Channel]{header, watchSchema.keys}.read(v.reader, n, &c)
			add(n.place, c)
		}
	}
	if len(channels) > most {
		v.add(v.place, "there are %d frequencies; keep at most %d", len(channels), most)
	}
	return channels
}

func (v value) bands() (bands []Band) {
	lines := map[string]int{}
	for _, n := range v.tables(bandHeader) {
		var b bandDraft
		f := bandSchema.read(v.reader, n, &b)
		v.uniqueName(f, b.Name, lines)
		if f.sound() {
			if err := b.finish(); err != nil {
				v.add(f.place, "band %s: %v", quote(b.Name), err)
			}
		}
		bands = append(bands, b.Band)
	}
	return bands
}

func (b *bandDraft) finish() error {
	within := func(hz float64) bool { return b.StartHz <= hz && hz <= b.StopHz }
	if !b.hasFirst {
		b.raster.FirstHz = b.StartHz
	}
	switch {
	case b.StartHz >= b.StopHz:
		return errors.New("start is not below stop; swap them, or check their units")
	case !within(b.raster.FirstHz) || slices.ContainsFunc(b.Plan.Channels, func(c stats.Channel) bool { return !within(c.FrequencyHz) }):
		return errors.New("a channel lies outside it; widen start and stop")
	case b.raster.SpacingHz == 0 && b.hasFirst:
		return errors.New("first is where a spacing begins; add spacing, or remove first")
	case b.raster.SpacingHz > 0:
		b.raster.LastHz = b.StopHz
		b.Plan.Rasters = []stats.Raster{b.raster}
	}
	for i, c := range b.Plan.Channels {
		if c.WidthHz == 0 {
			b.Plan.Channels[i].WidthHz = b.raster.WidthHz
		}
	}
	if !b.Plan.PerBin() {
		b.Plan.Name = b.Name
	}
	return stats.Options{Plan: b.Plan}.Check()
}

// PlanOf joins the channel plans of the bands with these names, in any letter case.
func PlanOf(bands []Band, names ...string) (plan stats.Plan, err error) {
	var known, used []string
	for _, b := range bands {
		known = append(known, b.Name)
	}
	for i, name := range names {
		at := slices.IndexFunc(known, func(known string) bool { return strings.EqualFold(known, name) })
		switch {
		case at < 0:
			return plan, fmt.Errorf("there is no band %q; add a [[band]] with that name, or use one of %q", name, known)
		case bands[at].Plan.PerBin():
			return plan, fmt.Errorf("the band %q has no channels; give it a spacing or channels", name)
		case i > 0 && bands[at].Plan.Rule != plan.Rule:
			return plan, fmt.Errorf("the band %q has another rule than the one before; give them the same", name)
		case slices.Contains(used, known[at]):
			continue
		}
		used, plan.Rule = append(used, known[at]), bands[at].Plan.Rule
		plan.Rasters, plan.Channels = append(plan.Rasters, bands[at].Plan.Rasters...), append(plan.Channels, bands[at].Plan.Channels...)
	}
	plan.Name = strings.Join(used, ", ")
	return plan, nil
}

// ParseBands checks text as the content of a file that has only [[band]] tables.
func ParseBands(path string, text []byte) (bands []Band, err error) {
	r := &reader{misplaced: map[string]bool{}}
	if root := parseTree(path, text, &r.report); root != nil {
		schema[[]Band]{topLevel, []key[[]Band]{{"band", bandHeader, optional, func(b *[]Band, v value) { *b = v.bands() }}}}.read(r, root, &bands)
	}
	return bands, r.err()
}

// LoadBands reads such a file.
func LoadBands(path string) ([]Band, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseBands(path, text)
}
