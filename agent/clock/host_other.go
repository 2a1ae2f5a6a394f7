//go:build !linux && !windows

package clock

import (
	"errors"
	"time"
)

var started = time.Now()

func bootID() ([]byte, error) { return nil, errors.ErrUnsupported }

// Uptime implements Host. Here each process is a boot of its own.
func (System) Uptime() time.Duration { return time.Since(started) }

// SetWall implements Host.
func (System) SetWall(time.Time) error { return errors.ErrUnsupported }
