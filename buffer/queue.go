// Package buffer is the station's durable queue: rows of small bbolt files, from
// which a frame leaves only once the store has it. docs/formats.md gives the bytes.
package buffer

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

const (
	// commitDelay is how long a frame waits for company. With the sync itself, a
	// kill or a power cut costs at most about 250 ms of frames.
	commitDelay = 150 * time.Millisecond
	// tidyInterval is how often the ledger is saved, and a failing disk tried again.
	tidyInterval = 2 * time.Second
)

// The series. What the agent concluded is small and precious: it is sent first and dropped last.
// Local frames are only counted.
const (
	rawSeries = iota
	derivedSeries
	localSeries
	seriesCount
)

// Options configure a queue.
type Options struct {
	// MaxBytes, if set, caps the files. ReserveBytes of the disk are left free; 0 is the default.
	MaxBytes, ReserveBytes int64
	// Counted keeps frames until a checkpoint has passed them, as well as until they are delivered.
	Counted bool
	// GapFrame makes the frame that tells the center of a loss.
	GapFrame func(frame.Gap) frame.Frame
	Log      *slog.Logger
}

// Queue is safe for concurrent use. The caller sees to it that only one has a folder open.
type Queue struct {
	dir     string
	options Options
	log     *slog.Logger
	intake  intake
	stats   atomic.Pointer[Stats]
	// lastFailure is a new pointer after each commit that fails.
	lastFailure atomic.Pointer[error]

	stop, stopped chan struct{}

	// committing is held for a whole commit, and mu only while that is not waiting for the disk.
	committing sync.Mutex
	mu         sync.Mutex
	series     [seriesCount]*series
	metas      frame.MetaCache
	// gaps wait for the next commit, and are unreported until the disk has them.
	gaps          records
	unreported    [][]byte
	ledgerIsStale bool
	logged        map[string]time.Time // by reason of loss
	restored      Checkpoint
	// owed is how much the files have grown into the disk's reserve. doomed are those dropped but not yet deleted.
	owed, roomBytes int64
	doomed          []*file
	droppedEarlier  uint64
	addedBytes      int64
	// liveOnly counts the parcels in a row that live frames have filled.
	liveOnly int
	writeErr error
	readErr  error
	// changed is closed, and replaced, when there may be more to take.
	changed chan struct{}
}

// Stats count frames over the life of the folder: Accepted = Delivered + Queued + Dropped.
type Stats struct {
	// Accepted frames are, or were, synced to disk.
	Accepted  uint64 `json:"accepted"`
	Delivered uint64 `json:"delivered"`
	Queued    uint64 `json:"queued"`
	Dropped   uint64 `json:"dropped"`
	// InMemory frames are not accepted, because the disk would not take them.
	InMemory  uint64 `json:"in_memory"`
	DiskBytes int64  `json:"disk_bytes"`
	// AddedBytes is what the files of frames to deliver have grown by since the queue was opened.
	AddedBytes int64 `json:"added_bytes"`
	// RoomBytes is how much more fits before the oldest frames are dropped.
	RoomBytes int64 `json:"room_bytes"`
	// NearlyFull means that this is only a few files.
	NearlyFull bool `json:"nearly_full"`
	// Oldest is no later than any raw frame that is queued.
	Oldest time.Time `json:"oldest,omitzero"`
	// DiskError is why the disk cannot be written or read, if so.
	DiskError string `json:"disk_error,omitempty"`
}

// Open opens or creates the queue in a folder. Damage is no error: it is reported as a gap.
func Open(dir string, options Options) (*Queue, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("make the queue's folder: %w", err)
	}
	q := newQueue(dir, options)
	if err := q.restore(); err != nil {
		return nil, fmt.Errorf("open the queue: %w", err)
	}
	q.makeRoom(0)
	q.publish()
	go q.run()
	return q, nil
}

func newQueue(dir string, options Options) *Queue {
	q := &Queue{
		dir: dir, options: options, log: options.Log, logged: map[string]time.Time{},
		stop: make(chan struct{}), stopped: make(chan struct{}), changed: make(chan struct{}),
		series: [...]*series{
			rawSeries:     {name: "raw", what: "raw frames"},
			derivedSeries: {name: "derived", what: "statistics and gap records"},
			localSeries:   {name: "local", what: "sweeps for statistics"},
		},
	}
	q.intake.init()
	return q
}

// Add copies a frame for the next commit. It waits only if the disk cannot keep up.
func (q *Queue) Add(f frame.Frame) { q.intake.add(seriesOf(f), f) }

func seriesOf(f frame.Frame) int {
	if f.Type.FromReceiver() {
		return rawSeries
	}
	return derivedSeries
}

// Stats never waits for the disk.
func (q *Queue) Stats() Stats { return *q.stats.Load() }

// DroppedEarlier is how many frames had been dropped before the queue was opened.
func (q *Queue) DroppedEarlier() uint64 { return q.droppedEarlier }

// Close commits what was added. No other call may be under way, or follow.
func (q *Queue) Close() error {
	close(q.stop)
	<-q.stopped
	q.commit()
	for _, s := range q.series {
		s.closeWriter()
	}
	q.tidy(true)
	if frames := q.Stats().InMemory; frames > 0 {
		return fmt.Errorf("%d frames could not be written to the queue: %w", frames, q.writeErr)
	}
	return nil
}

func (q *Queue) run() {
	defer close(q.stopped)
	tick := time.NewTicker(tidyInterval)
	defer tick.Stop()
	var due <-chan time.Time
	for {
		saveLedger := false
		select {
		case <-q.stop:
			return
		case <-q.intake.waiting:
			if due == nil {
				due = time.After(commitDelay)
			}
			continue
		case <-due:
		case <-q.intake.full:
		case <-tick.C:
			saveLedger = true
		}
		due = nil
		q.commit()
		q.tidy(saveLedger)
	}
}

// commit writes and syncs all that was added, and offers it for delivery.
func (q *Queue) commit() {
	q.committing.Lock()
	defer q.committing.Unlock()
	q.mu.Lock()
	defer q.mu.Unlock()
	added := q.intake.drain()
	added[derivedSeries], q.gaps = append(added[derivedSeries], q.gaps...), nil
	var failure error
	var grown int64
	for i, s := range q.series {
		written, err := s.flush(added[i], q.dir, q.closeAt(), &q.mu)
		if grown += written; errors.Is(err, syscall.ENOSPC) {
			grown += int64(added[i].size())
		}
		if i != localSeries {
			q.addedBytes += written
		}
		failure = cmp.Or(failure, err)
		q.ledgerIsStale = q.ledgerIsStale || len(added[i]) > 0
	}
	if len(q.series[derivedSeries].unwritten) == 0 && len(q.gaps) == 0 && len(q.unreported) > 0 {
		q.unreported, q.ledgerIsStale = nil, true
	}
	q.noteWriteError(failure)
	q.boundUnwritten()
	q.makeRoom(grown)
	q.publish()
}

func (q *Queue) noteWriteError(err error) {
	if err != nil && q.writeErr == nil {
		q.log.Error("the queue's disk cannot be written; frames wait in memory and are still uploaded", "error", err)
	} else if err == nil && q.writeErr != nil {
		q.log.Info("the queue's disk is written again")
	}
	if q.writeErr = err; err != nil {
		q.lastFailure.Store(new(err))
	}
}

// tidy deletes the files that are done with. The ledger goes first, or they would look lost.
func (q *Queue) tidy(saveLedger bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.doomed
	q.doomed = nil
	for _, s := range q.series {
		for _, f := range s.removeFinishedFiles() {
			done, q.owed = append(done, f), q.owed-f.size
		}
	}
	if len(done) == 0 && (!saveLedger || !q.ledgerIsStale) {
		return
	}
	err := q.saveLedger()
	for _, f := range done {
		_ = os.Remove(f.path) // the next start tries again
	}
	if err != nil && len(done) > 0 {
		_ = q.saveLedger() // a full disk has room now
	}
	q.publish()
}

// publish updates the statistics and wakes those who wait in Take.
func (q *Queue) publish() {
	stats := Stats{DiskBytes: q.diskBytes(), AddedBytes: q.addedBytes, RoomBytes: max(q.roomBytes, 0), NearlyFull: q.roomBytes < pressedFiles*q.closeAt()}
	if raw := q.series[rawSeries]; len(raw.files) > 0 && raw.Settled.count() < raw.Next {
		stats.Oldest = time.UnixMilli(raw.files[min(raw.fileAt(raw.Settled.nextOutside(0).First), len(raw.files)-1)].From).UTC()
	}
	for _, s := range []*series{q.series[rawSeries], q.series[derivedSeries]} {
		var inMemory uint64
		if len(s.unwritten) > 0 {
			inMemory = s.Settled.outside(span{s.unwritten[0].First, s.Next}).count()
		}
		settled := s.Settled.count()
		stats.Accepted += s.Next - inMemory
		stats.Delivered += settled - s.Dropped
		stats.Queued += s.Next - inMemory - settled
		stats.Dropped += s.Dropped
		stats.InMemory += inMemory
	}
	if err := errors.Join(q.writeErr, q.readErr); err != nil {
		stats.DiskError = err.Error()
	}
	q.stats.Store(&stats)
	close(q.changed)
	q.changed = make(chan struct{})
}
