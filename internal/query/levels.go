package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// Distribution is how often each level was seen at a frequency.
type Distribution struct {
	// From and To are the times of the first and the last sweep.
	From    time.Time  `json:"from"`
	To      time.Time  `json:"to"`
	Station string     `json:"station"`
	Task    string     `json:"task"`
	Unit    frame.Unit `json:"unit"`
	StartHz float64    `json:"start_hz"`
	StopHz  float64    `json:"stop_hz"`
	Samples int64      `json:"samples"`
	P10     Number     `json:"p10_db"`
	Median  Number     `json:"median_db"`
	P90     Number     `json:"p90_db"`
	P99     Number     `json:"p99_db"`
	// Counts[i] is the samples from LowestDB+i up to the next decibel.
	LowestDB int     `json:"lowest_db"`
	Counts   []int64 `json:"counts"`
}

// Distributions sums the days and runs that reach into the selection, and emits a line for each frequency.
func (e Engine) Distributions(ctx context.Context, s Selection, emit func(Distribution) error) error {
	// A histogram takes up to this many times the memory of a bin's figure.
	const weight = 8
	sums, figures := map[string]*stats.Distribution{}, 0
	err := each(e.frames(ctx, s.widened(24*time.Hour), frame.TypeDistribution), func(f frame.Frame) error {
		d, err := stats.DecodeDistribution(f)
		if err != nil {
			return unreadable(f, err)
		} else if !s.overlaps(s.at(d.First), s.at(d.Last)) {
			return nil
		}
		if d = d.Narrow(s.MinHz, s.maxHz()); sums[d.Key()] == nil {
			sums[d.Key()], figures = &stats.Distribution{}, figures+weight*len(d.Histograms)
		}
		if figures > maxFiguresInHand {
			return errTooMuch
		}
		return sums[d.Key()].Add(d)
	})
	if err != nil {
		return err
	}
	for _, d := range slices.SortedFunc(maps.Values(sums), func(a, b *stats.Distribution) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Key(), b.Key()))
	}) {
		for _, h := range d.Histograms {
			at := func(share float64) Number { return decibels(h.QuantileDB(share)) }
			if err := emit(Distribution{
				s.at(d.First), s.at(d.Last), d.Meta.Summary.Station, d.Meta.Summary.Task, d.Meta.Settings.Unit,
				h.FromHz, h.ToHz, h.Samples(), at(.1), at(.5), at(.9), at(.99), h.LowestDB, append([]int64{}, h.Counts...),
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Activity is one watched frequency in one period.
type Activity struct {
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
	Station     string    `json:"station"`
	Task        string    `json:"task"`
	Name        string    `json:"name"`
	FrequencyHz float64   `json:"frequency_hz"`
	Occupancy   Number    `json:"occupancy"`
	Interval    [2]Number `json:"interval"`
	Observed    Number    `json:"observed"`
	MinDB       Number    `json:"min_db"`
	MeanDB      Number    `json:"mean_db"`
	MaxDB       Number    `json:"max_db"`
	Rule
	Samples int64 `json:"samples"`
	Unsure  int64 `json:"unsure"`
}

type watchedSum struct {
	from, to time.Time
	source   string
	row      *stats.Watched
	figure   stats.Figure
}

// Watched emits the history of the watched frequencies.
func (e Engine) Watched(ctx context.Context, s Selection, by Period, emit func(Activity) error) error {
	type key struct {
		from    int64
		source  string
		channel stats.Channel
	}
	s = s.widened(time.Minute)
	sums := map[key]*watchedSum{}
	var from, to, last time.Time
	flush := func() error {
		for _, sum := range slices.SortedFunc(maps.Values(sums), func(a, b *watchedSum) int {
			return cmp.Or(a.from.Compare(b.from), cmp.Compare(a.source, b.source), cmp.Compare(a.figure.FrequencyHz, b.figure.FrequencyHz))
		}) {
			if err := emit(sum.activity(last.Add(time.Minute))); err != nil {
				return err
			}
		}
		clear(sums)
		return nil
	}
	err := each(e.frames(ctx, s.widened(stats.Window), frame.TypeWatched), func(f frame.Frame) error {
		row, err := stats.DecodeWatched(f)
		if err != nil {
			return unreadable(f, err)
		}
		if window := s.at(f.UnixMilli); from.IsZero() || by != All && !window.Before(to) {
			if err := flush(); err != nil {
				return err
			}
			from, to = s.period(by, window)
		}
		m := &f.Meta.Summary
		source := fmt.Sprintf("%s\x00%s\x00%q %q %v %s", m.Station, m.Task, m.Receiver, m.Antenna, row.Threshold, f.Meta.SettingsJSON)
		for _, minute := range row.Minutes {
			at, start, end := s.at(minute.UnixMilli), from, to
			if !s.overlaps(at, at) {
				continue
			} else if by == Minute {
				start, end = by.around(at)
			}
			if at.After(last) {
				last = at
			}
			for _, figure := range minute.Figures {
				if k := (key{start.Unix(), source, figure.Channel}); sums[k] != nil {
					sums[k].figure.Add(figure)
				} else if s.includes(figure.FrequencyHz) {
					sums[k] = &watchedSum{start, end, source, row, figure}
				}
			}
		}
		if row.Minutes = nil; len(sums) > maxFiguresInHand {
			return errTooMuch
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (w *watchedSum) activity(openEnd time.Time) Activity {
	if w.to.IsZero() {
		w.to = openEnd
	}
	c, meta := channelOf(w.figure), w.row.Meta
	return Activity{
		w.from, w.to, meta.Summary.Station, meta.Summary.Task, c.Name, c.FrequencyHz, c.Occupancy,
		interval(w.figure.Occupancy(), c.Samples), observedShare(w.figure.ObservedMillis, w.from, w.to),
		c.MinDB, c.MeanDB, c.MaxDB, ruleOf(meta, w.row.Threshold, w.figure), c.Samples, c.Unsure,
	}
}
