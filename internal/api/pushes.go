package api

import "time"

// The paths with which admins push configuration, and see how it fares.
const (
	ConfigPath         = "/v1/config"
	ConfigPushPath     = "/v1/config/push"
	ConfigRollbackPath = "/v1/config/rollback"
	ConfigDiffPath     = "/v1/config/diff"
	ConfigHistoryPath  = "/v1/config/history"
	ConfigStatusPath   = "/v1/config/status"
)

// The ways in which a push ends without having reached a station. Only an Outcome has them.
const (
	// ConfigRefused is the center's own finding that the file has a mistake.
	ConfigRefused = "refused"
	// ConfigStopped follows a rejection by another station.
	ConfigStopped    = "stopped"
	ConfigSuperseded = "superseded"
	ConfigRevoked    = "revoked"
)

// ConfigFile is a file to push or compare, as Text or else as Saved bytes in any encoding that has a BOM.
type ConfigFile struct {
	Name  string `json:"name,omitempty"`
	Text  string `json:"text,omitempty"`
	Saved []byte `json:"saved,omitempty"`
}

// PushRequest replaces the pushed file of some stations.
type PushRequest struct {
	Targets
	ConfigFile
	// Key, if set, makes a request that is sent twice count once.
	Key string `json:"key,omitempty"`
}

// RollbackRequest pushes an earlier text again: that of revision To, none for 0, or else each station's good one before.
type RollbackRequest struct {
	Targets
	To  *uint64 `json:"to,omitempty"`
	Key string  `json:"key,omitempty"`
}

// Pushed answers a push or a rollback.
type Pushed struct {
	Revision uint64   `json:"revision"`
	Stations []string `json:"stations"`
}

// Outcome is how one push has fared at one station.
type Outcome struct {
	Station  string `json:"station"`
	Revision uint64 `json:"revision"`
	State    string `json:"state"`
	Reason   string `json:"reason,omitempty"`
	// Restores is the revision that a rollback brings back, or 0 for station.toml alone.
	Restores *uint64 `json:"restores,omitempty"`
	// At is when the station said so.
	At time.Time `json:"at,omitzero"`
}

// PushRecord is a line of the history.
type PushRecord struct {
	Revision uint64    `json:"revision"`
	At       time.Time `json:"at"`
	By       string    `json:"by"`
	// File is the name of what was pushed, unless this is a Rollback.
	File     string  `json:"file,omitempty"`
	Rollback bool    `json:"rollback,omitempty"`
	To       *uint64 `json:"to,omitempty"`
	Targets  Targets `json:"targets"`
	// States counts the stations in each. Reason is that of the worst.
	States map[string]int `json:"states"`
	Reason string         `json:"reason,omitempty"`
}

// StationConfig is a station's state, and a pushed text with its passwords hidden.
type StationConfig struct {
	Station string      `json:"station"`
	Config  ConfigState `json:"config"`
	// Revision is that of Text. Unknown says that the station runs one of which the center has no record.
	Revision uint64 `json:"revision"`
	Text     string `json:"text"`
	Unknown  bool   `json:"unknown,omitempty"`
}

// DiffRequest compares a file with what its targets run or, given From and To, two revisions. Targets may then be left out.
type DiffRequest struct {
	Targets
	ConfigFile
	From *uint64 `json:"from,omitempty"`
	To   *uint64 `json:"to,omitempty"`
	// Rollback asks instead what a RollbackRequest with these Targets and To would change.
	Rollback bool `json:"rollback,omitempty"`
}

// Difference is a unified diff that holds for some stations. It is empty if nothing differs.
type Difference struct {
	Stations []string `json:"stations"`
	Diff     string   `json:"diff"`
	// Unknown says that the center has no record of what they run, so Diff is from an empty file.
	Unknown bool `json:"unknown,omitempty"`
}

// Differences answers a DiffRequest.
type Differences struct {
	Groups []Difference `json:"groups"`
}
