package clock

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func bootID() ([]byte, error) { return os.ReadFile("/proc/sys/kernel/random/boot_id") }

// Uptime implements Host. Unlike Go's monotonic clock, it counts time spent suspended.
func (System) Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel that Go runs on has it
	return time.Duration(now.Nano())
}

// SetWall implements Host.
func (System) SetWall(t time.Time) error {
	value := unix.NsecToTimeval(t.UnixNano())
	return unix.Settimeofday(&value)
}
