// Package stats turns measured levels into occupancy, max-hold sweeps, level
// distributions and the history of watched frequencies, and reads them back.
// It does no I/O and reads no clock. docs/statistics.md gives the rules and bytes.
package stats

import (
	"fmt"
	"math"
	"slices"
	"time"

	"rfgate/internal/frame/levels"
)

// Options are one task's. The zero value is the default.
type Options struct {
	Threshold Threshold
	// Plan, if zero, makes each bin a channel.
	Plan Plan
	// Watched channels within the task's axis get a history of their own.
	Watched []Channel
	// UploadEvery, if set, also asks for a max-hold of frame.TypeData per such interval.
	UploadEvery time.Duration
}

// Threshold says above which level a bin is busy.
type Threshold struct {
	Rule ThresholdRule
	// LevelDB is the Fixed level, in the unit of the frames.
	LevelDB float64
	// MarginDB is the Textbook margin; 0 means 5.
	MarginDB float64
}

// ThresholdRule is a way to find the threshold.
type ThresholdRule uint8

// The threshold rules.
const (
	// Measured follows the noise floor, with a margin that suits the noise's spread.
	Measured ThresholdRule = iota
	Fixed
	// Textbook is the mean power of a sweep's weakest fifth, plus a margin.
	Textbook
)

func (r ThresholdRule) String() string { return nameOf(uint8(r), "measured", "fixed", "textbook") }

// Plan groups bins into channels.
type Plan struct {
	Name     string
	Rasters  []Raster
	Channels []Channel
	Rule     ChannelRule
}

// Raster is a run of evenly spaced channels. A WidthHz of 0 means SpacingHz.
type Raster struct{ FirstHz, LastHz, SpacingHz, WidthHz float64 }

// Channel is a centre frequency and a width. With no width, it is the nearest bin.
type Channel struct {
	Name        string
	FrequencyHz float64
	WidthHz     float64
}

// ChannelRule says how a channel's bins make its level.
type ChannelRule uint8

// The channel rules.
const (
	// Maximum takes the strongest bin.
	Maximum ChannelRule = iota
	// Centre takes the bin nearest to the centre.
	Centre
	// Power sums the power of the bins, and raises the threshold by their number.
	Power
)

func (r ChannelRule) String() string { return nameOf(uint8(r), "maximum", "centre", "power") }

func nameOf(value uint8, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("rule %d", value)
}

const (
	// MaxChannels bounds a plan's channels within one task's axis, so that a row fits a frame.
	MaxChannels = 100_000
	// MaxWatched bounds the watched list, whose names travel in every row.
	MaxWatched = 1000
	// maxNameBytes bounds the name of a plan or channel, for the same reason.
	maxNameBytes = 200
	// maxChannelNames bounds the names of a plan together.
	maxChannelNames = 1 << 20
	// maxHz is far above any receiver, and keeps sums of frequencies finite.
	maxHz = 1e15
)

// Check says what is wrong with the options. Counter.Add refuses frames under such options.
func (o Options) Check() error {
	switch {
	case o.Threshold.Rule > Textbook:
		return fmt.Errorf("the threshold has the unknown %v; use measured, fixed or textbook", o.Threshold.Rule)
	case levels.FromDB(o.Threshold.LevelDB) == levels.Missing || levels.FromDB(o.Threshold.MarginDB) == levels.Missing:
		return fmt.Errorf("the threshold's level and margin must be within %d dB of zero", math.MaxInt16/100)
	case o.UploadEvery < 0 || o.UploadEvery > 0 && o.UploadEvery < time.Millisecond:
		return fmt.Errorf("the upload interval is %v; make it 1ms or more", o.UploadEvery)
	case len(o.Watched) > MaxWatched:
		return fmt.Errorf("%d frequencies are watched, and the limit is %d; use a channel plan", len(o.Watched), MaxWatched)
	}
	if err := checkChannels(o.Watched); err != nil {
		return fmt.Errorf("watched: %w", err)
	}
	if err := o.Plan.check(); err != nil {
		return fmt.Errorf("plan %q: %w", o.Plan.Name, err)
	}
	return nil
}

// PerBin reports whether the plan has no channels, so that each bin is one.
func (p Plan) PerBin() bool { return len(p.Rasters)+len(p.Channels) == 0 }

func (p Plan) check() error {
	switch {
	case p.Rule > Power:
		return fmt.Errorf("it has the unknown %v; use maximum, centre or power", p.Rule)
	case len(p.Name) > maxNameBytes:
		return fmt.Errorf("its name is too long; shorten it to %d bytes", maxNameBytes)
	case len(p.Rasters)+len(p.Channels) > MaxChannels:
		return fmt.Errorf("it has over %d entries; split it", MaxChannels)
	}
	for _, r := range p.Rasters {
		if !isHz(r.FirstHz, r.LastHz, r.SpacingHz, r.WidthHz) || r.SpacingHz < 1 || r.LastHz < r.FirstHz {
			return fmt.Errorf("the raster from %.0f Hz needs a spacing of 1 Hz or more, and a last frequency not below its first", r.FirstHz)
		}
	}
	return checkChannels(p.Channels)
}

func checkChannels(channels []Channel) error {
	names := 0
	for _, c := range channels {
		if !isHz(c.FrequencyHz, c.WidthHz) {
			return fmt.Errorf("channel %q needs a frequency and a width of 0 Hz or more", c.Name)
		}
		if names += len(c.Name); len(c.Name) > maxNameBytes || names > maxChannelNames {
			return fmt.Errorf("shorten the channel names to %d bytes each and %d in all", maxNameBytes, maxChannelNames)
		}
	}
	return nil
}

func isHz(values ...float64) bool {
	for _, hz := range values {
		if !(hz >= 0 && hz <= maxHz) {
			return false
		}
	}
	return true
}

func (o *Options) equal(p *Options) bool {
	return o.Threshold == p.Threshold && o.UploadEvery == p.UploadEvery && same(o.Watched, p.Watched) &&
		o.Plan.Name == p.Plan.Name && o.Plan.Rule == p.Plan.Rule &&
		same(o.Plan.Rasters, p.Plan.Rasters) && same(o.Plan.Channels, p.Plan.Channels)
}

// same is slices.Equal, but quick for a slice and itself.
func same[T comparable](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}
