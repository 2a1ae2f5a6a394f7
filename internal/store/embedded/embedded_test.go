package embedded_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/storetest"
)

const pageBytes = 16 << 10

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return storetest.Embedded(t) })
}

func BenchmarkPut(b *testing.B) { storetest.Bench(b, storetest.Embedded) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *embedded.Store {
	t.Helper()
	s, err := embedded.Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// fileWith returns the path and bytes of a closed store that holds rows.
func fileWith(t *testing.T, rows []store.Row) (string, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new folder", "store.db")
	s := open(t, path)
	storetest.Put(t, s, rows)
	must(t, s.Close())
	data, err := os.ReadFile(path)
	must(t, err)
	return path, data
}

func edit(t *testing.T, path string, f func(*bolt.Tx) error) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, errors.Join(db.Update(f), db.Close()))
}

func TestRowFormat(t *testing.T) {
	rows := []store.Row{{Table: "T", Key: []byte("k"), Cells: []store.Cell{
		{Family: store.Index, Qualifier: "a", Value: []byte("xy")},
		{Family: store.DataDetail, Qualifier: "bc", Value: []byte("z")},
	}}}
	path, _ := fileWith(t, rows)
	edit(t, path, func(tx *bolt.Tx) error {
		value := tx.Bucket([]byte("T")).Get([]byte("k"))
		if cells := string(value[12:]); cells != "\x00\x00\x01\x00\x00\x00\x02axy\x01\x00\x02\x00\x00\x00\x01bcz" {
			t.Errorf("cells are %q", cells)
		}
		if binary.BigEndian.Uint32(value) != crc32.Checksum(append([]byte("k"), value[4:]...), crc32.MakeTable(crc32.Castagnoli)) {
			t.Errorf("wrong checksum in %x", value)
		}
		return nil
	})
	storetest.Want(t, open(t, path).Scan(t.Context(), "T", store.Range{}), rows)
}

func TestOpenRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(t *testing.T, path string)
		want    string
	}{
		"a second opener": {func(t *testing.T, path string) { open(t, path) }, "another process"},
		"an empty file":   {func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) }, "not an rfgate store"},
		"a text file": {func(t *testing.T, path string) {
			must(t, os.WriteFile(path, bytes.Repeat([]byte("text\n"), 9000), 0o600))
		}, "not an rfgate store"},
		"another program's database": {func(t *testing.T, path string) {
			edit(t, path, func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte(".rfgate")) })
		}, "not an rfgate store"},
		"a newer format": {func(t *testing.T, path string) {
			edit(t, path, func(tx *bolt.Tx) error { return tx.Bucket([]byte(".rfgate")).Put([]byte("format"), []byte{2}) })
		}, "format 2"},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := fileWith(t, nil)
			c.prepare(t, path)
			if _, err := embedded.Open(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want the path and %q", err, c.want)
			}
		})
	}
}

func TestPowerCutDuringCreation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	must(t, os.WriteFile(path+".new", make([]byte, 5000), 0o600))
	s, rows := open(t, path), storetest.Rows(0, 1, 10)
	storetest.Put(t, s, rows)
	storetest.WantTable(t, s, rows)
}

func TestConcurrentPutsShareCommits(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "store.db"))
	const puts = 1000
	var writers errgroup.Group
	for row := range slices.Chunk(storetest.Rows(0, puts, 100), 1) {
		writers.Go(func() error { return s.Put(t.Context(), row) })
	}
	must(t, writers.Wait())
	if n := s.Commits(); n > puts/2 {
		t.Errorf("%d Puts took %d commits", puts, n)
	}
}

func TestRisingKeysFillPages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	s := open(t, path)
	for batch := range slices.Chunk(storetest.Rows(0, 2000, 1650), 100) {
		storetest.Put(t, s, batch)
	}
	must(t, s.Close())
	edit(t, path, func(tx *bolt.Tx) error {
		if stats := tx.Bucket([]byte(storetest.Table)).Stats(); stats.LeafInuse*100 < stats.LeafAlloc*90 {
			t.Errorf("%d of %d bytes are in use", stats.LeafInuse, stats.LeafAlloc)
		}
		return nil
	})
}

// noticed reads a file both ways. Each must give every row exactly, or stop with ErrDamaged.
func noticed(t *testing.T, data []byte, rows []store.Row) bool {
	t.Helper()
	path := filepath.Join(t.TempDir(), "store.db")
	must(t, os.WriteFile(path, data, 0o600))
	s, err := embedded.Open(path)
	if err != nil {
		return true
	}
	defer s.Close()
	failures := 0
	for _, read := range []iter.Seq2[store.Row, error]{
		s.Scan(t.Context(), storetest.Table, store.Range{}),
		s.Get(t.Context(), storetest.Table, storetest.Keys(rows)),
	} {
		got, err := storetest.Collect(read)
		want := rows
		if errors.Is(err, embedded.ErrDamaged) {
			failures++
			want, err = rows[:len(got)], nil
		}
		if err != nil || !slices.EqualFunc(got, want, storetest.Same) {
			t.Fatalf("got %d of %d rows, or wrong ones, and %v", len(got), len(rows), err)
		}
	}
	if err := s.Put(t.Context(), rows); err != nil && !errors.Is(err, embedded.ErrDamaged) {
		t.Fatal(err)
	}
	return failures > 0
}

func TestDamageIsAnError(t *testing.T) {
	rows := storetest.Rows(0, 60, 1600)
	_, good := fileWith(t, rows)
	data := bytes.Index(good, rows[30].Cells[1].Value)
	key := bytes.Index(good[data-100:], rows[30].Key) + data - 100
	for name, spoil := range map[string]func([]byte) []byte{
		"a bit of a value":   func(b []byte) []byte { b[data+9] ^= 1; return b },
		"a key made larger":  func(b []byte) []byte { b[key] = 'z'; return b },
		"a key made smaller": func(b []byte) []byte { b[key] = 'a'; return b },
		"a zeroed page":      func(b []byte) []byte { clear(b[data/pageBytes*pageBytes:][:pageBytes]); return b },
		"a cut-off file":     func(b []byte) []byte { return b[:data] },
		"a table's name": func(b []byte) []byte {
			b = bytes.ReplaceAll(b, []byte("FSCAN"), []byte("FSCAM"))
			return bytes.ReplaceAll(b, []byte("table:FSCAM"), []byte("table:FSCAN"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !noticed(t, spoil(bytes.Clone(good)), rows) {
				t.Error("the damage went unnoticed")
			}
		})
	}
	t.Run("each page past the two headers zeroed", func(t *testing.T) {
		for at := 2 * pageBytes; at < len(good); at += pageBytes {
			b := bytes.Clone(good)
			clear(b[at:][:pageBytes])
			noticed(t, b, rows)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x00\x00\x01\x00\x00\x00\x02axy"))
	f.Add([]byte("\x01\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, cells []byte) {
		row, err := embedded.Decode("T", []byte("k"), append(make([]byte, 12), cells...), nil)
		size := 0
		for _, c := range row.Cells {
			size += 7 + len(c.Qualifier) + len(c.Value)
		}
		if err == nil && size != len(cells) {
			t.Errorf("decoded %d of %d bytes", size, len(cells))
		}
	})
}
