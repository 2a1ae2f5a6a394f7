package recount

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// flushBytes of rows are written at once.
const flushBytes = 4 << 20

var rowTypes = []frame.DataType{frame.TypeOccupancy, frame.TypeMaxHold, frame.TypeDistribution}

// slot is a row's key within a day. Unlike a station's, it does not depend on the first
// sweep, so a new count replaces the old one in a single write.
type slot struct {
	dataType  frame.DataType
	unixMilli int64
	id        frame.ID
}

// earlier is a row of a count before this one.
type earlier struct {
	frame.Frame
	first, last int64
}

type dayCount struct {
	start   int64
	earlier map[slot]earlier
	// stored tells, for the first and last time of each earlier row, whether that sweep is still there.
	stored  map[int64]bool
	written map[slot]bool
	rows    []frame.Frame
	bytes   int
}

// replaces is false for a row whose sweeps have expired. It stays, and the new ones add to it.
func (d *dayCount) replaces(e earlier) bool { return d.stored[e.first] || d.stored[e.last] }

func (r *Recounter) countDay(ctx context.Context, day archive.Day, now time.Time) error {
	d := &dayCount{start: day.Start.UnixMilli(), earlier: map[slot]earlier{}, stored: map[int64]bool{}, written: map[slot]bool{}}
	q := archive.Query{Station: day.Station, Task: day.Task, Types: rowTypes, From: day.Start, To: day.Start.Add(24 * time.Hour)}
	if err := r.eachImported(ctx, q, d.noteEarlier); err != nil {
		return err
	}
	flush := func() (err error) {
		if len(d.rows) > 0 {
			_, err = r.write(ctx, d.rows)
		}
		d.rows, d.bytes = nil, 0
		return err
	}
	// The window before gives the noise floor and the first gap, as it would at a station.
	q.Types, q.From = nil, day.Start.Add(-stats.Window)
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return stats.Options{} }, d.take)
	var uncountable error
	whole := &wholeSweeps{}
	read := func(ctx context.Context, use func(frame.Frame) error) error {
		whole.use = use
		if err := r.eachImported(ctx, q, whole.add); err != nil {
			return err
		}
		return whole.flush()
	}
	count := func(f frame.Frame, levels []int16) error {
		if err := counter.AddKnown(f, levels); err != nil {
			uncountable = err
		}
		if _, matters := d.stored[f.UnixMilli]; matters {
			d.stored[f.UnixMilli] = true
		}
		if d.bytes >= flushBytes {
			return flush()
		}
		return nil
	}
	if err := decodeAhead(ctx, read, count); err != nil {
		return err
	}
	if uncountable != nil {
		r.log.Warn("an imported frame is left out of the statistics", "station", day.Station, "day", day.Start.UTC().Format(time.DateOnly), "error", uncountable)
	}
	counter.Advance(math.MaxInt64)
	if err := flush(); err != nil {
		return err
	}
	return r.Delete(ctx, append(d.leftOver(), whole.superseded...), now)
}

func (r *Recounter) eachImported(ctx context.Context, q archive.Query, use func(frame.Frame) error) error {
	for f, err := range r.archive.Frames(ctx, q) {
		if err == nil && f.Meta.Summary.Task == q.Task && archive.IsImported(f) {
			err = use(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *dayCount) noteEarlier(f frame.Frame) error {
	span, err := stats.SpanOf(f)
	if errors.Is(err, frame.ErrVersion) {
		return fmt.Errorf("frame %s of station %s: %w", f.ID, f.Meta.Summary.Station, err)
	} else if err != nil {
		return nil //nolint:nilerr // a damaged row's slot counts as free
	}
	f.Data = nil
	d.earlier[slot{f.Type, f.UnixMilli, f.ID}] = earlier{f, span.First, span.Last}
	d.stored[span.First], d.stored[span.Last] = false, false
	return nil
}

// take gives a row the first slot of its kind that is free, or that holds what it replaces.
func (d *dayCount) take(row frame.Frame) {
	if row.UnixMilli < d.start {
		return
	}
	digest := sha256.Sum256(slices.Concat([]byte{byte(row.Type)}, row.Meta.SummaryJSON, row.Meta.SettingsJSON))
	s := slot{row.Type, row.UnixMilli, frame.ID{Origin: binary.BigEndian.Uint64(digest[:])}}
	for ; ; s.id.Sequence++ {
		if e, taken := d.earlier[s]; !d.written[s] && (!taken || d.replaces(e)) {
			break
		}
	}
	row.ID, d.written[s] = s.id, true
	d.rows, d.bytes = append(d.rows, row), d.bytes+len(row.Data)
}

// leftOver returns the earlier rows whose sweeps were counted again, but into other slots.
func (d *dayCount) leftOver() (rows []frame.Frame) {
	for s, e := range d.earlier {
		if !d.written[s] && d.replaces(e) {
			rows = append(rows, e.Frame)
		}
	}
	return rows
}
