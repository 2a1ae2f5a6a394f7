package embedded

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/store"
)

const (
	// groupBytes ends the gathering of a commit, which bbolt builds in memory.
	groupBytes = 32 << 20
	// pageFill suits keys that mostly rise; bbolt's default leaves their pages half empty.
	pageFill = 1.0
)

// put is one call of Put, waiting for its commit.
type put struct {
	entries []entry
	// space holds the entries' bytes, which bbolt needs until the commit ends.
	space []byte
	done  chan error
}

var idlePuts = sync.Pool{New: func() any { return new(put) }}

func (p *put) fill(stages [][]store.Row) {
	size, count := 0, 0
	for _, rows := range stages {
		for i := range rows {
			size, count = size+encodedBytes(&rows[i]), count+1
		}
	}
	p.space, p.entries = slices.Grow(p.space[:0], size)[:size], slices.Grow(p.entries[:0], count)
	free, now := p.space, time.Now()
	for _, rows := range stages {
		for i := range rows {
			e := encode(free, &rows[i], now)
			p.entries, free = append(p.entries, e), free[len(e.key)+len(e.value):]
		}
	}
}

// Put commits all stages in one transaction, shared with any Puts that are waiting.
func (s *Store) Put(ctx context.Context, stages ...[]store.Row) error {
	if err := cmp.Or(store.CheckStages(stages), ctx.Err()); err != nil {
		return err
	}
	p := idlePuts.Get().(*put)
	if p.fill(stages); len(p.entries) == 0 {
		return nil
	}
	p.done = make(chan error, 1) // not kept, since a channel cannot leave a synctest bubble
	select {
	case s.puts <- p:
	case <-s.closing:
		return s.named(errClosed)
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-p.done:
		idlePuts.Put(p) // only now has the writer let go of it
		return s.named(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write needs no timer: the Puts that arrive during one commit make up the next.
func (s *Store) write() {
	for {
		select {
		case first := <-s.puts:
			s.commit(s.gather(first))
		case <-s.closing:
			return
		}
	}
}

func (s *Store) gather(first *put) []*put {
	group := []*put{first}
	for size := len(first.space); size < groupBytes; {
		select {
		case p := <-s.puts:
			group = append(group, p)
			size += len(p.space)
		default:
			return group
		}
	}
	return group
}

func (s *Store) commit(group []*put) {
	entries := group[0].entries
	if len(group) > 1 {
		lists := make([][]entry, len(group))
		for i, p := range group {
			lists[i] = p.entries
		}
		entries = slices.Concat(lists...)
	}
	// Unsorted, bbolt takes quadratic time. Stable, so that the last write wins.
	slices.SortStableFunc(entries, func(a, b entry) int {
		if a.table != b.table {
			return cmp.Compare(a.table, b.table)
		}
		return bytes.Compare(a.key, b.key)
	})
	err := guard(func() error {
		return s.db.Update(func(tx *bolt.Tx) error { return insert(tx, entries) })
	})
	for _, p := range group {
		if len(group) > 1 && errors.Is(err, ErrDamaged) {
			s.commit([]*put{p}) // a damaged page fails only the Puts that need it
		} else {
			p.done <- err
		}
	}
}

func insert(tx *bolt.Tx, entries []entry) (err error) {
	var b *bolt.Bucket
	for i, e := range entries {
		if i == 0 || e.table != entries[i-1].table {
			if b, err = ensureBucket(tx, e.table); err != nil {
				return err
			}
			b.FillPercent = pageFill
		}
		if err := b.Put(e.key, e.value); err != nil {
			return err
		}
	}
	return nil
}

func ensureBucket(tx *bolt.Tx, table string) (*bolt.Bucket, error) {
	if b, err := bucket(tx, table); b != nil || err != nil {
		return b, err
	}
	if err := tx.Bucket(metaBucket).Put(tableKey(table), []byte{}); err != nil {
		return nil, err
	}
	return tx.CreateBucket([]byte(table))
}
