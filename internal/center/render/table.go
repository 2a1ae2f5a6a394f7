package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/units"
)

// Table writes a line a frame, for people.
type Table struct {
	content frame.Content
	started bool
}

// ContentType implements Format.
func (*Table) ContentType() string { return "text/plain; charset=utf-8" }

// Append implements Format.
func (t *Table) Append(dst []byte, f frame.Frame) []byte {
	const columns = "%-24s  %-8s  %-10s  %-8s  %s\n"
	if !t.started {
		dst, t.started = fmt.Appendf(dst, columns, "TIME (UTC)", "CLOCK", "TASK", "FUNCTION", "MEASURED"), true
	}
	var measured string
	if err := t.content.Decode(f); err != nil {
		measured = "cannot be decoded: " + err.Error()
	} else {
		measured = describe(&t.content, &f.Meta.Settings)
	}
	at := time.UnixMilli(f.UnixMilli).UTC().Format(timeLayout)
	return fmt.Appendf(dst, columns, at, t.content.Clock.Source, f.Meta.Summary.Task, f.Meta.Summary.Function, cli.Printable(measured))
}

func describe(c *frame.Content, s *frame.Settings) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if s.Channel != "" {
		add("channel %s", s.Channel)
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
		add("gap from %s to %s", g.From.UTC().Format(timeLayout), g.To.UTC().Format(timeLayout))
		if g.Frames > 0 {
			add("%d %s lost", g.Frames, g.What)
		}
		add("%s", g.Detail)
	}
	return strings.Join(parts, ", ")
}

func describeSweep(values []int16, s *frame.Settings) string {
	axis := s.Axis()
	text := fmt.Sprintf("%s to %s, %d points", units.FormatHz(axis[0].StartHz), units.FormatHz(axis[len(axis)-1].StopHz()), len(values))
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
