package render

import (
	"cmp"
	"math"
	"slices"

	"rfgate/internal/frame"
)

const (
	// NoChannel selects the frames of a wideband task that belong to none of its channels.
	NoChannel = "none"
	// slackHz keeps a bin at the very end of a range, whatever its frequency's rounding.
	slackHz = 1e-3
)

// Selection narrows frames by their settings. The zero value keeps everything.
type Selection struct {
	Channel string
	// MinHz and MaxHz are included. A MaxHz of 0 is no limit.
	MinHz, MaxHz float64
}

func (s Selection) holds(hz float64) bool {
	return hz >= s.MinHz-slackHz && (s.MaxHz == 0 || hz <= s.MaxHz+slackHz)
}

// cut is what a selection leaves of the frames that share a Meta.
type cut struct {
	dropped bool
	// meta is nil if the frames stay whole.
	meta *frame.Meta
	bins []int
}

// Of drops the frames outside the selection, and cuts sweeps to it. Frames that
// have no frequency stay, and so do rows of statistics that reach into it, whole.
func (s Selection) Of(frames Frames) Frames {
	if s == (Selection{}) {
		return frames
	}
	return func(yield func(frame.Frame, error) bool) {
		var content frame.Content
		var cuts perMeta[cut]
		for f, err := range frames {
			c, known := cuts.values[f.Meta]
			if err == nil && !known {
				c, err = s.cutFor(f.Meta)
				cuts.keep(f.Meta, c, 8*len(c.bins))
			}
			if err == nil && c.meta != nil && hasBins(f) && content.Decode(f) == nil {
				content.Levels, content.Bearings, content.Qualities = c.keep(content.Levels), c.keep(content.Bearings), c.keep(content.Qualities)
				f.Meta = c.meta
				f.Data, err = content.Append(nil, &c.meta.Settings)
			}
			if err != nil {
				yield(f, err)
				return
			} else if !c.dropped && !yield(f, nil) {
				return
			}
		}
	}
}

func (c cut) keep(values []int16) []int16 {
	if len(values) == 0 {
		return values
	}
	for i, bin := range c.bins {
		values[i] = values[bin]
	}
	return values[:len(c.bins)]
}

func (s Selection) cutFor(meta *frame.Meta) (c cut, err error) {
	summary, settings := meta.Summary, meta.Settings
	if s.Channel != "" && s.Channel != cmp.Or(settings.Channel, NoChannel) {
		return cut{dropped: true}, nil
	} else if settings.Points == 0 {
		return cut{dropped: settings.FrequencyHz != 0 && !s.holds(settings.FrequencyHz)}, nil
	}
	var kept []frame.Segment
	first := 0
	for _, whole := range settings.Axis() {
		part := whole
		part.Points = 0
		for n := range whole.Points {
			if hz := binHz(whole, n); s.holds(hz) {
				if part.Points++; part.Points == 1 {
					part.StartHz = hz
				}
				c.bins = append(c.bins, first+n)
			}
		}
		if first += whole.Points; part.Points > 0 {
			kept = append(kept, part)
		}
	}
	if len(kept) == 0 || len(c.bins) == settings.Points {
		return cut{dropped: len(kept) == 0}, nil
	}
	if settings.HopPoints = 0; len(settings.FrequenciesHz) > 0 {
		settings.Points, settings.FrequenciesHz = len(kept), nil
		for _, one := range kept {
			settings.FrequenciesHz = append(settings.FrequenciesHz, one.StartHz)
		}
		if settings.StopHz != 0 {
			settings.StartHz, settings.StopHz = rangeOf(&settings)
		}
	} else {
		settings.SetAxis(kept...)
	}
	if only := kept[0]; len(kept) == 1 { // a single segment has no fields of its own
		settings.IFBWHz, settings.RBWHz = cmp.Or(only.IFBWHz, settings.IFBWHz), cmp.Or(only.RBWHz, settings.RBWHz)
		summary.Antenna = cmp.Or(only.Antenna, summary.Antenna)
	}
	c.meta, err = frame.NewMeta(summary, settings)
	return c, err
}

func binHz(s frame.Segment, bin int) float64 { return s.StartHz + float64(bin)*s.StepHz }

// rangeOf returns the lowest and highest frequency, whatever the order of the axis.
func rangeOf(s *frame.Settings) (lowHz, highHz float64) {
	if s.Points == 0 {
		return s.FrequencyHz, s.FrequencyHz
	} else if len(s.FrequenciesHz) > 0 {
		return slices.Min(s.FrequenciesHz), slices.Max(s.FrequenciesHz)
	}
	lowHz, highHz = math.Inf(1), math.Inf(-1)
	for _, segment := range s.Axis() {
		lowHz, highHz = min(lowHz, segment.StartHz, segment.StopHz()), max(highHz, segment.StartHz, segment.StopHz())
	}
	return lowHz, highHz
}

// sameBins reports whether two sweeps' levels lie at the same frequencies.
func sameBins(a, b *frame.Meta) bool {
	if listed := a.Settings.FrequenciesHz; a == b || len(listed) > 0 && slices.Equal(listed, b.Settings.FrequenciesHz) {
		return true
	}
	return slices.EqualFunc(a.Settings.Axis(), b.Settings.Axis(), func(a, b frame.Segment) bool {
		return a.StartHz == b.StartHz && a.StepHz == b.StepHz && a.Points == b.Points
	})
}
