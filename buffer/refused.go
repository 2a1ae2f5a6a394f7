package buffer

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

// RefusedFolder is where, in the queue's folder, frames are set aside.
const RefusedFolder = "refused"

// SetAside keeps the frames of a parcel that the store refused for good, in a
// file of frames, and reports them. If it fails, return the parcel.
func (q *Queue) SetAside(p *Parcel, refusals []frame.Refusal) error {
	refused := make([]frame.Frame, len(refusals))
	first := p.Frames[refusals[0].Index]
	when := period{first.UnixMilli, first.UnixMilli}
	for i, refusal := range refusals {
		refused[i] = p.Frames[refusal.Index]
		when = when.union(period{refused[i].UnixMilli, refused[i].UnixMilli})
	}
	q.mu.Lock()
	_, overReserve := q.room()
	q.mu.Unlock()
	fate := "the station's disk has no room to keep them"
	if overReserve > 0 {
		name := fmt.Sprintf("%s-%d.rfx", first.ID, len(refused))
		if err := keep(refused, filepath.Join(q.dir, RefusedFolder), name); err != nil {
			return err
		}
		fate = fmt.Sprintf("the station keeps them in %s/%s", RefusedFolder, name)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	onlyGaps := true
	for _, f := range refused {
		p.setAside[seriesOf(f)]++
		onlyGaps = onlyGaps && f.Type == frame.TypeGap
	}
	if !onlyGaps { // or each refused report would cause the next
		q.reportGap(when, frame.Gap{What: "frames", Frames: uint64(len(refused)), Reason: reasonRefused, Detail: refusals[0].Reason + "; " + fate})
	}
	return nil
}

func keep(frames []frame.Frame, dir, name string) error {
	var content bytes.Buffer
	file := frame.NewFileWriter(&content)
	if err := errors.Join(file.Write(frames), file.Close(), durable.MkdirAll(dir)); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o600)
}
