package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"rfgate/drivers/source"
	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/units"
)

// shownLevels are enough to see a wrong scale or byte order.
const shownLevels = 8

const milliLayout = "2006-01-02T15:04:05.000Z"

var errShownEnough = errors.New("enough has been shown")

type preview struct {
	out    io.Writer
	framer *framer
	left   int
	counts Counts
}

// Preview prints how the first frames and bad rows of a source are read, and stores nothing.
func Preview(ctx context.Context, from source.Source, labels Labels, most int, out io.Writer) (Counts, error) {
	p := &preview{out: out, framer: newFramer(labels), left: most}
	err := from.Read(ctx, "", p)
	if errors.Is(err, errShownEnough) {
		err = nil
	}
	return p.counts, err
}

func (p *preview) Began(bool) {}

func (p *preview) Reached(float64, func() string) error { return nil }

func (p *preview) Note(text string) { fmt.Fprintln(p.out, cli.Printable(text)) }

func (p *preview) shown(text string) error {
	p.Note(text)
	if p.left--; p.left <= 0 {
		return errShownEnough
	}
	return nil
}

func (p *preview) Skip(where string, why error) error {
	p.counts.Skipped++
	return p.shown(fmt.Sprintf("%s: %v", where, why))
}

func (p *preview) Put(r *source.Record) error {
	f, content, err := p.framer.frameOf(r)
	if err != nil {
		return err
	} else if f.Data, err = content.Append(nil, &f.Meta.Settings); err != nil {
		return source.Bad(err)
	}
	return p.PutFrames([]frame.Frame{f})
}

func (p *preview) PutFrames(frames []frame.Frame) (err error) {
	for _, f := range frames {
		if f, err = p.framer.relabel(f); err == nil {
			p.counts.Frames++
			err = p.shown(describe(f))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func describe(f frame.Frame) string {
	summary, settings := &f.Meta.Summary, &f.Meta.Settings
	words := []string{time.UnixMilli(f.UnixMilli).UTC().Format(milliLayout), "station " + summary.Station, "task " + summary.Task}
	if summary.Function != "" {
		words = append(words, string(summary.Function))
	}
	var c frame.Content
	switch err := c.Decode(f); {
	case err != nil:
		words = append(words, err.Error())
	case c.Position != nil:
		words = append(words, fmt.Sprintf("latitude %g, longitude %g", c.Position.Latitude, c.Position.Longitude))
	case len(c.Levels) > 0:
		words = append(words, fmt.Sprintf("%d points from %s to %s", settings.Points, units.FormatHz(settings.FrequencyOf(0)),
			units.FormatHz(settings.FrequencyOf(settings.Points-1))), describeLevels(c.Levels)+string(settings.Unit))
	case len(c.Readings) == 0:
		words = append(words, fmt.Sprintf("nDataType %d", f.Type))
	}
	for i, reading := range c.Readings {
		words = append(words, fmt.Sprintf("%s %g %s", settings.Readings[i].Name, reading, settings.Readings[i].Unit))
	}
	return strings.Join(words, "  ")
}

func describeLevels(values []int16) string {
	var text strings.Builder
	for _, v := range values[:min(len(values), shownLevels)] {
		if v == levels.Missing {
			text.WriteString("missing ")
		} else {
			fmt.Fprintf(&text, "%.2f ", float64(v)/100)
		}
	}
	if len(values) > shownLevels {
		text.WriteString("... ")
	}
	return text.String()
}
