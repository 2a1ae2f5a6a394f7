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
	reasonRefused    = "refused"
	reasonUnwritable = "disk_unwritable"
)

const (
	damagedFolder = "damaged"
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
	q.reportGap(frame.Gap{
		From: time.UnixMilli(min(when.From, when.To)).UTC(), To: time.UnixMilli(max(when.From, when.To)).UTC(),
		What: s.what, Frames: lost.count(), Reason: reason, Detail: detail,
	})
}

func (q *Queue) reportGap(gap frame.Gap) {
	q.log.Error("frames were lost", "what", gap.What, "frames", gap.Frames, "from", gap.From, "to", gap.To, "why", gap.Detail)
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

// loseHole reports the damage that begins at a position, up to the next intact record.
func (q *Queue) loseHole(s *series, f *file, intact records, position uint64) {
	hole, when := span{position, s.Next}, s.Times
	if f != nil {
		hole.End, when = f.End, f.period
		q.keepDamaged(f)
	}
	next := intact.search(position)
	if next > 0 {
		when.From = intact[next-1].To
	}
	if next < len(intact) {
		hole.End, when.To = min(hole.End, intact[next].First), intact[next].From
	}
	q.lose(s, hole, when, reasonDamaged, "part of a queue file is damaged")
}

// keepDamaged keeps a file for a technician to look at, after its intact records have gone.
func (q *Queue) keepDamaged(f *file) {
	dir := filepath.Join(q.dir, damagedFolder)
	if kept, _ := os.ReadDir(dir); len(kept) < maxDamagedFiles && durable.MkdirAll(dir) == nil {
		_ = os.Link(f.path, filepath.Join(dir, filepath.Base(f.path)))
	}
}
