package follow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
)

const (
	// abandonedAfter is how long a file that is written beside others must be left alone to be finished.
	abandonedAfter = time.Hour
	// maxTails is above the files that a station writes at once.
	maxTails = 32
	// retryInterval is how often a file that failed is read again.
	retryInterval = time.Minute
)

// folder is what is known of the files, by name.
type folder struct {
	tails map[string]*tail
	// passed are the files that were looked into and are not being read.
	passed map[string]passed
	// current is the file that gave the last measurement, and resumed says that the first look is over.
	current *tail
	resumed bool
}

type passed struct {
	version
	at time.Time
	// err is nil for a file that is no recording.
	err error
}

// look reads all that is new in the files, and returns what keeps any from being read.
func (r *run) look(files []listed, listErr error) (trouble error) {
	present, known := map[string]listed{}, map[string]version{}
	for _, f := range files {
		present[f.Name()] = f
	}
	for _, name := range slices.Sorted(maps.Keys(r.tails)) {
		// A folder that cannot be listed for now says nothing about its files.
		if f, is := present[name]; is && !r.tails[name].is(f.FileInfo) || !is && (listErr == nil || errors.Is(listErr, fs.ErrNotExist)) {
			r.read(name, true)
		}
	}
	for _, p := range r.position.Files {
		known[p.Name] = p.Finished
	}
	maps.DeleteFunc(r.passed, func(name string, _ passed) bool { return present[name].FileInfo == nil })

	var recordings []listed
	for _, f := range files {
		if r.tails[f.Name()] != nil || known[f.Name()] == versionOf(f) || !r.halted() && r.recognises(f) {
			recordings = append(recordings, f)
		}
	}
	if !r.resumed { // repeats come first, while those whom they reach still remember them
		recordings = recordings[max(0, slices.IndexFunc(recordings, func(f listed) bool { return f.Name() == r.position.Reading })):]
		r.resumed = len(recordings) > 0
	}
	for i, f := range recordings {
		if r.tails[f.Name()] == nil && known[f.Name()] != versionOf(f) && !r.halted() {
			r.open(f)
		}
		if t := r.tails[f.Name()]; t != nil {
			r.read(f.Name(), len(r.tails) > maxTails || t.isOver(f, recordings[i+1:], recordings))
		}
	}
	r.position.forgetGone(func(name string) bool { return present[name].FileInfo != nil })

	for _, f := range files {
		trouble = cmp.Or(r.passed[f.Name()].err, trouble)
	}
	if trouble = cmp.Or(listErr, trouble); trouble == nil && len(recordings) == 0 {
		return noRecording(r.place)
	}
	return trouble
}

// turnTo notes that a file's measurements come next. Unless a restart would get to it in the same way, that is saved first.
func (r *run) turnTo(t *tail) {
	before := r.current
	if before == t {
		return
	}
	r.current, r.position.Reading, r.changed = t, t.opened.Name(), true
	if before == nil || r.tails[before.opened.Name()] == before || t.caughtUp || t.opened.key <= before.opened.key {
		r.saveOrWait()
	}
}

// isOver reports whether the writer has gone on to another file. A later name alone does not
// show it: scan.csv.1 is older than scan.csv.
func (t *tail) isOver(f listed, later, all []listed) bool {
	if t.zipped && (t.offset == f.Size() || time.Since(f.ModTime()) > retryInterval) {
		return true // gzip holds its last bytes back until the file ends
	}
	newer := func(other listed) bool { return other.path != f.path && !other.ModTime().Before(f.ModTime()) }
	if !t.progress.Alongside && slices.ContainsFunc(later, newer) {
		return true
	}
	return time.Since(f.ModTime()) > abandonedAfter && (len(later) > 0 || slices.ContainsFunc(all, newer))
}

// recognises looks into a file, unless it has not changed since it was passed over.
func (r *run) recognises(f listed) bool {
	if p, was := r.passed[f.Name()]; was && (p.err == nil && p.version == versionOf(f) || p.err != nil && time.Since(p.at) < retryInterval) {
		return false
	}
	t := r.tryTail(f)
	if t != nil {
		_ = t.file.Close() // a backlog may have more files than can be open
	}
	return t != nil
}

func (r *run) tryTail(f listed) *tail {
	t, err := openTail(f)
	if delete(r.passed, f.Name()); t == nil && !errors.Is(err, fs.ErrNotExist) {
		r.passed[f.Name()] = passed{versionOf(f), time.Now(), err}
	}
	return t
}

func (r *run) open(f listed) {
	t := r.tryTail(f)
	if t == nil {
		return
	}
	p := r.position.claim(f.Name(), t.head)
	if r.changed = true; p.Finished.Size == t.opened.Size() { // it was only renamed, copied or touched
		p.Finished = versionOf(t.opened)
		_ = t.file.Close()
		return
	}
	p.Alongside, p.Finished = p.Alongside || p.Finished.Size > 0, version{}
	t.start(r, p)
	r.tails[f.Name()] = t
}

// read takes what a file has gained. With finish it waits for no more, and lets the file go.
func (r *run) read(name string, finish bool) {
	t := r.tails[name]
	t.finishing = finish
	if _, waits := t.resume(); waits {
		return
	}
	defer t.close()
	delete(r.tails, name)
	switch {
	case r.halted():
	case errors.Is(t.err, source.ErrNoZone):
		r.fatal = fmt.Errorf(`%w %s: %w; give the receiver the zone of the writer's clock, such as zone = "Asia/Shanghai"`, drivers.ErrRefused, t.opened.path, source.ErrNoZone)
	case t.err != nil && !t.rewritten():
		r.passed[name] = passed{at: time.Now(), err: fmt.Errorf("%s: %w", t.opened.path, t.err)}
	default:
		t.progress.Finished, t.progress.EndedAt, r.changed = t.finished(), t.content.length, true
	}
}
