package eb200

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	// positionInterval follows a vehicle closely enough to tell where each sweep was taken.
	positionInterval = time.Second
	// minMoveDegrees, about 11 m, is more than a fixed receiver's position wanders.
	minMoveDegrees = 0.0001
)

// parsePosition reads the reply to SYST:GPS:DATA?, if it holds a fix.
func parsePosition(reply string) (position frame.Position, at time.Time, ok bool) {
	const valid, unixTime, latitude, longitude, fieldsUsed = 1, 2, 5, 9, 13
	f := strings.Split(strings.NewReplacer(" ", "", `"`, "").Replace(reply), ",")
	if len(f) < fieldsUsed || f[valid] != "1" {
		return position, at, false
	}
	position = frame.Position{Latitude: parseAngle(f[latitude:], "N", "S"), Longitude: parseAngle(f[longitude:], "E", "W")}
	if seconds, err := strconv.ParseUint(f[unixTime], 10, 32); err == nil && seconds > 0 {
		at = time.Unix(int64(seconds), 0).UTC()
	}
	return position, at, math.Abs(position.Latitude) <= 90 && math.Abs(position.Longitude) <= 180
}

// parseAngle reads a hemisphere, degrees, minutes and seconds, or gives NaN.
func parseAngle(f []string, positive, negative string) float64 {
	var degrees float64
	for i, perDegree := range []float64{1, 60, 3600} {
		part, err := strconv.ParseFloat(f[1+i], 64)
		if err != nil || part < 0 {
			return math.NaN()
		}
		degrees += part / perDegree
	}
	switch f[0] {
	case positive:
		return degrees
	case negative:
		return -degrees
	}
	return math.NaN()
}

// locate returns the position if it is due and is news, or else nil.
func (r *receiver) locate(ctx context.Context) (*drivers.Measurement, error) {
	if r.ours[setGPS] == "" || time.Since(r.locatedAt) < positionInterval {
		return nil, nil
	}
	answers, err := r.ask(ctx, "SYST:GPS:DATA?")
	if err != nil {
		return nil, err
	}
	r.locatedAt = time.Now()
	now, at, ok := parsePosition(answers[0])
	if last := r.position; !ok || last != nil && max(math.Abs(now.Latitude-last.Latitude), math.Abs(now.Longitude-last.Longitude)) < minMoveDegrees {
		return nil, nil
	}
	r.position = &now
	return &drivers.Measurement{Type: frame.TypePosition, Setup: r.bareSetup, Content: frame.Content{Stamp: frame.Stamp{DeviceTime: at}, Position: &now}}, nil
}
