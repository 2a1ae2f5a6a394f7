// Package embedded is the store in one bbolt file, for a trial or a small network.
package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"rfgate/internal/durable"
	"rfgate/internal/store"
)

const (
	// pageBytes holds ten usual sweeps with little left over; 4 KiB holds two.
	pageBytes = 16 << 10
	// lockWait is how long bbolt waits for a file that some other tool holds.
	lockWait = time.Second
)

var (
	errInUse   = errors.New("another process has it open; stop that one, or use another data folder")
	errForeign = errors.New("it is not an rfgate store; restore a backup, or move it away to start an empty one")
	errClosed  = errors.New("it is closed")
)

// Store is a store.Store.
type Store struct {
	path     string
	readOnly bool
	lock     *flock.Flock
	db       *bolt.DB

	puts    chan *put
	closing chan struct{}
	writer  sync.WaitGroup
	close   func() error
}

var _ store.Store = (*Store)(nil)

// Open opens the file, or creates it and its folder. PATH.lock appears beside it.
func Open(path string) (*Store, error) { return open(path, false) }

// OpenReadOnly opens a file that exists, and never changes it.
func OpenReadOnly(path string) (*Store, error) { return open(path, true) }

func open(path string, readOnly bool) (*Store, error) {
	s := &Store{path: path, readOnly: readOnly, lock: flock.New(path + ".lock"), puts: make(chan *put), closing: make(chan struct{})}
	if err := guard(s.open); err != nil {
		return nil, s.named(errors.Join(err, s.release()))
	}
	s.close = sync.OnceValue(func() error {
		close(s.closing)
		s.writer.Wait()
		return s.named(s.release())
	})
	s.writer.Go(s.write)
	return s, nil
}

// Close waits for the commit in progress.
func (s *Store) Close() error { return s.close() }

func (s *Store) open() error {
	if err := durable.MkdirAll(filepath.Dir(s.path)); err != nil {
		return err
	}
	// bbolt's own lock comes too late to keep two processes from each creating the file.
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errInUse
	}
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) && !s.readOnly {
		err = create(s.path)
	} else if err == nil && info.Size() == 0 {
		err = errForeign
	}
	if err != nil {
		return err
	}
	s.db, err = bolt.Open(s.path, 0o600, &bolt.Options{Timeout: lockWait, ReadOnly: s.readOnly, FreelistType: bolt.FreelistMapType})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return errInUse
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return errForeign
	case err != nil:
		return err
	}
	return s.db.View(checkFormat)
}

// create builds the file under another name, since bbolt cannot open one whose
// creation a power cut interrupted.
func create(path string) error {
	temp := path + ".new"
	if err := os.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := bolt.Open(temp, 0o600, &bolt.Options{Timeout: lockWait, PageSize: pageBytes})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return err
		}
		return meta.Put(formatKey, []byte{formatVersion})
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return durable.Rename(temp, path)
}

func checkFormat(tx *bolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return errForeign
	}
	version := meta.Get(formatKey)
	if len(version) != 1 || version[0] == 0 {
		return ErrDamaged
	}
	if version[0] > formatVersion {
		return fmt.Errorf("it has format %d, and this program reads up to %d; upgrade rfcenter", version[0], formatVersion)
	}
	return nil
}

func (s *Store) release() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.lock.Unlock())
}

func (s *Store) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.path, err)
}

// guard turns into an error the panic or memory fault with which bbolt meets a damaged page.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", ErrDamaged, cause)
		}
	}()
	return f()
}

// bucket returns nil for a table that was never written. The list of tables
// tells that from a bucket whose name is damaged.
func bucket(tx *bolt.Tx, table string) (*bolt.Bucket, error) {
	b := tx.Bucket([]byte(table))
	if b == nil && tx.Bucket(metaBucket).Get(tableKey(table)) != nil {
		return nil, fmt.Errorf("table %s is missing: %w", table, ErrDamaged)
	}
	return b, nil
}
