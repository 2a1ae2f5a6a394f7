package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/stats"
	"rfgate/internal/units"
)

// shownLayout is RFC 3339, with the offset that tells the two hours apart when summer time ends.
const shownLayout = "2006-01-02T15:04:05.000Z07:00"

// Table writes a line a frame, for people.
type Table struct {
	// Zone, if nil, is UTC.
	Zone *time.Location
	// Summaries says that the frames have no settings and no data.
	Summaries bool

	content frame.Content
	started bool
}

// Append appends a line, and before the first the headings.
func (t *Table) Append(dst []byte, f frame.Frame) []byte {
	zone, summary := cmp.Or(t.Zone, time.UTC), &f.Meta.Summary
	at := time.UnixMilli(f.UnixMilli).In(zone).Format(shownLayout)
	columns, second, last := "%-*s  %-8v  %-10s  %-8s  %s\n", "CLOCK", "MEASURED"
	if t.Summaries {
		second, last = "TYPE", "ID AND SUMMARY"
	}
	heading := "TIME (" + zone.String() + ")"
	timeWidth := max(len(at), len(heading))
	if !t.started {
		dst, t.started = fmt.Appendf(dst, columns, timeWidth, heading, second, "TASK", "FUNCTION", last), true
	}
	if t.Summaries {
		second, last = strconv.Itoa(int(f.Type)), f.ID.String()+"  "+describeSummary(summary)
	} else if err := t.content.Decode(f); err != nil {
		second, last = t.content.Clock.Source.String(), "cannot be decoded: "+err.Error()
	} else {
		second, last = t.content.Clock.Source.String(), describe(f, &t.content, zone)
	}
	return fmt.Appendf(dst, columns, timeWidth, at, second, summary.Task, summary.Function, cli.Printable(last))
}

// summaryNames head the values of summaryValues.
var summaryNames = []any{"receiver", "device", "antenna", "service", "ordering_center", "controlling_center", "priority", "tags"}

func summaryValues(s *frame.Summary) []any {
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(s.Tags)) {
		tags = append(tags, name+"="+s.Tags[name])
	}
	return []any{s.Receiver, s.Device, s.Antenna, s.Service, s.OrderingCenter, s.ControllingCenter, s.Priority, strings.Join(tags, " ")}
}

func describeSummary(s *frame.Summary) string {
	var parts []string
	for i, value := range summaryValues(s) {
		if value != "" {
			parts = append(parts, fmt.Sprint(summaryNames[i], " ", value))
		}
	}
	return strings.Join(parts, ", ")
}

func describe(f frame.Frame, c *frame.Content, zone *time.Location) string {
	s := &f.Meta.Settings
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if s.Channel != "" {
		add("channel %s", s.Channel)
	}
	if text, err := describeStatistics(f); err != nil {
		add("cannot be decoded: %v", err)
	} else if text != "" {
		add("%s", text)
	}
	if len(c.Levels) > 0 {
		add("%s", describeSweep(c.Levels, s))
	} else if s.FrequencyHz != 0 {
		add("%s", units.FormatHz(s.FrequencyHz))
	}
	for i, value := range c.Readings {
		add("%s", strings.TrimSpace(fmt.Sprintf("%s %v %s", s.Readings[i].Name, value, s.Readings[i].Unit)))
	}
	if len(c.Audio) > 0 {
		add("%d bytes of audio", len(c.Audio))
	}
	if c.Position != nil {
		add("latitude %.5f, longitude %.5f", c.Position.Latitude, c.Position.Longitude)
	}
	if c.Text != "" {
		add("%s", c.Text)
	}
	if len(c.Raw) > 0 {
		add("a message of %d bytes", len(c.Raw))
	}
	if g := c.Gap; g != nil {
		add("gap from %s to %s", g.From.In(zone).Format(shownLayout), g.To.In(zone).Format(shownLayout))
		if g.Frames > 0 {
			add("%d %s lost", g.Frames, g.What)
		}
		add("%s", g.Detail)
	}
	return strings.Join(parts, ", ")
}

func describeSweep(values []int16, s *frame.Settings) string {
	text := fmt.Sprintf("%s, %d points", describeRange(s), len(values))
	missing := 0
	for _, v := range values {
		if v == levels.Missing {
			missing++
		}
	}
	if missing > 0 {
		text += fmt.Sprintf(" (%d missing)", missing)
	}
	if peak := slices.Max(values); peak != levels.Missing {
		text += fmt.Sprintf(", peak %v %s at %s", float64(peak)/hundredthsPerDB, s.Unit, units.FormatHz(s.FrequencyOf(slices.Index(values, peak))))
	}
	return text
}

func describeRange(s *frame.Settings) string {
	low, high := rangeOf(s)
	return units.FormatHz(low) + " to " + units.FormatHz(high)
}

// describeStatistics says what the agent concluded, or nothing for a frame that was measured.
func describeStatistics(f frame.Frame) (string, error) {
	s := &f.Meta.Settings
	switch f.Type {
	case frame.TypeOccupancy:
		o, err := stats.DecodeOccupancy(f)
		if err != nil {
			return "", err
		}
		band := o.Band()
		if band.Observed == 0 {
			return fmt.Sprintf("occupancy of %s: not observed", describeRange(s)), nil
		}
		text := fmt.Sprintf("occupancy of %s: %.1f%% in %d sweeps, threshold %.1f %s", describeRange(s), 100*band.Occupancy(), o.Sweeps, band.ThresholdDB(), s.Unit)
		if band.Unsure > 0 {
			text += fmt.Sprintf(", %d of %d samples unsure", band.Unsure, band.Observed)
		}
		return text, nil
	case frame.TypeMaxHold:
		span, err := stats.DecodeMaxHold(f)
		return fmt.Sprintf("max-hold of %d sweeps", span.Sweeps), err
	case frame.TypeDistribution:
		d, err := stats.DecodeDistribution(f)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("level distribution of %s in %d sweeps", describeRange(s), d.Sweeps), nil
	case frame.TypeWatched:
		w, err := stats.DecodeWatched(f)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("watched frequencies: %d, minutes with sweeps: %d", len(w.Channels), len(w.Minutes)), nil
	}
	if s.MaxHoldSeconds > 0 {
		return fmt.Sprintf("max-hold of %v s", s.MaxHoldSeconds), nil
	}
	return "", nil
}
