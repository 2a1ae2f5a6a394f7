// Package importer takes a source's records to a center, as frames.
package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"rfgate/drivers/source"
	"rfgate/internal/api"
	"rfgate/internal/frame"
)

const (
	// batchesInFlight keep the center busy while the source is read.
	batchesInFlight = 3
	// checkpointInterval bounds what is sent again after an interruption.
	checkpointInterval = time.Second
	// patience outlasts a restart of the center or of a region server.
	patience = 2 * time.Minute
)

// Counts is what became of a source, with any interrupted runs before this one.
type Counts struct {
	Frames  int64 `json:"frames"`
	Skipped int64 `json:"skipped"`
	// First and Last are the times of frames, in Unix ms.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// Add counts another source's frames too.
func (c *Counts) Add(other Counts) {
	if c.Frames == 0 {
		c.First, c.Last = other.First, other.Last
	} else if other.Frames > 0 {
		c.First, c.Last = min(c.First, other.First), max(c.Last, other.Last)
	}
	c.Frames, c.Skipped = c.Frames+other.Frames, c.Skipped+other.Skipped
}

// state is what the center keeps of an import that has not ended.
type state struct {
	Position string `json:"position"`
	Counts
}

// Display is told how an import goes, by one goroutine at a time.
type Display interface {
	// Line stays, while a Status may replace the one before.
	Line(text string)
	Status(text string)
}

// Import is one source on its way to a center.
type Import struct {
	Source source.Source
	// Name is the same for the same source and options, and finds an interrupted run.
	Name    string
	Labels  Labels
	Client  *api.Client
	Display Display
}

type run struct {
	Import
	ctx          context.Context
	framer       *framer
	batch        *batch
	checkpointAt time.Time
	resumable    state
	counts       Counts
	skips        skips

	// idle holds the batches that are neither being filled nor on their way.
	idle    chan *batch
	sending sync.WaitGroup
	mu      sync.Mutex // guards what the senders leave
	failure error
	refused []refusal
}

// Run stores the source's frames. It may be run again at any time, and then goes on where it was cut off.
func (i Import) Run(ctx context.Context) (Counts, error) {
	r := &run{Import: i, ctx: ctx, framer: newFramer(i.Labels), batch: &batch{}, idle: make(chan *batch, batchesInFlight+1)}
	r.skips.display = i.Display
	for range batchesInFlight {
		r.idle <- &batch{}
	}
	progress := api.ImportProgress{Import: i.Name}
	if err := i.Client.Call(ctx, api.ImportProgressPath, progress, &progress); err != nil {
		return Counts{}, err
	}
	if json.Unmarshal(progress.State, &r.resumable) != nil {
		r.resumable = state{}
	}
	r.checkpointAt = time.Now().Add(checkpointInterval)
	// What was read before a fault is good, and is stored all the same.
	readErr := i.Source.Read(ctx, r.resumable.Position, r)
	if err := r.drain(); err != nil {
		return r.resumable.Counts, err
	} else if readErr != nil {
		return r.counts, readErr
	}
	return r.counts, r.call(api.ImportProgressPath, api.ImportProgress{Import: i.Name, Finished: true}, &progress)
}

func (r *run) Began(resumed bool) {
	if !resumed {
		r.resumable = state{}
		return
	}
	r.counts = r.resumable.Counts
	r.Display.Line(fmt.Sprintf("Resuming after the %d frames that an interrupted run stored.", r.counts.Frames))
}

func (r *run) Note(text string) {
	r.skips.flush()
	r.Display.Line(text)
}

func (r *run) Skip(where string, why error) error {
	r.counts.Skipped++
	r.skips.add(where, why.Error())
	return nil
}

func (r *run) Put(record *source.Record) error {
	f, content, err := r.framer.frameOf(record)
	if err != nil {
		return err
	}
	r.batch.addContent(f, content)
	return r.added(f)
}

func (r *run) PutFrames(frames []frame.Frame) (err error) {
	for _, f := range frames {
		if f, err = r.framer.relabel(f); err == nil {
			f.Data = append([]byte{}, f.Data...) // never nil, which would mean that it is yet to be made
			r.batch.addFrame(f)
			err = r.added(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) added(f frame.Frame) error {
	r.skips.parted = true
	r.counts.Add(Counts{Frames: 1, First: f.UnixMilli, Last: f.UnixMilli})
	if r.batch.full() {
		return r.send()
	}
	return nil
}

func (r *run) Reached(done float64, position func() string) error {
	if time.Until(r.checkpointAt) > 0 {
		return nil
	}
	if err := r.drain(); err != nil {
		return err
	}
	r.resumable, r.checkpointAt = state{position(), r.counts}, time.Now().Add(checkpointInterval)
	saved, _ := json.Marshal(r.resumable)
	if err := r.call(api.ImportProgressPath, api.ImportProgress{Import: r.Name, State: saved}, &api.ImportProgress{}); err != nil {
		return err
	}
	status := fmt.Sprintf("%d frames stored, %d skipped", r.counts.Frames, r.counts.Skipped)
	if done >= 0 {
		status = fmt.Sprintf("%.0f%%: %s", 100*done, status)
	}
	r.Display.Status(status)
	return nil
}

// send starts the batch on its way, and returns the failure of any before it.
func (r *run) send() error {
	if len(r.batch.frames) > 0 {
		full := r.batch
		r.batch = <-r.idle
		r.sending.Go(func() {
			defer func() { full.reset(); r.idle <- full }()
			var receipt api.Receipt
			var err error
			encoded, refused := full.encode()
			if encoded != nil {
				err = r.call(api.ImportPath, encoded, &receipt)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.refused = append(append(r.refused, refused...), full.name(receipt.Refused)...); r.failure == nil {
				r.failure = err
			}
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// drain returns once the center has all that was put.
func (r *run) drain() error {
	if r.mu.Lock(); r.failure != nil {
		r.batch.reset()
	}
	r.mu.Unlock()
	_ = r.send() // its failure is read below
	r.sending.Wait()
	for _, refusal := range r.refused {
		r.counts.Frames--
		r.skips.parted = !refusal.follows
		_ = r.Skip(refusal.where, errors.New("it cannot be stored: "+refusal.reason))
	}
	r.refused = nil
	r.skips.flush() // before a position passes them
	return r.failure
}

func (r *run) call(path string, request, reply any) error {
	return r.Client.CallPatiently(r.ctx, path, request, reply, patience)
}

// Count has the center make the statistics of all that was imported so far.
func Count(ctx context.Context, client *api.Client, display Display) error {
	var count api.ImportCount
	for {
		if err := client.CallPatiently(ctx, api.ImportCountPath, count, &count, patience); err != nil || count.DaysLeft == 0 {
			return err
		}
		display.Status(fmt.Sprintf("making statistics: %d days to go", count.DaysLeft))
	}
}
