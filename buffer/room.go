package buffer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"syscall"
)

const (
	// MinMaxBytes is the smallest cap: a few files and the largest commit.
	MinMaxBytes = 16 << 20
	// The default reserve is a twentieth of the disk, within these bounds.
	leastReserve, mostReserve = 16 << 20, 1 << 30
	// maxUnwrittenBytes is what each series may hold in memory while the disk fails.
	maxUnwrittenBytes = 12 << 20
	// passingFiles is how far the queue may grow into the reserve.
	passingFiles = 2
	// pressedFiles is how many more files may fit when the queue begins to count as nearly full.
	pressedFiles = 4
)

// closeAt is the size at which files are closed. Under a small cap they are small, as they are dropped whole.
func (q *Queue) closeAt() int64 {
	return min(fileBytes, cmp.Or(q.options.MaxBytes, math.MaxInt64)/16)
}

func (q *Queue) diskBytes() (bytes int64) {
	for _, s := range q.series {
		bytes += s.diskBytes()
	}
	return bytes
}

// room returns how much more may be written before the cap is reached, and before the reserve is.
func (q *Queue) room() (underCap, overReserve int64) {
	underCap, overReserve = math.MaxInt64, math.MaxInt64
	if q.options.MaxBytes > 0 {
		underCap = q.options.MaxBytes - q.diskBytes()
	}
	if free, total, err := diskSpace(q.dir); err == nil {
		overReserve = free - cmp.Or(q.options.ReserveBytes, min(max(total/20, leastReserve), mostReserve))
	}
	return underCap, overReserve
}

// makeRoom drops the oldest files if the queue, having grown by so much, is past its cap or into the reserve.
//
// Within the reserve it drops only as much as it adds. If another program fills
// the disk, giving it the whole backlog would help nobody.
func (q *Queue) makeRoom(grown int64) {
	underCap, overReserve := q.room()
	if q.owed += grown; overReserve >= 0 {
		q.owed = 0
	}
	q.roomBytes = min(underCap, overReserve)
	// Files that are on their way out need some room too, or a healthy link would lose frames.
	allowed := passingFiles * q.closeAt()
	if errors.Is(q.writeErr, syscall.ENOSPC) {
		allowed = 0
	}
	for underCap < 0 || q.owed > allowed {
		why := "the disk is down to its reserve"
		if underCap < 0 {
			why = fmt.Sprintf("the queue has reached its cap of %d MB", q.options.MaxBytes/1e6)
		}
		s := q.firstToGo(max(-underCap, q.owed-allowed))
		if s == nil {
			return
		}
		f := s.files[0]
		q.lose(s, f.span, f.period, reasonQueueFull, why)
		q.doomed = append(q.doomed, s.removeFiles(0, 1)...)
		if q.owed -= f.size; underCap < 0 {
			underCap += f.size
		}
	}
}

// firstToGo returns the series whose oldest file is dropped next, or nil if none may be.
func (q *Queue) firstToGo(excess int64) *series {
	for _, s := range []*series{q.series[rawSeries], q.series[localSeries]} {
		if s.closedFiles() > 0 {
			return s
		}
		excess -= s.diskBytes() // its open file will go once it is closed
	}
	if derived := q.series[derivedSeries]; excess > 0 && derived.closedFiles() > 0 {
		return derived
	}
	return nil
}

// boundUnwritten drops the older half of what waits in memory, once there is too much.
func (q *Queue) boundUnwritten() {
	for _, s := range q.series {
		if s.unwritten.size() <= maxUnwrittenBytes {
			continue
		}
		half := (len(s.unwritten) + 1) / 2
		first, last := s.unwritten[0], s.unwritten[half-1]
		q.lose(s, span{first.First, last.End}, first.union(last.period), reasonUnwritable, q.writeErr.Error())
		clear(s.unwritten[:half])
		s.unwritten = s.unwritten[half:]
	}
}
