package query

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/grid"
	"rfgate/internal/stats"
)

const (
	// wholeShare is 100% in a grid's hundredths.
	wholeShare = 10_000
	// slackHz is how far rounding may put a channel off its raster.
	slackHz = 1
)

// Heat is one task's occupancy over time. Its values are hundredths of a percent.
// Where several series fall into a cell, it holds the highest: they are never added.
type Heat struct {
	Grid
	By Period `json:"by"`
	// Series are in the order of the lines that Occupancy gives for All.
	Series []HeatSeries `json:"series"`
}

// HeatSeries is the periods that were measured with the same settings, oldest first.
type HeatSeries struct {
	// ID stays the same whatever times and frequencies are asked for.
	ID      string       `json:"id"`
	Windows []HeatWindow `json:"windows"`
}

// HeatWindow is the band's occupancy in one period.
type HeatWindow struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Band Number    `json:"band"`
}

// Heat draws the windows that Occupancy gives, by the shortest period that fits the rows. The selection needs both times.
func (e Engine) Heat(ctx context.Context, s Selection, size Size) (Heat, error) {
	h, length := Heat{By: Quarter}, stats.Window
	for _, longer := range []struct {
		by     Period
		length time.Duration
	}{{Hour, time.Hour}, {Day, 24 * time.Hour}} {
		if h.span(s, length) > size.Rows {
			h.By, length = longer.by, longer.length
		}
	}
	h.Rows = min(size.Rows, h.span(s, length))
	wider, err := e.paint(ctx, &h, s, size.Columns, nil)
	if err == nil && wider != nil { // rare, so it is not worth keeping every row for
		_, err = e.paint(ctx, &h, s, size.Columns, wider)
	}
	return h, err
}

// span sets the times to whole periods, and counts them.
func (h *Heat) span(s Selection, length time.Duration) int {
	h.From, _ = h.By.around(s.local(s.From))
	_, h.To = h.By.around(s.local(s.To.Add(-time.Millisecond)))
	return max(1, int(h.To.Sub(h.From).Round(length)/length))
}

// paint fits the columns to an axis, or else to the first series. If a later one reaches beyond them, it returns an axis that holds all.
func (e Engine) paint(ctx context.Context, h *Heat, s Selection, columns int, whole []frame.Segment) (wider []frame.Segment, err error) {
	known, windows, values, cut := map[string][]grid.Stretch{}, map[string][]HeatWindow{}, []int16{}, false
	h.Values, h.Series = nil, []HeatSeries{}
	_, err = e.Occupancy(ctx, OccupancyQuery{Selection: s, By: h.By, Detail: OccupancyOfChannels}, func(w Window) error {
		if windows[w.Series] = append(windows[w.Series], HeatWindow{w.From, w.To, w.Band}); len(w.Channels) == 0 {
			return nil
		}
		if _, is := known[w.Series]; !is {
			axis := channelAxis(w.Channels)
			if h.Values == nil {
				whole = joined(whole, axis...)
				h.LayOut(whole, s.MinHz, s.MaxHz, columns)
			} else if slices.ContainsFunc(w.Channels, func(c Channel) bool { return c.FrequencyHz < h.MinHz || c.FrequencyHz > h.MaxHz }) {
				whole, cut = joined(whole, axis...), true
			}
			if len(known) == maxKnownAxes {
				clear(known)
			}
			known[w.Series] = h.Stretches(axis)
		}
		values = values[:0]
		for i := range w.Channels {
			values = append(values, heatOf(w.Channels[i].Occupancy))
		}
		// The middle of the whole period finds its row also where a clock change makes days unequal.
		from, to := h.By.around(w.From)
		middle := (from.UnixMilli() + to.UnixMilli()) / 2
		if row, end := h.RowsOf(middle, middle); row < end {
			grid.Raise(h.Row(row), known[w.Series], values)
		}
		return nil
	})
	for _, key := range slices.Sorted(maps.Keys(windows)) {
		h.Series = append(h.Series, HeatSeries{fmt.Sprintf("%.4x", sha256.Sum256([]byte(key))), windows[key]})
	}
	if !cut {
		return nil, err
	}
	return whole, err
}

// joined makes one segment of those on the same raster, so that a column can still be exactly one bin.
func joined(axis []frame.Segment, more ...frame.Segment) []frame.Segment {
	for _, next := range more {
		if len(axis) != 1 || next.StepHz == 0 || next.StepHz != axis[0].StepHz || math.Abs(math.Remainder(next.StartHz-axis[0].StartHz, next.StepHz)) > slackHz {
			axis = append(axis, next)
			continue
		}
		low, high := min(axis[0].StartHz, next.StartHz), max(axis[0].StopHz(), next.StopHz())
		axis[0].StartHz, axis[0].Points = low, 1+int(math.Round((high-low)/next.StepHz))
	}
	return axis
}

// heatOf keeps a channel that was ever busy apart from a free one, and one that was ever free from a full one.
func heatOf(occupancy Number) int16 {
	switch {
	case !occupancy.Known():
		return levels.Missing
	case occupancy == 0 || occupancy == 1:
		return int16(occupancy * wholeShare)
	}
	return min(max(int16(occupancy*wholeShare+0.5), 1), wholeShare-1)
}

// channelAxis makes a segment of each run of three or more evenly spaced channels.
func channelAxis(channels Channels) (axis []frame.Segment) {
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
