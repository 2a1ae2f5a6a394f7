package source

import (
	"errors"
	"fmt"
	"time"
)

// ErrNoZone ends the reading of a source whose times name no zone, when the user gave none either.
var ErrNoZone = errors.New("its times name no zone")

const (
	// disorder is how far a recorder's times may step back without the clocks having changed.
	disorder = 5 * time.Minute
	// nearby is how close the record before must be, to tell which of two equal hours is meant.
	nearby = time.Hour
)

// WallClock turns the times of one recording, in their order, from a zone's clock into UTC.
type WallClock struct {
	Zone     *time.Location
	previous time.Time
}

// Resolve takes the digits of the clock as if they were UTC. When clocks go back an hour comes
// twice, and the record before tells which is meant. Any error but ErrNoZone is this record's alone.
func (c *WallClock) Resolve(digits time.Time) (time.Time, error) {
	if c.Zone == nil {
		return time.Time{}, ErrNoZone
	}
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(c.Zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	var fits [2]time.Time
	found := 0
	for _, around := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		shift := offset(digits.Add(around))
		if t := digits.Add(-shift); offset(t) == shift && (found == 0 || !t.Equal(fits[0])) {
			fits[found], found = t, found+1
		}
	}
	if found == 0 {
		return time.Time{}, fmt.Errorf("%s never was in %s, whose clocks went forward then; check the zone", digits.Format(time.DateTime), c.Zone)
	}
	for _, t := range fits[:found] {
		if since := t.Sub(c.previous); found == 1 || -disorder <= since && since < nearby {
			c.previous = t
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s came twice in %s, and nothing before it tells which is meant; give the zone as %s or %s",
		digits.Format(time.DateTime), c.Zone, fits[0].In(c.Zone).Format("-07:00"), fits[1].In(c.Zone).Format("-07:00"))
}
