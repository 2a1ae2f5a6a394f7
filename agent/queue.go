package agent

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"rfgate/buffer"
	"rfgate/internal/frame"
)

// exportBatchBytes is what one damaged spot in an export can cost.
const exportBatchBytes = 256 << 10

// prepareExport makes all times final, lets the statistics catch up, and returns the end of what is to go.
func (a *agent) prepareExport(ctx context.Context) (buffer.Mark, error) {
	measured := a.queue.End()
	for counted := (buffer.Mark{}); ; {
		a.clock.GiveUp()
		select {
		case counted = <-a.counted:
		case <-ctx.Done():
			return measured, ctx.Err()
		}
		if counted.HasCounted(measured) {
			end := a.queue.End()
			a.clock.GiveUp()
			return end, nil
		}
	}
}

// export writes the queued frames before a mark, with the identities and times that an upload would give them.
func (a *agent) export(out io.Writer, end buffer.Mark) error {
	file := frame.NewFileWriter(out)
	var batch []frame.Frame
	bytes := 0
	flush := func() error {
		full := batch
		if batch, bytes = batch[:0], 0; len(full) == 0 {
			return nil
		}
		return file.Write(full)
	}
	err := a.queue.Each(end, func(frames []frame.Frame) error {
		a.clock.Correct(frames)
		for _, f := range frames {
			if len(batch) == 0 || batch[len(batch)-1].Meta != f.Meta {
				bytes += len(f.Meta.SummaryJSON) + len(f.Meta.SettingsJSON)
			}
			batch = append(batch, f)
			if bytes += len(f.Data); bytes >= exportBatchBytes || len(batch) == frame.MaxBatchFrames {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Verification is the outcome of reading and decoding every queued frame.
type Verification struct {
	Intact uint64 `json:"intact"`
	// Lost frames were found damaged just now, and are reported to the center.
	Lost uint64 `json:"lost"`
	// Undecodable frames have right checksums, so they were wrong when they were queued.
	Undecodable uint64 `json:"undecodable"`
	// SetAside are the files of damaged or refused frames, found now or earlier.
	SetAside []string `json:"set_aside"`
}

func (a *agent) verify(ctx context.Context) (v Verification, err error) {
	var content frame.Content
	dropped := a.queue.Stats().Dropped
	if a.uplink == nil { // the queue was opened for this, and may have met damage already
		dropped = a.queue.DroppedEarlier()
	}
	err = a.queue.Each(a.queue.End(), func(frames []frame.Frame) error {
		for _, f := range frames {
			if content.Decode(f) == nil {
				v.Intact++
			} else {
				v.Undecodable++
			}
		}
		return ctx.Err()
	})
	a.queue.End()
	v.Lost = a.queue.Stats().Dropped - dropped
	v.SetAside = append(a.setAside(buffer.DamagedFolder), a.setAside(buffer.RefusedFolder)...)
	return v, err
}

func (a *agent) setAside(folder string) []string {
	dir, paths := filepath.Join(QueueDir(a.config.DataDir), folder), []string{}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		paths = append(paths, filepath.Join(dir, file.Name()))
	}
	return paths
}
