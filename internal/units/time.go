package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	leadingDays = regexp.MustCompile(`^(\d{1,5}(?:\.\d+)?)d`)
	// splitNumber finds "1 30m", which without its space would be 130 minutes.
	splitNumber = regexp.MustCompile(`[\d.][\s\pZ]+[\d.]`)
)

// ParseDuration reads a length of time such as "90s", "2h", "1h 30m" or "7d".
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	rest, days := strings.ToLower(strings.Join(strings.Fields(text), "")), 0.0
	rest = strings.NewReplacer("days", "d", "day", "d", "hours", "h", "hour", "h", "minutes", "m", "minute", "m", "min", "m", "seconds", "s", "second", "s").Replace(rest)
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.ParseFloat(match[1], 64)
		rest = rest[len(match[0]):] + "0s"
		if len(rest) > len("0s") && rest[len(rest)-3] <= '9' { // "1d5" has a number with no unit
			rest = ""
		}
	}
	d, err := time.ParseDuration(rest)
	if total := days*float64(day) + float64(d); err != nil || d < 0 || total >= math.MaxInt64 || splitNumber.MatchString(text) {
		return 0, fmt.Errorf("%q is not a length of time; write it like 90s, 15m, 2h or 7d", text)
	}
	return time.Duration(days*float64(day)) + d, nil
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ParseTime reads RFC 3339, a date, or how long before now, such as "2h". A time that names no zone is UTC.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	if strings.EqualFold(text, "now") {
		return now, nil
	}
	if ago, err := ParseDuration(strings.TrimSuffix(strings.ToLower(text), "ago")); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 2027-01-31T08:00:00+08:00, 2027-01-31 (UTC) or 2h (ago)", text)
}

// FormatDuration writes a length of time roughly, in its largest unit.
func FormatDuration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
