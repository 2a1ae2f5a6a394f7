package render

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"rfgate/internal/center/plot"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// picture is the sweeps of one picture, which share their frequencies and unit.
type picture struct {
	Export
	first, last frame.Frame
	pace        pace
}

func (p *picture) read(add func(frame.Frame, []int16)) error {
	return p.eachSweep(func(f frame.Frame, c *frame.Content) error {
		if p.pace.sweeps == 0 {
			p.first = f
		} else if !sameBins(f.Meta, p.last.Meta) || f.Meta.Settings.Unit != p.last.Meta.Settings.Unit {
			return p.splitAt(f, "a picture has one frequency axis and unit, and they change")
		}
		p.last = f
		p.pace.add(f.UnixMilli)
		add(f, c.Levels)
		return nil
	})
}

func (p *picture) title() string {
	title := "Station " + p.first.Meta.Summary.Station + ", task " + p.first.Meta.Summary.Task
	if channel := p.first.Meta.Settings.Channel; channel != "" {
		title += ", channel " + channel
	}
	return title
}

// sweepName says what one of the frames is.
func (p *picture) sweepName() string {
	if p.last.Meta.Settings.MaxHoldSeconds > 0 {
		return "max-hold"
	}
	return "sweep"
}

func (p *picture) subtitle() string {
	from, to := p.timeOf(p.first).Format(time.DateTime), p.timeOf(p.last).Format(time.DateTime)
	if p.pace.sweeps == 1 {
		return fmt.Sprintf("One %s at %s (%s)", p.sweepName(), from, p.Zone)
	}
	return fmt.Sprintf("%d %ss from %s to %s (%s)", p.pace.sweeps, p.sweepName(), from, to, p.Zone)
}

func (p *picture) levelLabel() string {
	if unit := p.first.Meta.Settings.Unit; unit != frame.DBUncalibrated {
		return "Level (" + strings.Replace(string(unit), "uV", "µV", 1) + ")"
	}
	return "Level (dB, uncalibrated)"
}

// frequencyScale returns the Hz in the unit of the frequency axis, and its label.
func (p *picture) frequencyScale() (float64, string) {
	if _, high := rangeOf(&p.first.Meta.Settings); high < 2e6 {
		return 1e3, "Frequency (kHz)"
	}
	return 1e6, "Frequency (MHz)"
}

type binLevels struct {
	last, highest int16
	sum, count    int64
}

func writeSpectrum(w io.Writer, e Export) error {
	p := picture{Export: e}
	var bins []binLevels
	err := p.read(func(_ frame.Frame, values []int16) {
		if bins == nil {
			bins = slices.Repeat([]binLevels{{highest: levels.Missing}}, len(values))
		}
		for i, value := range values {
			b := &bins[i]
			if b.last = value; value != levels.Missing {
				b.highest, b.sum, b.count = max(b.highest, value), b.sum+int64(value), b.count+1
			}
		}
	})
	if err != nil {
		return err
	}
	scale, label := p.frequencyScale()
	var x, mean, highest, last []float64
	for _, segment := range p.first.Meta.Settings.Axis() {
		for n, b := range bins[:segment.Points] {
			x, mean = append(x, binHz(segment, n)/scale), append(mean, float64(b.sum)/float64(b.count)/hundredthsPerDB)
			highest, last = append(highest, fromHundredths(b.highest, 0)), append(last, fromHundredths(b.last, 0))
		}
		gap := math.NaN() // no line joins two segments
		x, mean, highest, last = append(x, gap), append(mean, gap), append(highest, gap), append(last, gap)
		bins = bins[segment.Points:]
	}
	series := []plot.Series{{Name: "Mean of the " + p.sweepName() + "s", X: x, Y: mean}, {Name: "Last " + p.sweepName(), X: x, Y: last}, {Name: "Max-hold", X: x, Y: highest}}
	if p.pace.sweeps == 1 {
		series = series[1:2]
	}
	return plot.Chart(w, plot.Lines{Title: p.title(), Subtitle: p.subtitle(), XLabel: label, YLabel: p.levelLabel(), Series: series})
}
