package buffer

import (
	"sync"

	"rfgate/internal/frame"
)

const (
	// commitBytes is worth a commit by itself, without waiting for more.
	commitBytes = 1 << 20
	// maxIntakeBytes is where Add waits for the disk.
	maxIntakeBytes = 4 << 20
)

// intake gathers frames into records between commits. It has its own lock, so
// that receivers are read while the disk syncs.
type intake struct {
	mu     sync.Mutex
	room   sync.Cond
	bytes  int
	series [seriesCount]gathered
	// waiting says that there is something to commit, and full that there is enough.
	waiting, full chan struct{}
}

type gathered struct {
	records records
	batch   frame.BatchWriter
	period  period
}

func (in *intake) init() {
	in.room.L = &in.mu
	in.waiting, in.full = make(chan struct{}, 1), make(chan struct{}, 1)
}

func (in *intake) add(series int, f frame.Frame) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.bytes >= maxIntakeBytes {
		in.room.Wait()
	}
	if in.bytes == 0 {
		in.wake()
	}
	g, at := &in.series[series], period{f.UnixMilli, f.UnixMilli}
	if g.batch.Frames() == 0 {
		g.period = at
	}
	before := g.batch.Size()
	g.batch.Add(f)
	g.period = g.period.union(at)
	if in.bytes += g.batch.Size() - before; in.bytes >= commitBytes {
		signal(in.full)
	}
	if size := g.batch.Size(); size >= recordBytes {
		g.cut()
		g.batch.Grow(min(size+size/8, commitBytes)) // frames come fast, so the next record will fill too
	}
}

func (g *gathered) cut() {
	if frames := g.batch.Frames(); frames > 0 {
		g.records = append(g.records, record{span: span{0, uint64(frames)}, period: g.period, batch: g.batch.Finish()})
	}
}

// drain returns the records of each series. They have a length but no positions yet.
func (in *intake) drain() (drained [seriesCount]records) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i := range in.series {
		in.series[i].cut()
		drained[i], in.series[i].records = in.series[i].records, nil
	}
	in.bytes = 0
	select {
	case <-in.full:
	default:
	}
	in.room.Broadcast()
	return drained
}

func (in *intake) wake() { signal(in.waiting) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
