package embedded

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/store"
)

// A read transaction keeps the file from growing, so one ends after this much,
// and its rows are yielded outside it.
const (
	readBytes = 1 << 20
	readRows  = 1024
)

// page is what one read transaction found.
type page struct {
	decoder
	rows []store.Row
	// What was looked at, whether or not it was wanted.
	seenRows, seenBytes int
}

func (p *page) full() bool { return p.seenRows >= readRows || p.seenBytes >= readBytes }

func (p *page) add(key, value []byte) error {
	p.seenRows++
	p.seenBytes += len(value)
	row, err := p.decode(key, value)
	if len(row.Cells) > 0 {
		p.rows = append(p.rows, row)
	}
	return err
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, table string, keys [][]byte, families ...store.Family) iter.Seq2[store.Row, error] {
	return store.Paged(func() store.NextPage {
		keys := keys
		return s.pages(ctx, table, families, func(c *bolt.Cursor, p *page) (bool, error) {
			p.rows = make([]store.Row, 0, min(len(keys), readRows))
			for found := false; len(keys) > 0 && !p.full(); keys = keys[1:] {
				key, value, err := seekOn(c, keys[0], found)
				if found = err == nil && key != nil && bytes.Equal(key, keys[0]); found {
					err = p.add(key, value)
				} else {
					p.seenRows++
				}
				if err != nil {
					return false, err
				}
			}
			return len(keys) > 0, nil
		})
	})
}

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, table string, keys store.Range, families ...store.Family) iter.Seq2[store.Row, error] {
	return store.Paged(func() store.NextPage {
		from := keys.Start
		return s.pages(ctx, table, families, func(c *bolt.Cursor, p *page) (bool, error) {
			key, value, err := seek(c, from)
			for err == nil && key != nil && (len(keys.Stop) == 0 || bytes.Compare(key, keys.Stop) < 0) {
				if p.full() {
					from = bytes.Clone(key)
					return true, nil
				}
				if err = p.add(key, value); err == nil {
					key, value, err = next(c, key)
				}
			}
			return false, err
		})
	})
}

// Tables returns the names of the tables that were ever written, sorted.
func (s *Store) Tables() (names []string, _ error) {
	err := guard(func() error {
		return s.db.View(func(tx *bolt.Tx) error {
			// Both the list and the buckets, so that damage to either hides no table.
			return errors.Join(tx.Bucket(metaBucket).ForEach(func(key, _ []byte) error {
				if name, isTable := bytes.CutPrefix(key, tableKey("")); isTable {
					names = append(names, string(name))
				}
				return nil
			}), tx.ForEach(func(name []byte, _ *bolt.Bucket) error {
				if !bytes.Equal(name, metaBucket) {
					names = append(names, string(name))
				}
				return nil
			}))
		})
	})
	slices.Sort(names)
	return slices.Compact(names), s.named(err)
}

// pages calls fill in a new transaction for each page.
func (s *Store) pages(ctx context.Context, table string, families []store.Family, fill func(*bolt.Cursor, *page) (more bool, err error)) store.NextPage {
	return func() (_ []store.Row, more bool, _ error) {
		if err := cmp.Or(store.CheckTable(table), ctx.Err()); err != nil {
			return nil, false, err
		}
		p := page{decoder: decoder{table: table, families: families}}
		err := guard(func() error {
			return s.db.View(func(tx *bolt.Tx) error {
				b, err := bucket(tx, table)
				if b != nil {
					more, err = fill(b.Cursor(), &p)
				}
				return err
			})
		})
		if err != nil {
			err = s.named(fmt.Errorf("read %s: %w", table, err))
		}
		return p.rows, more, err
	}
}

// seek returns the first row at or after want, verified. A damaged key would
// make its row look absent, but the search then ends beside that key, so on a
// miss the row before is verified too.
func seek(c *bolt.Cursor, want []byte) (key, value []byte, err error) {
	if key, value = c.Seek(want); key != nil {
		if err := verify(key, value); err != nil || bytes.Equal(key, want) {
			return key, value, err
		}
		if bytes.Compare(key, want) < 0 {
			return nil, nil, damagedRow(key)
		}
	}
	back := c.Prev
	if key == nil {
		back = c.Last
	}
	if before, value := back(); before != nil && (bytes.Compare(before, want) >= 0 || verify(before, value) != nil) {
		return nil, nil, damagedRow(before)
	}
	key, value = c.Seek(want)
	return key, value, nil
}

// seekOn is seek, but first tries the row after the one just found, since keys mostly come in runs.
func seekOn(c *bolt.Cursor, want []byte, atRow bool) (key, value []byte, err error) {
	if atRow {
		if key, value = c.Next(); key != nil && bytes.Equal(key, want) {
			return key, value, verify(key, value)
		}
	}
	return seek(c, want)
}

// next returns the row after last, verified.
func next(c *bolt.Cursor, last []byte) (key, value []byte, err error) {
	if key, value = c.Next(); key == nil {
		return nil, nil, nil
	}
	if bytes.Compare(key, last) <= 0 {
		return nil, nil, damagedRow(key)
	}
	return key, value, verify(key, value)
}
