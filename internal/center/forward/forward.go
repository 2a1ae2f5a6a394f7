// Package forward passes what a center stores on to the centers that it has joined.
// A frame carries the list of centers that have had it, and is never sent to one of those.
package forward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
)

// Writer stores frames, as archive.Write does.
type Writer = func(context.Context, []frame.Frame) ([]frame.Refusal, error)

// Write stores frames that enter the hierarchy here, and returns once each link's queue has them durably.
func (ls *Links) Write(ctx context.Context, frames []frame.Frame, write Writer) ([]frame.Refusal, error) {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	if len(ls.links) == 0 {
		return write(ctx, frames)
	}
	items := make([]item, len(frames))
	for i, f := range frames {
		if items[i] = (item{Frame: f, index: i}); mayBeReplaced(f) {
			items[i].version = nextVersion
		}
	}
	return ls.pass(ctx, items, write)
}

// Delete is archive.Delete, here and at every center that was sent the frames.
func (ls *Links) Delete(ctx context.Context, frames []frame.Frame, before time.Time) error {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	if len(ls.links) == 0 {
		return ls.archive.Delete(ctx, frames, before)
	}
	items := make([]item, len(frames))
	for i, f := range frames {
		f.Data = nil
		items[i] = item{Frame: f, kind: kindRemoval, version: nextVersion}
	}
	_, err := ls.pass(ctx, items, ls.archive.Write)
	return err
}

// Sender is the center that a batch comes from.
type Sender struct {
	MayWriteAs func(station string) bool
	// NoteLoss keeps its word of frames that its queue has dropped.
	NoteLoss func(text string) error
}

// Receive is Write for the sealed frames of another center. It refuses those that the sender may not write.
func (ls *Links) Receive(ctx context.Context, sealed []frame.Frame, from Sender) (refused []frame.Refusal, _ error) {
	items := make([]item, 0, len(sealed))
	for i, f := range sealed {
		it, err := unseal(f)
		switch it.index = i; {
		case errors.Is(err, frame.ErrVersion):
			return nil, err
		case err != nil:
			refused = append(refused, frame.Refusal{Index: i, Reason: err.Error()})
		case it.kind == kindLoss:
			if err := from.NoteLoss(string(it.Data)); err != nil {
				return nil, err
			}
		case !from.MayWriteAs(f.Meta.Summary.Station):
			refused = append(refused, frame.Refusal{Index: i, Reason: "the link's credential does not cover the station"})
		case !it.path.has(ls.self):
			items = append(items, it)
		}
	}
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	// Not WriteImported: imported frames are counted where they were imported, and their rows follow them.
	invalid, err := ls.pass(ctx, items, ls.archive.Write)
	return append(refused, invalid...), err
}

// pass stores items and queues them. After an error the whole batch comes again.
func (ls *Links) pass(ctx context.Context, items []item, write Writer) ([]frame.Refusal, error) {
	var versioned []item
	items = slices.DeleteFunc(items, func(it item) bool {
		if it.version != 0 {
			versioned = append(versioned, it)
		}
		return it.version != 0
	})
	refused, err := ls.passFinal(ctx, items, write)
	if err != nil || len(versioned) == 0 {
		return refused, err
	}
	more, err := ls.passVersioned(ctx, versioned, write)
	return append(refused, more...), err
}

func (ls *Links) passFinal(ctx context.Context, items []item, write Writer) ([]frame.Refusal, error) {
	if slices.ContainsFunc(items, func(it item) bool { return archive.IsImported(it.Frame) }) {
		ls.replacing.RLock() // a whole sweep may have the key of a provisional one
		defer ls.replacing.RUnlock()
	}
	stored, refused, err := writeItems(ctx, items, write)
	if err != nil {
		return nil, err
	}
	return refused, ls.enqueue(stored)
}

// writeItems returns the items that were stored, and refusals by the items' own indexes.
func writeItems(ctx context.Context, items []item, write Writer) (stored []item, _ []frame.Refusal, _ error) {
	if len(items) == 0 {
		return nil, nil, nil
	}
	refused, err := write(ctx, framesOf(items))
	for i, refusal := range refused {
		refused[i].Index, items[refusal.Index].Meta = items[refusal.Index].index, nil
	}
	return slices.DeleteFunc(items, func(it item) bool { return it.Meta == nil }), refused, err
}

func framesOf(items []item) []frame.Frame {
	frames := make([]frame.Frame, len(items))
	for i, it := range items {
		frames[i] = it.Frame
	}
	return frames
}

func (ls *Links) enqueue(items []item) error {
	for _, l := range ls.links {
		if err := l.enqueue(items); err != nil {
			return fmt.Errorf("the link to %q: %w", l.name, err)
		}
	}
	return nil
}
