package embedded

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"rfgate/internal/store"
)

// The file is a bbolt database. Integers are big-endian.
//
// The bucket ".rfgate" holds "format", the version as one byte, and for each
// table "table:NAME" with an empty value. A table is the bucket of its name,
// and a row is the value under its key:
//
//	4  CRC-32C of the key followed by the rest of the value
//	8  arrival, Unix milliseconds
//	   then for each cell, to the end of the value:
//	1  family: 0 Index, 1 DataDetail
//	2  length of the qualifier
//	4  length of the cell's value
//	   the qualifier, then the cell's value
const (
	formatVersion   = 1
	checksumBytes   = 4
	rowHeaderBytes  = checksumBytes + 8
	cellHeaderBytes = 1 + 2 + 4
)

var (
	metaBucket  = []byte(".rfgate") // no table's name starts with a dot
	formatKey   = []byte("format")
	familyCodes = []store.Family{store.Index, store.DataDetail}
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

// ErrDamaged marks a file whose bytes are not those that were written.
var ErrDamaged = errors.New("the file is damaged; check the disk and restore a backup")

func tableKey(table string) []byte { return []byte("table:" + table) }

func checksum(key, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, body)
}

// entry is an encoded row. It shares no memory with the row.
type entry struct {
	table      string
	key, value []byte
}

func encodedBytes(row *store.Row) int {
	size := len(row.Key) + rowHeaderBytes
	for _, c := range row.Cells {
		size += cellHeaderBytes + len(c.Qualifier) + len(c.Value)
	}
	return size
}

// encode puts the entry at the start of space, which has at least its encodedBytes.
func encode(space []byte, row *store.Row, arrived time.Time) entry {
	key := space[:copy(space, row.Key)]
	value := space[len(key) : len(key)+checksumBytes]
	value = binary.BigEndian.AppendUint64(value, uint64(arrived.UnixMilli()))
	for _, c := range row.Cells {
		value = append(value, byte(slices.Index(familyCodes, c.Family)))
		value = binary.BigEndian.AppendUint16(value, uint16(len(c.Qualifier)))
		value = binary.BigEndian.AppendUint32(value, uint32(len(c.Value)))
		value = append(append(value, c.Qualifier...), c.Value...)
	}
	binary.BigEndian.PutUint32(value, checksum(key, value[checksumBytes:]))
	return entry{row.Table, key, value}
}

func verify(key, value []byte) error {
	if len(value) < rowHeaderBytes || binary.BigEndian.Uint32(value) != checksum(key, value[checksumBytes:]) {
		return damagedRow(key)
	}
	return nil
}

func damagedRow(key []byte) error { return fmt.Errorf("row %.64x: %w", key, ErrDamaged) }

func arrivalMilli(value []byte) int64 { return int64(binary.BigEndian.Uint64(value[checksumBytes:])) }

// cellsAtOnce are allocated together, for a few dozen rows.
const cellsAtOnce = 128

// decoder makes rows with one allocation each, which is most of what reading a short one costs.
type decoder struct {
	table    string
	families []store.Family
	// last has the cells of the row before, whose qualifiers the next one mostly repeats. Its own go in spare.
	last, spare []store.Cell
}

// decode copies the cells of the wanted families out of a verified value.
func (d *decoder) decode(key, value []byte) (store.Row, error) {
	if cap(d.spare) <= len(d.last) {
		d.spare = make([]store.Cell, 0, cellsAtOnce)
	}
	cells, size := d.spare, len(key)
	for rest := value[rowHeaderBytes:]; len(rest) > 0; {
		if len(rest) < cellHeaderBytes || int(rest[0]) >= len(familyCodes) {
			return store.Row{}, damagedRow(key)
		}
		family := familyCodes[rest[0]]
		start := cellHeaderBytes + int64(binary.BigEndian.Uint16(rest[1:]))
		end := start + int64(binary.BigEndian.Uint32(rest[3:]))
		if end > int64(len(rest)) {
			return store.Row{}, damagedRow(key)
		}
		if len(d.families) == 0 || slices.Contains(d.families, family) {
			c, qualifier := store.Cell{Family: family, Value: rest[start:end]}, rest[cellHeaderBytes:start]
			if at := len(cells); at < len(d.last) && d.last[at].Qualifier == string(qualifier) {
				c.Qualifier = d.last[at].Qualifier
			} else {
				c.Qualifier = string(qualifier)
			}
			cells, size = append(cells, c), size+len(c.Value)
		}
		rest = rest[end:]
	}
	// Each part is clipped, since a caller may append to it.
	own := append(make([]byte, 0, size), key...)
	row := store.Row{Table: d.table, Key: slices.Clip(own), Cells: slices.Clip(cells), Arrived: time.UnixMilli(arrivalMilli(value))}
	for i := range cells {
		own = append(own[len(own):], cells[i].Value...)
		cells[i].Value = slices.Clip(own)
	}
	d.last, d.spare = cells, cells[len(cells):]
	return row, nil
}
