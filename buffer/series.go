package buffer

import (
	"slices"
	"sort"
	"sync"
	"time"
)

// series is one row of files. Every position below Next is settled, in a file, or unwritten.
type series struct {
	name string
	// what names the series' frames in a gap record.
	what string
	seriesLedger

	files []*file
	// closedBytes is the size of all files but the writer's.
	closedBytes int64
	writer      *writer // of the last file, or nil
	// unwritten are the records that the disk has not taken. They can be delivered all the same.
	unwritten records
	// fresh are the last records that it took, kept so that delivery and statistics need not read them back.
	fresh      records
	freshBytes int
	// busy is what is settled, or on its way to the store.
	busy spans

	// awaitsCount keeps what is settled until a checkpoint has counted it.
	awaitsCount bool
	counted     uint64
	// followedTime is that of the last frame that the statistics read.
	followedTime int64

	// Frames from live on go ahead of the backlog. commits are those of the last liveWindow.
	live    uint64
	commits []commitMark
	// loaded are the closed files in memory: one each for the backlog, live frames and the statistics.
	loaded []loadedFile
}

type commitMark struct {
	first uint64
	at    time.Time
}

type loadedFile struct {
	*file
	records records
}

// liveWindow is how far delivery may fall behind before it skips to the newest frames.
const liveWindow = 10 * time.Second

// add makes records known that have the next positions.
func (s *series) add(rs records, now time.Time) {
	if len(rs) == 0 {
		return
	}
	first := s.Next
	s.Next, s.Times.To = rs[len(rs)-1].End, rs[len(rs)-1].To
	s.commits = slices.DeleteFunc(s.commits, func(c commitMark) bool { return now.Sub(c.at) > liveWindow })
	s.commits = append(s.commits, commitMark{first, now})
	if !s.busy.covers(span{s.live, s.commits[0].first}) {
		s.live = first
	}
}

// flush commits the unwritten records and the added ones, and returns by how much the files grew. It
// lets go of the queue's lock while it waits for the disk, and shows nobody the added ones until then.
func (s *series) flush(added records, dir string, closeAt int64, held sync.Locker) (grown int64, err error) {
	for i, next := 0, s.Next; i < len(added); i++ {
		added[i].span = span{next, next + added[i].length()}
		next = added[i].End
	}
	s.unwritten = slices.DeleteFunc(s.unwritten, func(r record) bool { return s.isRead(r.span) })
	all := slices.Concat(s.unwritten, added)
	if len(all) == 0 {
		return 0, nil
	}
	defer func() {
		if s.add(added, time.Now()); err != nil {
			s.unwritten = all
		}
	}()
	w := s.writer
	if w == nil {
		held.Unlock()
		w, err = createWriter(dir, s.name, all[0].First)
		if held.Lock(); err != nil {
			return 0, err
		}
		s.writer, s.files, w.period = w, append(s.files, w.file), all[0].period
	}
	before := w.size
	if err = w.commit(all, held); err == nil {
		s.fresh, s.freshBytes = append(s.fresh, all...), s.freshBytes+all.size()
		grown, s.unwritten = w.size-before, nil
		s.trimFresh()
	}
	// After a failed sync the kernel may have dropped pages, so that file is not written again.
	if err != nil || w.size >= closeAt {
		s.closeWriter()
	}
	return grown, err
}

// isRead reports whether neither delivery nor statistics will come to these positions again.
func (s *series) isRead(positions span) bool {
	return s.Settled.covers(positions) && (!s.awaitsCount || positions.End <= s.Followed)
}

func (s *series) trimFresh() {
	// A few commits at full speed. What lags further behind is read from the disk.
	const maxFreshBytes = 4 << 20
	stale := 0
	for ; stale < len(s.fresh) && (s.freshBytes > maxFreshBytes || s.isRead(s.fresh[stale].span)); stale++ {
		s.freshBytes -= s.fresh[stale].size()
	}
	s.fresh = slices.Delete(s.fresh, 0, stale)
}

func (s *series) closeWriter() {
	if s.writer == nil {
		return
	}
	s.writer.close(s.name)
	if s.writer.length() == 0 {
		s.files = s.files[:len(s.files)-1]
	} else {
		s.closedBytes += s.writer.size
	}
	s.writer = nil
}

// fileAt returns the index of the file that holds a position, or else of the next one.
func (s *series) fileAt(position uint64) int {
	return sort.Search(len(s.files), func(i int) bool { return s.files[i].End > position })
}

// nextHeld returns the first position, from this one on, that a file or the memory may hold.
func (s *series) nextHeld(position uint64) uint64 {
	if i := s.fileAt(position); i < len(s.files) {
		return max(position, s.files[i].First)
	}
	if i := s.unwritten.search(position); i < len(s.unwritten) {
		return max(position, s.unwritten[i].First)
	}
	return s.Next
}

// recordsAround returns records among which is the one that holds a position,
// unless that one is damaged, and their file if they have one.
func (s *series) recordsAround(position uint64) (records, *file, error) {
	i := s.fileAt(position)
	if i == len(s.files) {
		return s.unwritten, nil, nil
	}
	f := s.files[i]
	if len(s.fresh) > 0 && s.fresh[0].First <= position && position < s.fresh[len(s.fresh)-1].End {
		if r := s.fresh[s.fresh.search(position)]; r.First <= position {
			return s.fresh, f, nil
		}
	}
	if s.writer != nil && f == s.writer.file {
		if r, ok := s.writer.get(position); ok {
			return records{r}, f, nil
		}
		s.closeWriter()
	}
	loaded := loadedFile{file: f}
	if at := slices.IndexFunc(s.loaded, func(l loadedFile) bool { return l.file == f }); at >= 0 {
		loaded = s.loaded[at]
		s.loaded = slices.Delete(s.loaded, at, at+1)
	} else {
		s.loaded = slices.Delete(s.loaded, 0, max(len(s.loaded)-2, 0))
		var err error
		if loaded.records, err = f.read(); err != nil {
			return nil, f, err
		}
	}
	s.loaded = append(s.loaded, loaded)
	return loaded.records, f, nil
}

func (s *series) settle(positions span) {
	s.Settled.add(positions)
	s.busy.add(positions)
}

func (s *series) closedFiles() int {
	if s.writer != nil {
		return len(s.files) - 1
	}
	return len(s.files)
}

// removeFiles forgets some closed files, and returns them.
func (s *series) removeFiles(from, to int) []*file {
	removed := slices.Clone(s.files[from:to])
	for _, f := range removed {
		s.closedBytes -= f.size
	}
	s.files = slices.Delete(s.files, from, to)
	s.loaded = slices.DeleteFunc(s.loaded, func(l loadedFile) bool { return slices.Contains(removed, l.file) })
	return removed
}

// removeFinishedFiles removes the closed files that are settled and counted.
func (s *series) removeFinishedFiles() (removed []*file) {
	for _, settled := range s.Settled {
		if s.awaitsCount {
			settled.End = min(settled.End, s.counted)
		}
		from := sort.Search(len(s.files), func(i int) bool { return s.files[i].First >= settled.First })
		if to := min(s.fileAt(settled.End), s.closedFiles()); from < to {
			removed = append(removed, s.removeFiles(from, to)...)
		}
	}
	s.loaded = slices.DeleteFunc(s.loaded, func(l loadedFile) bool { return s.isRead(l.span) })
	return removed
}

func (s *series) diskBytes() int64 {
	if s.writer != nil {
		return s.closedBytes + s.writer.size
	}
	return s.closedBytes
}
