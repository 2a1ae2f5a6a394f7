package center

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"rfgate/internal/api"
	"rfgate/internal/query"
)

// defaultSide suits a laptop's screen.
const defaultSide = 1000

// viewHandlers answer with what a picture needs, and no more.
func (c *Center) viewHandlers() map[string]handler {
	engine := func() query.Engine { return query.New(c.archive) }
	return map[string]handler{
		"GET " + api.CallerPath: c.forReader(func(_ http.ResponseWriter, r *http.Request) (any, error) { return callerOf(r), nil }),
		"GET " + api.BandsPath:  c.forReader(c.listBands),
		"GET " + api.TasksPath:  c.forReader(c.tasks),
		"GET " + api.WaterfallPath: c.picture(true, func(r *http.Request, s query.Selection, size query.Size) (any, error) {
			return engine().Waterfall(r.Context(), s, size)
		}),
		"GET " + api.HeatPath: c.picture(true, func(r *http.Request, s query.Selection, size query.Size) (any, error) {
			return engine().Heat(r.Context(), s, size)
		}),
		"GET " + api.SpectrumPath: c.picture(false, func(r *http.Request, s query.Selection, size query.Size) (any, error) {
			return engine().Spectrum(r.Context(), s, size.Columns)
		}),
		"GET " + api.BearingsPath: c.picture(false, func(r *http.Request, s query.Selection, _ query.Size) (any, error) {
			return engine().Bearings(r.Context(), s)
		}),
	}
}

func (c *Center) picture(needsTimes bool, draw func(*http.Request, query.Selection, query.Size) (any, error)) handler {
	return c.forReader(func(w http.ResponseWriter, r *http.Request) (any, error) {
		q := c.newQuestion(w, r)
		s, size := q.rangedSelection(), query.Size{Rows: q.side("rows"), Columns: q.side("columns")}
		if len(s.Stations) != 1 || s.Task == "" {
			q.refuse("name one station and its task")
		} else if needsTimes && (s.From.Unix() < 0 || s.To.Sub(s.From) < time.Millisecond || s.To.Sub(s.From) > maxCodeLifetime*10) {
			q.refuse("give from and to: after 1970, and between a millisecond and a century apart")
		}
		if err := q.mistake(); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "%v", err)
		}
		s.From, s.To = s.From.Truncate(time.Millisecond), s.To.Truncate(time.Millisecond)
		reply, err := draw(r, s, size)
		if errors.As(err, new(query.Mistake)) {
			return nil, api.Errorf(http.StatusBadRequest, "%v", err)
		} else if err != nil {
			return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read its store: %v", err)
		}
		// A picture is megabytes, and a browser may be on a slow link.
		gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // the client will ask again
		})).ServeHTTP(w, r)
		return nil, nil
	})
}

func (q *question) side(name string) int {
	if q.text(name) == "" {
		return defaultSide
	}
	return parameter(q, name, func(text string) (int, error) {
		side, err := strconv.Atoi(text)
		if err != nil || side < 1 || side > query.MaxGridSide {
			return 0, fmt.Errorf("give a whole number from 1 to %d", query.MaxGridSide)
		}
		return side, nil
	})
}

func (c *Center) tasks(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	s := q.selection()
	if len(s.Stations) > 1 || s.Task != "" {
		q.refuse("name one station, and no task")
	}
	return list(w, r, q, "The station has sent no measurements.", func(l *listing) error {
		tasks, err := query.New(c.archive).Tasks(r.Context(), s)
		return addAll(l, tasks, err, func(t query.Task) []cell {
			return []cell{
				{"task", "TASK", t.Task}, {"function", "FUNCTION", t.Function}, {"start_hz", "START", hertz(t.StartHz)}, {"stop_hz", "STOP", hertz(t.StopHz)},
				{"points", "POINTS", t.Points}, {"unit", "UNIT", t.Unit}, {"last", "LAST", t.Last},
			}
		})
	})
}

func (c *Center) listBands(w http.ResponseWriter, r *http.Request) (any, error) {
	type band struct {
		Name    string  `json:"name"`
		StartHz float64 `json:"start_hz"`
		StopHz  float64 `json:"stop_hz"`
	}
	q := c.newQuestion(w, r)
	var bands []band
	for _, b := range q.namedBands() {
		bands = append(bands, band{b.Name, b.StartHz, b.StopHz})
	}
	return list(w, r, q, "There are no named bands.", func(l *listing) error {
		return addAll(l, bands, nil, func(b band) []cell {
			return []cell{{"name", "NAME", b.Name}, {"start_hz", "START", hertz(b.StartHz)}, {"stop_hz", "STOP", hertz(b.StopHz)}}
		})
	})
}
