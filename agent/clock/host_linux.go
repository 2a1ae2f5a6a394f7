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

// reading is an uptime, and Go's clocks at that moment.
type reading struct {
	uptime time.Duration
	at     time.Time
}

// readingLasts bounds what a time daemon's slewing can add to 0.1 ms, and usually to under a microsecond.
const readingLasts = time.Millisecond

var lastReading atomic.Pointer[reading]

// Uptime implements Host. Asking the kernel takes three system calls, which would be half the
// cost of a small frame, so a reading is carried on briefly. A sleep shows in the wall clock.
func (System) Uptime() time.Duration {
	now := time.Now()
	if r := lastReading.Load(); r != nil && now.Sub(r.at) < readingLasts && now.Round(0).Sub(r.at).Abs() < readingLasts {
		return r.uptime + now.Sub(r.at)
	}
	r := &reading{kernelUptime(), time.Now()}
	if r.at.Sub(now) < readingLasts/20 { // or it was interrupted, and its two parts are not of one moment
		lastReading.Store(r)
	}
	return r.uptime
}

// kernelUptime is the raw crystal, which no time daemon slews, and the time spent suspended.
func kernelUptime() time.Duration {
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
