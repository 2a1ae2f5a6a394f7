package text

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// A spreadsheet may give a date the time of midnight.
	numericDate = regexp.MustCompile(`^(\d{1,4})([-/.年]) ?(\d{1,2})[-/.月] ?(\d{1,4})[.日]?(?:[ T]0?0:00(?::00)?)?$`)
	serialDate  = regexp.MustCompile(`^[45]\d{4}$`)
	namedDates  = []string{"2-Jan-2006", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "20060102"}
)

// Dates reads the dates of one file. The zero value is ready.
type Dates struct {
	spelt string
	day   time.Time
	// A day above the 12th shows the order of the dates that follow.
	dayFirst, monthFirst bool
}

// Parse returns midnight of the date, as if it were UTC.
func (d *Dates) Parse(field []byte) (time.Time, error) {
	if len(field) > 0 && string(field) == d.spelt {
		return d.day, nil
	}
	spelt := string(field)
	day, err := d.parse(spelt)
	if err == nil {
		d.spelt, d.day = spelt, day
	}
	return day, err
}

func (d *Dates) parse(spelt string) (time.Time, error) {
	match := numericDate.FindStringSubmatch(spelt)
	if match == nil {
		for _, layout := range namedDates {
			if day, err := time.Parse(layout, spelt); err == nil {
				return day, nil
			}
		}
		if serialDate.MatchString(spelt) {
			return time.Time{}, unclear("the date %q is a spreadsheet's day number; save dates as YYYY-MM-DD", spelt)
		}
		return time.Time{}, fmt.Errorf("%.40q is not a date such as 2027-01-31", spelt)
	}
	number := func(i int) int { n, _ := strconv.Atoi(match[i]); return n }
	year, month, day := number(1), number(3), number(4)
	if len(match[1]) != 4 {
		year, day = day, year
		switch {
		case len(match[4]) != 4:
			return time.Time{}, unclear("the date %q has no year of four digits; save dates as YYYY-MM-DD", spelt)
		case match[2] == "." || day == month:
		case day > 12:
			d.dayFirst = true
		case month > 12 || d.monthFirst && !d.dayFirst:
			d.monthFirst, month, day = true, day, month
		case d.dayFirst == d.monthFirst:
			return time.Time{}, unclear("the date %q is ambiguous, as the day or the month may come first; save dates as YYYY-MM-DD", spelt)
		}
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if t.Day() != day || int(t.Month()) != month {
		return time.Time{}, fmt.Errorf("there is no date %q", spelt)
	}
	return t, nil
}

// TimeOfDay reads H:MM:SS, with any fraction, and with AM or PM.
func TimeOfDay(field []byte) (time.Duration, error) {
	var parts [3]int
	b, found := field, 0
	for ; found < len(parts); found++ {
		if found > 0 {
			if len(b) == 0 || b[0] != ':' {
				break
			}
			b = b[1:]
		}
		digits := 0
		for ; digits < min(2, len(b)) && isDigit(b[digits]); digits++ {
			parts[found] = parts[found]*10 + int(b[digits]-'0')
		}
		if digits == 0 {
			found = 0
			break
		}
		b = b[digits:]
	}
	if found == 2 {
		return 0, unclear("the time %.40q lacks its hours or its seconds; use the original file, or save times as HH:MM:SS", field)
	}
	var fraction time.Duration
	if len(b) > 1 && (b[0] == '.' || b[0] == ',') {
		b = b[1:]
		for weight := time.Second / 10; len(b) > 0 && isDigit(b[0]); b, weight = b[1:], weight/10 {
			fraction += time.Duration(b[0]-'0') * weight
		}
	}
	if len(b) > 0 && 1 <= parts[0] && parts[0] <= 12 {
		switch strings.ToUpper(string(bytes.TrimSpace(b))) {
		case "AM":
			b, parts[0] = nil, parts[0]%12
		case "PM":
			b, parts[0] = nil, parts[0]%12+12
		}
	}
	if found < len(parts) || len(b) > 0 || parts[0] > 23 || parts[1] > 59 || parts[2] > 60 {
		return 0, fmt.Errorf("%.40q is not a time such as 23:59:59", field)
	}
	return time.Duration(parts[0]*3600+parts[1]*60+parts[2])*time.Second + fraction, nil
}
