package center

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

// flushBytes of an answer are gathered for each write.
const flushBytes = 64 << 10

var frameParameters = []string{"station", "task", "function", "type", "from", "to", "format"}

func (c *Center) frames(w http.ResponseWriter, r *http.Request) (any, error) {
	parameters := r.URL.Query()
	query, err := parseQuery(parameters, time.Now())
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	name := cmp.Or(strings.ToLower(parameters.Get("format")), "json")
	if render.Formats[name] == nil {
		return nil, api.Errorf(http.StatusBadRequest, "there is no format %q; use one of %v", name, slices.Sorted(maps.Keys(render.Formats)))
	}
	format := render.Formats[name]()
	w.Header().Set("Content-Type", format.ContentType())
	w.Header().Set("Trailer", api.ErrorTrailer)
	var lines []byte
	begun := false
	for f, err := range c.archive.Frames(r.Context(), query) {
		if err != nil && !begun && len(lines) == 0 {
			return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read its store: %v", err)
		} else if err != nil {
			_, _ = w.Write(lines)
			breakOff(w, r, err)
			return nil, nil
		}
		if lines = format.Append(lines, f); len(lines) >= flushBytes {
			if _, err := w.Write(lines); err != nil {
				panic(http.ErrAbortHandler)
			}
			lines, begun = lines[:0], true
		}
	}
	_, _ = w.Write(lines)
	return nil, nil
}

// breakOff ends an answer so that no client can take it for whole.
func breakOff(w http.ResponseWriter, r *http.Request, err error) {
	if !strings.Contains(r.Header.Get("Te"), "trailers") {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set(api.ErrorTrailer, err.Error())
}

func parseQuery(parameters url.Values, now time.Time) (q archive.Query, err error) {
	for name := range parameters {
		if !slices.Contains(frameParameters, name) {
			return q, fmt.Errorf("there is no parameter %q; use %v", name, frameParameters)
		}
	}
	q.Station, q.Task = parameters.Get("station"), parameters.Get("task")
	if err := frame.CheckName(q.Station); err != nil {
		return q, fmt.Errorf("station: %w", err)
	}
	if name := parameters.Get("function"); name != "" {
		if q.Function, err = frame.ParseFunction(name); err != nil {
			return q, err
		}
	}
	for _, name := range strings.FieldsFunc(strings.Join(parameters["type"], ","), func(r rune) bool { return r == ',' }) {
		types, err := frame.ParseDataTypes(name)
		if err != nil {
			return q, err
		}
		q.Types = append(q.Types, types...)
	}
	for name, t := range map[string]*time.Time{"from": &q.From, "to": &q.To} {
		if text := parameters.Get(name); text != "" {
			if *t, err = units.ParseTime(text, now); err != nil {
				return q, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if !q.To.IsZero() && !q.From.Before(q.To) {
		return q, fmt.Errorf("from must be before to, which is not included; they are %s and %s", q.From.UTC().Format(time.RFC3339), q.To.UTC().Format(time.RFC3339))
	}
	return q, nil
}
