package archive

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// fetchEntries is how many frames are asked of the store at once.
	fetchEntries = 2048
	// Queries that are read side by side hold sharedEntries together, but each gets enough to be worth a round trip.
	sharedEntries, leastEntries = 8 * fetchEntries, 32
)

// Query selects one station's frames. A zero field matches everything, except
// that no Types means measurements only.
type Query struct {
	Station  string
	Task     string
	Function frame.Function
	Types    []frame.DataType
	// From is included and To is not.
	From, To time.Time
	// SideBySide is how many queries, with this one, are read at once.
	SideBySide int
}

// millis returns the query's times as whole milliseconds, within those that a frame can have.
func (q Query) millis() (from, to int64) {
	roundUp := func(t time.Time) int64 {
		return min(max(t.Add(time.Millisecond-1).UnixMilli(), 0), frame.MaxUnixMilli+1)
	}
	if q.To.IsZero() {
		return roundUp(q.From), frame.MaxUnixMilli + 1
	}
	return roundUp(q.From), roundUp(q.To)
}

func (q Query) wants(s *source) bool {
	return (q.Task == "" || q.Task == s.task) && (q.Function == "" || q.Function == s.function)
}

// Frames yields the matching frames, oldest first and each once, holding no more
// than a minute of the index in memory. It ends after an error.
func (a *Archive) Frames(ctx context.Context, q Query) iter.Seq2[frame.Frame, error] {
	size := min(max(sharedEntries/max(1, q.SideBySide), leastEntries), fetchEntries)
	return a.readInChunks(ctx, q.Station, a.entries(ctx, q), size, FrameOf)
}

// Summaries is like Frames, but reads the Index family alone, so the frames have no settings and no data.
func (a *Archive) Summaries(ctx context.Context, q Query) iter.Seq2[frame.Frame, error] {
	noSettings := store.Cell{Family: store.DataDetail, Qualifier: settingsColumn, Value: []byte("{}")}
	return a.read(ctx, q.Station, a.entries(ctx, q), func(row store.Row, metas *frame.MetaCache) (frame.Frame, error) {
		row.Cells = append(slices.Clip(row.Cells), noSettings)
		return FrameOf(row, metas)
	}, store.Index)
}

type rowDecoder func(store.Row, *frame.MetaCache) (frame.Frame, error)

func (a *Archive) read(ctx context.Context, station string, entries iter.Seq2[entry, error], decode rowDecoder, families ...store.Family) iter.Seq2[frame.Frame, error] {
	return a.readInChunks(ctx, station, entries, fetchEntries, decode, families...)
}

func (a *Archive) readInChunks(ctx context.Context, station string, entries iter.Seq2[entry, error], size int, decode rowDecoder, families ...store.Family) iter.Seq2[frame.Frame, error] {
	return func(yield func(frame.Frame, error) bool) {
		var metas frame.MetaCache
		var chunk []entry
		flush := func() bool {
			for row, err := range a.fetch(ctx, station, chunk, families...) {
				var f frame.Frame
				if err == nil {
					f, err = decode(row, &metas)
				}
				if !yield(f, err) || err != nil {
					return false
				}
			}
			chunk = chunk[:0]
			return true
		}
		for e, err := range entries {
			if err != nil {
				yield(frame.Frame{}, err)
				return
			}
			if chunk = append(chunk, e); len(chunk) == size && !flush() {
				return
			}
		}
		flush()
	}
}

// entries merges the index of each wanted nDataType.
func (a *Archive) entries(ctx context.Context, q Query) iter.Seq2[entry, error] {
	types := slices.Compact(slices.Sorted(slices.Values(q.Types)))
	if len(types) == 0 {
		types = []frame.DataType{frame.TypeData}
	}
	var each []iter.Seq2[entry, error]
	for _, dataType := range types {
		each = append(each, a.entriesOfType(ctx, q, dataType))
	}
	return merge(each, entry.compare)
}

func (a *Archive) entriesOfType(ctx context.Context, q Query, dataType frame.DataType) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		from, to := q.millis()
		if from >= to {
			return
		}
		var listed []entry
		flush := func() bool {
			for _, e := range distinct(listed) {
				if from <= e.unixMilli && e.unixMilli < to && !yield(e, nil) {
					return false
				}
			}
			listed = listed[:0]
			return true
		}
		keys := store.Range{
			Start: indexPrefix(q.Station, dataType, from/millisPerMinute),
			Stop:  indexPrefix(q.Station, dataType, (to-1)/millisPerMinute+1),
		}
		current := int64(-1)
		for row, err := range a.store.Scan(ctx, IndexTable, keys, store.Index) {
			if err != nil {
				yield(entry{}, err)
				return
			}
			minute, err := minuteOf(row.Key)
			if err == nil {
				if minute != current && !flush() {
					return
				}
				current = minute
				listed, err = appendEntries(listed, row.Value(store.Index, framesColumn), dataType, minute, q.wants)
			}
			if err != nil {
				yield(entry{}, fmt.Errorf("row %x of %s: %w", row.Key, IndexTable, err))
				return
			}
		}
		flush()
	}
}

// fetch yields the rows of sorted entries in their order, from however many tables.
func (a *Archive) fetch(ctx context.Context, station string, entries []entry, families ...store.Family) iter.Seq2[store.Row, error] {
	keys := map[string][][]byte{}
	for _, e := range entries {
		key := appendKey(make([]byte, 0, keyBytesBesideStation+len(station)), e.dataType, e.unixMilli, station, frame.ID{Origin: e.origin, Sequence: e.sequence})
		for s := e.source; s != nil; s = s.alsoIn {
			keys[s.table] = append(keys[s.table], key)
		}
	}
	var each []iter.Seq2[store.Row, error]
	for table, keys := range keys {
		each = append(each, a.store.Get(ctx, table, keys, families...))
	}
	// After the nDataType, a station's keys sort as its entries do.
	return union(each, func(a, b store.Row) int {
		return cmp.Or(bytes.Compare(a.Key[1:], b.Key[1:]), cmp.Compare(a.Key[0], b.Key[0]))
	})
}
