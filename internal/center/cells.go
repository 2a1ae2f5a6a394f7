package center

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"rfgate/internal/query"
)

// heardBy names a window's station, or those of a mean.
func heardBy(w query.Window) string {
	if w.MeanOf != nil {
		return fmt.Sprintf("mean of %d", len(w.MeanOf))
	}
	return w.Station
}

func sourceCells(from, to time.Time, station, task string) []cell {
	return []cell{{"from", "FROM", from}, {"to", "TO", to}, {"station", "STATION", station}, {"task", "TASK", task}}
}

func rangeCells(startHz, stopHz float64) []cell {
	return []cell{{"start_hz", "START", hertz(startHz)}, {"stop_hz", "STOP", hertz(stopHz)}}
}

// These are put into words only for a table.
type (
	shownInterval [2]query.Number
	shownRule     query.Rule
)

func (i shownInterval) String() string { return fmt.Sprintf("%.1f-%.1f%%", 100*i[0], 100*i[1]) }

func (r shownRule) String() string {
	if !r.ThresholdDB.Known() {
		return ""
	}
	return fmt.Sprintf("%.1f %s, %s", r.ThresholdDB, r.Unit, r.ThresholdRule)
}

func busyCells(name string, busy query.Number, interval [2]query.Number) []cell {
	var between any
	if busy.Known() {
		between = shownInterval(interval)
	}
	return []cell{{name, "BUSY", percent(busy)}, {"", "95% INTERVAL", between}, {"interval_low", "", interval[0]}, {"interval_high", "", interval[1]}}
}

func ruleCells(r query.Rule, samples, unsure int64) []cell {
	unsureShare := percent(math.NaN())
	if unsure > 0 {
		unsureShare = percent(float64(unsure) / float64(samples))
	}
	return []cell{
		{"", "THRESHOLD", shownRule(r)}, {"unit", "", r.Unit}, {"threshold_db", "", r.ThresholdDB}, {"threshold_rule", "", r.ThresholdRule},
		{"samples", "", samples}, {"unsure", "", unsure}, {"", "UNSURE", unsureShare},
	}
}

func hourCells(h *query.BusyHour) []cell {
	if h == nil {
		h = &query.BusyHour{Band: query.Number(math.NaN())}
	}
	return []cell{{"busy_hour_from", "BUSY HOUR", h.From}, {"busy_hour_band", "BUSY THEN", percent(h.Band)}}
}

func levelCells(low, mean, high query.Number) []cell {
	return []cell{{"min_db", "MIN", low}, {"mean_db", "MEAN", mean}, {"max_db", "MAX", high}}
}

func windowCells(w query.Window, withHour bool) []cell {
	cells := slices.Concat(sourceCells(w.From, w.To, heardBy(w), w.Task), rangeCells(w.StartHz, w.StopHz), busyCells("band", w.Band, w.Interval),
		[]cell{{"observed", "OBSERVED", percent(w.Observed)}, {"sweeps", "SWEEPS", w.Sweeps}}, ruleCells(w.Rule, w.Samples, w.Unsure),
		[]cell{{"plan", "", w.Plan}, {"clock", "CLOCK", w.Clock}, {"clock_uncertainty_ms", "", w.UncertaintyMillis}})
	if withHour {
		cells = append(cells, hourCells(w.BusyHour)...)
	}
	return append(cells, recomputedCells(w)...)
}

func recomputedCells(w query.Window) []cell {
	if !w.Recomputed {
		return nil
	}
	return []cell{{"recomputed", "RECOMPUTED", true}}
}

func appendChannelCells(cells []cell, rule query.Rule, c query.Channel) []cell {
	rule.ThresholdDB = c.ThresholdDB
	cells = append(cells, cell{"frequency_hz", "FREQUENCY", hertz(c.FrequencyHz)}, cell{"name", "NAME", c.Name}, cell{"occupancy", "BUSY", percent(c.Occupancy)})
	return append(append(cells, levelCells(c.MinDB, c.MeanDB, c.MaxDB)...), ruleCells(rule, c.Samples, c.Unsure)...)
}

func reportCells(l query.ReportLine) []cell {
	return slices.Concat([]cell{{"from", "", l.From}, {"to", "", l.To}, {"station", "STATION", l.Station}, {"band_name", "BAND", l.Band},
		{"start_hz", "", l.StartHz}, {"stop_hz", "", l.StopHz}}, busyCells("occupancy", l.Busy, l.Interval), hourCells(l.BusyHour),
		[]cell{{"observed", "OBSERVED", percent(l.Observed)}, {"covered", "COVERED", percent(l.Covered)}, {"sweeps", "", l.Sweeps}},
		ruleCells(l.Rule, l.Samples, l.Unsure), []cell{{"tasks", "TASKS", strings.Join(l.Tasks, ", ")}})
}

func activityCells(a query.Activity) []cell {
	return slices.Concat(sourceCells(a.From, a.To, a.Station, a.Task), []cell{{"frequency_hz", "FREQUENCY", hertz(a.FrequencyHz)}, {"name", "NAME", a.Name}},
		busyCells("occupancy", a.Occupancy, a.Interval), []cell{{"observed", "OBSERVED", percent(a.Observed)}},
		levelCells(a.MinDB, a.MeanDB, a.MaxDB), ruleCells(a.Rule, a.Samples, a.Unsure))
}

func distributionCells(d query.Distribution) []cell {
	return slices.Concat(sourceCells(d.From, d.To, d.Station, d.Task), rangeCells(d.StartHz, d.StopHz), []cell{
		{"samples", "SAMPLES", d.Samples}, {"p10_db", "10%", d.P10}, {"median_db", "MEDIAN", d.Median}, {"p90_db", "90%", d.P90},
		{"p99_db", "99%", d.P99}, {"unit", "UNIT", d.Unit},
	})
}

func gapCells(g query.Gap) []cell {
	return append(sourceCells(g.From, g.To, g.Station, g.Task),
		cell{"what", "WHAT", g.What}, cell{"frames", "FRAMES", g.Frames}, cell{"reason", "REASON", g.Reason}, cell{"detail", "DETAIL", g.Detail})
}

func positionCells(p query.Position) []cell {
	return []cell{{"time", "TIME", p.Time}, {"station", "STATION", p.Station}, {"task", "TASK", p.Task},
		{"latitude", "LATITUDE", query.Number(p.Latitude)}, {"longitude", "LONGITUDE", query.Number(p.Longitude)}}
}

func stationCells(s query.Station, withDistance bool) []cell {
	at, distance := time.Time{}, query.Number(math.NaN())
	if s.PositionTime != nil {
		at = *s.PositionTime
	}
	if s.DistanceKM != nil {
		distance = *s.DistanceKM
	}
	cells := []cell{{"station", "STATION", s.Station}, {"latitude", "LATITUDE", s.Latitude}, {"longitude", "LONGITUDE", s.Longitude}, {"position_time", "AS OF", at}}
	if withDistance {
		return append(cells, cell{"distance_km", "KM", distance})
	}
	return cells
}
