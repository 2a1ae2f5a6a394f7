package units_test

import (
	"testing"
	"time"

	"rfgate/internal/units"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for typed, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h 30m": 90 * time.Minute, "15 min": 15 * time.Minute, "2 Hours": 2 * time.Hour,
		"250ms": 250 * time.Millisecond, "0": 0, "7d": 7 * day, "1 day 2h": 26 * time.Hour, "1.5d": 36 * time.Hour, "0.7d": 7 * day / 10,
	} {
		if got, err := units.ParseDuration(typed); err != nil || got != want {
			t.Errorf("%q gave %v, %v; want %v", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "5", "d", "1d5", "-1h", "1d-1h", "1 30m", "2 weeks", "99999d 2000000h"} {
		if got, err := units.ParseDuration(typed); err == nil {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for typed, ago := range map[string]time.Duration{
		"2027-01-31": 12 * time.Hour, "2027-01-31T08:00:00+08:00": 12 * time.Hour, "2027-01-31 11:00": time.Hour,
		" 2027-01-31t11:59:59.5z ": time.Second / 2, "2027-01-31T11:00-01:00": 0, "Now": 0,
		"2h": 2 * time.Hour, "2 hours ago": 2 * time.Hour, "2H AGO": 2 * time.Hour,
	} {
		if got, err := units.ParseTime(typed, now); err != nil || !got.Equal(now.Add(-ago)) {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "ago", "-2h", "2027", "01/02/2027", "2027-02-30", "2027-01-31T25:00"} {
		if got, err := units.ParseTime(typed, now); err == nil {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}

func FuzzTimes(f *testing.F) {
	for _, typed := range []string{"1.5d 2h", "2 hours ago", "2027-01-31T08:00:00+08:00"} {
		f.Add(typed)
	}
	now := time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, typed string) {
		at, timeErr := units.ParseTime(typed, now)
		d, err := units.ParseDuration(typed)
		if err != nil {
			return
		}
		if again, err := units.ParseDuration(d.String()); d < 0 || err == nil && again != d {
			t.Errorf("%q gave %v, and that %v", typed, d, again)
		}
		if d > 0 && (timeErr != nil || now.Sub(at) != d) {
			t.Errorf("%q is %v, but as a time %v, %v", typed, d, at, timeErr)
		}
	})
}
