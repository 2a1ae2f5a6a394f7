package recount

import (
	"context"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

const (
	// A chunk is large enough to make handing it over cheap, and small enough to stay in a cache.
	chunkLevels, chunkFrames = 128 << 10, 1024
	chunksInUse              = 3
)

// chunk is frames with their levels, which are nil where they cannot be decoded.
type chunk struct {
	frames []frame.Frame
	levels [][]int16
	memory []int16
}

// decodeAhead hands use what read gives, in order and decoded. Reading and
// decoding cost as much as counting, so they run beside it.
func decodeAhead(ctx context.Context, read func(context.Context, func(frame.Frame) error) error, use func(frame.Frame, []int16) error) error {
	full, idle := make(chan *chunk, chunksInUse), make(chan *chunk, chunksInUse)
	for range chunksInUse - 1 {
		idle <- &chunk{}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		c, content := &chunk{}, frame.Content{}
		defer close(full)
		err := read(ctx, func(f frame.Frame) error {
			if c.add(f, &content); len(c.memory) < chunkLevels && len(c.frames) < chunkFrames {
				return nil
			}
			select {
			case next := <-idle:
				full <- c
				c = next
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err == nil {
			full <- c
		}
		return err
	})
	group.Go(func() error {
		for c := range full {
			for i, f := range c.frames {
				if err := use(f, c.levels[i]); err != nil {
					return err
				}
			}
			*c = chunk{c.frames[:0], c.levels[:0], c.memory[:0]}
			idle <- c
		}
		return nil
	})
	return group.Wait()
}

func (c *chunk) add(f frame.Frame, content *frame.Content) {
	var levels []int16
	if start := len(c.memory); content.Decode(f) == nil {
		if c.memory = append(c.memory, stats.Levels(f.Meta, content)...); len(c.memory) > start {
			levels = c.memory[start:]
		}
	}
	c.frames, c.levels = append(c.frames, f), append(c.levels, levels)
}
