package buffer

import (
	"os"
	"path/filepath"
	"time"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

// The reasons in gap records.
const (
	reasonDamaged    = "damaged"
	reasonQueueFull  = "queue_full"
	reasonUncounted  = "uncounted"
	reasonRefused    = "refused"
	reasonUnwritable = "disk_unwritable"
)

const (
	// DamagedFolder is where, in the queue's folder, damaged files are kept.
	DamagedFolder = "damaged"
	// maxDamagedFiles keeps a dying disk from filling up with its own evidence.
	maxDamagedFiles = 8
)

// lose gives up on positions, and reports those that were not delivered or on their way.
func (q *Queue) lose(s *series, positions span, when period, reason, detail string) {
	lost := s.busy.outside(positions)
	if len(lost) == 0 {
		return
	}
	for _, part := range lost {
		s.settle(part)
	}
	s.Dropped += lost.count()
	q.reportGap(when, frame.Gap{What: s.what, Frames: lost.count(), Reason: reason, Detail: detail})
}

func (q *Queue) reportGap(when period, gap frame.Gap) {
	printable := func(unixMilli int64) time.Time {
		return time.UnixMilli(min(max(unixMilli, 0), frame.MaxUnixMilli)).UTC()
	}
	gap.From, gap.To = printable(min(when.From, when.To)), printable(max(when.From, when.To))
	// A full queue drops a file every so often, for as long as the outage lasts.
	if time.Since(q.logged[gap.Reason]) > time.Hour {
		q.logged[gap.Reason] = time.Now()
		q.log.Error("frames were lost; the center gets a gap record of each loss", "what", gap.What, "frames", gap.Frames, "from", gap.From, "to", gap.To, "why", gap.Detail)
	}
	q.report(q.options.GapFrame(gap))
}

// report queues a gap frame with the next commit. The ledger holds it until then.
func (q *Queue) report(gap frame.Frame) {
	batch := frame.EncodeBatch([]frame.Frame{gap})
	q.unreported = append(q.unreported, batch)
	q.gaps = append(q.gaps, record{span: span{0, 1}, period: period{gap.UnixMilli, gap.UnixMilli}, batch: batch})
	q.ledgerIsStale = true
	q.intake.wake()
}

// loseHole reports the damage that begins at a position, and returns where it ends.
func (q *Queue) loseHole(s *series, f *file, intact records, position uint64) uint64 {
	hole, when := span{position, s.Next}, s.Times
	if f != nil {
		hole.End, when = min(f.End, s.Next), f.period
	}
	next := intact.search(position)
	if next > 0 {
		when.From = intact[next-1].To
	}
	if next < len(intact) {
		hole.End, when.To = min(hole.End, intact[next].First), intact[next].From
	}
	if f != nil && !s.busy.covers(hole) {
		q.keepDamaged(f)
	}
	q.lose(s, hole, when, reasonDamaged, "part of a queue file is damaged")
	return hole.End
}

// keepDamaged keeps a file for a technician to look at, after its intact records have gone.
func (q *Queue) keepDamaged(f *file) {
	dir := filepath.Join(q.dir, DamagedFolder)
	if kept, _ := os.ReadDir(dir); len(kept) < maxDamagedFiles && durable.MkdirAll(dir) == nil {
		_ = os.Link(f.path, filepath.Join(dir, filepath.Base(f.path)))
	}
}
