package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rfgate/internal/frame"
)

// The paths of links between centers, and of backups.
const (
	ForwardPath      = "/v1/forward"
	CentersPath      = "/v1/centers"
	AllowCenterPath  = "/v1/centers/allow"
	RevokeCenterPath = "/v1/centers/revoke"
	JoinCenterPath   = "/v1/centers/join"
	SetLinkPath      = "/v1/centers/set"
	ResendPath       = "/v1/centers/resend"
	LeaveCenterPath  = "/v1/centers/leave"
	BackupPath       = "/v1/backup"
)

// CenterCodePrefix and a center's name stand in a join code where a station's id would.
const CenterCodePrefix = "center:"

// StationPatterns are ids, or beginnings of ids followed by a star. A star alone is every station.
type StationPatterns []string

// Cover reports whether any pattern matches a station.
func (p StationPatterns) Cover(station string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return pattern == station || open && strings.HasPrefix(station, prefix)
	})
}

// Check says what is wrong with the patterns.
func (p StationPatterns) Check() error {
	if len(p) == 0 {
		return errors.New("name the stations: ids, a beginning such as '5101*', or all")
	}
	for _, pattern := range p {
		if err := frame.CheckName(pattern); err != nil {
			return fmt.Errorf("a station: %w", err)
		} else if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			return fmt.Errorf("%q: a star can stand only at the end, as in '5101*'", pattern)
		}
	}
	return nil
}

// SenderRequest adds, changes or revokes a center that sends to this one.
type SenderRequest struct {
	Name     string          `json:"name"`
	Stations StationPatterns `json:"stations,omitempty"`
	// Address and ValidSeconds are as in AddStationRequest.
	Address      string `json:"address,omitempty"`
	ValidSeconds int64  `json:"valid_seconds,omitempty"`
}

// LinkRequest makes or changes a link to a center that this one sends to. What is absent stays as it is.
type LinkRequest struct {
	Name string `json:"name"`
	// Code and Address are for joining.
	Code          string          `json:"code,omitempty"`
	Address       string          `json:"address,omitempty"`
	Raw           *bool           `json:"raw,omitempty"`
	Stations      StationPatterns `json:"stations,omitempty"`
	MaxQueueBytes int64           `json:"max_queue_bytes,omitempty"`
	// Discard lets a link be removed although frames wait in its queue.
	Discard bool `json:"discard,omitempty"`
}

// ResendRequest sends stored frames over a link. With neither time, and not All, it sends what the link has missed.
type ResendRequest struct {
	Name string    `json:"name"`
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	All  bool      `json:"all,omitempty"`
}

// The directions of a link, as this center sees it.
const (
	LinkTo   = "to"
	LinkFrom = "from"
)

// Link is the state of a link between this center and another.
type Link struct {
	Name      string          `json:"name"`
	Direction string          `json:"direction"`
	Stations  StationPatterns `json:"stations"`
	// State is one of ok, resending, failing, not_joined and revoked.
	State string `json:"state"`
	// LastDelivery is zero before the first since this center started.
	LastDelivery time.Time `json:"last_delivery,omitzero"`
	Problems     []Problem `json:"problems,omitempty"`

	// The rest is known only to the center that sends.
	URL        string `json:"url,omitempty"`
	Raw        bool   `json:"raw"`
	Queued     uint64 `json:"queued"`
	QueueBytes int64  `json:"queue_bytes"`
	// Missed frames were dropped from the queue or refused, and have not been resent.
	Missed uint64 `json:"missed"`
}
