// Package tinysa drives the tinySA and tinySA Ultra through their text shell.
package tinysa

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
)

// Model is the Endpoint.Model that names this driver.
const Model = "tinysa"

const (
	// replyTimeout is generous, as the shell answers only between redraws of the display.
	replyTimeout = 10 * time.Second
	// detectTimeout is all that an instrument of another kind is kept waiting.
	detectTimeout = time.Second
	// closeTimeout lets the scan under way end, which no command can interrupt.
	closeTimeout = 5 * time.Second
)

// New is the drivers.Driver for a tinySA on a serial port or behind a serial server.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	address, err := link.Parse(endpoint.Address)
	switch {
	case err != nil:
		return nil, err
	case endpoint.User != "" || endpoint.Password != "":
		return nil, errors.New("a tinySA has no login; remove user and password")
	case endpoint.Model != "" && !strings.EqualFold(endpoint.Model, Model):
		return nil, fmt.Errorf("%q is not a model; write model = %q for any tinySA, or remove it", endpoint.Model, Model)
	}
	return &receiver{endpoint: endpoint, address: address, timeout: replyTimeout}, nil
}

// Detect reports whether a tinySA answers at the endpoint. An instrument that
// shows no prompt is sent only an empty line, which SCPI allows and ignores.
func Detect(ctx context.Context, endpoint drivers.Endpoint) (bool, error) {
	address, err := link.Parse(endpoint.Address)
	if err != nil {
		return false, err
	}
	conn, err := link.Open(ctx, address, endpoint.Trace)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	_, err = (&shell{port: conn, timeout: detectTimeout}).greet(ctx)
	if errors.Is(err, link.ErrTimeout) || errors.Is(err, errGarbled) || errors.Is(err, drivers.ErrRefused) {
		return false, nil
	}
	return err == nil, err
}

type receiver struct {
	endpoint drivers.Endpoint
	address  link.Address
	timeout  time.Duration

	// shell is nil while the port is closed.
	shell  *shell
	device string
	// held is nil unless the instrument is paused for us, on this connection.
	held *hold
	// undo outlives a connection, as the battery keeps the settings while the cable is out.
	undo undo
	// leftBy has the state that each plan's scan leaves, and left is the journal's Left.
	leftBy map[plan]string
	left   string
	yield  drivers.Yield
	// noted is what the disk holds, and nil until that has been read.
	noted      *journal
	diskFailed bool

	setups      map[plan]*drivers.Setup
	measurement drivers.Measurement
}

func (r *receiver) Check(task drivers.Task) error {
	_, err := newPlan(task)
	return err
}

func (r *receiver) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	p, err := newPlan(task)
	if err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	for err = r.prepare(ctx, p); err == nil; {
		var measured bool
		if measured, err = r.sweep(ctx, p); measured {
			if emitErr := emit(&r.measurement); emitErr != nil && err == nil {
				return emitErr
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, drivers.ErrRefused):
		// The remedy may be on the front panel, so the instrument is handed back.
		return errors.Join(err, r.Close())
	case !errors.Is(err, drivers.ErrBusy):
		_ = r.disconnect() // err is the cause
	}
	return err
}

func (r *receiver) connect(ctx context.Context) error {
	if r.shell != nil && r.shell.writeFailed {
		_ = r.disconnect() // the link allows nothing else
	}
	if r.shell != nil {
		return nil
	}
	conn, err := link.Open(ctx, r.address, r.endpoint.Trace)
	if err != nil {
		return err
	}
	s := &shell{port: conn, timeout: r.timeout, skipped: r.endpoint.Skipped}
	device, err := s.greet(ctx)
	if err != nil {
		_ = conn.Close()
		return fmt.Errorf("%s: %w", r.address, err)
	}
	if device != r.device {
		r.endpoint.Log.Info("found a tinySA", "identity", device)
	}
	r.shell, r.device = s, device
	return nil
}

func (r *receiver) disconnect() error {
	s := r.shell
	r.shell, r.held = nil, nil
	if s == nil {
		return nil
	}
	return s.port.Close()
}

func (r *receiver) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	var err error
	if r.undo != (undo{}) || r.noted == nil && Owed(r.endpoint.StateDir) {
		if err = r.giveBack(ctx); err != nil {
			err = fmt.Errorf("put back the tinySA's settings: %w", err)
		}
	}
	r.setups = nil
	return errors.Join(err, r.disconnect())
}
