package query

import (
	"context"
	"errors"
	"math"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// maxBearingFrames are read in a few seconds. Bearings have no statistics to stand in for them.
const maxBearingFrames = 200_000

// Bearings is how often each direction was found.
type Bearings struct {
	// Counts are by the whole degree, clockwise from north.
	Counts [360]int64 `json:"counts"`
	// Latest is the last bearing; of a spectrum, that of its strongest bin.
	Latest Number `json:"latest_deg"`
	// Until is set if there were too many frames, and those from then on are left out.
	Until time.Time `json:"until,omitzero"`
}

func (b *Bearings) add(degrees float64) { b.Counts[int(math.Round(degrees))%360]++ }

// Bearings counts a task's azimuths, and the bearings of the bins in the selection's range.
func (e Engine) Bearings(ctx context.Context, s Selection) (Bearings, error) {
	b, frames := Bearings{Latest: unknown}, 0
	err := e.contents(ctx, s, frame.TypeData, func(f frame.Frame, c *frame.Content) error {
		if frames++; frames > maxBearingFrames {
			b.Until = s.at(f.UnixMilli)
			return errAbandoned
		} else if f.Meta.Settings.Channel != "" {
			return nil
		}
		for i, degrees := range c.Readings {
			if f.Meta.Settings.Readings[i].Name == "azimuth" && 0 <= degrees && degrees <= 360 {
				b.add(float64(degrees))
				b.Latest = decibels(float64(degrees))
			}
		}
		if len(c.Bearings) > 0 {
			b.addBins(s, &f.Meta.Settings, c)
		}
		return nil
	})
	if errors.Is(err, errAbandoned) {
		err = nil
	}
	return b, err
}

func (b *Bearings) addBins(s Selection, settings *frame.Settings, c *frame.Content) {
	bin, strongest := 0, levels.Missing
	for _, segment := range settings.Axis() {
		for n := range segment.Points {
			degrees := float64(frame.BearingHundredths(c.Bearings[bin+n])) / 100
			if degrees < 0 || degrees > 360 || !s.includes(segment.StartHz+float64(n)*segment.StepHz) {
				continue
			}
			if b.add(degrees); len(c.Levels) == 0 {
				b.Latest = Number(degrees)
			} else if c.Levels[bin+n] >= strongest {
				b.Latest, strongest = Number(degrees), c.Levels[bin+n]
			}
		}
		bin += segment.Points
	}
}
