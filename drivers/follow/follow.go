// Package follow makes a receiver of files that another program writes.
//
// Its measurements carry their own time. It saves how far it has read only once they are safe,
// so after a crash it repeats some, at most MaxRepeated, exactly as they were.
package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/backoff"
	"rfgate/internal/durable"
)

const (
	// MaxRepeated is how many measurements are emitted between two saves of the position.
	MaxRepeated = 4096
	// saveInterval spares a flash disk, and keeps the repeats of a slow writer few.
	saveInterval = 10 * time.Second
	// pollInterval is the least wait between two looks. A large folder waits pollShare times as long as its listing takes.
	pollInterval, pollShare = 250 * time.Millisecond, 20
)

type receiver struct {
	endpoint drivers.Endpoint
	place    place
}

// New returns the receiver at file://PATH. It is a drivers.Driver.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	place, err := parseAddress(endpoint.Address, endpoint.BaseDir)
	if err != nil {
		return nil, err
	}
	return &receiver{endpoint, place}, nil
}

// Survey returns the full path that an endpoint names, and fails unless there is a recording.
func Survey(endpoint drivers.Endpoint) (path string, err error) {
	place, err := parseAddress(endpoint.Address, endpoint.BaseDir)
	if err != nil {
		return "", err
	}
	files, err := place.list()
	for _, f := range files {
		t, openErr := openTail(f)
		if t != nil {
			return place.String(), t.file.Close()
		}
		err = errors.Join(err, openErr)
	}
	if err == nil {
		err = noRecording(place)
	}
	return place.String(), err
}

func noRecording(p place) error { return fmt.Errorf("%s holds no recording of a known kind", p) }

// Check implements drivers.Receiver. The files decide what is measured.
func (*receiver) Check(drivers.Task) error { return nil }

// Close implements drivers.Receiver. Files are open only during Measure.
func (*receiver) Close() error { return nil }

// run is one call of Measure.
type run struct {
	*receiver
	ctx  context.Context
	emit drivers.Emit
	// fatal ends it.
	fatal error

	position position
	folder

	// unsaved counts the measurements since the last save, and changed says that there is anything to save.
	unsaved int
	changed bool
	saved   time.Time
	trouble string
}

// Measure implements drivers.Receiver. It outlasts missing and quiet files, and skips a measurement for which emit returns a source.BadRecord.
func (rx *receiver) Measure(ctx context.Context, _ drivers.Task, emit drivers.Emit) error {
	r := &run{receiver: rx, ctx: ctx, emit: emit, saved: time.Now(), folder: folder{tails: map[string]*tail{}, passed: map[string]passed{}}}
	if err := r.position.load(r.endpoint.StateDir); errors.Is(err, durable.ErrDamaged) {
		r.endpoint.Log.Warn("the files are read again from their start, so their statistics will count twice", "error", err)
	} else if err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	for !r.halted() {
		began := time.Now()
		files, err := r.place.list()
		wait := max(pollInterval, pollShare*time.Since(began))
		r.report(r.look(files, err))
		if time.Since(r.saved) >= saveInterval {
			r.saveOrWait()
		}
		if !r.halted() {
			backoff.Sleep(ctx, wait)
		}
	}
	for _, t := range r.tails {
		t.close()
	}
	_ = r.save() // or else the last measurements are repeated
	r.report(nil)
	return r.fatal
}

func (r *run) halted() bool {
	if r.fatal == nil {
		r.fatal = r.ctx.Err()
	}
	return r.fatal != nil
}

// send emits a measurement, once there is room for it and no more than MaxRepeated would be unsaved.
func (r *run) send(m *drivers.Measurement) error {
	if r.unsaved >= MaxRepeated {
		r.saveOrWait()
	}
	for queue := r.endpoint.Queue; queue != nil && queue.Full() && !r.halted(); {
		backoff.Sleep(r.ctx, pollInterval)
	}
	if r.halted() {
		return errStopped
	}
	err := r.emit(m)
	if _, bad := errors.AsType[source.BadRecord](err); !bad {
		r.fatal = err
	}
	r.unsaved, r.changed = r.unsaved+1, true
	return err
}

func (r *run) save() error {
	if !r.changed {
		return nil
	}
	if queue := r.endpoint.Queue; queue != nil {
		if err := queue.Sync(); err != nil {
			return err
		}
	}
	err := r.position.save(r.endpoint.StateDir)
	if err == nil {
		r.unsaved, r.changed, r.saved = 0, false, time.Now()
	}
	return err
}

// saveOrWait reads no further while the disk fails. The files keep what is written meanwhile.
func (r *run) saveOrWait() {
	for err := r.save(); err != nil && !r.halted(); err = r.save() {
		r.report(fmt.Errorf("reading waits until its position can be saved: %w", err))
		backoff.Sleep(r.ctx, 4*pollInterval)
	}
}

func (r *run) report(trouble error) {
	text := ""
	if trouble != nil {
		text = trouble.Error()
	}
	if text == r.trouble {
		return
	}
	if r.trouble = text; trouble != nil {
		r.endpoint.Log.Warn("cannot read recordings; retrying for ever", "error", trouble)
	}
	if r.endpoint.Trouble != nil {
		r.endpoint.Trouble(trouble)
	}
}
