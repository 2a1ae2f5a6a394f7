// Package store is the contract between rfgate's row layout and the databases
// that hold it: sorted tables of rows, as HBase has them.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"time"
)

// Family is a column family. Every table has both.
type Family string

// The column families.
const (
	Index      Family = "Index"
	DataDetail Family = "DataDetail"
)

const (
	// MaxCellBytes keeps a value, with its key, under the 10 MiB at which HBase
	// fails every put that travels with it.
	MaxCellBytes = 9<<20 + 512<<10
	// MaxKeyBytes is far above any key of the layout, and under both stores' own limits.
	// It bounds qualifiers too.
	MaxKeyBytes = 1024
	// MaxRowBytes keeps a row well under the 256 MB that HBase takes in one request.
	MaxRowBytes = 64 << 20
)

// ErrUnstorable marks a row that no retry will get into a store.
var ErrUnstorable = errors.New("row cannot be stored")

// Cell is one value of a row.
type Cell struct {
	Family    Family
	Qualifier string
	Value     []byte
}

// Row is a key and its cells, one to a column and in no particular order.
// Rows that a store returns belong to the caller.
type Row struct {
	Table string
	Key   []byte
	Cells []Cell
	// Arrived is when the store last took the row, by the store's own clock.
	// Put ignores it, so that retention never depends on a station's clock.
	Arrived time.Time
}

// Value returns a cell's value, or nil if the row has no such cell.
func (r Row) Value(family Family, qualifier string) []byte {
	for _, c := range r.Cells {
		if c.Family == family && c.Qualifier == qualifier {
			return c.Value
		}
	}
	return nil
}

// Size is the bytes of the row's cells, each with its key and column, as HBase counts them.
func (r Row) Size() int64 {
	var size int64
	for _, c := range r.Cells {
		size += int64(len(r.Key) + len(c.Family) + len(c.Qualifier) + len(c.Value))
	}
	return size
}

// Same compares all of two rows but their arrival.
func (r Row) Same(other Row) bool {
	for _, c := range other.Cells {
		if !slices.ContainsFunc(r.Cells, func(own Cell) bool {
			return own.Family == c.Family && own.Qualifier == c.Qualifier && bytes.Equal(own.Value, c.Value)
		}) {
			return false
		}
	}
	return r.Table == other.Table && bytes.Equal(r.Key, other.Key) && len(r.Cells) == len(other.Cells)
}

// Check reports, as ErrUnstorable, a row that is outside the contract's limits.
func (r Row) Check() error {
	if len(r.Key) == 0 || len(r.Key) > MaxKeyBytes {
		return fmt.Errorf("%w: its key has %d bytes, and the limits are 1 and %d", ErrUnstorable, len(r.Key), MaxKeyBytes)
	}
	if len(r.Cells) == 0 {
		return fmt.Errorf("%w: it has no cells", ErrUnstorable)
	}
	if size := r.Size(); size > MaxRowBytes {
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrUnstorable, size, MaxRowBytes)
	}
	for _, c := range r.Cells {
		if len(c.Qualifier) > MaxKeyBytes {
			return fmt.Errorf("%w: a qualifier has %d bytes, and the limit is %d", ErrUnstorable, len(c.Qualifier), MaxKeyBytes)
		}
		if c.Family != Index && c.Family != DataDetail {
			return fmt.Errorf("%w: there is no column family %q", ErrUnstorable, c.Family)
		}
		if len(c.Value) > MaxCellBytes {
			return fmt.Errorf("%w: %s:%s has %d bytes, and the limit is %d", ErrUnstorable, c.Family, c.Qualifier, len(c.Value), MaxCellBytes)
		}
	}
	return nil
}

// tableName is what HBase takes, at a length that leaves room for a prefix in a file name.
var tableName = regexp.MustCompile(`^\w[\w.-]{0,99}$`)

// CheckTable reports a name that a table cannot have.
func CheckTable(name string) error {
	if !tableName.MatchString(name) {
		return fmt.Errorf("%q cannot name a table: use up to 100 ASCII letters, digits, _ and, after the first, . and -", name)
	}
	return nil
}

// CheckStages reports, as ErrUnstorable, the first row that a Put must refuse.
func CheckStages(stages [][]Row) error {
	for _, rows := range stages {
		for i, r := range rows {
			if i == 0 || r.Table != rows[i-1].Table {
				if err := CheckTable(r.Table); err != nil {
					return fmt.Errorf("%w: %w", ErrUnstorable, err)
				}
			}
			if err := r.Check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Range is the keys from Start up to, but not including, Stop. A nil or empty end is open.
type Range struct{ Start, Stop []byte }

// Store is safe for concurrent use. Each call gives up by itself when the
// database does not answer, and may then be repeated.
//
// A table is created by the first Put to it, and reads as empty until then.
// Reads return only the cells of the given families, or all if none is given;
// a row with no such cell counts as absent.
type Store interface {
	// Put returns nil only once every row is synced to disk. No row of a stage
	// can be read before all rows of the stages before it. After an error any of
	// the rows may be stored, even later, but ErrUnstorable means that none is.
	// A key is always written with the same columns, and the last write wins.
	// Put keeps no reference to the rows.
	Put(ctx context.Context, stages ...[]Row) error

	// Get yields the rows with these keys, in the same order, leaving out absent
	// ones. Its memory is bounded however many keys are asked for.
	Get(ctx context.Context, table string, keys [][]byte, families ...Family) iter.Seq2[Row, error]

	// Scan yields, in key order and bounded memory, every row of the range that
	// was stored before the call, or else ends with an error. A slow consumer
	// holds up no writer.
	Scan(ctx context.Context, table string, keys Range, families ...Family) iter.Seq2[Row, error]

	// Delete removes, each as a whole, those of these rows that arrived in an earlier
	// millisecond than before, which must not lie ahead of the store's clock. So
	// a row that is put again meanwhile stays. After an error any of them may be gone.
	Delete(ctx context.Context, table string, keys [][]byte, before time.Time) error

	Close() error
}

// NextPage reads the next page of a Get or Scan. Its rows count even if it fails.
type NextPage func() (rows []Row, more bool, err error)

// Paged turns a reader of pages into the rows that Get and Scan yield. Each
// loop over them calls begin anew; its result is called until it has no more.
func Paged(begin func() NextPage) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		next := begin()
		for {
			rows, more, err := next()
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if err != nil {
				yield(Row{}, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}
