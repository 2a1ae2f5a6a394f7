// Package drivers is the contract between the agent and the instruments. Each
// protocol has a package below this one, with its simulator beside it.
package drivers

import (
	"context"
	"errors"
	"log/slog"

	"rfgate/internal/frame"
)

// Endpoint says how to reach a receiver.
type Endpoint struct {
	// Address is as the technician typed it, such as rmtp://192.0.2.5:5150.
	Address        string
	User, Password string
	// Model overrides what the instrument says that it is.
	Model string
	// Log is never nil, and already names the receiver.
	Log *slog.Logger
}

// Driver makes a Receiver. It checks the endpoint and touches no instrument, so
// that a configuration can be checked anywhere.
type Driver func(Endpoint) (Receiver, error)

// Receiver is one instrument, used by one goroutine at a time.
type Receiver interface {
	// Check says, without touching the instrument, why it cannot run a task.
	Check(task Task) error

	// Measure connects if need be, sets the task up and hands every measurement
	// to emit, until ctx ends, emit returns an error or the instrument fails. It
	// returns that error, never nil, and may then be called again. No wait for
	// the instrument is endless. A sweep cut short by ctx is not emitted; one cut
	// short by a lost packet or link is, with the rest of its bins missing.
	Measure(ctx context.Context, task Task, emit Emit) error

	// Close lets go of the instrument. A later Measure connects again.
	Close() error
}

// Emit takes a measurement. It keeps none of the content's slices, so a driver can reuse them.
type Emit func(*Measurement) error

// Measurement is one whole result: a sweep that came in ten packets is one.
type Measurement struct {
	Type frame.DataType
	// Setup is never changed once emitted. Measurements taken alike share the
	// pointer, which spares the agent from encoding it again.
	Setup *Setup
	// Content leaves its Clock to the agent.
	frame.Content
}

// Setup is what the instrument reported about itself and its settings.
type Setup struct {
	Device, Antenna string
	frame.Settings
}

// Task is what to measure. Frequencies are in Hz, and a zero value leaves the
// choice to the driver or the instrument.
type Task struct {
	Function frame.Function

	// Station, Center and Priority say who asks, where the protocol wants to know.
	Station, Center string
	Priority        int

	StartHz, StopHz, StepHz float64
	IFBWHz, RBWHz           float64
	// Detector is peak, average, rms, sample or quasi-peak.
	Detector string
	// Polarization is horizontal, vertical or circular.
	Polarization string
}

// Errors that a driver wraps, to tell the agent what kind of trouble it met.
// Any other error is taken for a fault of the link.
var (
	// ErrRefused means that the instrument rejects the task or the login, and
	// will again until someone changes something.
	ErrRefused = errors.New("refused")
	// ErrBusy means that someone else has the instrument for now.
	ErrBusy = errors.New("busy")
)
