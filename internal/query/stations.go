package query

import (
	"context"
	"math"
	"time"

	"rfgate/internal/frame"
)

// earthRadiusMetres is the mean one, which keeps distances within 0.6%.
const earthRadiusMetres = 6_371_009

// Gap is time that a station did not measure, or frames that it lost.
type Gap struct {
	Station string `json:"station"`
	Task    string `json:"task,omitempty"`
	frame.Gap
}

// Gaps emits the gaps that reach into the selection, in the order of their records.
// Those of the whole station concern every task.
func (e Engine) Gaps(ctx context.Context, s Selection, emit func(Gap) error) error {
	// A gap is recorded once it is over or found, which may be long after.
	return e.contents(ctx, Selection{Stations: s.Stations, From: s.From}, frame.TypeGap, func(f frame.Frame, c *frame.Content) error {
		task := f.Meta.Summary.Task
		if c.Gap == nil || !s.overlaps(c.Gap.From, c.Gap.To) || s.Task != "" && task != "" && task != s.Task {
			return nil
		}
		gap := Gap{f.Meta.Summary.Station, task, *c.Gap}
		gap.From, gap.To = s.local(gap.From), s.local(gap.To)
		return emit(gap)
	})
}

// Position is where a station was.
type Position struct {
	Time    time.Time `json:"time"`
	Station string    `json:"station"`
	Task    string    `json:"task,omitempty"`
	frame.Position
}

// Positions emits those that stations were configured with, or had from their receivers.
func (e Engine) Positions(ctx context.Context, s Selection, emit func(Position) error) error {
	return e.contents(ctx, s, frame.TypePosition, func(f frame.Frame, c *frame.Content) error {
		if c.Position == nil {
			return nil
		}
		return emit(Position{s.at(f.UnixMilli), f.Meta.Summary.Station, f.Meta.Summary.Task, *c.Position})
	})
}

func (e Engine) contents(ctx context.Context, s Selection, dataType frame.DataType, use func(frame.Frame, *frame.Content) error) error {
	var content frame.Content
	return each(e.frames(ctx, s, dataType), func(f frame.Frame) error {
		if err := content.Decode(f); err != nil {
			return unreadable(f, err)
		}
		return use(f, &content)
	})
}

// Station is one that has data, and its latest position if it has given any.
type Station struct {
	Station      string     `json:"station"`
	Latitude     Number     `json:"latitude"`
	Longitude    Number     `json:"longitude"`
	PositionTime *time.Time `json:"position_time"`
	// DistanceKM is from Area.Near.
	DistanceKM *Number `json:"distance_km,omitempty"`
}

// Area is where stations are looked for. The zero value has them all, even those with no position.
type Area struct {
	Near *frame.Position
	// WithinMetres of Near, unless it is 0.
	WithinMetres float64
	Box          *Box
	// IDsOnly looks for no positions, which is far quicker for a large fleet.
	IDsOnly bool
}

// Box reaches eastward from West to East, across the 180th meridian if need be.
type Box struct{ South, West, North, East float64 }

func (b *Box) holds(p frame.Position) bool {
	eastward := func(longitude float64) float64 { return math.Mod(longitude-b.West+720, 360) }
	return b.South <= p.Latitude && p.Latitude <= b.North && (b.East-b.West == 360 || eastward(p.Longitude) <= eastward(b.East))
}

func metresBetween(a, b frame.Position) float64 {
	const radians = math.Pi / 180
	north, east := math.Sin((a.Latitude-b.Latitude)*radians/2), math.Sin((a.Longitude-b.Longitude)*radians/2)
	haversine := north*north + math.Cos(a.Latitude*radians)*math.Cos(b.Latitude*radians)*east*east
	return 2 * earthRadiusMetres * math.Asin(math.Sqrt(min(1, haversine)))
}

// Stations emits the stations in an area, by id. Times are in zone.
func (e Engine) Stations(ctx context.Context, area Area, zone *time.Location, emit func(Station) error) error {
	return e.eachStation(ctx, nil, func(id string) error {
		if area.IDsOnly {
			return emit(Station{Station: id, Latitude: unknown, Longitude: unknown})
		}
		var latest *Position
		minute, err := e.archive.LastMinute(ctx, id, frame.TypePosition, time.Time{})
		if err == nil && !minute.IsZero() {
			err = e.Positions(ctx, Selection{Stations: []string{id}, From: minute, Zone: zone}, func(p Position) error { latest = &p; return nil })
		}
		switch {
		case err != nil:
			return err
		case latest == nil && area.Box == nil && area.WithinMetres == 0:
			return emit(Station{Station: id, Latitude: unknown, Longitude: unknown})
		case latest == nil || area.Box != nil && !area.Box.holds(latest.Position):
			return nil
		}
		station := Station{Station: id, Latitude: Number(latest.Latitude), Longitude: Number(latest.Longitude), PositionTime: &latest.Time}
		if area.Near != nil {
			metres := metresBetween(*area.Near, latest.Position)
			if area.WithinMetres > 0 && metres > area.WithinMetres {
				return nil
			}
			station.DistanceKM = new(Number(math.Round(metres) / 1000))
		}
		return emit(station)
	})
}

// eachStation goes through the named stations or, with none, all that have data.
func (e Engine) eachStation(ctx context.Context, named []string, use func(string) error) error {
	if len(named) == 0 {
		for station, err := range e.archive.Stations(ctx) {
			if err != nil {
				return err
			}
			named = append(named, station)
		}
	}
	for _, station := range named {
		if err := use(station); err != nil {
			return err
		}
	}
	return nil
}
