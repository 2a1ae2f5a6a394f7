package api

import "time"

// The paths of the fleet and its health.
const (
	ReportsPath = "/v1/reports"
	FleetPath   = "/v1/fleet"
	LabelsPath  = "/v1/fleet/labels"
	RevokePath  = "/v1/fleet/revoke"
	MovePath    = "/v1/fleet/move"
	LogsPath    = "/v1/fleet/logs"
	TokensPath  = "/v1/tokens"
	// RevokeTokenPath takes a TokenInfo with only its name.
	RevokeTokenPath = "/v1/tokens/revoke"
	HealthPath      = "/healthz"
	MetricsPath     = "/metrics"
)

const (
	// ReportInterval is the longest that a station in touch goes without a report.
	ReportInterval = time.Minute
	// MaxReportBytes has room for thousands of tasks.
	MaxReportBytes = 1 << 20
	// MaxLogLines of each station are kept.
	MaxLogLines = 300
	// MaxLogLineBytes is where a line is cut.
	MaxLogLineBytes = 600
)

// Problem is a named condition that needs attention, or may.
type Problem struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// Report is what a station says of itself.
type Report struct {
	Station string `json:"station"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version"`
	// Platform is like linux/arm64.
	Platform      string  `json:"platform"`
	UptimeSeconds float64 `json:"uptime_s"`
	// Center is the HOST:PORT that the station uses.
	Center    string           `json:"center"`
	Queue     QueueReport      `json:"queue"`
	Clock     ClockReport      `json:"clock"`
	Receivers []ReceiverReport `json:"receivers"`
	Problems  []Problem        `json:"problems"`
	// Log holds the lines since the last report that was answered, oldest first.
	Log []LogLine `json:"log,omitempty"`
}

// QueueReport counts frames over the life of a station's data folder.
type QueueReport struct {
	Accepted  uint64 `json:"accepted"`
	Delivered uint64 `json:"delivered"`
	Queued    uint64 `json:"queued"`
	Dropped   uint64 `json:"dropped"`
	DiskBytes int64  `json:"disk_bytes"`
	RoomBytes int64  `json:"room_bytes"`
	// BytesPerSecond is how fast frames have lately come in, and so how fast an outage fills the room.
	BytesPerSecond float64 `json:"bytes_per_s"`
}

// ClockReport is the quality of a station's time.
type ClockReport struct {
	Source            string  `json:"source"`
	UncertaintyMillis float64 `json:"uncertainty_ms"`
	// SystemOffsetMillis is how far the station's system clock is ahead. Frames do not suffer from it.
	SystemOffsetMillis float64 `json:"system_offset_ms"`
}

// ReceiverReport is one receiver and its tasks.
type ReceiverReport struct {
	Name    string       `json:"name"`
	Address string       `json:"address"`
	Device  string       `json:"device,omitempty"`
	Tasks   []TaskReport `json:"tasks"`
}

// TaskReport is one task's state.
type TaskReport struct {
	Name     string `json:"name"`
	Function string `json:"function"`
	State    string `json:"state"`
}

// LogLine is a line of a station's log.
type LogLine struct {
	// Run is drawn at each start and Number counts from 1, so that a line sent twice is kept once.
	Run    uint32    `json:"run"`
	Number uint64    `json:"number"`
	Time   time.Time `json:"time"`
	Level  string    `json:"level"`
	Text   string    `json:"text"`
}

// ReportReply tells a station where else its center is. It trusts no address until the center has proved itself there.
type ReportReply struct {
	// MoveTo is the HOST:PORT to prefer, and Addresses are those to fall back on.
	MoveTo    string   `json:"move_to,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
}

// Targets names stations: by id, by a label, or all. Exactly one of the three is given.
type Targets struct {
	Stations []string `json:"stations,omitempty"`
	Group    string   `json:"group,omitempty"`
	All      bool     `json:"all,omitempty"`
}

// Changed lists the stations that a request applied to.
type Changed struct {
	Stations []string `json:"stations"`
}

// LabelRequest changes stations' labels.
type LabelRequest struct {
	Targets
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// RevokeRequest shuts a station's credentials and codes out or, with Undo, lets those of the last revocation in again.
type RevokeRequest struct {
	Station string `json:"station"`
	Undo    bool   `json:"undo,omitempty"`
}

// MoveRequest asks stations to prefer another address of their center.
type MoveRequest struct {
	Targets
	Address string `json:"address"`
}

// StationHealth is all that the center knows of a station's state.
type StationHealth struct {
	Station  string    `json:"station"`
	Labels   []string  `json:"labels"`
	Health   string    `json:"health"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// FullInSeconds is how long from now until the queue drops frames, if nothing is delivered.
	FullInSeconds *float64    `json:"full_in_s,omitempty"`
	Config        ConfigState `json:"config"`
	// Problems are the station's own, and those that only the center can see.
	Problems []Problem `json:"problems"`
	// Report is the last, which came at Reported.
	Report   *Report   `json:"report,omitempty"`
	Reported time.Time `json:"reported,omitzero"`
}

// The roles of a token.
const (
	RoleAdmin = "admin"
	RoleRead  = "read"
)

// TokenInfo describes a named token. The token itself is shown once, when it is made.
type TokenInfo struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	// Group, if set, is the label of the only stations that the token reaches.
	Group     string    `json:"group,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	CreatedBy string    `json:"created_by,omitempty"`
	Revoked   time.Time `json:"revoked,omitzero"`
	Token     string    `json:"token,omitempty"`
}
