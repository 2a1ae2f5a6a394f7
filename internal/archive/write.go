package archive

import (
	"context"
	"errors"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

// Write stores frames durably, but for those that it refuses for good. After an
// error, write them again: a frame always has the same key, so none is read twice.
func (a *Archive) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	return a.write(ctx, frames, func([]placed) []store.Row { return nil })
}

func (a *Archive) write(ctx context.Context, frames []frame.Frame, lastRows func([]placed) []store.Row) (refused []frame.Refusal, err error) {
	if len(frames) == 0 {
		return nil, nil
	}
	var p placer
	if p.tables, err = a.tablesToWrite(ctx); err != nil {
		return nil, err
	}
	good := make([]placed, 0, len(frames))
	for i := range frames {
		f := &frames[i]
		switch err := f.Check(); {
		case errors.Is(err, frame.ErrVersion):
			return nil, err // an upgrade here will store it
		case err != nil:
			refused = append(refused, frame.Refusal{Index: i, Reason: "the frame is invalid: " + err.Error()})
		default:
			good = append(good, p.place(f))
		}
	}
	if len(good) > 0 {
		space := rowSpaces.Get().(*rowSpace)
		defer space.release()
		err = a.store.Put(ctx, space.frameRows(good), indexRows(good), lastRows(good))
	}
	return refused, err
}
