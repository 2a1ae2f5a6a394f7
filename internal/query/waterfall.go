package query

import (
	"context"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/grid"
	"rfgate/internal/stats"
)

const (
	// Raw sweeps are drawn for up to rawSpan, if there are no more than can be read in about a second.
	// For alwaysRawSpan they are drawn however many there are, since minutes would show nothing.
	rawSpan, alwaysRawSpan = 6 * time.Hour, 3 * time.Minute
	rawSweeps, rawPoints   = 20_000, 60_000_000
	// holdDelay is how long the max-hold of a minute may take to arrive.
	holdDelay = 3 * time.Minute

	// gapFactor times the usual interval is above jitter, and below one lost sweep.
	gapFactor = 1.8
	// A usual interval is the median of at least leastIntervals, and of the first mostIntervals.
	leastIntervals, mostIntervals = 3, 4096
	// maxKnownAxes is above the settings that one task alternates between.
	maxKnownAxes = 64
)

// Waterfall is a task's highest levels over time.
type Waterfall struct {
	Grid
	// ByMinute says that some or all of it comes from each minute's max-hold, and not from single sweeps.
	ByMinute bool `json:"by_minute"`
}

// sweep is levels, and the time for which they stand, with both its ends.
type sweep struct {
	meta        *frame.Meta
	first, last int64
	count       int64
	levels      []int16
}

// sweeps passes on the levels of raw frames or max-holds, but not those of a wideband task's channels.
func (e Engine) sweeps(ctx context.Context, s Selection, dataType frame.DataType, use func(sweep)) error {
	from := s.From.UnixMilli()
	if dataType == frame.TypeMaxHold {
		s.From = s.From.Truncate(time.Minute)
	}
	return e.contents(ctx, s, dataType, func(f frame.Frame, c *frame.Content) error {
		one := sweep{f.Meta, f.UnixMilli, f.UnixMilli + max(int64(f.Meta.Settings.MaxHoldSeconds*1000)-1, 0), 1, stats.Levels(f.Meta, c)}
		if dataType == frame.TypeMaxHold {
			span, err := stats.SpanIn(f, c)
			if one.first, one.last, one.count = span.First, span.Last, span.Sweeps; err != nil {
				return unreadable(f, err)
			}
		}
		if len(one.levels) > 0 && f.Meta.Settings.Channel == "" && one.last >= from {
			use(one)
		}
		return nil
	})
}

// painter puts sweeps into the rows of a grid.
type painter struct {
	*Grid
	within  Selection
	columns int
	known   map[*frame.Meta][]grid.Stretch
	// whole, if set, is laid out in place of the first sweep's axis.
	whole  []frame.Segment
	survey survey
}

// place returns where a sweep falls, and false if it does not belong.
func (p *painter) place(s sweep) ([]grid.Stretch, bool) {
	if p.Values == nil {
		if p.whole == nil {
			p.Unit, p.whole = stats.LevelUnit(s.meta), grid.AxisOf(&s.meta.Settings)
		}
		p.LayOut(p.whole, p.within.MinHz, p.within.MaxHz, p.columns)
	}
	p.survey.note(s)
	where, known := p.known[s.meta]
	if !known {
		if stats.LevelUnit(s.meta) != p.Unit {
			p.OtherUnit++
			return nil, false
		} else if p.known == nil || len(p.known) == maxKnownAxes {
			p.known = map[*frame.Meta][]grid.Stretch{}
		}
		where = p.Stretches(grid.AxisOf(&s.meta.Settings))
		p.known[s.meta] = where
	}
	return where, true
}

// pass paints sweeps of one kind in their order, and then joins those that have no gap between them.
type pass struct {
	*painter
	begun     bool
	last      int64
	intervals []int64
	breaks    []rowBreak
}

// rowBreak is empty rows between two sweeps.
type rowBreak struct {
	from, to int
	millis   int64
}

func (p *pass) paint(s sweep) {
	where, belongs := p.place(s)
	if !belongs {
		return
	}
	from, to := p.RowsOf(s.first, s.last)
	for row := from; row < to; row++ {
		grid.Raise(p.Row(row), where, s.levels)
	}
	if interval := s.first - p.last; p.begun && interval > 0 {
		if len(p.intervals) < mostIntervals {
			p.intervals = append(p.intervals, interval)
		}
		if _, after := p.RowsOf(p.last, p.last); 0 < after && after < from {
			p.breaks = append(p.breaks, rowBreak{after, from, interval})
		}
	}
	p.begun, p.last = true, max(p.last, s.last)
}

func (p *pass) join() {
	if len(p.intervals) < leastIntervals {
		return
	}
	slices.Sort(p.intervals)
	usual := p.intervals[(len(p.intervals)-1)/2]
	for _, b := range p.breaks {
		for row := b.from; row < b.to && float64(b.millis) <= gapFactor*float64(usual); row++ {
			for column, v := range p.Row(row) {
				p.Row(row)[column] = max(v, p.Row(b.from - 1)[column])
			}
		}
	}
}

// Waterfall draws one task of one station, in its latest unit. The selection needs both times.
func (e Engine) Waterfall(ctx context.Context, s Selection, size Size) (w Waterfall, err error) {
	w.Grid = Grid{From: s.From, To: s.To, Rows: size.Rows}
	p := &painter{Grid: &w.Grid, within: s, columns: size.Columns}
	if err = e.draw(ctx, &w, p); err == nil && p.survey.differsFrom(p.Unit, p.whole) { // rare, so it is not worth keeping every sweep for
		w = Waterfall{Grid: Grid{From: s.From, To: s.To, Rows: size.Rows, Unit: p.survey.unit}}
		err = e.draw(ctx, &w, &painter{Grid: &w.Grid, within: s, columns: size.Columns, whole: p.survey.axis()})
	}
	return w, err
}

func (e Engine) draw(ctx context.Context, w *Waterfall, p *painter) error {
	s, raw, holds := p.within, &pass{painter: p}, &pass{painter: p}
	useRaw, err := e.rawIsFew(ctx, s)
	drawn := map[int64]bool{} // minutes
	if err == nil && useRaw {
		err = e.sweeps(ctx, s, frame.TypeData, func(one sweep) {
			raw.paint(one)
			drawn[one.first/time.Minute.Milliseconds()] = true
		})
	}
	// Where the range cuts a minute between its sweeps, the max-hold would show what happened outside.
	for _, edge := range []time.Time{s.From, s.To.Add(-time.Millisecond)} {
		if minute := edge.UnixMilli() / time.Minute.Milliseconds(); err == nil && useRaw && !drawn[minute] {
			drawn[minute], err = e.hasSweeps(ctx, s, edge.Truncate(time.Minute))
		}
	}
	if err == nil { // also where raw sweeps have expired, are still queued, or never leave the station
		err = e.sweeps(ctx, s, frame.TypeMaxHold, func(one sweep) {
			if !drawn[one.first/time.Minute.Milliseconds()] {
				holds.paint(one)
				w.ByMinute = true
			}
		})
	}
	if s.From = slices.MaxFunc([]time.Time{s.From, time.UnixMilli(holds.last + 1), time.Now().Add(-holdDelay)}, time.Time.Compare); err == nil && !useRaw {
		err = e.sweeps(ctx, s, frame.TypeData, raw.paint)
	}
	raw.join()
	holds.join()
	return err
}

func (e Engine) hasSweeps(ctx context.Context, s Selection, minute time.Time) (found bool, _ error) {
	s.From, s.To = minute, minute.Add(time.Minute)
	for f, err := range e.frames(ctx, s, frame.TypeData) {
		if err != nil || f.Meta.Settings.Channel == "" {
			return err == nil, err
		}
	}
	return false, nil
}

func (e Engine) rawIsFew(ctx context.Context, s Selection) (bool, error) {
	if span := s.To.Sub(s.From); span <= alwaysRawSpan || span > rawSpan {
		return span <= alwaysRawSpan, nil
	}
	var sweeps, points int64
	err := e.sweeps(ctx, s, frame.TypeMaxHold, func(one sweep) { sweeps, points = sweeps+one.count, points+one.count*int64(len(one.levels)) })
	return sweeps <= rawSweeps && points <= rawPoints, err
}

// Spectrum returns two rows: the highest levels of the selection, and its last sweep. To is that sweep's time.
// With no end, it looks back only a few minutes, as it is for watching.
func (e Engine) Spectrum(ctx context.Context, s Selection, columns int) (w Waterfall, err error) {
	if recent := time.Now().Add(-holdDelay); s.To.IsZero() && s.From.Before(recent) {
		s.From = recent
	}
	w.Grid = Grid{From: s.From, To: s.From, Rows: 2}
	p := &painter{Grid: &w.Grid, within: s, columns: columns}
	paint := func(one sweep) {
		if where, belongs := p.place(one); belongs {
			for column := range w.Row(1) {
				w.Row(1)[column] = levels.Missing
			}
			grid.Raise(w.Row(0), where, one.levels)
			grid.Raise(w.Row(1), where, one.levels)
			w.To = s.at(one.last)
		}
	}
	if err = e.sweeps(ctx, s, frame.TypeData, paint); err == nil && w.Values == nil {
		err = e.sweeps(ctx, s, frame.TypeMaxHold, paint)
		w.ByMinute = w.Values != nil
	}
	return w, err
}
