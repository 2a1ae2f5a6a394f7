package eb200

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame/levels"
)

const (
	// Nothing is emitted until the settings have been read after it. minCheckGap bounds the
	// load of that on the receiver, and is also about how late a measurement may be emitted.
	minCheckGap = 100 * time.Millisecond
	// maxCheckGap is how soon an operator is noticed during a slow sweep.
	maxCheckGap = 500 * time.Millisecond
)

// listen emits the stream's measurements until something ends the task.
func (r *receiver) listen(ctx context.Context, d *decoder, emit drivers.Emit) error {
	patience := time.Duration(r.model.SilenceMs)*time.Millisecond + 2*r.integration(d.task)
	ticker := time.NewTicker(minCheckGap / 4)
	defer ticker.Stop()
	var checkedAt time.Time
	heardAt, heard := time.Now(), 0
	for {
		var failure error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if d.used != heard {
				heardAt, heard = time.Now(), d.used
			} else if checkedAt.Sub(heardAt) > patience && (len(r.stream.datagrams) == 0 || time.Since(heardAt) > 2*patience) {
				failure = r.silence(d, patience)
			}
		case datagram, open := <-r.stream.datagrams:
			if !open {
				failure = fmt.Errorf("the data stream from %s ended: %w", r.address.link, r.stream.err)
				break
			}
			failure = d.take(datagram)
			r.stream.recycle(datagram)
		}
		if errors.Is(failure, errOtherSettings) {
			return r.giveWay(ctx, failure.Error())
		}
		since := time.Since(checkedAt)
		if failure == nil && since < maxCheckGap && (len(d.held) == 0 || since < minCheckGap) && d.heldValues < levels.MaxPoints {
			continue
		}
		if err := r.release(ctx, d, emit, failure != nil); err != nil {
			return err
		}
		if checkedAt = time.Now(); failure != nil {
			return failure
		}
	}
}

// integration is the measuring time in force, which may be the operator's.
func (r *receiver) integration(task drivers.Task) time.Duration {
	header := setTime
	if isDF(task.Function) {
		header = setDFTime
	}
	if seconds := r.ours.number(header); seconds > 0 && seconds <= maxIntegration.Seconds() {
		return time.Duration(seconds * float64(time.Second))
	}
	return 0
}

// release checks the settings, and emits what was taken with them. At the last, that includes an unfinished sweep.
func (r *receiver) release(ctx context.Context, d *decoder, emit drivers.Emit, last bool) error {
	now, err := r.read(ctx)
	if err == nil {
		if change := r.ours.changeTo(now); change != "" {
			return r.giveWay(ctx, change)
		}
		d.sweep.confirm()
		if last {
			d.flushAudio()
		}
	} else {
		d.drop() // nobody can now say how these were taken
	}
	if last || err != nil {
		d.sweep.abandon()
	}
	defer d.drop()
	for i := range d.held {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := emit(&d.held[i]); err != nil {
			return err
		}
	}
	if err != nil || last {
		return err
	}
	return r.emitPosition(ctx, emit)
}

func (r *receiver) emitPosition(ctx context.Context, emit drivers.Emit) error {
	position, err := r.locate(ctx)
	if position == nil {
		return err
	}
	return emit(position)
}

func (r *receiver) silence(d *decoder, patience time.Duration) error {
	s := r.stream.slot
	switch {
	case d.used == 0 && d.unusable > 0:
		return fmt.Errorf("for %s the receiver has sent only data that does not fit its settings; check model", patience)
	case s.Transport == tcp:
		return fmt.Errorf("no data for %s on TCP port %d; check the firewall, or add ?stream=udp to the address to use a UDP port", patience, r.address.port+tcpStreamPortOffset)
	}
	return fmt.Errorf("no data for %s on UDP port %d of %s; let the receiver's UDP through the firewall (?udp_port=N in the address fixes the port)", patience, s.Port, s.Host)
}
