package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"rfgate/agent"
	"rfgate/buffer"
	"rfgate/internal/durable"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

type queueCommand struct {
	Stats  queueStatsCommand  `cmd:"" help:"Show what the queue holds."`
	Verify queueVerifyCommand `cmd:"" help:"Read and check every queued frame."`
	Export queueExportCommand `cmd:"" help:"Write the queued frames to a file for \"rfcenter import\"."`
}

func (f configFlag) withQueue(ctx context.Context, log *slog.Logger, use func(*agent.Control) error) error {
	cfg, err := f.load()
	if err != nil {
		return err
	}
	return asAgent(cfg, func() error { return agent.WithQueue(ctx, cfg, log, use) })
}

type queueStatsCommand struct {
	configFlag
	jsonFlag
}

func (c queueStatsCommand) Run(ctx context.Context, log *slog.Logger) error {
	return c.withQueue(ctx, log, func(control *agent.Control) error {
		s, err := control.Status(ctx)
		if err != nil {
			return err
		} else if c.JSON {
			return json.NewEncoder(os.Stdout).Encode(s.Stats)
		}
		fmt.Printf("Frames  %s\nDisk    %s\n", describeFrames(s.Stats), describeDisk(s.Stats))
		return nil
	})
}

func describeFrames(s buffer.Stats) string {
	text := fmt.Sprintf("%d accepted, %d delivered, %d queued, %d dropped", s.Accepted, s.Delivered, s.Queued, s.Dropped)
	if s.InMemory > 0 {
		text += fmt.Sprintf(", %d only in memory", s.InMemory)
	}
	if !s.Oldest.IsZero() {
		text += "; queued since about " + s.Oldest.Local().Format(time.DateTime)
	}
	return text
}

func describeDisk(s buffer.Stats) string {
	return fmt.Sprintf("%s used, room for %s more", units.FormatBytes(s.DiskBytes), units.FormatBytes(s.RoomBytes))
}

type queueVerifyCommand struct {
	configFlag
	jsonFlag
}

func (c queueVerifyCommand) Run(ctx context.Context, log *slog.Logger) error {
	return c.withQueue(ctx, log, func(control *agent.Control) error {
		v, err := control.Verify(ctx)
		if err != nil {
			return err
		}
		if c.JSON {
			err = json.NewEncoder(os.Stdout).Encode(v)
		} else {
			fmt.Printf("%d frames are intact.\n", v.Intact)
			for _, path := range v.SetAside {
				fmt.Println("Set aside:", path)
			}
		}
		if v.Lost+v.Undecodable > 0 {
			return fmt.Errorf("%d frames are damaged; the center is told, and the rest will be delivered. Check the disk", v.Lost+v.Undecodable)
		}
		return err
	})
}

type queueExportCommand struct {
	File   string `arg:"" help:"A new file, such as /media/usb/north.rfx."`
	Remove bool   `help:"Remove the frames from the queue once the file is written and read back. The file is then their only copy."`
	configFlag
}

// Run makes the file before it becomes the agent's user, who may not write to a technician's USB stick.
func (c queueExportCommand) Run(ctx context.Context, log *slog.Logger) error {
	file, err := os.OpenFile(c.File, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may be the only copy of an earlier export; name a new file", c.File)
	} else if err != nil {
		return err
	}
	nameErr, exported := durable.SyncDir(filepath.Dir(c.File)), false
	err = c.withQueue(ctx, log, func(control *agent.Control) error {
		end, err := control.Export(ctx, file)
		frames := 0
		if err == nil {
			frames, err = readBack(file)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return fmt.Errorf("nothing was exported: %w", err)
		}
		exported = true
		fmt.Printf("Wrote %d frames to %s. At the center, run: rfcenter import FILE\n", frames, c.File)
		if !c.Remove {
			return nil
		} else if nameErr != nil {
			return fmt.Errorf("the frames stay in the queue: %w", nameErr)
		}
		return control.Release(ctx, end)
	})
	if !exported {
		_ = file.Close()
		_ = os.Remove(c.File)
	}
	return err
}

func readBack(file *os.File) (frames int, err error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	for batch, err := range frame.ReadFile(file) {
		if err != nil {
			return 0, err
		}
		frames += len(batch)
	}
	return frames, file.Sync()
}
