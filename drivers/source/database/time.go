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

// earliestUnixMilli is in 1971. Seconds that are taken for milliseconds lie before it, as does the 0 of a time that was never set.
const earliestUnixMilli = 366 * 24 * 3600e3

// timeReader turns cells into UTC.
type timeReader struct {
	millisPer float64
	// layout is the one that fitted last.
	layout int
	// zones has those that rows named, and under "" the user's.
	zones map[string]*time.Location
	// pasts are those of the stations and tasks whose clocks are about to go back, or just have.
	// Each has its own, as one's rows may be written long after another's.
	pasts map[uint64]source.Past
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
		if err != nil || !(earliestUnixMilli <= millis && millis <= frame.MaxUnixMilli) {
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

func (r *timeReader) read(c, zone *cell, of *description) (time.Time, error) {
	t, instant, err := r.parse(c)
	if err != nil || instant {
		return t, err
	}
	return r.resolve(t, zone, of)
}

// maxZones is several times the number of zones and offsets that exist.
const maxZones = 4096

func (r *timeReader) resolve(digits time.Time, zoneCell *cell, of *description) (time.Time, error) {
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
	clock := source.WallClock{Zone: zone}
	if r.sorted {
		return clock.Resolve(digits)
	}
	clock.Past = r.pasts[of.recorder]
	t, err := clock.Resolve(digits)
	if !clock.NearRepeat() {
		delete(r.pasts, of.recorder)
		return t, err
	}
	if _, known := r.pasts[of.recorder]; !known && len(r.pasts) >= maxStreams {
		clear(r.pasts) // at worst, a row of the repeated hour is then reported
	}
	r.pasts[of.recorder] = clock.Past
	return t, err
}
