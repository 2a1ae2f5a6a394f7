// Package rmtpsim is a simulated RMTP 01.01 server, 2008 edition. It shares no
// code with the driver, so that each checks the other.
package rmtpsim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"rfgate/drivers/link/accept"
	"rfgate/drivers/scene"
	"rfgate/internal/frame"
)

const (
	// defaultPacketPoints keeps a frame under the 10K that the protocol allows.
	defaultPacketPoints = 4096
	// maxPayloadBytes is what a frame's 16-bit length leaves.
	maxPayloadBytes = 0xffff - 12
	// MaxPacketPoints is as many levels as fit a frame.
	MaxPacketPoints = (maxPayloadBytes - 8) / 2
)

// Server is one simulated receiver. Its fields must not change while it serves.
type Server struct {
	Source scene.Source
	// Interval is the time from one sweep to the next; 0 is as fast as the client reads.
	Interval time.Duration
	// PacketPoints is the most points in a frame; 0 keeps frames under 10K.
	PacketPoints int
	// User, if set, makes clients log in.
	User, Password string

	// Device and Antenna are the names that it reports, with defaults.
	Device, Antenna string
	// FieldStrength reports dBµV/m instead of dBµV.
	FieldStrength bool
	// HeldBy is a center that has the receiver, and keeps it from all but those above HeldPriority.
	HeldBy       string
	HeldPriority int
	// Azimuth, if set, gives the bearing of a fixed frequency, which otherwise never moves.
	Azimuth func(at time.Time) float64
	// Position, if set, is sent at the start of each measurement and answers GPSLA.
	Position *frame.Position
	// States gives stations a state for QSTAT other than 0, normal: 1 is off, and 2 unknown.
	States map[string]byte
	// Now gives the time of each sweep and each other frame; nil is the local clock.
	Now func() time.Time
	// Heard, if set, is told each line from a client, login included.
	Heard func(line string)

	Quirks Quirks
	// Fault, if set, is given each data frame, with its place on the connection
	// counted from 0. It returns what to send instead, and whether to hang up then.
	Fault func(sweep, packet int, frame []byte) (send []byte, hangUp bool)
}

// Quirks are ways in which real servers depart from the specification.
type Quirks struct {
	// LowerCaseLogin accepts a login with +ok.
	LowerCaseLogin bool
	// Mute answers neither RSTOP nor an unknown command.
	Mute bool
	// UnframedFailure answers an unknown command with a bare line.
	UnframedFailure bool
	// CloseOnFailure hangs up after a FAILURE.
	CloseOnFailure bool
	// IgnoreUnits reads each number in its key's usual unit, whatever the suffix.
	IgnoreUnits bool
	// EchoParameters reports the PARAM line in upper case as the device parameters.
	EchoParameters bool
	// LooseText puts a space after Info: and a line feed after a result.
	LooseText bool
	// NeedsComma overlooks a polarization, dfmode or integrationtime that ends the line.
	NeedsComma bool
	// UTF8 is the encoding of text instead of GBK.
	UTF8 bool
	// OneCommandPerRead takes each TCP read for one command, and loses any that follow in it.
	OneCommandPerRead bool
	// NoPositionData answers GPSLA with a result and nothing more.
	NoPositionData bool
	// WholeSweeps puts as much of a sweep in a frame as fits, even above 10K.
	WholeSweeps bool
	// StraySpaces puts a space after the colons of the greeting, the login reply and results.
	StraySpaces bool
	// NoAlter takes ALTER for an unknown command.
	NoAlter bool
	// AlterReports follows an ALTER with device parameters, which the specification does not promise.
	AlterReports bool
	// SilentPreemption hangs up on a pre-empted client without saying why.
	SilentPreemption bool
}

// Serve answers clients until ctx ends, and then returns nil. Before any return
// it closes ln and every connection.
func (s *Server) Serve(ctx context.Context, ln net.Listener) error {
	defer ln.Close()
	switch {
	case s.Source == nil:
		return errors.New("the simulator has no source of sweeps; give it one")
	case s.PacketPoints < 0 || s.PacketPoints > MaxPacketPoints:
		return fmt.Errorf("a frame cannot hold %d points; use 1 to %d", s.PacketPoints, MaxPacketPoints)
	}
	receiver := &arbiter{}
	return accept.Each(ctx, ln, func(ctx context.Context, conn net.Conn) {
		(&client{Server: s, conn: conn, receiver: receiver}).serve(ctx)
	})
}

func (s *Server) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}
