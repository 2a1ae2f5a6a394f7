package center

import (
	"net/http"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/query"
)

func (c *Center) distribution(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s := q.rangedSelection()
	return list(w, r, q, "No distributions match. A station sends them when a task stops, and at midnight UTC.", func(l *listing) error {
		return query.New(c.archive).Distributions(r.Context(), s, adder(l, distributionCells))
	})
}

func (c *Center) watched(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s, by := q.rangedSelection(), choice(q, "by", query.Minute, query.Quarter, query.Hour, query.Day, query.All)
	return list(w, r, q, noStatistics+", and that it has a [[watch]] within a task's range.", func(l *listing) error {
		return query.New(c.archive).Watched(r.Context(), s, by, adder(l, activityCells))
	})
}

func (c *Center) gaps(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s := q.selection()
	return list(w, r, q, "No gaps match. A station that is out of touch reports its gaps when it is back.", func(l *listing) error {
		return query.New(c.archive).Gaps(r.Context(), s, adder(l, gapCells))
	})
}

func (c *Center) positions(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s := q.selection()
	return list(w, r, q, "No positions match. They come from latitude and longitude in a station's configuration, or from a receiver's GPS.", func(l *listing) error {
		return query.New(c.archive).Positions(r.Context(), s, adder(l, positionCells))
	})
}

func (c *Center) stationsWithData(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	area, whenEmpty := q.area(), "No station has sent data yet."
	if area.Box != nil || area.WithinMetres > 0 {
		whenEmpty = "No station's latest position is in that area. Stations with no position are left out."
	}
	return list(w, r, q, whenEmpty, func(l *listing) error {
		add := adder(l, func(s query.Station) []cell { return stationCells(s, area.Near != nil) })
		return query.New(c.archive).Stations(r.Context(), area, q.zone, func(s query.Station) error {
			if reached := c.mayReach(callerOf(r), s.Station) == nil; reached {
				return add(s)
			}
			return nil
		})
	})
}

func (c *Center) report(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s := query.Selection{Stations: q.stations(), Task: q.text("task"), Zone: q.zone}
	var err error
	if caller := callerOf(r); caller.Group != "" && len(s.Stations) == 0 {
		group, err := c.targeted(caller, api.Targets{Group: caller.Group})
		if s.Stations = idsOf(group); err != nil {
			return nil, err
		}
	}
	if s.From, s.To, err = query.ParseMonth(q.text("month"), q.zone); err != nil {
		q.refuse("month: %w", err)
	}
	bands := q.namedBands(q.list("band")...)
	if len(bands) == 0 {
		q.refuse("there are no bands to report on; add a [[band]] to %s", bandsFile)
	}
	return list(w, r, q, "No station has sent data yet.", func(l *listing) error {
		add, observed := adder(l, reportCells), false
		err := query.New(c.archive).Report(r.Context(), s, bands, func(line query.ReportLine) error {
			observed = observed || line.Samples > 0
			return add(line)
		})
		if l.lines > 0 && !observed {
			l.note("%s, and that the bands in %s cover what is measured.", noStatistics, bandsFile)
		} else if observed && time.Now().Before(s.To) {
			l.note("The month is not over; the time observed is a share of all of it.")
		}
		return err
	})
}
