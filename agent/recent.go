package agent

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
)

const (
	// maxRecentBytes covers the sweeps of a few commits at full speed.
	maxRecentBytes = 32 << 20
	recentSlots    = 1 << 16
	// leastRecentPoints is where decoding costs more than keeping.
	leastRecentPoints = 32
)

// recentLevels keeps sweeps from their coding until they are counted, so that they need no decoding.
// It is only a short cut: what is counted is still what the queue accepted.
type recentLevels struct {
	slots [recentSlots]atomic.Pointer[keptLevels]
	bytes atomic.Int64
	spare sync.Pool
	// farBehind is set while an earlier run's backlog is counted, when nothing that is kept would be used soon.
	farBehind      atomic.Bool
	usualGCPercent int
}

// setFarBehind also has garbage collected sooner meanwhile: counting and sending a backlog at once is when the heap is largest.
func (r *recentLevels) setFarBehind(behind bool) {
	const backlogGCPercent = 40
	if r.farBehind.Swap(behind) == behind {
		return
	}
	if behind {
		r.usualGCPercent = debug.SetGCPercent(backlogGCPercent)
	} else {
		debug.SetGCPercent(r.usualGCPercent)
	}
}

type keptLevels struct {
	sequence uint64
	levels   []int16
}

func (r *recentLevels) keep(sequence uint64, levels []int16) {
	slot := &r.slots[sequence%recentSlots]
	r.release(slot.Swap(nil))
	if len(levels) < leastRecentPoints || r.farBehind.Load() || r.bytes.Load() >= maxRecentBytes {
		return
	}
	kept, _ := r.spare.Get().(*keptLevels)
	if kept == nil {
		kept = &keptLevels{}
	}
	kept.sequence, kept.levels = sequence, append(kept.levels[:0], levels...)
	r.bytes.Add(2 * int64(cap(kept.levels)))
	r.release(slot.Swap(kept))
}

// use shows a sweep's levels, or nil if they are not kept, and forgets them.
func (r *recentLevels) use(sequence uint64, use func([]int16) error) error {
	slot := &r.slots[sequence%recentSlots]
	kept := slot.Swap(nil)
	if kept != nil && kept.sequence > sequence && slot.CompareAndSwap(nil, kept) { // a later sweep's
		kept = nil
	}
	defer r.release(kept)
	if kept == nil || kept.sequence != sequence {
		return use(nil)
	}
	return use(kept.levels)
}

func (r *recentLevels) release(kept *keptLevels) {
	if kept != nil {
		r.bytes.Add(-2 * int64(cap(kept.levels)))
		r.spare.Put(kept)
	}
}
