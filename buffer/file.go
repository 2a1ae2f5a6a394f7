package buffer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"rfgate/internal/durable"
)

// file is one queue file. Once it is closed its name says what it holds, so a
// start reads no file, and the loss of its content can be reported.
type file struct {
	path string
	id   uint32
	size int64
	span
	period
}

var fileName = regexp.MustCompile(`^([a-z]+)-(\d{16,20})-([0-9a-f]{8})(?:-(\d+)-(\d+)-(\d+))?\.db$`)

func openName(series string, first uint64, id uint32) string {
	return fmt.Sprintf("%s-%016d-%08x.db", series, first, id)
}

// listFiles returns a series' files, oldest first. One that was never closed has no length yet.
func listFiles(dir, series string) (files []*file, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		match := fileName.FindStringSubmatch(entry.Name())
		if match == nil || match[1] != series {
			continue
		}
		number := func(field, base int) uint64 {
			n, _ := strconv.ParseUint(match[field], base, 63)
			return n
		}
		f := &file{path: filepath.Join(dir, entry.Name()), id: uint32(number(3, 16))}
		f.span = span{number(2, 10), number(2, 10) + number(4, 10)}
		f.period = period{int64(number(5, 10)), int64(number(6, 10))}
		if info, err := entry.Info(); err == nil {
			f.size = info.Size()
		}
		files = append(files, f)
	}
	return files, err
}

// include notes that the file now ends with this record.
func (f *file) include(r record) {
	if f.length() == 0 {
		f.period = r.period
	}
	f.End, f.period = r.End, f.union(r.period)
}

// nameAsClosed puts what the file holds into its name. If that fails, the next start reads the file instead.
func (f *file) nameAsClosed(series string) {
	name := fmt.Sprintf("%s-%016d-%08x-%d-%d-%d.db", series, f.First, f.id, f.length(), max(f.From, 0), max(f.To, 0))
	path := filepath.Join(filepath.Dir(f.path), name)
	if os.Rename(f.path, path) == nil {
		f.path = path
		_ = durable.SyncDir(filepath.Dir(path))
	}
}

// read returns the file's intact records. A page that the disk cannot read
// counts as damage, and a missing file as empty.
func (f *file) read() (records, error) {
	handle, err := os.Open(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer handle.Close()
	const page = 4096
	data := make([]byte, min(f.size, largestFileBytes))
	for at := 0; at < len(data); at += page - at%page {
		n, err := handle.ReadAt(data[at:], int64(at))
		if at += n; errors.Is(err, io.EOF) {
			break
		}
	}
	return findRecords(data, recordMarker(f.id)), nil
}
