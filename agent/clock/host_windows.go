package clock

import (
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

var (
	started, uptimeAtStart = time.Now(), windows.DurationSinceBoot()
	setSystemTime          = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetSystemTime")
)

// bootID is the count of boots, with the computer's name in case its disk was cloned.
func bootID() ([]byte, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters`, registry.QUERY_VALUE)
	if err != nil {
		return nil, err
	}
	defer key.Close()
	count, _, err := key.GetIntegerValue("BootId")
	name, _ := os.Hostname()
	return fmt.Append(nil, name, count), err
}

// Uptime implements Host. The system's own count moves in steps of 16 ms, so it is read only once.
func (System) Uptime() time.Duration { return uptimeAtStart + time.Since(started) }

// SetWall implements Host.
func (System) SetWall(t time.Time) error {
	t = t.UTC()
	value := windows.Systemtime{
		Year: uint16(t.Year()), Month: uint16(t.Month()), Day: uint16(t.Day()),
		Hour: uint16(t.Hour()), Minute: uint16(t.Minute()), Second: uint16(t.Second()), Milliseconds: uint16(t.Nanosecond() / 1e6),
	}
	if ok, _, err := setSystemTime.Call(uintptr(unsafe.Pointer(&value))); ok == 0 {
		return err
	}
	return nil
}
