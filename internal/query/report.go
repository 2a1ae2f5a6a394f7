package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// maxBinsInBands bounds the bins of a station's report, each counted once for every band
// that holds it. It has room for the most that can be summed, in four bands each.
const maxBinsInBands = 4 * maxFiguresInHand

const errTooManyBands Mistake = "the bands hold too many frequencies in all; choose fewer bands, or one task"

// ReportLine is how busy a named band was at a station.
type ReportLine struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Station  string    `json:"station"`
	Band     string    `json:"band_name"`
	StartHz  float64   `json:"start_hz"`
	StopHz   float64   `json:"stop_hz"`
	Tasks    []string  `json:"tasks"`
	Sweeps   int64     `json:"sweeps"`
	Busy     Number    `json:"occupancy"`
	Interval [2]Number `json:"interval"`
	BusyHour *BusyHour `json:"busy_hour"`
	Rule
	// Observed is a share of the time, and Covered of the band's width.
	Observed Number `json:"observed"`
	Covered  Number `json:"covered"`
	Samples  int64  `json:"samples"`
	Unsure   int64  `json:"unsure"`
}

// cell is the series of a station that measured a band alike.
type cell struct {
	likeness       string
	series         []*series
	parts          []*part
	hours          hourFinder
	observedMillis int64
	// The open window's gain, and the longest time that one series observed in it.
	gain    stats.Count
	longest int64
}

// membership is the part of a series that counts in a cell.
type membership struct {
	*cell
	part *part
}

// Report emits a line for each station and band, or more where a band was measured in ways
// that are not comparable. The selection needs both times. With no stations, it has all.
func (e Engine) Report(ctx context.Context, s Selection, bands []config.Band, emit func(ReportLine) error) error {
	s = s.widened(stats.Window)
	return e.eachStation(ctx, s.Stations, func(station string) error {
		s.Stations = []string{station}
		cells, err := e.cells(ctx, s, bands)
		for i := 0; i < len(bands) && err == nil; i++ {
			if len(cells[i]) == 0 {
				cells[i] = []*cell{{}}
			}
			for _, c := range cells[i] {
				if err == nil {
					err = emit(c.line(s, bands[i]))
				}
			}
		}
		return err
	})
}

// cells returns those of each band.
func (e Engine) cells(ctx context.Context, s Selection, bands []config.Band) ([][]*cell, error) {
	cells := make([][]*cell, len(bands))
	held, memberships := 0, map[*series][]membership{}
	withinLimit := func(time.Time) error {
		if held > maxBinsInBands {
			return errTooManyBands
		}
		return nil
	}
	enter := func(sum *series) {
		like := likeness(&sum.Occupancy) + sum.Meta.Summary.Antenna
		for i, band := range bands {
			p := sum.newPart(Selection{MinHz: band.StartHz, MaxHz: band.StopHz})
			if held += 1 + len(p.bins); held > maxBinsInBands {
				return
			} else if len(p.bins) == 0 {
				continue
			}
			at := slices.IndexFunc(cells[i], func(c *cell) bool { return c.likeness == like })
			if at < 0 {
				at, cells[i] = len(cells[i]), append(cells[i], &cell{likeness: like})
			}
			c := cells[i][at]
			c.series, c.parts = append(c.series, sum), append(c.parts, p)
			memberships[sum] = append(memberships[sum], membership{c, p})
		}
	}
	err := (&sums{countsOnly: true}).read(e.frames(ctx, s, frame.TypeOccupancy), s, withinLimit, func(window time.Time, touched []*series) {
		for _, sum := range touched {
			if sum.parts == nil {
				enter(sum)
			}
			for _, m := range memberships[sum] {
				gain := sum.gain(m.part)
				m.gain.Add(gain)
				// Tasks may have run at the same time, so only the longest is sure.
				m.longest = max(m.longest, gain.ObservedMillis/int64(len(m.part.bins)))
			}
		}
		for _, sum := range touched {
			for _, m := range memberships[sum] {
				m.endWindow(window)
			}
		}
	})
	return cells, cmp.Or(err, withinLimit(s.To))
}

// endWindow does nothing when it is called again.
func (c *cell) endWindow(window time.Time) {
	c.hours.add(window, c.gain)
	c.observedMillis += c.longest
	c.gain, c.longest = stats.Count{}, 0
}

func (c *cell) line(s Selection, band config.Band) ReportLine {
	l := ReportLine{
		From: s.local(s.From), To: s.local(s.To), Station: s.Stations[0], Band: band.Name, StartHz: band.StartHz, StopHz: band.StopHz,
		Tasks: []string{}, BusyHour: c.hours.best, Rule: Rule{ThresholdDB: unknown},
	}
	var all stats.Figure
	var seen []stats.Channel
	var hertzMillis float64
	for i, sum := range c.series {
		for _, bin := range c.parts[i].bins {
			if all.Add(sum.Bins[bin]); sum.Bins[bin].Observed > 0 {
				f := &sum.Bins[bin]
				seen = append(seen, f.Channel)
				hertzMillis += float64(f.ObservedMillis) * (min(f.FrequencyHz+f.WidthHz/2, band.StopHz) - max(f.FrequencyHz-f.WidthHz/2, band.StartHz))
			}
		}
		l.Tasks, l.Sweeps, l.Rule = append(l.Tasks, sum.Meta.Summary.Task), l.Sweeps+sum.Sweeps, ruleOf(sum.Meta, sum.Threshold, all)
	}
	slices.Sort(l.Tasks)
	width, millis := coveredHz(seen, band), c.observedMillis
	if width > 0 { // a task that watched a part of the covered width has not observed the rest
		millis = min(millis, int64(math.Round(hertzMillis/width)))
	}
	l.Tasks, l.Covered, l.Observed = slices.Compact(l.Tasks), share(width/(band.StopHz-band.StartHz)), observedShare(millis, s.From, s.To)
	l.Busy, l.Interval = share(all.Occupancy()), interval(all.Occupancy(), min(l.Sweeps, all.Observed))
	l.Samples, l.Unsure = all.Observed, all.Unsure
	return l
}

// coveredHz is how much of a band lies in any of the bins.
func coveredHz(bins []stats.Channel, band config.Band) float64 {
	slices.SortFunc(bins, func(a, b stats.Channel) int { return cmp.Compare(a.FrequencyHz-a.WidthHz/2, b.FrequencyHz-b.WidthHz/2) })
	width, reached := 0.0, band.StartHz
	for _, bin := range bins {
		if top := min(bin.FrequencyHz+bin.WidthHz/2, band.StopHz); top > reached {
			width, reached = width+top-max(reached, bin.FrequencyHz-bin.WidthHz/2), top
		}
	}
	return width
}
