// Package archive lays frames out as rows, and finds them again, on any store.
// docs/formats.md gives the layout.
package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// StationTable holds the frames that belong to no function, such as gaps in the queue.
	StationTable = "STATION"
	// IndexTable lists each station's frames by the minute.
	IndexTable = "TIME_INDEX"

	summaryColumn  = "summary"
	settingsColumn = "settings"
	dataColumn     = "data"
	framesColumn   = "frames"

	keyBytesBesideStation = 1 + 8 + 1 + 8 + 8
)

// Archive is safe for concurrent use.
type Archive struct {
	store  store.Store
	spread atomic.Pointer[knownSpread]
}

// New lays frames out on a store.
func New(s store.Store) *Archive {
	a := &Archive{store: s}
	a.spread.Store(&knownSpread{tables: 1})
	return a
}

// Close closes the store.
func (a *Archive) Close() error { return a.store.Close() }

// Ping returns nil if the store answers.
func (a *Archive) Ping(ctx context.Context) (err error) {
	for _, err = range a.store.Get(ctx, IndexTable, [][]byte{{0}}) {
		break
	}
	return err
}

// statisticsTables keep statistics apart from raw frames, so that each can have its own retention.
var statisticsTables = map[frame.DataType]string{
	frame.TypeOccupancy: "OCCUPANCY", frame.TypeMaxHold: "MAX_HOLD", frame.TypeDistribution: "DISTRIBUTION", frame.TypeWatched: "WATCHED",
}

// firstTable is a frame's table unless stations are spread over several.
func firstTable(f *frame.Frame) string {
	function := f.Meta.Summary.Function
	if !f.Type.FromReceiver() && statisticsTables[f.Type] != "" {
		return statisticsTables[f.Type]
	} else if function == "" {
		return StationTable
	}
	return string(function)
}

// appendKey appends nDataType + Timestamp, and then what keeps two frames of one millisecond apart.
func appendKey(dst []byte, dataType frame.DataType, unixMilli int64, station string, id frame.ID) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, byte(dataType)), uint64(unixMilli))
	dst = append(append(dst, station...), 0)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.Origin), id.Sequence)
}

// rowSpace is the memory of one batch's rows, which for short sweeps is several times that of their data.
type rowSpace struct {
	rows  []store.Row
	cells [][3]store.Cell
	keys  []byte
}

// frameRows returns a row for each frame. They point into the frames, and last until the next call.
func (s *rowSpace) frameRows(frames []placed) []store.Row {
	s.rows, s.cells = slices.Grow(s.rows[:0], len(frames))[:len(frames)], slices.Grow(s.cells[:0], len(frames))[:len(frames)]
	rows, cells, keys := s.rows, s.cells, s.keys[:0]
	for i, f := range frames {
		start := len(keys)
		keys = appendKey(keys, f.Type, f.UnixMilli, f.Meta.Summary.Station, f.ID)
		cells[i] = [3]store.Cell{
			{Family: store.Index, Qualifier: summaryColumn, Value: f.Meta.SummaryJSON},
			{Family: store.DataDetail, Qualifier: settingsColumn, Value: f.Meta.SettingsJSON},
			{Family: store.DataDetail, Qualifier: dataColumn, Value: f.Data},
		}
		rows[i] = store.Row{Table: f.table, Key: keys[start:], Cells: cells[i][:]}
	}
	s.keys = keys
	return rows
}

var rowSpaces = sync.Pool{New: func() any { return new(rowSpace) }}

func (s *rowSpace) release() {
	clear(s.cells) // or the pool would keep the frames' data
	rowSpaces.Put(s)
}

// FrameOf decodes a row of a function's table, which needs no other row.
func FrameOf(row store.Row, metas *frame.MetaCache) (f frame.Frame, err error) {
	key := row.Key
	if len(key) <= keyBytesBesideStation {
		return f, fmt.Errorf("row %x of %s: the key is too short", key, row.Table)
	}
	id := key[len(key)-16:]
	f = frame.Frame{
		Type: frame.DataType(key[0]), UnixMilli: int64(binary.BigEndian.Uint64(key[1:])),
		ID:   frame.ID{Origin: binary.BigEndian.Uint64(id), Sequence: binary.BigEndian.Uint64(id[8:])},
		Data: row.Value(store.DataDetail, dataColumn),
	}
	f.Meta, err = metas.Parse(row.Value(store.Index, summaryColumn), row.Value(store.DataDetail, settingsColumn))
	if err == nil && !bytes.Equal(key[9:len(key)-17], []byte(f.Meta.Summary.Station)) {
		err = errors.New("key and summary name different stations")
	}
	if err != nil {
		return f, fmt.Errorf("row %x of %s: %w", key, row.Table, err)
	}
	return f, nil
}
