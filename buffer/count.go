package buffer

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

const (
	checkpointName    = "counted.json"
	checkpointVersion = 1
)

// countedSeries are those whose frames go into statistics.
var countedSeries = []int{rawSeries, localSeries}

// Checkpoint is the state of the statistics once they hold every frame before a
// mark. Files after the mark are kept, delivered or not, to be counted again after a crash.
type Checkpoint struct {
	Mark  Mark   `json:"mark"`
	State []byte `json:"state"`
}

// AddLocal is Add for a frame that is only counted, and never delivered.
func (q *Queue) AddLocal(f frame.Frame) { q.intake.add(localSeries, f) }

func (q *Queue) restoreCheckpoint() error {
	if !q.options.Counted {
		return nil
	}
	err := durable.Load(filepath.Join(q.dir, checkpointName), checkpointVersion, &q.restored)
	if errors.Is(err, durable.ErrNewer) || errors.Is(err, fs.ErrPermission) {
		return err
	}
	for _, i := range countedSeries {
		s := q.series[i]
		if err != nil {
			q.restored.Mark[i], q.restored.State = s.Followed, nil
		}
		s.counted, s.followedTime = q.restored.Mark[i], s.Times.From
		s.Next, s.Followed, s.awaitsCount = max(s.Next, s.counted), s.counted, true
	}
	if err != nil && q.restored.Mark != (Mark{}) {
		q.reportGap(period{q.series[rawSeries].Times.From, q.series[rawSeries].Times.To}, frame.Gap{
			What: "statistics", Reason: reasonDamaged, Detail: "their saved state was lost, so the periods that were open count fewer sweeps",
		})
	}
	if err != nil { // from now on, a missing checkpoint is a lost one
		_ = durable.Save(filepath.Join(q.dir, checkpointName), checkpointVersion, q.restored)
	}
	return nil
}

// Restored hands over the last checkpoint of an earlier run. Its state is nil if there was none.
func (q *Queue) Restored() (c Checkpoint) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c, q.restored.State = q.restored, nil
	return c
}

// Follow returns the next frames to count, and moves the mark past them. With none, it returns a channel to wait on.
func (q *Queue) Follow(mark *Mark) ([]frame.Frame, <-chan struct{}) {
	if frames, _ := q.followCommitted(mark); len(frames) > 0 {
		return frames, nil
	}
	// The caller takes none to mean that it has seen all, so a slow commit must end first.
	q.committing.Lock()
	defer q.committing.Unlock()
	return q.followCommitted(mark)
}

func (q *Queue) followCommitted(mark *Mark) ([]frame.Frame, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	order := []int{rawSeries, localSeries}
	if q.series[localSeries].followedTime < q.series[rawSeries].followedTime {
		slices.Reverse(order) // so that the two keep in step
	}
	for _, i := range order {
		if frames := q.follow(q.series[i], &mark[i]); len(frames) > 0 {
			return frames, nil
		}
	}
	return nil, q.changed
}

func (q *Queue) follow(s *series, position *uint64) (frames []frame.Frame) {
	first, missed := *position, period{s.followedTime, s.Times.To}
	for len(frames) == 0 && *position < s.Next {
		frames, *position, _ = q.read(s, *position) // what cannot be read is reported below
	}
	if len(frames) > 0 {
		frames = q.appendFresh(frames, s, position)
	}
	if len(frames) > 0 {
		missed.To, s.followedTime = frames[0].UnixMilli, frames[len(frames)-1].UnixMilli
	}
	if skipped := *position - first - uint64(len(frames)); skipped > 0 {
		q.reportGap(missed, frame.Gap{What: "statistics", Reason: reasonUncounted, Detail: fmt.Sprintf("%d frames were gone before they could be counted", skipped)})
	}
	s.Followed, q.ledgerIsStale = *position, q.ledgerIsStale || *position > first
	return frames
}

// appendFresh adds the frames that follow a position without a break, as far as they are in memory.
func (q *Queue) appendFresh(frames []frame.Frame, s *series, position *uint64) []frame.Frame {
	run := s.fresh[s.fresh.search(*position):]
	end, bytes, count := *position, 0, 0
	for ; count < len(run) && run[count].First == end && bytes < commitBytes && end-*position < frame.MaxBatchFrames; count++ {
		end, bytes = run[count].End, bytes+run[count].size()
	}
	frames = slices.Grow(frames, int(end-*position))
	for _, r := range run[:count] {
		more, err := frame.DecodeBatch(frames, r.batch, &q.metas)
		if err != nil {
			break
		}
		frames, *position = more, r.End
	}
	return frames
}

// SaveCheckpoint first syncs the statistics that were added, since a later start will not make them again.
func (q *Queue) SaveCheckpoint(c Checkpoint) error {
	q.commit()
	q.mu.Lock()
	err := q.writeErr
	q.mu.Unlock()
	if err != nil {
		return err
	}
	if err := durable.Save(filepath.Join(q.dir, checkpointName), checkpointVersion, c); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, i := range countedSeries {
		q.series[i].counted = c.Mark[i]
	}
	q.series[localSeries].settle(span{0, c.Mark[localSeries]})
	q.ledgerIsStale = true
	return nil
}

// HasCounted reports whether a mark that Follow moved has reached another.
func (m Mark) HasCounted(other Mark) bool {
	return m[rawSeries] >= other[rawSeries] && m[localSeries] >= other[localSeries]
}

// AboutToDrop reports whether the frames at a mark will soon make room for newer ones.
func (q *Queue) AboutToDrop(mark Mark) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, i := range countedSeries {
		if s := q.series[i]; s.closedFiles() > 0 { // the first such is the one that loses files
			return q.Stats().NearlyFull && s.fileAt(mark[i]) < min(pressedFiles, s.closedFiles())
		}
	}
	return false
}
