package hbase

import (
	"bytes"
	"context"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
)

const (
	// A request ends at either limit, far below the 256 MB and the 5,000 rows at
	// which HBase refuses or warns. A larger row goes alone.
	requestBytes = 1 << 20
	requestRows  = 1000
	// maxBytesInFlight bounds, over all Puts, what is copied here and queued in the servers.
	maxBytesInFlight = store.MaxRowBytes
)

// request is rows of one table.
type request struct {
	rows []*store.Row
	size int64
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, stages ...[]store.Row) error {
	if err := store.CheckStages(stages); err != nil {
		return err
	}
	for _, rows := range stages {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(sendersPerTable)
		for _, r := range cut(rows) {
			group.Go(func() error { return s.named("write", r.rows[0].Table, s.write(ctx, r)) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// cut divides rows into requests. These race, so only a key's last row is kept.
func cut(rows []store.Row) (requests []*request) {
	type identity struct{ table, key string }
	var last map[identity]int
	if !rising(rows) {
		last = make(map[identity]int, len(rows))
		for i, row := range rows {
			last[identity{row.Table, string(row.Key)}] = i
		}
	}
	filling := map[string]*request{}
	for i, row := range rows {
		if last != nil && last[identity{row.Table, string(row.Key)}] != i {
			continue
		}
		r, size := filling[row.Table], row.Size()
		if r == nil || len(r.rows) == requestRows || r.size+size > requestBytes {
			r = &request{}
			filling[row.Table] = r
			requests = append(requests, r)
		}
		r.rows = append(r.rows, &rows[i])
		r.size += size
	}
	return requests
}

// rising is true of most batches, and shows cheaply that no key comes twice.
func rising(rows []store.Row) bool {
	for i := 1; i < len(rows); i++ {
		if bytes.Compare(rows[i-1].Key, rows[i].Key) >= 0 {
			return false
		}
	}
	return true
}

func (s *Store) write(ctx context.Context, r *request) error {
	if err := s.reserve(ctx, r.size); err != nil {
		return err
	}
	p := &parcel{ctx: ctx, puts: encode(r), size: r.size, done: make(chan error, 1)}
	s.enqueue(s.address.prefix+r.rows[0].Table, p)
	select {
	case err := <-p.done:
		if err == nil || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return gaveUp(ctx)
}

// reserve waits for room in flight. It fails with the calls ahead of it, so that
// waiting Puts do not each take their turn at a timeout.
func (s *Store) reserve(ctx context.Context, size int64) error {
	if s.putBudget.TryAcquire(size) {
		return nil
	}
	session, err := s.currentSession()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(session.life, func() { cancel(context.Cause(session.life)) })()
	if s.putBudget.Acquire(ctx, size) != nil {
		return context.Cause(ctx)
	}
	return nil
}
