package center

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"rfgate/internal/center/plot"
	"rfgate/internal/query"
)

const (
	// maxChartWindows is far more than a chart can show apart: three years of one task's.
	maxChartWindows = 110_000
	// maxCurves bounds the series that are named in a chart or under a table.
	maxCurves = 4096

	noStatistics = "No statistics match. A station sends them when a 15-minute window ends or its task stops; check the station, task and times"
)

// curve is one series of windows.
type curve struct {
	key string
	plot.Series
	samples, unsure int64
}

// label is the name, with the mark that a line of a table has in its own column.
func (c *curve) label() string {
	if c.unsure == 0 {
		return c.Name
	}
	return fmt.Sprintf("%s, %s unsure", c.Name, forPeople(percent(float64(c.unsure)/float64(c.samples))))
}

func (c *Center) occupancy(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	asked := query.OccupancyQuery{Selection: q.rangedSelection(), By: choice(q, "by", query.Quarter, query.Hour, query.Day, query.All), Recompute: q.recompute()}
	channels, whenEmpty := q.flag("channels"), noStatistics+", or count the raw sweeps with --recompute."
	if asked.Recompute != nil {
		whenEmpty = "There are no raw sweeps to recompute from. Check the station, task and times; they may also have expired, or never have been uploaded."
	}
	return list(w, r, q, whenEmpty, func(l *listing) error {
		var curves []curve
		heard, curveOf := map[string]bool{}, map[string]int{}
		if l.format == "png" || l.format != "json" && !channels {
			asked.Detail = query.NoChannels
		}
		add := adder(l, func(w query.Window) []cell { return windowCells(w, asked.By == query.Day || asked.By == query.All) })
		outcome, err := query.New(c.archive).Occupancy(r.Context(), asked, func(w query.Window) error {
			heard[w.Station] = true
			at, drawn := curveOf[w.Series]
			if !drawn && len(curves) < maxCurves {
				name := fmt.Sprintf("%s, %s to %s", strings.TrimSpace(heardBy(w)+" "+w.Task), forPeople(hertz(w.StartHz)), forPeople(hertz(w.StopHz)))
				at, curves = len(curves), append(curves, curve{key: w.Series, Series: plot.Series{Name: name + ", " + w.ThresholdRule}})
				curveOf[w.Series], drawn = at, true
			}
			if drawn {
				curves[at].samples, curves[at].unsure = curves[at].samples+w.Samples, curves[at].unsure+w.Unsure
			}
			switch {
			case l.format == "png":
				if l.lines++; l.lines > maxChartWindows || !drawn {
					return query.Mistake("there are too many windows for a chart; use hours or days, or a shorter period")
				}
				curves[at].extend(w)
				return nil
			case channels && l.format != "json":
				return l.addChannels(w)
			}
			return add(w)
		})
		switch {
		case err != nil:
			return err
		case len(heard) > 0 && !outcome.HasChannels:
			l.note("No channel of the plan lies among these frequencies; the band's figure is that of the bins.")
		case l.lines == 0 && outcome.OutOfRange:
			whenEmpty = "There are figures, but none for those frequencies. A number with no unit is in Hz."
			l.note("%s", whenEmpty)
		}
		if outcome.Unlike {
			l.note("Some stations differ in frequencies, settings, unit, threshold or plan, and are not in one mean.")
		}
		if silent := slices.DeleteFunc(slices.Clone(asked.Stations), func(s string) bool { return heard[s] }); l.lines > 0 && len(silent) > 0 {
			l.note("Nothing matches for %d of the stations: %.200s.", len(silent), strings.Join(silent, ", "))
		}
		switch {
		case l.format == "png" && l.lines == 0:
			return query.Mistake("there is nothing to draw. " + whenEmpty)
		case l.format == "png":
			return l.chart(curves, q.zone, asked.Recompute != nil)
		case l.format == "table" && asked.By != query.All:
			return l.busyHours(curves, outcome.BusyHours)
		}
		return nil
	}, "png")
}

func (l *listing) addChannels(w query.Window) error {
	cells, last := sourceCells(w.From, w.To, heardBy(w), w.Task), recomputedCells(w)
	shared := len(cells)
	for _, channel := range w.Channels {
		l.lines++
		cells = append(appendChannelCells(cells[:shared], w.Rule, channel), last...)
		if err := l.row(cells); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) busyHours(curves []curve, hours map[string]*query.BusyHour) error {
	err, gap := l.table.Flush(), "\n"
	for _, c := range curves {
		if h := hours[c.key]; h != nil && err == nil {
			_, err = fmt.Fprintf(l.out, "%sBusy hour of %s: %s from %s\n", gap, forPeople(c.label()), forPeople(percent(h.Band)), forPeople(h.From))
			gap = ""
		}
	}
	return err
}

// extend draws a window as a step, apart from the one before if time between them was not observed.
func (c *curve) extend(w query.Window) {
	from, to, y := float64(w.From.Unix()), float64(w.To.Unix()), 100*float64(w.Band)
	if len(c.X) > 0 && c.X[len(c.X)-1] < from {
		c.X, c.Y = append(c.X, from), append(c.Y, math.NaN())
	}
	c.X, c.Y = append(c.X, from, to), append(c.Y, y, y)
}

func (l *listing) chart(curves []curve, zone *time.Location, recomputed bool) error {
	lines := plot.Lines{Title: "Band occupancy", XLabel: "Time", YLabel: "Occupancy (%)", XIsTime: true, Zone: zone}
	if recomputed {
		lines.Title += ", recomputed"
	}
	if slices.ContainsFunc(curves, func(c curve) bool { return c.unsure > 0 }) {
		lines.Subtitle = "Some figures are unsure: noise cannot be told from a steady signal. A fixed threshold settles them."
		l.note("%s", lines.Subtitle)
	}
	highest := 0.0
	for _, c := range curves {
		lines.Series = append(lines.Series, plot.Series{Name: c.label(), X: c.X, Y: c.Y})
		for _, y := range c.Y {
			if y > highest {
				highest = y
			}
		}
	}
	lines.YMax = cmp.Or(min(100, 10*math.Ceil(highest*1.05/10)), 10)
	return plot.Chart(l.out, lines)
}
