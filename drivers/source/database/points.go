package database

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// maxPointsPerTime bounds the memory for the rows of one time: two of the largest sweeps.
	maxPointsPerTime = 2 * levels.MaxPoints
	// maxAxes is how many a stream remembers, for a receiver that takes several bands in turn.
	maxAxes = 8
	// maxStreams bounds the stations, tasks and setups whose past is remembered, and with them a position.
	maxStreams = 10_000
)

var errTooManyStreams = fmt.Errorf("the rows have over %d combinations of station, task and setup; import them in parts, with a query", maxStreams)

// points is the shape with one level in each row. Rows come in the order of their time.
type points struct {
	*reading
	// open has the current time's rows by their description, and gathered counts them.
	open     map[string]*gathering
	gathered int
	spare    []*gathering
	// axes are those that each stream has shown, the newest last.
	axes map[uint64][]*axis
	// recalled is the stream whose axis is being learnt again.
	recalled uint64
	record   source.Record
}

type point struct {
	hz    float64
	key   int64
	level int16
}

// gathering is the points of one description and time.
type gathering struct {
	*description
	time   time.Time
	points []point
	// position is that of the lowest frequency, whichever row comes first.
	position *frame.Position
	lowestHz float64
}

func (p *points) take() error {
	if p.gathered == maxPointsPerTime {
		return fmt.Errorf("over %d rows have the time of %s; check time_column", maxPointsPerTime, p.where())
	}
	if err := p.gather(); err != nil {
		return p.skip(err)
	}
	return nil
}

func (p *points) gather() error {
	d, err := p.describer.describe(&p.row)
	if err != nil {
		return err
	}
	next, err := p.parse(d)
	if err != nil {
		return err
	}
	position, err := p.row.place()
	if err != nil {
		return err
	}
	g := p.open[d.identity]
	if g == nil {
		t, err := p.times.read(&p.row[fieldTime], &p.row[fieldZone], d)
		if err != nil {
			return err
		}
		if last := len(p.spare) - 1; last >= 0 {
			g, p.spare = p.spare[last], p.spare[:last]
		} else {
			g = &gathering{}
		}
		*g = gathering{description: d, time: t, points: g.points[:0]}
		p.open[d.identity] = g
	}
	if position != nil && (g.position == nil || next.hz < g.lowestHz) {
		g.position, g.lowestHz = position, next.hz
	}
	g.points, p.gathered = append(g.points, next), p.gathered+1
	return nil
}

func (p *points) parse(d *description) (next point, err error) {
	if key := &p.row[fieldKey]; key.kind == integer {
		next.key = key.integer
	}
	if next.hz, err = p.table.hz(&p.row, fieldFrequency); err != nil {
		return next, err
	}
	if d.given == nil {
		if d.given, err = givenAxis(d, p.table.mapping); err != nil {
			return next, err
		}
	}
	if d.given != nil {
		if next.hz, err = d.given.snap(next.hz); err != nil {
			return next, err
		}
	}
	stored, err := p.row[fieldLevel].number()
	if err == nil {
		next.level, err = p.table.levels.level(stored)
	}
	return next, err
}

func (p *points) endGroup(last bool) (settled bool, err error) {
	settled = true
	for _, identity := range slices.Sorted(maps.Keys(p.open)) {
		g := p.open[identity]
		for ordinal, sweep := range g.sweeps() {
			// Only a grid that the mapping gives can tell that a sweep is whole.
			unfinished := last && (g.given == nil || len(sweep) < g.given.setup.Points)
			settled = settled && !unfinished
			if err := p.put(g, sweep, ordinal, unfinished); err != nil {
				return false, err
			}
		}
		p.spare = append(p.spare, g)
	}
	clear(p.open)
	p.gathered = 0
	return settled, nil
}

// sweeps sorts the points. Where a frequency comes again within one time, so has the sweep.
func (g *gathering) sweeps() [][]point {
	slices.SortFunc(g.points, func(a, b point) int {
		return cmp.Or(cmp.Compare(a.hz, b.hz), cmp.Compare(a.key, b.key), cmp.Compare(a.level, b.level))
	})
	sweeps, repeat, before := [][]point{g.points[:0]}, 0, -1.0
	for _, p := range g.points {
		if repeat++; p.hz != before {
			repeat, before = 0, p.hz
		}
		if repeat == len(sweeps) {
			sweeps = append(sweeps, nil)
		}
		sweeps[repeat] = append(sweeps[repeat], p)
	}
	return sweeps
}

func (p *points) put(g *gathering, sweep []point, ordinal int, unfinished bool) error {
	where := func() string { return fmt.Sprintf("the sweep of %s %s", g.station, g.time.Format(time.RFC3339Nano)) }
	a, stream := g.given, hash([]byte(g.identity))
	if p.recalling {
		if p.recalled == stream && ordinal == 0 {
			return p.remember(stream, axisOf(g.description, sweep))
		}
		return nil
	}
	for _, seen := range slices.Backward(p.axes[stream]) {
		if a == nil && seen.holds(sweep) {
			a = seen
		}
	}
	if a == nil {
		// A time's first sweep has every frequency of its others, so only it can be new.
		if a = axisOf(g.description, sweep); ordinal == 0 {
			if err := p.remember(stream, a); err != nil {
				return err
			}
		}
	}
	r := &p.record
	g.fill(r, a.setup)
	r.Time, r.Position, r.Levels, r.Unfinished = g.time, g.position, a.spread(r.Levels, sweep), unfinished
	// Nothing of the levels goes in, as they may yet grow. Two spellings of one time or station differ in the middle bits.
	r.Sequence = uint64(g.time.Nanosecond()%1e6)<<44 | (hash(p.group.Bytes)^stream)%(1<<20)<<24 | uint64(ordinal)
	return source.Deliver(p.sink, r, where)
}

func (p *points) remember(stream uint64, a *axis) error {
	axes := p.axes[stream]
	if axes == nil && len(p.axes) == maxStreams {
		return errTooManyStreams
	}
	a.since = p.group.clone()
	p.axes[stream] = append(axes[max(0, len(axes)+1-maxAxes):], a)
	return nil
}

func (p *points) anchors() (anchors []anchor) {
	for _, stream := range slices.Sorted(maps.Keys(p.axes)) {
		for _, a := range p.axes[stream] {
			anchors = append(anchors, anchor{Stream: stream, At: a.since})
		}
	}
	return anchors
}

func (p *points) recall(ctx context.Context, from *position, _ string) error {
	for _, a := range from.Anchors {
		p.recalled = a.Stream
		if err := p.readGroups(ctx, p.table.quoted[fieldTime]+" = "+p.table.dialect.parameter, &a.At, fieldTime); err != nil {
			return err
		}
	}
	return nil
}
