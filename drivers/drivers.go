// Package drivers is the contract between the agent and the instruments. Each
// protocol has a package below this one, with its simulator beside it.
package drivers

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"rfgate/internal/frame"
)

// Endpoint says how to reach a receiver.
type Endpoint struct {
	// Address is as the technician typed it, such as rmtp://192.0.2.5:5150.
	Address        string
	User, Password string
	// Model overrides what the instrument says that it is.
	Model string
	// ProfileDir holds the technician's own instrument profiles. It may be empty, or not exist.
	ProfileDir string
	// StateDir is this receiver's own folder, which may not exist yet, for what must be
	// put back on the instrument after a crash. If it is empty, nothing is kept on disk.
	StateDir string
	// YieldFor is how long an operator must leave the instrument alone before it is used again.
	YieldFor time.Duration
	// Zone, which may be nil, is that of the times in files that name none. BaseDir is where a relative path starts.
	Zone    *time.Location
	BaseDir string

	// Log is never nil, and already names the receiver.
	Log *slog.Logger
	// Trace, if set, is shown all that crosses the link, with passwords masked,
	// perhaps from several goroutines. It keeps no data.
	Trace func(sent bool, data []byte)
	// Skipped, if set, is told of bytes from the instrument that made no sense.
	Skipped func(bytes int)
	// Trouble, if set, is told of a fault that Measure waits out, and given nil once that is over.
	Trouble func(error)
	// Queue, if set, is where the emitted measurements go.
	Queue Queue
}

// Queue matters to a receiver whose measurements can wait, and can be had again.
type Queue interface {
	// Full reports whether more measurements would push older ones out.
	Full() bool
	// Sync returns nil once all that was emitted would outlast a power cut.
	Sync() error
}

// ReadsFiles reports whether an address makes the agent read, and upload, files of its own computer.
func ReadsFiles(address string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(address)), "file:")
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
	// The instrument may stay set up afterwards, for the next call or Close.
	Measure(ctx context.Context, task Task, emit Emit) error

	// Close puts back what Measure changed, unless an operator has taken over, and
	// lets go of the instrument, all within seconds. A later Measure connects again.
	// It also finishes what a failed Close, or a record in StateDir, leaves owed.
	// If nothing is owed, it does not connect.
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
	// Recorded is nil unless the measurement was read from a file.
	Recorded *Recorded
}

// Recorded is what a file says in place of the agent's clock and the task.
type Recorded struct {
	Time           time.Time
	Function       frame.Function
	OrderingCenter string
	// Sequence tells apart the measurements of one setup and time, and is the same at every reading.
	Sequence uint64
	// Fresh means that it was written just now, and is not part of a backlog.
	Fresh bool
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

	// StartHz and StopHz are the range of FSCAN, WB_FQ and WB_DF.
	StartHz, StopHz, StepHz float64
	// FrequencyHz is that of FIXFQ, IF_FQ, FIXDF and IF_DF, and SpanHz the width of an IF spectrum.
	FrequencyHz, SpanHz float64
	// FrequenciesHz are those of MSCAN. None repeats.
	FrequenciesHz []float64

	IFBWHz, RBWHz, DFBWHz float64
	// Detector is peak, average, rms, sample or quasi-peak.
	Detector string
	// Polarization is horizontal, vertical or circular.
	Polarization string
	// Demodulation is FM, AM, PM, LSB, USB, SSB or CW.
	Demodulation string
	// AttenuationDB and SquelchDB, which is in dBµV, are nil unless given.
	AttenuationDB, SquelchDB *float64
	// Integration is the time behind one reading or bearing.
	Integration time.Duration
	// DFMode is normal, continuous or gate.
	DFMode string

	// Audio asks for the demodulated sound, and Modulation for the kind of modulation to be recognised.
	Audio, Modulation bool
	// Channels are listened to within WB_FQ or WB_DF.
	Channels []Channel
}

// Channel is a narrowband channel of a wideband task.
type Channel struct {
	Name                        string
	FrequencyHz, SpanHz, IFBWHz float64
	Demodulation                string
	Audio                       bool
}

// The readings that several instruments give, so that each has one name.
var (
	ReadingLevel         = frame.Reading{Name: "level", Unit: string(frame.DBMicrovolt)}
	ReadingFieldStrength = frame.Reading{Name: "field_strength", Unit: string(frame.DBMicrovoltPerMetre)}
	ReadingOffset        = frame.Reading{Name: "frequency_offset", Unit: "Hz"}
	ReadingAzimuth       = frame.Reading{Name: "azimuth", Unit: "deg"}
	ReadingElevation     = frame.Reading{Name: "elevation", Unit: "deg"}
	ReadingCompass       = frame.Reading{Name: "compass", Unit: "deg"}
	// ReadingQuality is that of a bearing, on the receiver's own scale.
	ReadingQuality = frame.Reading{Name: "quality"}
)

// Errors that a driver wraps, to tell the agent what kind of trouble it met.
// Any other error is taken for a fault of the link.
var (
	// ErrRefused means that the instrument rejects the task or the login, and
	// will again until someone changes something.
	ErrRefused = errors.New("refused")
	// ErrBusy means that someone else has the instrument for now.
	ErrBusy = errors.New("busy")
)
