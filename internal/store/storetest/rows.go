package storetest

import (
	"crypto/rand"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"testing"

	"rfgate/internal/store"
)

// Table is the table of the rows that this package makes.
const Table = "FSCAN"

// Key returns keys that rise with i.
func Key(i int) []byte { return fmt.Appendf(nil, "row%09d", i) }

// Rows returns rows from to to-1, each with a summary and size random bytes of data.
func Rows(from, to, size int) []store.Row {
	rows := make([]store.Row, 0, to-from)
	for i := from; i < to; i++ {
		rows = append(rows, store.Row{Table: Table, Key: Key(i), Cells: []store.Cell{
			{Family: store.Index, Qualifier: "summary", Value: Key(i)},
			{Family: store.DataDetail, Qualifier: "data", Value: random(size)},
		}})
	}
	return rows
}

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // never fails
	return b
}

// Keys returns the rows' keys.
func Keys(rows []store.Row) (keys [][]byte) {
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}

// Put fails the test unless the rows are stored.
func Put(t testing.TB, s store.Store, stages ...[]store.Row) {
	t.Helper()
	if err := s.Put(t.Context(), stages...); err != nil {
		t.Fatal(err)
	}
}

// Want fails the test unless got yields exactly these rows, in this order.
func Want(t testing.TB, got iter.Seq2[store.Row, error], want []store.Row) {
	t.Helper()
	n := 0
	for row, err := range got {
		switch {
		case err != nil:
			t.Fatalf("after %d rows: %v", n, err)
		case n == len(want):
			t.Fatalf("got %q after all %d rows", row.Key, n)
		case !Same(row, want[n]):
			t.Fatalf("row %d is %.40q, want %.40q", n, row, want[n])
		}
		n++
	}
	if n != len(want) {
		t.Fatalf("got %d rows, want %d", n, len(want))
	}
}

// WantTable fails the test unless Table holds exactly these rows.
func WantTable(t testing.TB, s store.Store, want []store.Row) {
	t.Helper()
	Want(t, s.Scan(t.Context(), Table, store.Range{}), want)
}

// Same compares all of two rows but their arrival. An empty value of a must not read as absent.
func Same(a, b store.Row) bool {
	for _, c := range b.Cells {
		if a.Value(c.Family, c.Qualifier) == nil {
			return false
		}
	}
	return a.Same(b)
}

// Bench measures Put, an operation being one row of a usual sweep's size.
func Bench(b *testing.B, open func(testing.TB) store.Store) {
	for _, load := range []struct{ writers, batch int }{{1, 1}, {1000, 1}, {1, 1000}, {16, 500}} {
		b.Run(fmt.Sprintf("writers=%d/batch=%d", load.writers, load.batch), func(b *testing.B) {
			s := open(b)
			Put(b, s, Rows(0, 1, 1)) // creates the table
			const variety = 1 << 20
			noise := random(variety + 2000)
			var taken atomic.Int64
			var writers sync.WaitGroup
			b.ResetTimer()
			for range load.writers {
				writers.Go(func() {
					for {
						from := int(taken.Add(int64(load.batch))) - load.batch
						if from >= b.N {
							return
						}
						rows := make([]store.Row, min(load.batch, b.N-from))
						for i := range rows {
							v := noise[(from+i)%(variety/1633)*1633:]
							rows[i] = store.Row{Table: Table, Key: Key(from + i), Cells: []store.Cell{
								{Family: store.Index, Qualifier: "summary", Value: v[:200]},
								{Family: store.DataDetail, Qualifier: "settings", Value: v[200:400]},
								{Family: store.DataDetail, Qualifier: "data", Value: v[400:1633]},
							}}
						}
						if err := s.Put(b.Context(), rows); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			writers.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
