// Package schedule says when a task may run.
package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const minutesPerDay = 24 * 60

// Never is later than any time that a schedule deals in.
var Never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Schedule is when a task runs. The zero value is always.
type Schedule struct {
	// Interval, if set, makes the task run once in each, on the clock: "15m" is at :00, :15 and so on.
	Interval time.Duration
	// Duration is the least that one run or turn lasts. Each has at least one measurement.
	Duration time.Duration
	// Hours are the parts of each day in which it runs. None means all day.
	Hours []Hours
	// From and Until bound its life, unless they are zero.
	From, Until time.Time
	// Zone is that of Hours and of the interval's clock. Nil is the system's.
	Zone *time.Location
}

// Hours run from one minute of the day up to another, past midnight if that is earlier.
type Hours struct{ From, To int }

var hoursForm = regexp.MustCompile(`^(\d{1,2})(?:[:.：]([0-5]\d)(?::00)?)?(?:-|–|—|~|～|to)(\d{1,2})(?:[:.：]([0-5]\d)(?::00)?)?$`)

// ParseHours reads "08:00-20:00" or "22-6".
func ParseHours(text string) (Hours, error) {
	match := hoursForm.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if match != nil {
		minute := func(field int) int {
			hours, _ := strconv.Atoi(match[field])
			minutes, _ := strconv.Atoi(match[field+1])
			return 60*hours + minutes
		}
		if h := (Hours{minute(1), minute(3)}); h.From < minutesPerDay && h.To <= minutesPerDay && h.From != h.To {
			return h, nil
		}
	}
	return Hours{}, fmt.Errorf("it is not a part of a day; write it like %q, or %q over midnight", "08:00-20:00", "22:00-06:00")
}

func (s Schedule) local(t time.Time) time.Time {
	if s.Zone == nil {
		return t.Local()
	}
	return t.In(s.Zone)
}

func (s Schedule) withinHours(t time.Time) bool {
	hour, minute, _ := s.local(t).Clock()
	minute += 60 * hour
	for _, h := range s.Hours {
		if h.From <= minute && minute < h.To || h.To < h.From && (h.From <= minute || minute < h.To) {
			return true
		}
	}
	return len(s.Hours) == 0
}

// nextChange returns the first minute after t at which withinHours is as wanted. Walking
// the minutes is right on the days when the clocks change, and is done only once a run.
func (s Schedule) nextChange(t time.Time, within bool) time.Time {
	for range 3 * minutesPerDay {
		if t = t.Truncate(time.Minute).Add(time.Minute); s.withinHours(t) == within {
			return t
		}
	}
	return Never
}

// Opens returns the first time, from t on, at which the task may run, or Never.
func (s Schedule) Opens(t time.Time) time.Time {
	if t.Before(s.From) {
		t = s.From
	}
	if !s.withinHours(t) {
		t = s.nextChange(t, true)
	}
	if !s.Until.IsZero() && !t.Before(s.Until) {
		return Never
	}
	return t
}

// Closes returns when a task that may run at t must stop, or Never.
func (s Schedule) Closes(t time.Time) time.Time {
	closes := Never
	if len(s.Hours) > 0 {
		closes = s.nextChange(t, false)
	}
	if !s.Until.IsZero() && s.Until.Before(closes) {
		return s.Until
	}
	return closes
}

// NextInterval returns the start of the interval after the one that t is in.
func (s Schedule) NextInterval(t time.Time) time.Time {
	_, seconds := s.local(t).Zone()
	zone := time.Duration(seconds) * time.Second
	return t.Add(zone).Truncate(s.Interval).Add(s.Interval - zone)
}
