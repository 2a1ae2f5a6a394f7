package store

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Copy holds a few parts at once, each ending at either limit, so that reading and writing overlap.
const (
	copyParts     = 4
	copyPartBytes = 2 << 20
	copyPartRows  = 2000
)

// Copied counts rows that the destination has been seen to hold.
type Copied struct {
	Rows, Bytes int64
	// Written is how many of the rows it did not hold before.
	Written int64
}

// Copy puts a table's rows into another store, and reads each back. It passes
// over those that are there already, so it can be run again after any
// interruption. done is told of each part, from several goroutines.
func Copy(ctx context.Context, from, to Store, table string, done func(Copied)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyParts)
	var part []Row
	var size int64
	send := func() {
		rows, bytes := part, size
		part, size = nil, 0
		group.Go(func() error {
			written, err := copyRows(ctx, to, table, rows)
			if err == nil {
				done(Copied{Rows: int64(len(rows)), Bytes: bytes, Written: int64(written)})
			}
			return err
		})
	}
	for row, err := range from.Scan(ctx, table, Range{}) {
		if err != nil {
			group.Go(func() error { return err }) // a part that failed first is the cause
			return group.Wait()
		}
		if part, size = append(part, row), size+row.Size(); size >= copyPartBytes || len(part) == copyPartRows {
			send()
		}
	}
	send()
	return group.Wait()
}

func copyRows(ctx context.Context, to Store, table string, rows []Row) (written int, err error) {
	if rows, err = lacking(ctx, to, table, rows); err != nil {
		return 0, err
	}
	if err := to.Put(ctx, rows); err != nil {
		return 0, err
	}
	wrong, err := lacking(ctx, to, table, rows)
	if err == nil && len(wrong) > 0 {
		err = fmt.Errorf("row %x of %s does not read back as it was written", wrong[0].Key, table)
	}
	return len(rows), err
}

// lacking returns those rows that a store does not hold, byte for byte.
func lacking(ctx context.Context, s Store, table string, rows []Row) (lacks []Row, _ error) {
	if len(rows) == 0 {
		return nil, nil
	}
	keys := make([][]byte, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	held := map[string]Row{}
	for row, err := range s.Get(ctx, table, keys) {
		if err != nil {
			return nil, err
		}
		held[string(row.Key)] = row
	}
	for _, row := range rows {
		if !row.Same(held[string(row.Key)]) {
			lacks = append(lacks, row)
		}
	}
	return lacks, nil
}
