package plot

import (
	"cmp"
	"math"
	"strconv"
	"time"
)

// ticksWanted is about how many labels an axis gets: few enough never to touch.
const ticksWanted = 10

type tick struct {
	value float64
	label string
}

// axis maps the values from low to high onto the pixels from first to last.
type axis struct {
	label       string
	low, high   float64
	first, last int
	ticks       []tick
}

func (a axis) pixel(value float64) float64 {
	return float64(a.first) + (value-a.low)/(a.high-a.low)*float64(a.last-a.first)
}

// extent is the lowest and highest of some values.
type extent struct {
	low, high float64
	known     bool
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func (e *extent) add(v float64) {
	if finite(v) && e.known {
		e.low, e.high = min(e.low, v), max(e.high, v)
	} else if finite(v) {
		*e = extent{v, v, true}
	}
}

// ends returns a range that is wide enough to divide, even if the values were all alike.
func (e extent) ends() (low, high float64) {
	const leastRelativeWidth = 1e-13
	if size := math.Abs(e.high); e.high-e.low <= size*leastRelativeWidth {
		room := max(1, size*leastRelativeWidth)
		return e.low - room, e.high + room
	}
	return e.low, e.high
}

// rounded returns ends that fall on ticks.
func (e extent) rounded() (low, high float64) {
	low, high = e.ends()
	step := roundStep(high - low)
	return math.Floor(low/step) * step, math.Ceil(high/step) * step
}

// roundStep is 1, 2 or 5 times a power of ten.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/ticksWanted)))
	for _, factor := range []float64{1, 2, 5} {
		if span/(factor*power) <= ticksWanted+1 {
			return factor * power
		}
	}
	return 10 * power
}

func numberAxis(label string, low, high float64, first, last int) axis {
	const slack = 1e-6 // of a step, for rounding at the ends
	a := axis{label: label, low: low, high: high, first: first, last: last}
	step := roundStep(high - low)
	decimals := max(0, int(-math.Floor(math.Log10(step)+slack)))
	for i := 0.0; i <= 2*ticksWanted; i++ {
		if value := (math.Ceil(low/step-slack) + i) * step; value <= high+step*slack {
			a.ticks = append(a.ticks, tick{value, strconv.FormatFloat(value, 'f', decimals, 64)})
		}
	}
	return a
}

const minute, hour, day = 60, 3600, 86400

var timeSteps = []float64{
	1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day,
}

// timeAxis is in Unix seconds. Its ticks fall on round times of the zone's clock.
func timeAxis(label string, low, high float64, first, last int, zone *time.Location) axis {
	zone = cmp.Or(zone, time.UTC)
	start := time.Unix(int64(math.Floor(low)), 0).In(zone)
	a := axis{label: cmp.Or(label, "Time") + " (" + zone.String() + "), from " + start.Format(time.DateOnly), low: low, high: high, first: first, last: last}
	step := math.Ceil((high-low)/ticksWanted/day) * day
	for _, round := range timeSteps {
		if (high-low)/round <= ticksWanted {
			step = round
			break
		}
	}
	year, month, date := start.Date()
	// Counting on the wall clock keeps ticks round across a change to summer time.
	wall, seconds := time.Date(year, month, date, 0, 0, 0, 0, time.UTC), int64(step)
	for ; ; wall = time.Unix(wall.Unix()+seconds, 0).UTC() {
		at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, zone)
		value, layout := float64(at.Unix()), "15:04"
		switch {
		case value > high:
			return a
		case value < low || at.Hour() != wall.Hour():
			continue
		case step < minute:
			layout = time.TimeOnly
		case high-low > 300*day:
			layout = "Jan 2006"
		case at.Hour() == 0 && at.Minute() == 0:
			layout = "2 Jan"
		}
		a.ticks = append(a.ticks, tick{value, at.Format(layout)})
	}
}
