package source

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrNoZone ends the reading of a source whose times name no zone, when the user gave none either.
var ErrNoZone = errors.New("its times name no zone")

const (
	// disorder is how far a recorder's times may step back without the clocks having changed.
	disorder = 5 * time.Minute
	// nearby is how close the record before must be, to tell which of two equal hours is meant.
	nearby = time.Hour
	// reach is more than any zone's offset, and less than the time between two changes of it.
	reach = 24 * time.Hour
)

// WallClock turns the times of one recording, in their order, from a zone's clock into UTC.
type WallClock struct {
	Zone *time.Location
	Past Past
}

// Past is what a WallClock knows of the records before.
type Past struct {
	At time.Time `json:"at"`
	// Step led to At. Steady says that it was about an hour or more, as was the one before it.
	Step   time.Duration `json:"step"`
	Steady bool          `json:"steady"`
}

// keepsPace reports whether a time continues steps so long that the clock's digits may stand still.
func (p *Past) keepsPace(t time.Time) bool {
	return p.Step >= nearby-disorder && (t.Sub(p.At)-p.Step).Abs() <= disorder
}

func (p *Past) follows(t time.Time) bool {
	since := t.Sub(p.At)
	return -disorder <= since && since < nearby
}

func (c *WallClock) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

// NearRepeat reports whether clocks go back within a day of the last record. Otherwise the Past can be forgotten.
func (c *WallClock) NearRepeat() bool {
	return c.Zone != nil && c.offset(c.Past.At.Add(-reach)) > c.offset(c.Past.At.Add(reach))
}

// Resolve takes the digits of the clock as if they were UTC. When clocks go back an hour comes
// twice, and the record before tells which is meant. Any error but ErrNoZone is this record's alone.
func (c *WallClock) Resolve(digits time.Time) (time.Time, error) {
	if c.Zone == nil {
		return time.Time{}, ErrNoZone
	}
	var fits [2]time.Time
	found := 0
	for _, around := range [...]time.Duration{-reach, reach} {
		shift := c.offset(digits.Add(around))
		if t := digits.Add(-shift); c.offset(t) == shift && (found == 0 || !t.Equal(fits[0])) {
			fits[found], found = t, found+1
		}
	}
	if found == 0 {
		return time.Time{}, fmt.Errorf("%s never was in %s, whose clocks went forward then; check the zone", digits.Format(time.DateTime), c.Zone)
	}
	meant, past := 0, &c.Past
	if found > 1 {
		if meant = slices.IndexFunc(fits[:], past.keepsPace); meant < 0 || !past.Steady {
			meant = slices.IndexFunc(fits[:], past.follows)
		}
	}
	if meant >= 0 {
		t := fits[meant]
		if past.At.IsZero() {
			past.At = t
		}
		*past = Past{At: t, Step: t.Sub(past.At), Steady: past.keepsPace(t)}
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%s came twice in %s, and nothing before it tells which is meant; give the zone as %s or %s",
		digits.Format(time.DateTime), c.Zone, fits[0].In(c.Zone).Format("-07:00"), fits[1].In(c.Zone).Format("-07:00"))
}
