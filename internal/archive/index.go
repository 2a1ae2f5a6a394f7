package archive

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	indexVersion    = 1
	millisPerMinute = 60_000
	digestBytes     = 16
	groupHeadBytes  = 8 + 4
	entryBytes      = 2 + 8
)

// entry is what the index knows of a frame: enough to filter it and to make its row key.
type entry struct {
	*source
	dataType  frame.DataType
	unixMilli int64
	sequence  uint64
}

// source is what a group of entries shares.
type source struct {
	table    string
	function frame.Function
	task     string
	origin   uint64
	// alsoIn has the next table of a frame that was sent again after the number of tables changed.
	alsoIn *source
}

// distinct sorts entries, and makes one of those of a frame. It keeps all their tables, since any copy may have expired.
func distinct(entries []entry) []entry {
	slices.SortFunc(entries, entry.compare)
	kept := entries[:0]
	for _, e := range entries {
		if last := len(kept) - 1; last < 0 || kept[last].compare(e) != 0 {
			kept = append(kept, e)
		} else if !kept[last].isIn(e.table) {
			both := *e.source
			both.alsoIn, kept[last].source = kept[last].source, &both
		}
	}
	return kept
}

func (s *source) isIn(table string) bool {
	return s != nil && (s.table == table || s.alsoIn.isIn(table))
}

func (e entry) compare(other entry) int {
	return cmp.Or(cmp.Compare(e.unixMilli, other.unixMilli), cmp.Compare(e.origin, other.origin),
		cmp.Compare(e.sequence, other.sequence), cmp.Compare(e.dataType, other.dataType))
}

// indexPrefix is the start of the keys for one station, nDataType and minute.
func indexPrefix(station string, dataType frame.DataType, minute int64) []byte {
	return binary.BigEndian.AppendUint32(append([]byte(station), 0, byte(dataType)), uint32(minute))
}

// indexRows lists a batch's frames, in one row for each station, nDataType and minute.
//
// A retry may cut its batches elsewhere, so a key ends in a digest of its whole
// list. No row ever replaces one with other frames, and readers take the union.
func indexRows(frames []placed) []store.Row {
	type slot struct {
		station  string
		dataType frame.DataType
		minute   int64
	}
	type group struct {
		slot
		source
	}
	var order []group
	members := map[group][]placed{}
	for len(frames) > 0 {
		f, run := frames[0], 1
		minute, summary := f.UnixMilli/millisPerMinute, &f.Meta.Summary
		for _, next := range frames[1:] {
			if next.Meta != f.Meta || next.Type != f.Type || next.UnixMilli/millisPerMinute != minute || next.ID.Origin != f.ID.Origin || next.table != f.table {
				break
			}
			run++
		}
		g := group{slot{summary.Station, f.Type, minute}, source{f.table, summary.Function, summary.Task, f.ID.Origin, nil}}
		if list := members[g]; list == nil {
			order, members[g] = append(order, g), frames[:run:run]
		} else {
			members[g] = append(list, frames[:run]...)
		}
		frames = frames[run:]
	}

	var rows []store.Row
	rowOf := map[slot]int{}
	for _, g := range order {
		at, known := rowOf[g.slot]
		if !known {
			at, rowOf[g.slot] = len(rows), len(rows)
			cells := []store.Cell{{Family: store.Index, Qualifier: framesColumn, Value: []byte{indexVersion}}}
			rows = append(rows, store.Row{Table: IndexTable, Key: indexPrefix(g.station, g.dataType, g.minute), Cells: cells})
		}
		list := &rows[at].Cells[0].Value
		*list = appendGroup(*list, g.source, members[g])
	}
	for i, row := range rows {
		digest := sha256.Sum256(row.Cells[0].Value)
		rows[i].Key = append(rows[i].Key, digest[:digestBytes]...)
	}
	return rows
}

func appendGroup(dst []byte, s source, frames []placed) []byte {
	dst = slices.Grow(dst, len(s.table)+len(s.function)+len(s.task)+3+groupHeadBytes+len(frames)*entryBytes)
	for _, name := range []string{s.table, string(s.function), s.task} {
		dst = append(append(dst, name...), 0)
	}
	dst = binary.BigEndian.AppendUint64(dst, s.origin)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(frames)))
	for _, f := range frames {
		dst = binary.BigEndian.AppendUint16(dst, uint16(f.UnixMilli%millisPerMinute))
		dst = binary.BigEndian.AppendUint64(dst, f.ID.Sequence)
	}
	return dst
}

var errBadIndexRow = errors.New("it is damaged")

// minuteOf returns the minute of an index row.
func minuteOf(key []byte) (int64, error) {
	if len(key) < 4+digestBytes {
		return 0, errBadIndexRow
	}
	return int64(binary.BigEndian.Uint32(key[len(key)-digestBytes-4:])), nil
}

// appendEntries appends those entries of an index row's list whose source is wanted.
func appendEntries(dst []entry, list []byte, dataType frame.DataType, minute int64, wanted func(*source) bool) ([]entry, error) {
	if len(list) == 0 {
		return dst, errBadIndexRow
	} else if list[0] != indexVersion {
		return dst, fmt.Errorf("it was %w", frame.ErrVersion)
	}
	for list = list[1:]; len(list) > 0; {
		fields := bytes.SplitN(list, []byte{0}, 4)
		if len(fields) < 4 || len(fields[3]) < groupHeadBytes {
			return dst, errBadIndexRow
		}
		s := &source{string(fields[0]), frame.Function(fields[1]), string(fields[2]), binary.BigEndian.Uint64(fields[3]), nil}
		count, entries := binary.BigEndian.Uint32(fields[3][8:]), fields[3][groupHeadBytes:]
		if uint64(count) > uint64(len(entries)/entryBytes) {
			return dst, errBadIndexRow
		}
		entries, list = entries[:count*entryBytes], entries[count*entryBytes:]
		for keep := wanted(s); keep && len(entries) > 0; entries = entries[entryBytes:] {
			unixMilli := minute*millisPerMinute + int64(binary.BigEndian.Uint16(entries))
			dst = append(dst, entry{s, dataType, unixMilli, binary.BigEndian.Uint64(entries[2:])})
		}
	}
	return dst, nil
}
