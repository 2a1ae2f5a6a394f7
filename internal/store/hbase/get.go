package hbase

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
)

// A Get asks for several windows of keys at once. A row's size is unknown until
// it comes, so windows start small and follow the largest row of the last round.
// Should rows suddenly be larger, HBase itself ends an answer, by default at 100 MB.
const (
	windowsAtOnce = 4
	windowBytes   = 2 << 20
	windowGrowth  = 16
	maxWindowKeys = 512
)

// window is the rows of the first done of some keys.
type window struct {
	keys    [][]byte
	done    int
	rows    []store.Row
	largest int64
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, table string, keys [][]byte, families ...store.Family) iter.Seq2[store.Row, error] {
	return store.Paged(func() store.NextPage {
		keys := possibleKeys(keys)
		width := int64(1)
		return s.pages(table, func() (rows []store.Row, more bool, err error) {
			windows, err := s.readWindows(ctx, table, keys, int(width), families)
			if err != nil {
				return nil, false, err
			}
			width = min(width*windowGrowth, maxWindowKeys)
			for _, w := range windows {
				width = max(1, min(width, windowBytes/(w.largest+1)))
				rows, keys = append(rows, w.rows...), keys[w.done:]
				if w.done < len(w.keys) {
					break
				}
			}
			return rows, len(keys) > 0, nil
		})
	})
}

// possibleKeys leaves out those that no row can have, for which HBase fails the call.
func possibleKeys(keys [][]byte) [][]byte {
	return slices.DeleteFunc(slices.Clone(keys), func(key []byte) bool { return len(key) == 0 || len(key) > store.MaxKeyBytes })
}

// pages makes a missing table read as empty, unless it went in mid-read.
func (s *Store) pages(table string, next store.NextPage) store.NextPage {
	begun := false
	return func() ([]store.Row, bool, error) {
		if err := store.CheckTable(table); err != nil {
			return nil, false, err
		}
		rows, more, err := next()
		if !begun && errors.Is(err, errNoTable) {
			return nil, false, nil
		}
		begun = true
		return rows, more, s.named("read", table, err)
	}
}

func (s *Store) readWindows(ctx context.Context, table string, keys [][]byte, width int, families []store.Family) (windows []*window, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	only := onlyFamilies(families)
	for part := range slices.Chunk(keys[:min(len(keys), width*windowsAtOnce)], width) {
		w := &window{keys: make([][]byte, len(part))}
		for i, key := range part {
			w.keys[i] = bytes.Clone(key)
		}
		windows = append(windows, w)
		group.Go(func() error {
			return s.exchange(ctx, 0, func(x exchange) error { return w.read(x, s.address.prefix, table, only) })
		})
	}
	return windows, group.Wait()
}

// read stops short of the last key if it holds more than windowBytes.
func (w *window) read(x exchange, prefix, table string, only func(hrpc.Call) error) (err error) {
	name := []byte(prefix + table)
	actions := make([]*action, len(w.keys))
	for i, key := range w.keys {
		call, err := hrpc.NewGet(x.ctx, name, key, only)
		if err != nil {
			return err
		}
		actions[i] = &action{key: key, get: call}
	}
	for left := actions; len(left) > 0 && heldBytes(actions) <= windowBytes; {
		if left, err = x.advance(left[0].get, left); err != nil {
			return err
		}
	}
	for _, a := range actions {
		if a.result == nil {
			break
		}
		w.done++
		if len(a.result.Cell) > 0 {
			row := toRow(table, a.result)
			w.rows = append(w.rows, row)
			w.largest = max(w.largest, row.Size())
		}
	}
	return nil
}

func heldBytes(actions []*action) (size int64) {
	for _, a := range actions {
		for _, c := range a.result.GetCell() {
			size += int64(len(c.Value))
		}
	}
	return size
}

func onlyFamilies(families []store.Family) func(hrpc.Call) error {
	columns := map[string][]string{}
	for _, family := range families {
		columns[string(family)] = nil
	}
	return hrpc.Families(columns)
}

// toRow clips each slice, since all lie in the buffer of one answer and a caller may append.
func toRow(table string, result *pb.Result) store.Row {
	row := store.Row{Table: table, Key: slices.Clip(result.Cell[0].Row), Cells: make([]store.Cell, len(result.Cell))}
	var arrived uint64
	for i, c := range result.Cell {
		row.Cells[i] = store.Cell{Family: store.Family(c.Family), Qualifier: string(c.Qualifier), Value: slices.Clip(c.Value)}
		arrived = max(arrived, c.GetTimestamp())
	}
	row.Arrived = time.UnixMilli(int64(arrived))
	return row
}
