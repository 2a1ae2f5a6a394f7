package query

import (
	"fmt"
	"strings"
	"time"

	"rfgate/internal/stats"
	"rfgate/internal/units"
)

// Period is the length of time that one line stands for.
type Period string

// The periods. Hours and days are those of a zone's clocks, and All is the whole selection.
const (
	Minute  Period = "minute"
	Quarter Period = "15m"
	Hour    Period = "hour"
	Day     Period = "day"
	All     Period = "all"
)

// around returns the period that holds t, in t's zone. It walks over windows, so it
// needs no rule for clocks that change, even at midnight or by half an hour.
func (p Period) around(t time.Time) (from, to time.Time) {
	if p == Minute {
		return t.Truncate(time.Minute), t.Truncate(time.Minute).Add(time.Minute)
	}
	t = t.Truncate(stats.Window)
	_, offset := t.Zone()
	holds := func(other time.Time) bool {
		_, otherOffset := other.Zone()
		return p == Day && other.Day() == t.Day() || p == Hour && other.Hour() == t.Hour() && otherOffset == offset
	}
	for from = t; holds(from.Add(-stats.Window)); {
		from = from.Add(-stats.Window)
	}
	for to = t.Add(stats.Window); holds(to); {
		to = to.Add(stats.Window)
	}
	return from, to
}

// period returns the part of the selection that shares a period with t. For All, an
// open start is t, and an open end stays zero.
func (s Selection) period(p Period, t time.Time) (from, to time.Time) {
	if from, to = p.around(t); p == All {
		to = time.Time{}
	}
	if !s.From.IsZero() && (p == All || from.Before(s.From)) {
		from = s.local(s.From)
	}
	if !s.To.IsZero() && (p == All || to.After(s.To)) {
		to = s.local(s.To)
	}
	return from, to
}

// dayStart is right also where a clock change skips or repeats midnight.
func dayStart(year int, month time.Month, day int, zone *time.Location) time.Time {
	from, _ := Day.around(time.Date(year, month, day, 12, 0, 0, 0, zone))
	return from
}

// ParseTime is units.ParseTime, but a time or date that names no zone is in this one.
func ParseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	plain := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if date, err := time.Parse(time.DateOnly, plain); err == nil {
		return dayStart(date.Year(), date.Month(), date.Day(), zone), nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, plain, zone); err == nil {
			return t, nil
		}
	}
	return units.ParseTime(text, now)
}

// ParseMonth reads a month such as "2027-01", and returns its start and the next one's.
func ParseMonth(text string, zone *time.Location) (from, to time.Time, err error) {
	month, err := time.Parse("2006-1", strings.TrimSpace(text))
	if err != nil {
		return from, to, fmt.Errorf("%q is not a month; write it like 2027-01", text)
	}
	return dayStart(month.Year(), month.Month(), 1, zone), dayStart(month.Year(), month.Month()+1, 1, zone), nil
}

// BusyHour is the 60 consecutive minutes with the highest occupancy, the earliest if several are alike.
type BusyHour struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Band Number    `json:"band"`
}

// hourFinder looks only at hours of which every window was observed, so that a few sweeps cannot win.
type hourFinder struct {
	recent [time.Hour / stats.Window]stats.Count
	run    int
	next   time.Time
	best   *BusyHour
}

func (h *hourFinder) add(window time.Time, count stats.Count) {
	if count.Observed == 0 {
		return
	}
	if !window.Equal(h.next) {
		h.run = 0
	}
	h.recent[h.run%len(h.recent)] = count
	if h.run, h.next = h.run+1, window.Add(stats.Window); h.run < len(h.recent) {
		return
	}
	var hour stats.Count
	for _, c := range h.recent {
		hour.Add(c)
	}
	if band := share(hour.Occupancy()); band.Known() && (h.best == nil || band > h.best.Band) {
		h.best = &BusyHour{h.next.Add(-time.Hour), h.next, band}
	}
}
