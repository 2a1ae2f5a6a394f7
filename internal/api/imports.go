package api

import (
	"encoding/json"
	"time"
)

// The paths that an import uses beside ImportPath.
const (
	ImportProgressPath = "/v1/import/progress"
	ImportCountPath    = "/v1/import/count"
)

// ImportProgress is how far an import got. The center keeps it with the frames that it speaks of.
type ImportProgress struct {
	// Import is a digest of what is imported, and how.
	Import string `json:"import"`
	// State is the importer's own. A request with none only asks, unless it is Finished.
	State    json.RawMessage `json:"state,omitempty"`
	Finished bool            `json:"finished,omitempty"`
}

// ImportCount asks for, and reports on, the statistics of imported frames. It is repeated until no days are left.
type ImportCount struct {
	// Before leaves out what arrived later, so that another import does not hold this one up. At first it is zero.
	Before   time.Time `json:"before,omitzero"`
	DaysLeft int       `json:"days_left"`
}
