package archive

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

// probeRows of the index are read at each step of a search for its end. Most searches need one step.
const probeRows = 256

// Stations yields the stations that have frames, in byte order. It reads the index
// only where a station begins, and ends after an error.
func (a *Archive) Stations(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var next []byte
		for found := true; found; {
			found = false
			for row, err := range a.store.Scan(ctx, IndexTable, store.Range{Start: next}, store.Index) {
				station, _, _ := bytes.Cut(row.Key, []byte{0})
				found = yield(string(station), err) && err == nil
				next = append(bytes.Clone(station), 1)
				break
			}
		}
	}
}

// HasStation reports whether a station has any frame.
func (a *Archive) HasStation(ctx context.Context, station string) (bool, error) {
	for _, err := range a.store.Scan(ctx, IndexTable, store.Range{Start: []byte(station + "\x00"), Stop: []byte(station + "\x01")}, store.Index) {
		return err == nil, err
	}
	return false, nil
}

// LastMinute returns the latest minute in which a station has a frame of a type, or the zero time.
// It looks no further than the minute of until, unless that is zero.
func (a *Archive) LastMinute(ctx context.Context, station string, dataType frame.DataType, until time.Time) (last time.Time, _ error) {
	// Stores scan only forward, so this halves the minutes that may hold a later row.
	_, end := Query{To: until}.millis()
	low, high := int64(0), (end+millisPerMinute-1)/millisPerMinute
	for start := low; low < high; start = (low + high) / 2 {
		rows := 0
		keys := store.Range{Start: indexPrefix(station, dataType, start), Stop: indexPrefix(station, dataType, high)}
		for row, err := range a.store.Scan(ctx, IndexTable, keys, store.Index) {
			if err != nil {
				return last, err
			}
			minute, err := minuteOf(row.Key)
			if err != nil {
				return last, fmt.Errorf("row %x of %s: %w", row.Key, IndexTable, err)
			}
			last, low = time.UnixMilli(minute*millisPerMinute), minute+1
			if rows++; rows == probeRows {
				break
			}
		}
		if rows < probeRows {
			high = start
		}
	}
	return last, nil
}

// FramesOfStations is Frames for several stations at once, in place of the query's own.
func (a *Archive) FramesOfStations(ctx context.Context, stations []string, q Query) iter.Seq2[frame.Frame, error] {
	var each []iter.Seq2[frame.Frame, error]
	for _, q.Station = range stations {
		each = append(each, a.Frames(ctx, q))
	}
	return merge(each, func(a, b frame.Frame) int {
		return cmp.Or(cmp.Compare(a.UnixMilli, b.UnixMilli), cmp.Compare(a.Meta.Summary.Station, b.Meta.Summary.Station))
	})
}

// LastOfEachTask yields the last few matching frames of each task. It reads no others but in the index.
func (a *Archive) LastOfEachTask(ctx context.Context, q Query) iter.Seq2[frame.Frame, error] {
	// A wideband task's own frame is among its last few, between those of its channels.
	const few = 16
	return a.read(ctx, q.Station, func(yield func(entry, error) bool) {
		last := map[string][]entry{}
		for e, err := range a.entries(ctx, q) {
			if err != nil {
				yield(e, err)
				return
			}
			kept := last[e.task]
			last[e.task] = append(kept[max(0, len(kept)+1-few):], e)
		}
		for _, e := range slices.SortedFunc(slices.Values(slices.Concat(slices.Collect(maps.Values(last))...)), entry.compare) {
			if !yield(e, nil) {
				return
			}
		}
	}, FrameOf)
}
