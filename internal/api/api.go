// Package api is what a center and its clients agree on: paths, messages, join
// codes, tokens, and how a center proves who it is.
package api

import (
	"fmt"
	"time"

	"rfgate/internal/frame"
)

// The paths of the center's API.
const (
	JoinPath     = "/v1/join"
	BatchesPath  = "/v1/batches"
	ImportPath   = "/v1/import"
	TimePath     = "/v1/time"
	StationsPath = "/v1/stations"
	FramesPath   = "/v1/frames"
)

// ErrorTrailer carries an error that came after a streamed answer had begun.
const ErrorTrailer = "Rfgate-Error"

// JoinRequest trades a join code, sent as the bearer token, for a credential. The station
// makes the credential itself, so a request whose answer was lost can be repeated.
type JoinRequest struct {
	Station          string `json:"station"`
	CredentialSHA256 []byte `json:"credential_sha256"`
}

// Receipt answers a batch, once the store has it durably.
type Receipt struct {
	Stored  int             `json:"stored"`
	Refused []frame.Refusal `json:"refused,omitempty"`
}

// TimeReply is the center's clock.
type TimeReply struct {
	UnixMicro int64 `json:"unix_us"`
}

// AddStationRequest asks for a join code.
type AddStationRequest struct {
	Station string `json:"station"`
	// Address, if given, is the HOST:PORT at which this station reaches the center.
	Address      string `json:"address,omitempty"`
	ValidSeconds int64  `json:"valid_seconds,omitempty"`
	// Labels are added to those that the station has.
	Labels []string `json:"labels,omitempty"`
}

// AddStationReply holds a join code.
type AddStationReply struct {
	Code      string    `json:"code"`
	Addresses []string  `json:"addresses"`
	Expires   time.Time `json:"expires"`
}

// Error is an answer other than 200.
type Error struct {
	Message    string        `json:"error"`
	Status     int           `json:"-"`
	RetryAfter time.Duration `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with an HTTP status.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}
