package clock

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

func bootID() ([]byte, error) { return os.ReadFile("/proc/sys/kernel/random/boot_id") }

// asleep is how long the system has been suspended. A reading can only be too low, so the highest is kept.
var asleep atomic.Int64

// Uptime implements Host. It is the raw crystal, which no time daemon slews, and the time spent suspended.
func (System) Uptime() time.Duration {
	withSleep := read(unix.CLOCK_BOOTTIME)
	if slept := withSleep - read(unix.CLOCK_MONOTONIC); slept > asleep.Load() {
		asleep.Store(slept)
	}
	return time.Duration(read(unix.CLOCK_MONOTONIC_RAW) + asleep.Load())
}

func read(clock int32) int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // every kernel that Go runs on has these
	return now.Nano()
}

// SetWall implements Host.
func (System) SetWall(t time.Time) error {
	value := unix.NsecToTimeval(t.UnixNano())
	return unix.Settimeofday(&value)
}
