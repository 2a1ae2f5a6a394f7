package database

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"
	"unicode/utf8"

	"rfgate/drivers/source"
)

// shape makes records of rows. A group is the rows with one value in the ordering column.
type shape interface {
	// take reads the current row.
	take() error
	// endGroup says whether the group is settled, so that a later reading need not take it again.
	endGroup(last bool) (settled bool, err error)
	anchors() []anchor
	// recall learns again what it knew at a position. The rows before are those that compare so with it.
	recall(ctx context.Context, from *position, comparison string) error
}

// reading is one pass over a table.
type reading struct {
	table     table
	sink      source.Progress
	shape     shape
	row       row
	describer describer
	times     timeReader
	// order is the field by which rows are sorted, and group its value in the current group.
	order field
	group mark
	// recalling is set while earlier rows are read again, of which nothing is put or reported.
	recalling bool

	at      position
	highest float64
}

func (r *reading) read(ctx context.Context, from *position) error {
	if err := r.table.bind(ctx, &r.row); err != nil {
		return err
	}
	r.at = position{Version: positionVersion, Mapping: r.table.digest}
	column := r.table.quoted[r.order]
	condition, after := column+" IS NOT NULL", (*mark)(nil)
	if from != nil {
		comparison, err := r.resume(ctx, from)
		if err != nil {
			return err
		} else if comparison != "" {
			condition, after = column+comparison+r.table.dialect.parameter, &from.Last
		}
	}
	r.sink.Began(after != nil)
	if r.table.query == "" { // a query would have to be run twice
		highest := cell{zoned: r.row[r.order].zoned}
		if err := r.table.one(ctx, "SELECT MAX("+column+")"+r.table.from, nil, &highest); err == nil { // not every type has one
			r.highest = r.magnitude(&highest)
		}
	}
	if err := r.readInOrder(ctx, condition+" ORDER BY "+column, after); err != nil {
		return err
	}
	return r.readUnordered(ctx)
}

// resume takes up a position, and returns how the rows still to be read compare with it, if it holds.
func (r *reading) resume(ctx context.Context, from *position) (comparison string, err error) {
	column, parameter := r.table.quoted[r.order], r.table.dialect.parameter
	for _, try := range []struct {
		read, rest string
		rows       int64
	}{{" <= ", " > ", from.Through}, {" < ", " >= ", from.Before}} {
		var rows int64
		if err := r.table.one(ctx, "SELECT COUNT(*)"+r.table.from+" WHERE "+column+try.read+parameter, &from.Last, &rows); err != nil {
			break // the column has another type now; any other cause will show again
		}
		if rows == try.rows {
			r.at.Last, r.at.Before, r.at.Through, r.at.First = from.Last.clone(), from.Before, rows, from.First
			r.recalling = true
			err := r.shape.recall(ctx, from, try.read)
			r.recalling = false
			maps.Copy(r.times.pasts, from.Pasts)
			return try.rest, err
		}
	}
	r.sink.Note("rows were added or removed among those imported before, so all are read again")
	return "", ctx.Err()
}

// readGroups reads rows that no position is given for, in groups by a field.
func (r *reading) readGroups(ctx context.Context, condition string, parameter *mark, by field) error {
	r.group = mark{}
	err := r.table.rows(ctx, condition, parameter, func() error {
		if !r.group.is(&r.row[by]) {
			if _, err := r.shape.endGroup(false); err != nil {
				return err
			}
			r.group.set(&r.row[by])
		}
		return r.shape.take()
	})
	if err == nil {
		_, err = r.shape.endGroup(false)
	}
	return err
}

// rowsPerEstimate spares most rows the work of telling how far the reading is.
const rowsPerEstimate = 256

func (r *reading) readInOrder(ctx context.Context, condition string, after *mark) error {
	var rows, inGroup int64
	done, ordering := -1.0, &r.row[r.order]
	spell := func() string {
		r.at.Pasts, r.at.Anchors = r.times.pasts, r.shape.anchors()
		return r.at.String()
	}
	endGroup := func(last bool) error {
		if settled, err := r.shape.endGroup(last); err != nil || !settled {
			return err
		}
		r.at.Last, r.group = r.group, r.at.Last
		r.at.Before, r.at.Through, inGroup = r.at.Through, r.at.Through+inGroup, 0
		return r.sink.Reached(done, spell)
	}
	err := r.table.rows(ctx, condition, after, func() error {
		if inGroup > 0 && !r.group.is(ordering) {
			if err := endGroup(false); err != nil {
				return err
			}
		}
		if inGroup == 0 {
			r.group.set(ordering)
		}
		if rows == 0 && after == nil {
			r.at.First = r.magnitude(ordering)
		}
		if rows%rowsPerEstimate == 0 && r.highest > r.at.First {
			done = min(max((r.magnitude(ordering)-r.at.First)/(r.highest-r.at.First), 0), 1)
		}
		rows, inGroup = rows+1, inGroup+1
		return r.shape.take()
	})
	if err != nil || inGroup == 0 {
		return err
	}
	done = 1
	return endGroup(true)
}

// readUnordered takes the rows with NULL in the ordering column. No position covers them.
func (r *reading) readUnordered(ctx context.Context) error {
	condition := r.table.quoted[r.order] + " IS NULL"
	if r.table.has(fieldTime) {
		condition += " ORDER BY " + r.table.quoted[fieldTime]
	}
	r.times.sorted = true
	return r.readGroups(ctx, condition, nil, fieldTime)
}

// magnitude is a number that grows with the ordering column, or 0.
func (r *reading) magnitude(c *cell) float64 {
	if n, err := c.number(); err == nil && math.Abs(n) < math.MaxFloat64 {
		return n
	} else if t, _, err := r.times.parse(c); err == nil {
		return float64(t.Unix())
	}
	return 0
}

// where names the current row.
func (r *reading) where() string {
	f := fieldKey
	if r.row[f].kind == null && r.table.has(fieldTime) {
		f = fieldTime
	}
	switch c := &r.row[f]; {
	case c.kind == null:
		return r.table.names[f] + " NULL"
	case !utf8.Valid(c.spelling()):
		return fmt.Sprintf("%s 0x%.40x", r.table.names[f], c.bytes)
	case c.kind == timestamp && !c.zoned:
		return r.table.names[f] + " " + c.time.Format(time.DateTime+".999999")
	default:
		return fmt.Sprintf("%s %.80s", r.table.names[f], c)
	}
}

// skip reports the current row as bad, unless it is the mapping that lacks something.
func (r *reading) skip(why error) error {
	switch {
	case errors.Is(why, source.ErrNoZone) && r.table.columns[fieldZone] == "":
		return fmt.Errorf("%s: %w", r.where(), why)
	case r.recalling:
		return nil
	case errors.Is(why, source.ErrNoZone):
		why = errors.New("it names no zone")
	}
	return r.sink.Skip(r.where(), why)
}
