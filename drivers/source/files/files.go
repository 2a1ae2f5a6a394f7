package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var errUnknown = errors.New("it is none of an RMTP recording, CEF, the CSV of rtl_power, hackrf_sweep or soapy_power, or a queue export, plain or gzipped")

type file struct {
	// key puts it in order.
	path, key string
	// info is nil for a pipe, which cannot be read twice.
	info fs.FileInfo
	// named files must be recordings, while a folder may hold anything.
	named bool
}

// Files is a source.Source.
type Files struct {
	list    []file
	bytes   int64
	options source.Options
}

// Open lists files, and all that is below folders but for hidden names, in natural order.
func Open(paths []string, options source.Options) (*Files, error) {
	f := &Files{options: options}
	for _, path := range paths {
		if err := f.add(path, true, nil); err != nil {
			return nil, err
		}
	}
	sortNaturally(f.list)
	return f, nil
}

func (f *Files) add(path string, named bool, parents []fs.FileInfo) error {
	if named && path == Stdin {
		f.list = append(f.list, file{path: path, named: true})
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && named:
		return err
	case err != nil || named && !info.IsDir() && !info.Mode().IsRegular():
		f.list = append(f.list, file{path: path, named: true}) // opening it will tell
	case info.Mode().IsRegular():
		f.list, f.bytes = append(f.list, file{path: path, info: info, named: named}), f.bytes+info.Size()
	case info.IsDir():
		return f.addFolder(path, info, parents)
	}
	return nil
}

func (f *Files) addFolder(path string, info fs.FileInfo, parents []fs.FileInfo) error {
	for _, parent := range parents {
		if os.SameFile(parent, info) {
			return nil // a link back up
		}
	}
	entries, err := os.ReadDir(path)
	if err != nil && len(parents) > 0 {
		f.list, err = append(f.list, file{path: path, named: true}), nil
	}
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name(), ".") {
			err = f.add(filepath.Join(path, entry.Name()), false, append(parents, info))
		}
	}
	return err
}

// A position is a file, how much of it was handed over, and a digest that shows it and those before it unchanged.
const positionFormat = "%d %d %x"

func (f file) stampInto(digest hash.Hash) {
	if f.info != nil {
		fmt.Fprintln(digest, f.path, f.info.Size(), f.info.ModTime().UnixNano())
	}
}

func (f *Files) resume(position string) (index int, parts int64) {
	var want []byte
	if _, err := fmt.Sscanf(position, positionFormat, &index, &parts, &want); err != nil || index < 0 || index >= len(f.list) {
		return 0, 0
	}
	digest := sha256.New()
	for _, file := range f.list[:index+1] {
		if file.stampInto(digest); file.info == nil {
			return 0, 0
		}
	}
	if !bytes.Equal(digest.Sum(nil), want) {
		return 0, 0
	}
	return index, parts
}

// Read implements source.Source. A file that breaks off is reported, and the next is read.
func (f *Files) Read(ctx context.Context, position string, sink source.Progress) error {
	first, parts := f.resume(position)
	sink.Began(first > 0 || parts > 0)
	r := &reading{ctx: ctx, sink: sink, digest: sha256.New(), total: f.bytes, recognised: first > 0, alone: len(f.list) == 1}
	r.where = r.position
	for r.index, r.file = range f.list {
		r.file.stampInto(r.digest)
		if r.index >= first {
			r.parts, r.done, parts = 0, parts, 0
			if err := r.readFile(f.options); err != nil {
				return err
			}
		}
		if r.file.info != nil {
			r.before, r.read = r.before+r.file.info.Size(), 0
		}
	}
	if !r.recognised {
		return errors.New("there is no recording to import")
	}
	return nil
}

// reading is the source.Sink of a file's format. It passes over what an interrupted import handed over.
type reading struct {
	ctx    context.Context
	sink   source.Progress
	where  func() string
	digest hash.Hash

	index int
	file  file
	from  io.Reader
	// parts counts this file's records and bad lines, of which the first done are passed over.
	parts, done         int64
	total, before, read int64
	recognised, alone   bool
	// stopped is an error that is not the file's.
	stopped error
}

func (r *reading) position() string {
	return fmt.Sprintf(positionFormat, r.index, r.parts, r.digest.Sum(nil))
}

func (r *reading) name() string {
	if r.file.path == Stdin {
		return "standard input"
	}
	return r.file.path
}

func (r *reading) readFile(options source.Options) error {
	err := r.decode(options)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("it is cut short (%w); import it again once it is whole", err)
	}
	switch {
	case r.stopped != nil:
		return fmt.Errorf("%s: %w", r.name(), r.stopped)
	case err == nil:
		return nil
	case errors.Is(err, errUnknown) && !r.file.named:
		r.sink.Note(r.name() + " is passed over, as it is no recording")
		return nil
	case errors.Is(err, source.ErrNoZone) || r.parts == 0 && r.alone:
		return fmt.Errorf("%s: %w", r.name(), err)
	}
	return r.sink.Skip(r.name(), err)
}

func (r *reading) decode(options source.Options) error {
	described := source.File{Options: options}
	if r.from = os.Stdin; r.file.path != Stdin {
		opened, err := os.Open(r.file.path)
		if err != nil {
			return err
		}
		defer opened.Close()
		r.from, described.Path = opened, r.file.path
	}
	in, head, err := content(r)
	switch {
	case err != nil:
		return err
	case len(head) == 0 && r.file.named:
		return errors.New("it is empty")
	case bytes.HasPrefix(head, []byte(frame.FileMagic[:len(frame.FileMagic)-1])):
		r.recognised = true
		return r.readExport(in)
	}
	format, found := Recognise(head)
	if !found {
		return errUnknown
	}
	r.recognised = true
	return format.Read(in, described, r)
}

func (r *reading) readExport(in io.Reader) error {
	for frames, err := range frame.ReadFile(in) {
		if err != nil {
			err = r.Skip("", err)
		} else {
			err = r.hand(func() error { return r.sink.PutFrames(frames) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read counts the file's own bytes, before any unzipping.
func (r *reading) Read(p []byte) (int, error) {
	if r.stopped == nil {
		r.stopped = r.ctx.Err()
	}
	if r.stopped != nil {
		return 0, r.stopped
	}
	n, err := r.from.Read(p)
	r.read += int64(n)
	return n, err
}

func (r *reading) Put(record *source.Record) error {
	return r.hand(func() error { return r.sink.Put(record) })
}

func (r *reading) Skip(where string, why error) error {
	return r.hand(func() error { return r.sink.Skip(strings.TrimSuffix(r.name()+", "+where, ", "), why) })
}

func (r *reading) hand(over func() error) error {
	if r.stopped != nil {
		return r.stopped
	}
	if r.parts < r.done {
		r.parts++
		return nil
	}
	err := over()
	if _, bad := errors.AsType[source.BadRecord](err); bad {
		return err // the Skip that follows counts in its place
	}
	if r.parts++; err == nil {
		share := -1.0
		if r.file.info != nil {
			share = min(1, float64(r.before+r.read)/float64(r.total))
		}
		err = r.sink.Reached(share, r.where)
	}
	r.stopped = err
	return err
}
