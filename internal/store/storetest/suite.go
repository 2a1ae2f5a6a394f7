package storetest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
)

// Run checks the contract. open returns an empty store, which Run closes.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, c := range []struct {
		name string
		test func(*testing.T, store.Store)
	}{
		{"a missing table is empty", missingTable},
		{"any bytes come back exact", anyBytes},
		{"get keeps the order asked for", getOrder},
		{"scan keeps to its range", scanRanges},
		{"families narrow a read", families},
		{"the last write wins", lastWriteWins},
		{"arrival is by the store's clock", arrival},
		{"delete takes only what arrived before", deleteBefore},
		{"a row put again outlives a racing delete", deleteRace},
		{"a bad row stores nothing", badRows},
		{"the largest cells among small ones", largestCells},
		{"stages appear in order", stagesInOrder},
		{"concurrent writers to a new table", concurrentWriters},
		{"rows belong to the caller", ownership},
		{"a reader holds up no writer", slowReader},
		{"cancelled and closed are errors", cancelledAndClosed},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, closeLater(t, open(t), nil)) })
	}
}

func missingTable(t *testing.T, s store.Store) {
	Put(t, s)
	Put(t, s, nil, nil)
	WantTable(t, s, nil)
	Want(t, s.Get(t.Context(), Table, [][]byte{Key(1)}), nil)
	Want(t, s.Get(t.Context(), Table, nil), nil)
}

func anyBytes(t *testing.T, s store.Store) {
	var rows []store.Row
	for _, key := range []string{"\x00", "\x00\x00", ",", "a", "a\x00", "a,b,:", "\x80", strings.Repeat("\xff", store.MaxKeyBytes)} {
		rows = append(rows, store.Row{Table: Table, Key: []byte(key), Cells: []store.Cell{
			{Family: store.Index, Qualifier: "", Value: []byte(key)},
			{Family: store.Index, Qualifier: "empty"},
			{Family: store.DataDetail, Qualifier: key, Value: random(300)},
		}})
	}
	Put(t, s, rows)
	WantTable(t, s, rows)
	Want(t, s.Get(t.Context(), Table, Keys(rows)), rows)
	for _, other := range []string{Table[:2], Table + "_2"} {
		Want(t, s.Scan(t.Context(), other, store.Range{}), nil)
	}
}

func getOrder(t *testing.T, s store.Store) {
	rows := Rows(0, 5000, 100)
	Put(t, s, rows)
	keys := [][]byte{nil, make([]byte, 40000)}
	var want []store.Row
	for i := range 7000 { // jumps about, repeats some, and asks for absent ones
		n := i * 7919 % 6000
		if keys = append(keys, Key(n)); n < len(rows) {
			want = append(want, rows[n])
		}
	}
	got := s.Get(t.Context(), Table, keys)
	got(func(store.Row, error) bool { return false }) // a loop that breaks at once
	Want(t, got, want)
}

func scanRanges(t *testing.T, s store.Store) {
	rows := Rows(0, 12000, 400)
	Put(t, s, rows)
	for name, c := range map[string]struct {
		keys store.Range
		want []store.Row
	}{
		"open":          {store.Range{}, rows},
		"empty ends":    {store.Range{Start: []byte{}, Stop: []byte{}}, rows},
		"from":          {store.Range{Start: Key(11990)}, rows[11990:]},
		"to":            {store.Range{Stop: Key(7)}, rows[:7]},
		"between":       {store.Range{Start: Key(5), Stop: Key(9000)}, rows[5:9000]},
		"absent ends":   {store.Range{Start: append(Key(5), 0), Stop: append(Key(7), 0)}, rows[6:8]},
		"equal ends":    {store.Range{Start: Key(5), Stop: Key(5)}, nil},
		"reversed ends": {store.Range{Start: Key(9), Stop: Key(5)}, nil},
		"past the last": {store.Range{Start: Key(20000)}, nil},
	} {
		t.Run(name, func(t *testing.T) { Want(t, s.Scan(t.Context(), Table, c.keys), c.want) })
	}
}

func families(t *testing.T, s store.Store) {
	rows := Rows(0, 3000, 10)
	var index, data []store.Row
	for i := range rows {
		row := &rows[i]
		data = append(data, store.Row{Table: Table, Key: row.Key, Cells: row.Cells[1:]})
		if i%2500 == 1 {
			index = append(index, store.Row{Table: Table, Key: row.Key, Cells: row.Cells[:1]})
		} else {
			row.Cells = row.Cells[1:]
		}
	}
	Put(t, s, rows)
	check := func(want []store.Row, families ...store.Family) {
		Want(t, s.Scan(t.Context(), Table, store.Range{}, families...), want)
		Want(t, s.Get(t.Context(), Table, Keys(rows), families...), want)
	}
	check(index, store.Index)
	check(data, store.DataDetail)
	check(rows, store.DataDetail, store.Index)
}

func lastWriteWins(t *testing.T, s store.Store) {
	for range 20 {
		last := Rows(0, 3, 50)
		Put(t, s, Rows(0, 3, 50))
		Put(t, s, Rows(0, 3, 50), last)
		WantTable(t, s, last)
	}
	last := Rows(0, 1500, 50)
	Put(t, s, slices.Concat(Rows(0, 1500, 2000), last))
	WantTable(t, s, last)
}

func arrival(t *testing.T, s store.Store) {
	for _, claimed := range []time.Time{time.Unix(1, 0), time.Now().AddDate(10, 0, 0), {}} {
		rows := Rows(0, 1, 10)
		rows[0].Arrived = claimed
		before := time.Now().Truncate(time.Millisecond)
		Put(t, s, rows)
		got, err := Collect(s.Get(t.Context(), Table, Keys(rows)))
		if err != nil || len(got) != 1 {
			t.Fatalf("got %d rows, %v", len(got), err)
		}
		if at := got[0].Arrived; at.Before(before) || at.After(time.Now()) {
			t.Errorf("a row put at %v arrived at %v", before, at)
		}
	}
}

func badRows(t *testing.T, s store.Store) {
	large := make([]byte, store.MaxCellBytes+1)
	for name, spoil := range map[string]func(*store.Row){
		"no key":         func(r *store.Row) { r.Key = nil },
		"long key":       func(r *store.Row) { r.Key = large[:store.MaxKeyBytes+1] },
		"no cells":       func(r *store.Row) { r.Cells = nil },
		"unknown family": func(r *store.Row) { r.Cells[0].Family = "index" },
		"long qualifier": func(r *store.Row) { r.Cells[0].Qualifier = string(large[:store.MaxKeyBytes+1]) },
		"large cell":     func(r *store.Row) { r.Cells[0].Value = large },
		"large row":      func(r *store.Row) { r.Cells = slices.Repeat([]store.Cell{{Family: store.Index, Value: large[1:]}}, 7) },
		"no table":       func(r *store.Row) { r.Table = "" },
		"system table":   func(r *store.Row) { r.Table = "hbase:meta" },
	} {
		rows := Rows(1, 3, 10)
		spoil(&rows[1])
		if err := s.Put(t.Context(), Rows(0, 1, 10), rows); !errors.Is(err, store.ErrUnstorable) {
			t.Errorf("%s: got %v, want ErrUnstorable", name, err)
		}
	}
	WantTable(t, s, nil)
}

func largestCells(t *testing.T, s store.Store) {
	rows := slices.Concat(Rows(0, 100, 10), Rows(100, 103, store.MaxCellBytes), Rows(103, 200, 10))
	last := &rows[len(rows)-1]
	last.Key = bytes.Repeat([]byte{'z'}, store.MaxKeyBytes)
	last.Cells = []store.Cell{
		{Family: store.DataDetail, Qualifier: string(last.Key), Value: random(store.MaxCellBytes)},
		{Family: store.DataDetail, Qualifier: "more", Value: random(store.MaxCellBytes)},
	}
	Put(t, s, rows)
	WantTable(t, s, rows)
	Want(t, s.Get(t.Context(), Table, Keys(rows)), rows)
}

func stagesInOrder(t *testing.T, s store.Store) {
	const batch = 2000
	for round := range 4 {
		rows, mark := Rows(round*batch, (round+1)*batch, 1000), Rows(round, round+1, 1)
		mark[0].Table = "marks"
		done := make(chan error, 1)
		go func() { done <- s.Put(t.Context(), rows, mark) }()
		for finished := false; ; finished = len(done) > 0 {
			seen, err := Collect(s.Get(t.Context(), "marks", Keys(mark)))
			if len(seen) > 0 {
				break
			} else if err != nil || finished {
				t.Fatalf("no mark: read %v, write %v", err, <-done)
			}
		}
		Want(t, s.Scan(t.Context(), Table, store.Range{Start: rows[0].Key}), rows)
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
}

func concurrentWriters(t *testing.T, s store.Store) {
	rows := Rows(0, 3000, 200)
	var writers errgroup.Group
	for batch := range slices.Chunk(rows, 3) {
		writers.Go(func() error { return s.Put(t.Context(), batch) })
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	WantTable(t, s, rows)
}

func ownership(t *testing.T, s store.Store) {
	rows := Rows(0, 6000, 10)
	Put(t, s, rows)
	n := 0
	for row, err := range s.Scan(t.Context(), Table, store.Range{}) {
		if err != nil || n == len(rows) || !Same(row, rows[n]) {
			t.Fatalf("row %d is %q, %v", n, row, err)
		}
		n++
		clear(append(row.Key, make([]byte, 200)...))
		clear(row.Key)
		for _, c := range row.Cells {
			clear(append(c.Value, make([]byte, 200)...))
			clear(c.Value)
		}
	}
	if n != len(rows) {
		t.Fatalf("got %d rows, want %d", n, len(rows))
	}
	WantTable(t, s, rows)
}

func slowReader(t *testing.T, s store.Store) {
	Put(t, s, Rows(0, 2, 10))
	for _, err := range s.Scan(t.Context(), Table, store.Range{Stop: Key(2)}) {
		if err != nil {
			t.Fatal(err)
		}
		Put(t, s, Rows(2, 4, 1<<20)) // makes an embedded file grow
	}
}

func cancelledAndClosed(t *testing.T, s store.Store) {
	rows := Rows(0, 1, 10)
	Put(t, s, rows)
	calls := func(ctx context.Context) []error {
		_, getErr := Collect(s.Get(ctx, Table, Keys(rows)))
		_, scanErr := Collect(s.Scan(ctx, Table, store.Range{}))
		return []error{s.Put(ctx, rows), getErr, scanErr}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for i, err := range calls(ctx) {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled call %d: got %v", i, err)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for i, err := range calls(t.Context()) {
		if err == nil || errors.Is(err, store.ErrUnstorable) {
			t.Errorf("call %d after Close: got %v", i, err)
		}
	}
}
