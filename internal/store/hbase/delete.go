package hbase

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rfgate/internal/store"
)

// Delete implements store.Store. Each deletion carries a timestamp, so HBase itself spares a later put.
func (s *Store) Delete(ctx context.Context, table string, keys [][]byte, before time.Time) error {
	upTo := before.UnixMilli() - 1
	if err := cmp.Or(store.CheckTable(table), ctx.Err()); err != nil || upTo <= 0 {
		return err
	}
	for part := range slices.Chunk(possibleKeys(keys), requestRows) {
		deletions, size := make([]put, len(part)), int64(0)
		for i, key := range part {
			deletions[i] = put{key: bytes.Clone(key), deleteUpTo: uint64(upTo)}
			size += int64(len(key))
		}
		err := s.exchange(ctx, size, func(x exchange) error { return x.put([]byte(s.address.prefix+table), deletions) })
		if errors.Is(err, errNoTable) {
			return nil
		} else if err != nil {
			return s.named("delete from", table, err)
		}
	}
	return nil
}
