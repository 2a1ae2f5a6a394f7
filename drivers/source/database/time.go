package database

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

// timeLayouts all begin with the year: 03/04/2020 is another day in another country.
// Each also takes a fraction of a second.
var timeLayouts = func() (layouts []string) {
	for _, digits := range []string{
		"2006-1-2 15:04:05", "2006-1-2T15:04:05", "2006/1/2 15:04:05", "2006.1.2 15:04:05",
		"2006-1-2 15:04", "2006-1-2T15:04", "2006/1/2 15:04", "20060102150405", "20060102T150405", "20060102 150405",
	} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " Z0700 MST", " UTC"} {
			layouts = append(layouts, digits+zone)
		}
	}
	return layouts
}()

// timeReader turns cells into UTC.
type timeReader struct {
	millisPer float64
	// layout is the one that fitted last.
	layout int
	// zones has those that rows named, and under "" the user's.
	zones map[string]*time.Location
	clock source.WallClock
	// previous is the last time that the clock gave.
	previous time.Time
	// sorted rows mingle the two hours of the night when clocks go back, so their order tells nothing.
	sorted bool
}

// parse gives an instant, or else the digits of a clock as if they were UTC.
func (r *timeReader) parse(c *cell) (t time.Time, instant bool, err error) {
	switch {
	case c.kind == null:
		return t, false, errors.New("it has no time")
	case r.millisPer != 0:
		n, err := c.number()
		millis := math.Round(n * r.millisPer)
		if err != nil || !(0 <= millis && millis <= frame.MaxUnixMilli) {
			return t, false, fmt.Errorf("%.40q is not a Unix time in that unit; check time_format", c)
		}
		return time.UnixMilli(int64(millis)).UTC(), true, nil
	case c.kind == timestamp:
		_, offset := c.time.Zone()
		return c.time.UTC().Add(time.Duration(offset) * time.Second), c.zoned, nil
	}
	spelt := c.String()
	spelt, _, _ = strings.Cut(spelt, " m=") // as Go programs write it
	for range timeLayouts {
		layout := timeLayouts[r.layout]
		if t, err := time.ParseInLocation(layout, spelt, time.UTC); err == nil {
			return t.UTC(), c.zoned || strings.ContainsAny(layout, "ZU"), nil
		}
		r.layout = (r.layout + 1) % len(timeLayouts)
	}
	return t, false, fmt.Errorf(`%.40q is not a time such as 2024-03-01 08:00:00; for Unix time, set time_format = "unix" or "unix_ms"`, spelt)
}

func (r *timeReader) read(c, zone *cell) (time.Time, error) {
	t, instant, err := r.parse(c)
	if err != nil || instant {
		return t, err
	}
	return r.resolve(t, zone)
}

// maxZones is several times the number of zones and offsets that exist.
const maxZones = 4096

func (r *timeReader) resolve(digits time.Time, zoneCell *cell) (time.Time, error) {
	zone, known := r.zones[string(zoneCell.spelling())]
	if !known {
		var err error
		if name := zoneCell.String(); name == "" {
			zone = r.zones[""]
		} else if zone, err = units.ParseZone(name); err != nil {
			return digits, err
		}
		if len(r.zones) < maxZones {
			r.zones[string(zoneCell.spelling())] = zone
		}
	}
	if r.sorted {
		r.clock = source.WallClock{}
	}
	r.clock.Zone = zone
	t, err := r.clock.Resolve(digits)
	if err == nil {
		r.previous = t
	}
	return t, err
}

// resumeAfter gives the clock the time before, as an earlier reading left it.
func (r *timeReader) resumeAfter(previous time.Time) {
	r.clock.Zone = time.UTC
	r.previous, _ = r.clock.Resolve(previous.UTC()) // UTC has every time once
}
