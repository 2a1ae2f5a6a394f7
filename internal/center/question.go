package center

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/frame"
	"rfgate/internal/query"
	"rfgate/internal/units"
)

// maxStationsAsked bounds the stations whose rows are read side by side.
const maxStationsAsked = 1000

// question reads a request's parameters, and keeps the first mistake. Those that nothing reads are unknown.
type question struct {
	values url.Values
	known  []string
	err    error
	zone   *time.Location
	bands  func() ([]config.Band, error)
}

func (c *Center) newQuestion(w http.ResponseWriter, r *http.Request) *question {
	q := &question{zone: time.UTC, bands: sync.OnceValues(func() ([]config.Band, error) { return c.bandsFor(w, r) })}
	q.values, q.err = url.ParseQuery(r.URL.RawQuery)
	if zone := parameter(q, "zone", units.ParseZone); zone != nil {
		q.zone = zone
	}
	return q
}

func (q *question) refuse(format string, args ...any) {
	if q.err == nil {
		q.err = fmt.Errorf(format, args...)
	}
}

func (q *question) mistake() error {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		if !slices.Contains(q.known, name) {
			return fmt.Errorf("there is no parameter %q; use %v", name, q.known)
		}
	}
	return q.err
}

// list returns a parameter's values that are not empty.
func (q *question) list(name string) (values []string) {
	if !slices.Contains(q.known, name) {
		q.known = append(q.known, name)
	}
	for _, value := range q.values[name] {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (q *question) text(name string) string {
	values := q.list(name)
	if len(values) > 1 {
		q.refuse("%w", givenTooOften(name, values))
	}
	return append(values, "")[0]
}

func givenTooOften(name string, values []string) error {
	return fmt.Errorf("%s is given %d times; give it once", name, len(values))
}

// parameter returns the zero value if it is not given.
func parameter[T any](q *question, name string, parse func(string) (T, error)) (value T) {
	if text := q.text(name); text != "" {
		var err error
		if value, err = parse(text); err != nil {
			q.refuse("%s: %w", name, err)
		}
	}
	return value
}

// choice returns the first of the choices if the parameter is not given.
func choice[T ~string](q *question, name string, choices ...T) T {
	given := T(strings.ToLower(q.text(name)))
	if slices.Contains(choices, given) {
		return given
	} else if given != "" {
		q.refuse("%s cannot be %q; use one of %v", name, given, choices)
	}
	return choices[0]
}

func (q *question) flag(name string) bool { return choice(q, name, "false", "true") == "true" }

func (q *question) stations() (stations []string) {
	stations = q.list("station")
	for _, id := range stations {
		if err := frame.CheckName(id); err != nil {
			q.refuse("station: %w", err)
		}
	}
	if slices.Sort(stations); len(stations) > maxStationsAsked {
		q.refuse("there are %d stations; ask for at most %d at once", len(stations), maxStationsAsked)
	}
	return slices.Compact(stations)
}

// selection reads stations, task and times.
func (q *question) selection() query.Selection {
	now := time.Now()
	parse := func(text string) (time.Time, error) { return query.ParseTime(text, now, q.zone) }
	s := query.Selection{Stations: q.stations(), Task: q.text("task"), From: parameter(q, "from", parse), To: parameter(q, "to", parse), Zone: q.zone}
	if len(s.Stations) == 0 {
		q.refuse("name a station; \"rfcenter stations\" lists them")
	}
	if !s.To.IsZero() && !s.From.Before(s.To) {
		q.refuse("from must be before to, which is not included; they are %s and %s", s.From.In(q.zone).Format(time.RFC3339), s.To.In(q.zone).Format(time.RFC3339))
	}
	return s
}

// rangedSelection reads frequencies too.
func (q *question) rangedSelection() query.Selection {
	s := q.selection()
	s.MinHz, s.MaxHz = parameter(q, "min", units.ParseHz), parameter(q, "max", units.ParseHz)
	switch name := q.text("band"); {
	case name != "" && q.text("min")+q.text("max") != "":
		q.refuse("a band has its own range; give either band, or min and max")
	case name != "":
		band := q.namedBands(name)[0]
		s.MinHz, s.MaxHz = band.StartHz, band.StopHz
	case q.text("max") != "" && (s.MaxHz < s.MinHz || s.MaxHz == 0):
		q.refuse("max, %s, must be above 0 and not below min, %s; check their units", units.FormatHz(s.MaxHz), units.FormatHz(s.MinHz))
	}
	return s
}

// namedBands returns a band for each name or, with no names, all.
func (q *question) namedBands(names ...string) (named []config.Band) {
	bands, err := q.bands()
	if err != nil {
		q.refuse("%w", err)
	}
	if len(names) == 0 {
		return bands
	}
	for _, name := range names {
		band, err := bandNamed(bands, name)
		if named = append(named, band); err != nil {
			q.refuse("%w", err)
		}
	}
	return named
}

func (q *question) recompute() *query.Recompute {
	how := query.Recompute{Threshold: parameter(q, "threshold", config.ParseThreshold)}
	plans := q.list("plan")
	if len(plans) > 0 {
		var err error
		if how.Plan, err = config.PlanOf(q.namedBands(), plans...); err != nil {
			q.refuse("plan: %w", err)
		}
	}
	if q.flag("recompute") {
		return &how
	} else if len(plans) > 0 || q.text("threshold") != "" {
		q.refuse("another threshold or plan needs the raw sweeps; add recompute")
	}
	return nil
}

func (q *question) area() query.Area {
	area := query.Area{WithinMetres: parameter(q, "within", parseMetres)}
	if p := parameter(q, "near", degrees(2, "LATITUDE,LONGITUDE, such as 30.66,104.06")); p != nil {
		area.Near = &frame.Position{Latitude: p[0], Longitude: p[1]}
	} else if area.WithinMetres > 0 {
		q.refuse("within needs a place; add near")
	}
	if p := parameter(q, "box", degrees(4, "SOUTH,WEST,NORTH,EAST, such as 30,103,31.5,105")); p != nil {
		if area.Box = (&query.Box{South: p[0], West: p[1], North: p[2], East: p[3]}); p[0] > p[2] {
			q.refuse("box: south is above north; write SOUTH,WEST,NORTH,EAST")
		}
	}
	if area.IDsOnly = choice(q, "positions", "true", "false") == "false"; area.IDsOnly && (area.Near != nil || area.Box != nil) {
		q.refuse("an area needs the positions")
	}
	return area
}

// degrees returns a parser of latitudes and longitudes in turn.
func degrees(count int, form string) func(string) ([]float64, error) {
	return func(text string) (values []float64, _ error) {
		fields := strings.Split(strings.ReplaceAll(text, "，", ","), ",")
		for i, field := range fields {
			v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
			if err != nil || len(fields) != count || math.IsNaN(v) || math.Abs(v) > float64(90*(1+i%2)) {
				return nil, fmt.Errorf("write %s, in degrees north (-90 to 90) and east (-180 to 180)", form)
			}
			values = append(values, v)
		}
		return values, nil
	}
}

func parseMetres(text string) (float64, error) {
	number, hasUnit := strings.CutSuffix(strings.ToLower(text), "m")
	number, kilo := strings.CutSuffix(number, "k")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if kilo {
		v *= 1000
	}
	if !hasUnit || err != nil || v <= 0 || !query.Number(v).Known() {
		return 0, errors.New("write a distance above 0 with its unit, such as 50km or 800m")
	}
	return v, nil
}
