package buffer

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/durable"
)

const (
	// fileBytes is where a file is closed. bbolt files never shrink, so space
	// returns by deleting them whole; a small one is also quick to read into memory.
	fileBytes = 4 << 20
	// largestFileBytes is above any file that we write: a full one and the largest commit.
	largestFileBytes = 96 << 20
)

var recordsBucket = []byte("records")

// writer is the bbolt file that a series appends to. Only this process has
// touched it: a file from an earlier run is never opened for writing again.
type writer struct {
	*file
	db       *bolt.DB
	marker   []byte
	values   []byte
	panicked atomic.Bool
	// committing is the transaction that runs outside the queue's lock, if any.
	committing *transaction
}

// transaction has its size and error once it is done.
type transaction struct {
	records records
	done    chan struct{}
	size    int64
	err     error
}

func createWriter(dir, series string, first uint64) (*writer, error) {
	id := rand.Uint32()
	f := &file{path: filepath.Join(dir, openName(series, first, id)), id: id, span: span{first, first}}
	if err := durable.MkdirAll(dir); err != nil {
		return nil, err
	}
	// Not NoFreelistSync: with it bbolt walks damaged pages in a goroutine of its own, where no recover reaches.
	db, err := bolt.Open(f.path, 0o600, &bolt.Options{InitialMmapSize: 2 * fileBytes})
	if err == nil {
		db.AllocSize = fileBytes / 8
		if err = durable.SyncDir(dir); err == nil {
			return &writer{file: f, db: db, marker: recordMarker(id)}, nil
		}
		_ = db.Close()
	}
	_ = os.Remove(f.path)
	return nil, err
}

// commit appends records in one synced transaction, and lets go of a lock meanwhile.
func (w *writer) commit(rs records, held sync.Locker) error {
	t := &transaction{records: rs, done: make(chan struct{})}
	w.committing = t
	held.Unlock()
	t.size, t.err = w.write(rs)
	close(t.done)
	held.Lock()
	w.settle()
	return t.err
}

// settle waits for any transaction, and notes what it has added to the file.
func (w *writer) settle() {
	t := w.committing
	if t == nil {
		return
	}
	<-t.done
	if w.committing = nil; t.err == nil {
		w.size = t.size
		for _, r := range t.records {
			w.include(r)
		}
	}
}

func (w *writer) write(rs records) (size int64, err error) {
	values := slices.Grow(w.values[:0], rs.size())
	err = w.guarded(func() error {
		err := w.db.Update(func(tx *bolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists(recordsBucket)
			if err != nil {
				return err
			}
			bucket.FillPercent = 1 // keys only rise
			for _, r := range rs {
				start := len(values)
				values = r.append(values, w.marker)
				if err := bucket.Put(recordKey(r.End-1), values[start:]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return w.db.View(func(tx *bolt.Tx) error { size = tx.Size(); return nil })
	})
	w.values = values
	return size, err
}

// recordKey is a record's last position, so that a seek finds the record that holds a position.
func recordKey(position uint64) []byte { return binary.BigEndian.AppendUint64(nil, position) }

// get returns a copy of the record that holds a position, unless the file is damaged.
func (w *writer) get(position uint64) (r record, ok bool) {
	// A panic leaves bbolt's locks held, and a transaction beside it would wait for ever.
	if w.settle(); w.panicked.Load() {
		return r, false
	}
	err := w.guarded(func() error {
		return w.db.View(func(tx *bolt.Tx) error {
			_, value := tx.Bucket(recordsBucket).Cursor().Seek(recordKey(position))
			if len(value) <= largestFileBytes {
				r, ok = parseRecord(bytes.Clone(value), w.marker)
			}
			return nil
		})
	})
	return r, err == nil && ok && r.First <= position && position < r.End
}

func (w *writer) close(series string) {
	w.settle()
	// After a panic, Close could wait for ever on a lock that bbolt never gave back.
	if !w.panicked.Load() {
		_ = w.db.Close()
		if info, err := os.Stat(w.path); err == nil && info.Size() > w.size {
			_ = os.Truncate(w.path, w.size) // bbolt allocates ahead
		}
	}
	if w.length() == 0 {
		_ = os.Remove(w.path)
		return
	}
	w.nameAsClosed(series)
}

// guarded turns bbolt's panics, and faults in its memory map, into errors.
func (w *writer) guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			w.panicked.Store(true)
			err = fmt.Errorf("%s is damaged: %v", w.path, cause)
		}
	}()
	return use()
}
