package api

import "time"

// ConfigPollPath is where a station waits for its pushed configuration.
const ConfigPollPath = "/v1/config/poll"

// ConfigPollTime is how long the center holds a poll. It is under the minute after which some NATs forget a connection.
const ConfigPollTime = 50 * time.Second

// The states of a pushed configuration at one station.
const (
	// ConfigNone means that nothing was ever pushed.
	ConfigNone    = "none"
	ConfigPending = "pending"
	ConfigApplied = "applied"
	// ConfigUntried is applied, but with a task that could not be tried yet.
	ConfigUntried  = "applied, untried"
	ConfigRejected = "rejected"
)

// ConfigState is how the last push fared at a station.
type ConfigState struct {
	State    string `json:"state"`
	Revision uint64 `json:"revision,omitempty"`
	// Running is the revision in force, or 0 for station.toml alone.
	Running uint64 `json:"running,omitempty"`
	// Reason says why it was rejected, or what is untried.
	Reason string `json:"reason,omitempty"`
}

// ConfigPoll says how the last push that a station got has fared, and waits for another. A station
// polls anew whenever that changes. Its state is ConfigPending during a trial.
type ConfigPoll struct {
	Station string `json:"station"`
	// Push is that of the last ConfigOffer, or empty if there was none.
	Push string `json:"push,omitempty"`
	ConfigState
}

// ConfigOffer answers a poll. It is empty if the station has what it should.
type ConfigOffer struct {
	// Push is drawn at random for each push, since a center restored from a backup uses revisions again.
	Push     string `json:"push,omitempty"`
	Revision uint64 `json:"revision,omitempty"`
	// Text is the pushed file. If it is empty, the station goes back to station.toml alone.
	Text string `json:"text,omitempty"`
}
