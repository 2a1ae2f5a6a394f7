package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// UncountedTable lists the days whose imported frames have changed since their statistics were made.
	UncountedTable = "UNCOUNTED"
	// ImportsTable holds how far interrupted imports got.
	ImportsTable = "IMPORTS"

	importsVersion = 1
	millisPerDay   = 24 * 60 * millisPerMinute
)

// Day is one task's UTC day, the longest period that statistics have.
type Day struct {
	Station, Task string
	Start         time.Time
}

func (d Day) key() []byte {
	key := binary.BigEndian.AppendUint32(nil, uint32(d.Start.UnixMilli()/millisPerDay))
	return fmt.Appendf(key, "%s\x00%s", d.Station, d.Task)
}

// IsImported reports whether a frame's time is from an import, so that no station has counted it.
func IsImported(f frame.Frame) bool {
	stamp, err := f.Stamp()
	return err == nil && stamp.Clock.Source == frame.ClockImported
}

// WriteImported is Write, and then lists the days of imported measurements as uncounted.
func (a *Archive) WriteImported(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	return a.write(ctx, frames, func(good []placed) (rows []store.Row) {
		days := map[Day]bool{}
		var last *frame.Frame
		for _, p := range good {
			f := p.Frame
			if f.Type != frame.TypeData || last != nil && last.Meta == f.Meta && last.UnixMilli/millisPerDay == f.UnixMilli/millisPerDay || !IsImported(*f) {
				continue
			}
			day := Day{f.Meta.Summary.Station, f.Meta.Summary.Task, time.UnixMilli(f.UnixMilli - f.UnixMilli%millisPerDay)}
			if last = f; !days[day] {
				days[day], rows = true, append(rows, versionedRow(UncountedTable, day.key(), nil))
			}
		}
		return rows
	})
}

func versionedRow(table string, key, value []byte) store.Row {
	return store.Row{Table: table, Key: key, Cells: []store.Cell{{Family: store.Index, Qualifier: valueColumn, Value: append([]byte{importsVersion}, value...)}}}
}

// Uncounted yields, oldest first, the days that were last written to before a time of the store's clock.
func (a *Archive) Uncounted(ctx context.Context, before time.Time) iter.Seq2[Day, error] {
	return func(yield func(Day, error) bool) {
		for row, err := range a.store.Scan(ctx, UncountedTable, store.Range{}) {
			if err != nil {
				yield(Day{}, err)
				return
			}
			if len(row.Key) < 4 || !row.Arrived.Before(before) {
				continue
			}
			station, task, _ := bytes.Cut(row.Key[4:], []byte{0})
			if !yield(Day{string(station), string(task), time.UnixMilli(int64(binary.BigEndian.Uint32(row.Key)) * millisPerDay)}, nil) {
				return
			}
		}
	}
}

// Counted takes a day off the list, unless it was written to again since before.
func (a *Archive) Counted(ctx context.Context, day Day, before time.Time) error {
	return a.store.Delete(ctx, UncountedTable, [][]byte{day.key()}, before)
}

// Delete removes every copy of frames that arrived before a time. Readers pass over what the index still lists of them.
func (a *Archive) Delete(ctx context.Context, frames []frame.Frame, before time.Time) error {
	if len(frames) == 0 {
		return nil
	}
	spread, err := a.everSpread(ctx)
	if err != nil {
		return err
	}
	keys := map[string][][]byte{}
	for _, f := range frames {
		summary, tables := &f.Meta.Summary, []string{firstTable(&f)}
		if spread {
			tables = possibleTables(tables[0], summary.Function, summary.Station)
		}
		for _, table := range tables {
			keys[table] = append(keys[table], appendKey(nil, f.Type, f.UnixMilli, summary.Station, f.ID))
		}
	}
	for table, keys := range keys {
		if err := a.store.Delete(ctx, table, keys, before); err != nil {
			return err
		}
	}
	return nil
}

// ImportState returns what SetImportState was given last, or nothing.
func (a *Archive) ImportState(ctx context.Context, name string) ([]byte, error) {
	for row, err := range a.store.Get(ctx, ImportsTable, [][]byte{[]byte(name)}) {
		if state, known := bytes.CutPrefix(row.Value(store.Index, valueColumn), []byte{importsVersion}); known || err != nil {
			return state, err
		}
	}
	return nil, nil
}

// SetImportState keeps how far an import got.
func (a *Archive) SetImportState(ctx context.Context, name string, state []byte) error {
	return a.store.Put(ctx, []store.Row{versionedRow(ImportsTable, []byte(name), state)})
}
