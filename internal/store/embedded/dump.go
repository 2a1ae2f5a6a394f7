package embedded

import (
	"context"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/store"
)

// dumpHeadBytes are the lengths of a dumped row's key and value.
const dumpHeadBytes = 2 + 4

// Dump shows a table's rows, with their arrival, in pieces that Load takes. Like
// Scan it holds no transaction meanwhile, so a slow consumer holds up no writer.
func (s *Store) Dump(ctx context.Context, table string, use func(piece []byte) error) error {
	var piece []byte
	for row, err := range s.Scan(ctx, table, store.Range{}) {
		if err != nil {
			return err
		}
		size := encodedBytes(&row)
		piece = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(piece, uint16(len(row.Key))), uint32(size-len(row.Key)))
		piece = slices.Grow(piece, size)[:len(piece)+size]
		if encode(piece[len(piece)-size:], &row, row.Arrived); len(piece) >= readBytes {
			if err := use(piece); err != nil {
				return err
			}
			piece = piece[:0]
		}
	}
	if len(piece) == 0 {
		return nil
	}
	return use(piece)
}

// Load verifies and stores a piece of a dump.
func (s *Store) Load(table string, piece []byte) error {
	if err := store.CheckTable(table); err != nil {
		return err
	}
	var entries []entry
	for len(piece) > 0 {
		if len(piece) < dumpHeadBytes {
			return ErrDamaged
		}
		keyEnd := dumpHeadBytes + int64(binary.BigEndian.Uint16(piece))
		end := keyEnd + int64(binary.BigEndian.Uint32(piece[2:]))
		if end > int64(len(piece)) {
			return ErrDamaged
		}
		e := entry{table, piece[dumpHeadBytes:keyEnd], piece[keyEnd:end]}
		if err := verify(e.key, e.value); err != nil {
			return err
		}
		entries, piece = append(entries, e), piece[end:]
	}
	return s.named(s.db.Update(func(tx *bolt.Tx) error { return insert(tx, entries) }))
}
