package hbase

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// sendersPerTable is how many requests to one table may await an answer. Rows
// that come meanwhile share the next one, and its fsync; a lone Put never waits.
const sendersPerTable = 8

// parcel is rows of one Put that wait for a sender. It holds size of the budget.
type parcel struct {
	ctx  context.Context
	puts []put
	size int64
	done chan error
}

// line is the parcels that wait for one table.
type line struct {
	table string

	mu      sync.Mutex
	waiting []*parcel
	senders int
}

func (s *Store) enqueue(table string, p *parcel) {
	found, _ := s.lines.LoadOrStore(table, &line{table: table})
	l := found.(*line)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, p)
	if l.senders < sendersPerTable {
		l.senders++
		go s.drain(l)
	}
}

func (s *Store) drain(l *line) {
	for group := l.take(); len(group) > 0; group = l.take() {
		err := s.deliver(l.table, group)
		if errors.Is(err, errNoAnswer) { // or each parcel behind would take its turn at a timeout
			l.mu.Lock()
			group, l.waiting = append(group, l.waiting...), nil
			l.mu.Unlock()
		}
		for _, p := range group {
			s.putBudget.Release(p.size)
			p.done <- err
		}
	}
}

// take returns the parcels of one request or, retiring the sender, none.
func (l *line) take() []*parcel {
	l.mu.Lock()
	defer l.mu.Unlock()
	count, rows, size := 0, 0, int64(0)
	for _, p := range l.waiting {
		rows, size = rows+len(p.puts), size+p.size
		if count > 0 && (rows > requestRows || size > requestBytes) {
			break
		}
		count++
	}
	if count == 0 {
		l.senders--
	}
	group := slices.Clone(l.waiting[:count])
	clear(l.waiting[:count])
	l.waiting = l.waiting[count:]
	return group
}

// deliver keeps trying while any of the parcels' callers is waiting.
func (s *Store) deliver(table string, group []*parcel) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	var puts []put
	var size int64
	var gone atomic.Int64
	for _, p := range group {
		if p.ctx.Err() == nil {
			puts, size = append(puts, p.puts...), size+p.size
		}
		defer context.AfterFunc(p.ctx, func() {
			if gone.Add(1) == int64(len(group)) {
				cancel(p.ctx.Err())
			}
		})()
	}
	if len(puts) == 0 {
		return group[0].ctx.Err()
	}
	for {
		err := s.exchange(ctx, size, func(x exchange) error { return x.put([]byte(table), puts) })
		if !errors.Is(err, errNoTable) {
			return err
		}
		if err := s.ensureTable(ctx, table); err != nil {
			return err
		}
	}
}
