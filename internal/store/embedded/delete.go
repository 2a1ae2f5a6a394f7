package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/store"
)

// deleteRows ends a transaction, for which Puts have to wait.
const deleteRows = 4096

// Delete implements store.Store. The file does not shrink: later Puts fill the freed pages.
func (s *Store) Delete(ctx context.Context, table string, keys [][]byte, before time.Time) error {
	if err := cmp.Or(store.CheckTable(table), ctx.Err()); err != nil {
		return err
	}
	for part := range slices.Chunk(keys, deleteRows) {
		err := guard(func() error {
			return s.db.Update(func(tx *bolt.Tx) error { return remove(tx, table, part, before.UnixMilli()) })
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return s.named(fmt.Errorf("delete from %s: %w", table, err))
		}
	}
	return nil
}

func remove(tx *bolt.Tx, table string, keys [][]byte, beforeMilli int64) error {
	b, err := bucket(tx, table)
	if b == nil {
		return err
	}
	for _, key := range keys {
		value := b.Get(key)
		if value == nil {
			continue
		}
		if err = verify(key, value); err == nil && arrivalMilli(value) < beforeMilli {
			err = b.Delete(key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
