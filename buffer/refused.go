package buffer

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"time"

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
	var content bytes.Buffer
	file, dir := frame.NewFileWriter(&content), filepath.Join(q.dir, RefusedFolder)
	name := fmt.Sprintf("%s-%d.rfx", first.ID, len(refused))
	if err := errors.Join(file.Write(refused), file.Close(), durable.MkdirAll(dir)); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o600); err != nil {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	onlyGaps := true
	for _, f := range refused {
		p.setAside[seriesOf(f)]++
		onlyGaps = onlyGaps && f.Type == frame.TypeGap
	}
	if !onlyGaps { // or each refused report would cause the next
		q.reportGap(frame.Gap{
			From: time.UnixMilli(min(max(when.From, 0), frame.MaxUnixMilli)).UTC(),
			To:   time.UnixMilli(min(max(when.To, 0), frame.MaxUnixMilli)).UTC(),
			What: "frames", Frames: uint64(len(refused)), Reason: reasonRefused,
			Detail: fmt.Sprintf("%s; the station keeps them in %s/%s", refusals[0].Reason, RefusedFolder, name),
		})
	}
	return nil
}
