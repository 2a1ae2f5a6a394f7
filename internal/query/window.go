package query

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// Window is the occupancy of one period, as one task saw it or as the mean of several stations.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// A mean has MeanOf in place of Station and Task.
	Station string   `json:"station,omitempty"`
	Task    string   `json:"task,omitempty"`
	MeanOf  []string `json:"mean_of,omitempty"`
	Sweeps  int64    `json:"sweeps"`
	Band    Number   `json:"band"`
	// Interval takes each sweep as one sample, since the bins of a sweep are not independent.
	Interval [2]Number `json:"interval"`
	Observed Number    `json:"observed"`
	Samples  int64     `json:"samples"`
	Unsure   int64     `json:"unsure"`
	// BusyHour is that within the period, for Day and All.
	BusyHour *BusyHour `json:"busy_hour,omitempty"`
	StartHz  float64   `json:"start_hz"`
	StopHz   float64   `json:"stop_hz"`
	Rule
	Plan              string   `json:"plan,omitempty"`
	ChannelRule       string   `json:"channel_rule,omitempty"`
	Clock             string   `json:"clock"`
	UncertaintyMillis float64  `json:"clock_uncertainty_ms"`
	Recomputed        bool     `json:"recomputed,omitempty"`
	Channels          Channels `json:"channels"`

	// Series is the same in the windows of one line of a chart. It is not for people.
	Series string `json:"-"`
	clock  frame.Clock
}

// Channel is the figures of one channel or bin.
type Channel struct {
	Name                            string
	FrequencyHz                     float64
	Occupancy, MinDB, MeanDB, MaxDB Number
	ThresholdDB                     Number
	Samples, Unsure                 int64
}

// Channels write their own JSON, since an answer may hold millions.
type Channels []Channel

// MarshalJSON implements json.Marshaler.
func (channels Channels) MarshalJSON() ([]byte, error) { return channels.append(nil), nil }

// AppendJSON appends what json.Marshal gives, without its parsing of the channels' text.
func (w Window) AppendJSON(dst []byte) ([]byte, error) {
	channels := w.Channels
	w.Channels = nil
	head, err := json.Marshal(w)
	return append(channels.append(append(dst, bytes.TrimSuffix(head, []byte("[]}"))...)), '}'), err
}

func (channels Channels) append(text []byte) []byte {
	text = append(text, '[')
	for i := range channels {
		c := &channels[i]
		if i > 0 {
			text = append(text, ',')
		}
		text = Number(c.FrequencyHz).append(append(text, `{"frequency_hz":`...))
		if c.Name != "" {
			name, _ := json.Marshal(c.Name)
			text = append(append(text, `,"name":`...), name...)
		}
		text = c.Occupancy.append(append(text, `,"occupancy":`...))
		text = c.MinDB.append(append(text, `,"min_db":`...))
		text = c.MeanDB.append(append(text, `,"mean_db":`...))
		text = c.MaxDB.append(append(text, `,"max_db":`...))
		text = c.ThresholdDB.append(append(text, `,"threshold_db":`...))
		text = strconv.AppendInt(append(text, `,"samples":`...), c.Samples, 10)
		text = append(strconv.AppendInt(append(text, `,"unsure":`...), c.Unsure, 10), '}')
	}
	return append(text, ']')
}

func channelOf(f stats.Figure) Channel {
	low, mean, high := f.LevelsDB()
	return Channel{f.Name, f.FrequencyHz, share(f.Occupancy()), decibels(low), decibels(mean), decibels(high), decibels(f.ThresholdDB()), f.Observed, f.Unsure}
}

// windowOf takes a sum that has bins.
func windowOf(o *stats.Occupancy, from, to time.Time, detail Detail) Window {
	band := o.Band()
	w := Window{
		From: from, To: to, Station: o.Meta.Summary.Station, Task: o.Meta.Summary.Task, Sweeps: o.Sweeps,
		Band: share(band.Occupancy()), Interval: interval(band.Occupancy(), min(o.Sweeps, band.Observed)),
		Observed: observedShare(band.ObservedMillis/int64(len(o.Bins)), from, to), Samples: band.Observed, Unsure: band.Unsure,
		StartHz: math.Inf(1), Rule: ruleOf(o.Meta, o.Threshold, band),
	}
	if w.noteClock(o.Clock, true); !o.PerBin {
		w.Plan, w.ChannelRule = o.Plan, o.Rule.String()
	}
	for i := range o.Bins {
		if hz := o.Bins[i].FrequencyHz; hz < w.StartHz || hz > w.StopHz {
			w.StartHz, w.StopHz = min(w.StartHz, hz), max(w.StopHz, hz)
		}
	}
	if detail != NoChannels {
		w.Channels = make(Channels, len(o.Channels))
	}
	for i := range w.Channels {
		if f := &o.Channels[i]; detail == OccupancyOfChannels {
			w.Channels[i].FrequencyHz, w.Channels[i].Occupancy = f.FrequencyHz, share(f.Occupancy())
		} else {
			w.Channels[i] = channelOf(*f)
		}
	}
	return w
}

// noteClock keeps the worst of the clocks.
func (w *Window) noteClock(c frame.Clock, first bool) {
	if first || c.Source == frame.ClockUnsynced || w.clock.Source != frame.ClockUnsynced && c.Source > w.clock.Source {
		w.clock.Source = c.Source
	}
	w.clock.Uncertainty = max(w.clock.Uncertainty, c.Uncertainty)
	w.Clock, w.UncertaintyMillis = w.clock.Source.String(), float64(w.clock.Uncertainty.Microseconds())/1000
}

// pooled adds a station's sums, whose bins and channels are the same, though their tasks differ.
func pooled(list []*stats.Occupancy) *stats.Occupancy {
	if len(list) == 1 {
		return list[0]
	}
	sum := *list[0]
	sum.Bins, sum.Channels = slices.Clone(sum.Bins), slices.Clone(sum.Channels)
	for _, o := range list[1:] {
		sum.Sweeps += o.Sweeps
		for i := range sum.Bins {
			sum.Bins[i].Add(o.Bins[i])
		}
		for i := range sum.Channels {
			sum.Channels[i].Add(o.Channels[i])
		}
	}
	return &sum
}

// average is of the numbers that are known.
func average[T any](list []T, of func(T) Number) float64 {
	sum, count := 0.0, 0.0
	for _, item := range list {
		if n := of(item); n.Known() {
			sum, count = sum+float64(n), count+1
		}
	}
	return sum / count
}

// meanOf gives every station the same weight, however fast it sweeps. It takes a window for each.
func meanOf(stations []*Window) Window {
	m := *stations[0]
	m.Station, m.Task, m.Sweeps, m.Samples, m.Unsure, m.Channels = "", "", 0, 0, 0, slices.Clone(m.Channels)
	for _, w := range stations {
		m.MeanOf, m.Sweeps, m.Samples, m.Unsure = append(m.MeanOf, w.Station), m.Sweeps+w.Sweeps, m.Samples+w.Samples, m.Unsure+w.Unsure
	}
	m.Band = share(average(stations, func(w *Window) Number { return w.Band }))
	m.Observed = share(average(stations, func(w *Window) Number { return w.Observed }))
	m.ThresholdDB = decibels(average(stations, func(w *Window) Number { return w.ThresholdDB }))
	for end := range m.Interval {
		m.Interval[end] = share(average(stations, func(w *Window) Number { return w.Interval[end] }))
	}
	for i := range m.Channels {
		c := &m.Channels[i]
		c.Occupancy = share(average(stations, func(w *Window) Number { return w.Channels[i].Occupancy }))
		c.MeanDB = decibels(average(stations, func(w *Window) Number { return w.Channels[i].MeanDB }))
		c.ThresholdDB = decibels(average(stations, func(w *Window) Number { return w.Channels[i].ThresholdDB }))
		for _, w := range stations[1:] {
			other := &w.Channels[i]
			if !c.MinDB.Known() {
				c.MinDB, c.MaxDB = other.MinDB, other.MaxDB
			} else if other.MinDB.Known() {
				c.MinDB, c.MaxDB = min(c.MinDB, other.MinDB), max(c.MaxDB, other.MaxDB)
			}
			c.Samples, c.Unsure = c.Samples+other.Samples, c.Unsure+other.Unsure
		}
	}
	return m
}
