package eb200

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/drivers"
)

// giveWay leaves the receiver to an operator, with their memories and without our slot.
func (r *receiver) giveWay(ctx context.Context, what string) error {
	r.ours = nil
	busy := r.yield.Begin(what)
	ctx, cancel := context.WithTimeout(ctx, r.timeToRestore())
	defer cancel()
	r.journal.noteOperator()
	if err := r.handBack(ctx); err != nil {
		r.endpoint.Log.Warn("could not yet give back the receiver's memories or stream slot", "error", err)
	}
	return busy
}

func (r *receiver) timeToRestore() time.Duration {
	return restoreTime + time.Duration(len(r.journal.Memories))*memoryWriteTime
}

func (r *receiver) handBack(ctx context.Context) error {
	if err := r.stopStream(ctx); err != nil {
		return err
	}
	if err := r.freeOldSlots(ctx); err != nil {
		return err
	}
	return r.giveBackMemories(ctx)
}

// giveBackMemories stops a scan only if the receiver insists, since it may be an operator's.
func (r *receiver) giveBackMemories(ctx context.Context) error {
	if err := r.returnMemories(ctx); !errors.Is(err, drivers.ErrRefused) {
		return err
	}
	if _, err := r.Set(ctx, "ABOR"); err != nil {
		return err
	}
	return r.returnMemories(ctx)
}

func (r *receiver) Close() (err error) {
	if r.owes() {
		// If this fails, inUse stays set, so that the next connection finishes the job.
		if err = r.restore(); err != nil {
			err = fmt.Errorf("could not put the receiver back as it was found: %w", err)
		}
		r.inUse, r.closeFailed = r.inUse && err != nil, err != nil
	}
	r.position, r.locatedAt = nil, time.Time{}
	r.closeStream()
	return errors.Join(err, r.Client.Close())
}

func (r *receiver) owes() bool {
	if r.journal == nil {
		return Owed(r.endpoint.StateDir)
	}
	return r.inUse || r.journal.owes()
}

func (r *receiver) restore() error {
	unwatched := !r.inUse || r.closeFailed
	if unwatched {
		ctx, cancel := context.WithTimeout(context.Background(), restoreTime)
		defer cancel()
		if err := r.identify(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.timeToRestore())
	defer cancel()
	if r.journal.Found == nil {
		return r.handBack(ctx)
	}
	now, err := r.review(ctx)
	if err != nil {
		return err
	}
	if identity, err := r.Identify(ctx); err != nil || identity != r.identity {
		return cmp.Or(err, errors.New("another receiver now answers at its address"))
	}
	if change := r.ours.changeTo(now); change != "" {
		_ = r.giveWay(ctx, change) // the next Measure reports it
		return r.handBack(ctx)
	}
	if unwatched && r.ours == nil && !r.journal.explains(now) {
		r.journal.forgetSettings() // they are an operator's
		return r.handBack(ctx)
	}
	if _, err := r.Set(ctx, "ABOR"); err != nil {
		return err
	}
	if err := r.handBack(ctx); err != nil {
		return err
	}
	r.ours = nil
	// Stopping a scan leaves the receiver wherever it had got to.
	if now, err = r.read(ctx); err != nil {
		return err
	}
	if now, _, err = r.tune(ctx, now, r.journal.Found); err != nil {
		return err
	}
	if change := r.journal.Found.changeTo(now); change != "" {
		r.endpoint.Log.Warn("the receiver did not take a setting back", "change", change)
	}
	r.journal.forgetSettings()
	return nil
}
