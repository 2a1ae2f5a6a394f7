package query

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// maxFollowed bounds the series whose busy hour is followed through a whole answer.
const maxFollowed = 4096

// OccupancyQuery asks how busy a range was.
type OccupancyQuery struct {
	Selection
	// By is Quarter unless it is set.
	By Period
	// Recompute, if set, counts the retained sweeps anew, in place of the stations' statistics.
	Recompute *Recompute
	Detail    Detail
}

// Detail is how much a window says of its channels. Less is much quicker.
type Detail int

// The details.
const (
	AllOfChannels Detail = iota
	// OccupancyOfChannels gives a channel only its frequency and occupancy.
	OccupancyOfChannels
	NoChannels
)

// Outcome is what is known once all windows are out.
type Outcome struct {
	// BusyHours holds each Window.Series that has a busy hour over the whole selection.
	BusyHours map[string]*BusyHour
	// Unlike says that some stations of one period were left out of each other's mean.
	Unlike bool
	// OutOfRange says that there were figures for frequencies that were not asked for.
	OutOfRange bool
	// HasChannels says that some window had channels, whatever the Detail.
	HasChannels bool
}

// occupancyRun is the state of one question.
type occupancyRun struct {
	OccupancyQuery
	Outcome
	emit func(Window) error

	sums           sums
	from, to, last time.Time
	// The busy hours of the open period, and of all.
	hours, overall map[string]*hourFinder
}

// Occupancy emits, for each period that has figures, a window for each station, task and
// setting, and then the mean of each set of stations that measured alike.
func (e Engine) Occupancy(ctx context.Context, q OccupancyQuery, emit func(Window) error) (Outcome, error) {
	q.Selection = q.widened(stats.Window)
	r := &occupancyRun{OccupancyQuery: q, emit: emit, hours: map[string]*hourFinder{}, overall: map[string]*hourFinder{}}
	rows := e.frames(ctx, q.Selection, frame.TypeOccupancy)
	if q.Recompute != nil {
		rows = e.recomputed(ctx, q.Selection, *q.Recompute)
	}
	r.sums.countsOnly = q.Detail != AllOfChannels
	err := r.sums.read(rows, q.Selection, r.beginWindow, r.endWindow)
	if err == nil {
		err = r.endPeriod()
	}
	r.BusyHours = map[string]*BusyHour{}
	for key, h := range r.overall {
		if h.best != nil {
			r.BusyHours[key] = h.best
		}
	}
	return r.Outcome, err
}

func (r *occupancyRun) beginWindow(window time.Time) (err error) {
	if r.from.IsZero() || r.By != All && !window.Before(r.to) {
		err = r.endPeriod()
		r.from, r.to = r.period(r.By, window)
	}
	r.last = window
	return err
}

func (r *occupancyRun) endWindow(window time.Time, touched []*series) {
	gains := map[string]map[string]stats.Count{}
	for _, s := range touched {
		if s.parts == nil {
			s.group = r.groupOf(s, s.newPart(r.Selection))
		}
		gain := s.gain(s.parts[0])
		r.follow(s.Key(), window, gain)
		if group := s.group; group != "" && gain.Observed > 0 {
			if gains[group] == nil {
				gains[group] = map[string]stats.Count{}
			}
			gain.Add(gains[group][s.Meta.Summary.Station])
			gains[group][s.Meta.Summary.Station] = gain
		}
	}
	for group, stations := range gains {
		if len(stations) > 1 {
			const whole = 1e12 // gives every window the same weight
			mean := average(slices.Collect(maps.Values(stations)), func(c stats.Count) Number { return Number(c.Occupancy()) })
			if Number(mean).Known() {
				r.follow(group, window, stats.Count{Observed: 1, ObservedMillis: whole, BusyMillis: int64(math.Round(mean * whole))})
			}
		}
	}
}

func (r *occupancyRun) follow(key string, window time.Time, gain stats.Count) {
	if r.hours[key] == nil {
		r.hours[key] = &hourFinder{}
	}
	r.hours[key].add(window, gain)
	if r.overall[key] == nil && len(r.overall) < maxFollowed {
		r.overall[key] = &hourFinder{}
	}
	if h := r.overall[key]; h != nil {
		h.add(window, gain)
	}
}

// groupOf is equal for series that may be averaged across stations.
func (r *occupancyRun) groupOf(s *series, p *part) string {
	if len(r.Stations) < 2 || len(p.bins) == 0 {
		return ""
	}
	text := fmt.Appendf(nil, "%s %v %q %v", likeness(&s.Occupancy), s.PerBin, s.Plan, s.Rule)
	for _, figures := range [][]stats.Figure{s.Bins, s.Channels} {
		for i := range figures {
			if f := &figures[i]; r.includes(f.FrequencyHz) {
				text = binary.BigEndian.AppendUint64(text, uint64(math.Round(f.FrequencyHz*1000)))
				text = binary.BigEndian.AppendUint64(text, uint64(math.Round(f.WidthHz*1000)))
			}
		}
		text = append(text, 0)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (r *occupancyRun) endPeriod() error {
	if r.to.IsZero() {
		r.to = r.last.Add(stats.Window)
	}
	var order []string
	members, stations := map[string]map[string][]*stats.Occupancy{}, map[string]bool{}
	for _, s := range r.sums.sorted() {
		if len(s.parts[0].bins) == 0 {
			r.OutOfRange = true
			continue
		}
		o, station := &s.Occupancy, s.Meta.Summary.Station
		if r.MinHz != 0 || r.MaxHz != 0 {
			o = o.Narrow(r.MinHz, r.maxHz())
		}
		r.HasChannels = r.HasChannels || len(o.Channels) > 0
		if err := r.send(windowOf(o, r.from, r.to, r.Detail), s.Key()); err != nil {
			return err
		}
		group := s.group
		if members[group] == nil {
			order, members[group] = append(order, group), map[string][]*stats.Occupancy{}
		}
		members[group][station], stations[station] = append(members[group][station], o), true
	}
	for _, group := range order {
		if r.Unlike = r.Unlike || len(members[group]) < len(stations); len(members[group]) > 1 {
			if err := r.send(r.mean(members[group]), group); err != nil {
				return err
			}
		}
	}
	r.sums.restart()
	clear(r.hours)
	return nil
}

// mean adds within a station, and averages across stations.
func (r *occupancyRun) mean(members map[string][]*stats.Occupancy) Window {
	var windows []*Window
	for _, station := range slices.Sorted(maps.Keys(members)) {
		tasks := members[station]
		w := windowOf(pooled(tasks), r.from, r.to, r.Detail)
		if len(tasks) > 1 { // two tasks at once observe no more time than one
			w.Observed = 0
			for _, o := range tasks {
				w.Observed = max(w.Observed, observedShare(o.Band().ObservedMillis/int64(len(o.Bins)), r.from, r.to))
			}
		}
		windows = append(windows, &w)
	}
	mean := meanOf(windows)
	for _, list := range members {
		for _, o := range list {
			mean.noteClock(o.Clock, false)
		}
	}
	return mean
}

func (r *occupancyRun) send(w Window, key string) error {
	w.Series, w.Recomputed = key, r.Recompute != nil
	if h := r.hours[key]; h != nil && (r.By == Day || r.By == All) {
		w.BusyHour = h.best
	}
	return r.emit(w)
}
