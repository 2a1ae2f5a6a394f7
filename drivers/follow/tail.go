package follow

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/drivers/source/files"
)

var (
	gzipMagic  = []byte{0x1f, 0x8b}
	errStopped = errors.New("the reading was stopped")
)

// tail is a file that is being read. Its format runs as a coroutine, which yields whenever it has caught up with the writer.
type tail struct {
	*run
	file     *os.File
	opened   listed
	format   source.Format
	progress *progress
	// head is the start of the content, and raw that of the file, which differ if it is zipped.
	head, raw []byte
	zipped    bool

	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	err    error

	content         content
	offset, records int64
	// finishing says that no more is to be waited for, and ended that there is none.
	finishing, ended     bool
	caughtUp, hasSkipped bool
	measurement          drivers.Measurement
	recorded             drivers.Recorded
}

// content is a file's bytes as its format gets them, unzipped.
type content struct {
	from   io.Reader
	length int64
	// over says that the format has been told of their end.
	over bool
}

func (c *content) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if c.length += int64(n); n > 0 {
		return n, nil // an error comes again
	}
	c.over = err != nil
	return 0, err
}

// openTail returns nil for a file that is no recording, or not yet.
func openTail(f listed) (*tail, error) {
	file, err := openShared(f.path)
	if err != nil {
		return nil, err
	}
	t := &tail{file: file, opened: f}
	if t.opened.FileInfo, err = file.Stat(); err == nil {
		head := bytes.NewBuffer(make([]byte, 0, min(t.opened.Size(), source.HeadBytes)+bytes.MinRead))
		_, err = head.ReadFrom(io.LimitReader(file, source.HeadBytes))
		t.head = head.Bytes()
	}
	t.raw = bytes.Clone(t.head[:min(len(t.head), markBytes)])
	if t.zipped = bytes.HasPrefix(t.raw, gzipMagic); t.zipped {
		if in, err := gzip.NewReader(io.MultiReader(bytes.NewReader(t.head), file)); err == nil {
			t.head, _ = io.ReadAll(io.LimitReader(in, source.HeadBytes)) // it may be half written
		}
	}
	var known bool
	if t.format, known = files.Recognise(t.head); err != nil || !known {
		return nil, errors.Join(err, file.Close())
	}
	return t, nil
}

func (t *tail) start(r *run, p *progress) {
	t.run, t.progress = r, p
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		if t.content.from = t; t.zipped {
			if t.content.from, t.err = gzip.NewReader(t); t.err != nil {
				return
			}
		}
		t.err = t.format.Read(&t.content, source.File{Options: source.Options{Zone: r.endpoint.Zone}, Path: t.opened.path}, t)
	})
}

func (t *tail) close() {
	t.stop()
	_ = t.file.Close()
}

// Read waits at the end of the file, until there is more or the file is finished.
func (t *tail) Read(p []byte) (int, error) {
	for !t.ended {
		if t.halted() {
			return 0, errStopped
		}
		n, err := t.file.ReadAt(p, t.offset)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return 0, err
		case t.rewritten(), n == 0 && t.finishing:
			t.ended = true
		case n > 0 || len(p) == 0:
			t.advance(p[:n])
			return n, nil
		default:
			if t.caughtUp = true; !t.yield(struct{}{}) {
				return 0, errStopped
			}
		}
	}
	return 0, io.EOF
}

// rewritten reports whether the writer has begun the file anew. It may already be longer than it was.
func (t *tail) rewritten() bool {
	var start [markBytes]byte
	n, _ := t.file.ReadAt(start[:len(t.raw)], 0)
	info, err := t.file.Stat()
	return err != nil || info.Size() < t.offset || !bytes.Equal(start[:n], t.raw)
}

func (t *tail) advance(read []byte) {
	known := int64(len(t.raw)) - t.offset
	if t.offset += int64(len(read)); len(t.raw) < markBytes && known < int64(len(read)) {
		t.raw = append(t.raw, read[known:min(len(read), int(known)+markBytes-len(t.raw))]...)
		if !t.zipped {
			t.progress.mark = markOf(t.raw)
			t.position.index.add(t.progress)
		}
	}
}

// finished is the version of the file that was read to its end, or zero if it has changed since.
func (t *tail) finished() version {
	if info, err := t.file.Stat(); err == nil && info.Size() == t.offset && !t.rewritten() {
		return versionOf(info)
	}
	return version{}
}

func (t *tail) is(info fs.FileInfo) bool { return os.SameFile(t.opened.FileInfo, info) }

// Put implements source.Sink.
func (t *tail) Put(r *source.Record) error {
	if t.halted() {
		return errStopped
	}
	if t.records++; t.progress.covers(t.records, r.Time) || t.content.over && t.content.length == t.progress.EndedAt {
		return nil
	}
	t.recorded = drivers.Recorded{
		Time: r.Time, Function: r.Function, OrderingCenter: r.OrderingCenter, Sequence: r.Sequence, Fresh: t.caughtUp && !t.ended,
	}
	t.measurement = r.Measurement
	t.measurement.Recorded = &t.recorded
	t.turnTo(t)
	err := t.send(&t.measurement)
	// What only the file's end brought out is read again, should the file grow after all.
	if !t.content.over && t.fatal == nil {
		t.progress.Records, t.progress.Latest = t.records, max(t.progress.Latest, r.Time.UnixMilli())
	}
	return err
}

// Skip implements source.Sink.
func (t *tail) Skip(where string, why error) error {
	if t.halted() {
		return errStopped
	}
	if t.records < t.progress.Records { // it was reported when it was first read
		return nil
	}
	if t.endpoint.Skipped != nil {
		t.endpoint.Skipped(1)
	}
	if !t.hasSkipped {
		t.hasSkipped = true
		t.endpoint.Log.Warn("skipped a part of a file; any others in it are only counted", "file", t.opened.path, "at", where, "error", why)
	}
	return nil
}
