package query

import (
	"context"
	"math"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// Heat is one task's occupancy over time. Its values are hundredths of a percent.
type Heat struct {
	Grid
	By Period `json:"by"`
	// Windows have no channels, which the grid shows.
	Windows []HeatWindow `json:"windows"`
}

// HeatWindow is the band's occupancy in one period.
type HeatWindow struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Band     Number    `json:"band"`
	Observed Number    `json:"observed"`
}

// Heat draws the windows that Occupancy gives, by the shortest period that fits the rows. The selection needs both times.
func (e Engine) Heat(ctx context.Context, s Selection, size Size) (Heat, error) {
	h, length := Heat{By: Quarter, Windows: []HeatWindow{}}, 15*time.Minute
	for _, longer := range []struct {
		by     Period
		length time.Duration
	}{{Hour, time.Hour}, {Day, 24 * time.Hour}} {
		if s.To.Sub(s.From)/length > time.Duration(size.Rows) {
			h.By, length = longer.by, longer.length
		}
	}
	h.From, _ = h.By.around(s.local(s.From))
	_, h.To = h.By.around(s.local(s.To.Add(-time.Millisecond)))
	h.Rows = min(size.Rows, int(h.To.Sub(h.From).Round(length)/length))

	known, values := map[string][]stretch{}, []int16{}
	_, err := e.Occupancy(ctx, OccupancyQuery{Selection: s, By: h.By, countsOnly: true}, func(w Window) error {
		h.Windows = append(h.Windows, HeatWindow{w.From, w.To, w.Band, w.Observed})
		if len(w.Channels) == 0 {
			return nil
		}
		if _, is := known[w.Series]; !is {
			axis := channelAxis(w.Channels)
			if h.Values == nil {
				h.layOut(axis, s, size.Columns)
			} else if len(known) == maxKnownAxes {
				clear(known)
			}
			known[w.Series] = h.stretches(axis)
		}
		values = values[:0]
		for _, c := range w.Channels {
			// Rounding up keeps a channel that was ever busy apart from a free one.
			if values = append(values, levels.Missing); c.Occupancy.Known() {
				values[len(values)-1] = int16(math.Ceil(float64(c.Occupancy)*1e4 - 1e-6))
			}
		}
		// Its middle finds the row also of a day on which the clocks change.
		middle := (w.From.UnixMilli() + w.To.UnixMilli()) / 2
		if row, end := h.rowsOf(middle, middle); row < end {
			raise(h.row(row), known[w.Series], values)
		}
		return nil
	})
	return h, err
}

// channelAxis makes a segment of each run of three or more evenly spaced channels.
func channelAxis(channels Channels) (axis []frame.Segment) {
	const slackHz = 1
	for len(channels) > 0 {
		run := frame.Segment{StartHz: channels[0].FrequencyHz, Points: 1}
		if len(channels) > 1 {
			run.StepHz = channels[1].FrequencyHz - run.StartHz
		}
		for run.Points < len(channels) && math.Abs(channels[run.Points].FrequencyHz-run.StopHz()-run.StepHz) <= slackHz {
			run.Points++
		}
		if run.Points < 3 {
			run.Points, run.StepHz = 1, 0
		}
		axis, channels = append(axis, run), channels[run.Points:]
	}
	return axis
}
