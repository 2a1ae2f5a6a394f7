package clock

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"rfgate/internal/frame"
)

// Host is the computer's own timekeeping.
type Host interface {
	// Wall is the system clock, which may be wrong and may jump.
	Wall() time.Time
	SetWall(time.Time) error
	// Uptime never jumps, and means the same to every process of one Boot, which is never 0.
	Uptime() time.Duration
	Boot() uint64
}

// System is the real Host.
type System struct{}

// Wall implements Host.
func (System) Wall() time.Time { return time.Now().Round(0) }

// Boot implements Host. If the system will not tell, each process counts as a boot of its own.
func (System) Boot() uint64 {
	id, err := bootID()
	if err != nil {
		return frame.NewOrigin() | 1
	}
	digest := sha256.Sum256(id)
	return binary.BigEndian.Uint64(digest[:]) | 1
}
