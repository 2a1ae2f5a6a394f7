package center

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/query"
	"rfgate/internal/units"
)

var frameParameters = []string{"station", "task", "channel", "function", "type", "from", "to", "min", "max", "summaries", "format", "zone"}

type framesRequest struct {
	query     archive.Query
	selection render.Selection
	format    render.Format
	summaries bool
	zone      *time.Location
}

func (c *Center) frames(w http.ResponseWriter, r *http.Request) (any, error) {
	request, err := parseFramesRequest(r.URL.RawQuery, time.Now())
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	read := c.archive.Frames
	if request.summaries {
		read = c.archive.Summaries
	}
	w.Header().Set("Content-Type", request.format.ContentType)
	w.Header().Set("Trailer", api.ErrorTrailer)
	body := &framesBody{Writer: w}
	err = request.format.Write(body, render.Export{
		Frames: request.selection.Of(read(r.Context(), request.query)), Summaries: request.summaries, Zone: request.zone,
		Positions: func(from, to time.Time) render.Frames {
			return c.archive.Frames(r.Context(), archive.Query{Station: request.query.Station, Types: []frame.DataType{frame.TypePosition}, From: from, To: to})
		},
	})
	switch {
	case err == nil:
	case body.begun:
		breakOff(w, r, err)
	case errors.As(err, new(render.Refusal)):
		return nil, api.Errorf(http.StatusUnprocessableEntity, "%v", err)
	default:
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read the frames: %v", err)
	}
	return nil, nil
}

// framesBody notes when it has become too late for an error status.
type framesBody struct {
	io.Writer
	begun bool
}

func (b *framesBody) Write(p []byte) (int, error) {
	b.begun = true
	return b.Writer.Write(p)
}

// breakOff ends an answer so that no client can take it for whole.
func breakOff(w http.ResponseWriter, r *http.Request, err error) {
	if !strings.Contains(r.Header.Get("Te"), "trailers") {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set(api.ErrorTrailer, err.Error())
}

func parseFramesRequest(rawQuery string, now time.Time) (r framesRequest, err error) {
	parameters, err := url.ParseQuery(rawQuery)
	if err != nil {
		return r, err
	}
	if r.zone, err = units.ParseZone(parameters.Get("zone")); err != nil {
		return r, fmt.Errorf("zone: %w", err)
	}
	if r.query, err = parseQuery(parameters, now, r.zone); err != nil {
		return r, err
	}
	if r.format, err = render.FormatNamed(cmp.Or(parameters.Get("format"), "json")); err != nil {
		return r, err
	}
	if len(r.query.Types) == 0 {
		r.query.Types = r.format.Types
	}
	if r.selection, err = parseFrameSelection(parameters); err != nil {
		return r, err
	}
	if parameters.Has("summaries") {
		if r.summaries, err = strconv.ParseBool(cmp.Or(parameters.Get("summaries"), "true")); err != nil {
			return r, errors.New("summaries must be true or false")
		}
	}
	if r.summaries && !r.format.Lists {
		return r, errors.New("summaries hold no values; use the format table, json or csv")
	} else if r.summaries && r.selection != (render.Selection{}) {
		return r, errors.New("summaries name no frequency or channel; leave out min, max and channel, or summaries")
	}
	return r, nil
}

func parseFrameSelection(parameters url.Values) (s render.Selection, err error) {
	s.Channel = parameters.Get("channel")
	for name, hz := range map[string]*float64{"min": &s.MinHz, "max": &s.MaxHz} {
		if text := parameters.Get(name); text != "" {
			if *hz, err = units.ParseHz(text); err != nil {
				return s, fmt.Errorf("%s %q: %w", name, text, err)
			}
		}
	}
	if parameters.Get("max") != "" && (s.MaxHz == 0 || s.MaxHz < s.MinHz) {
		return s, fmt.Errorf("max must be above 0 and not below min; they are %s and %s", units.FormatHz(s.MaxHz), units.FormatHz(s.MinHz))
	}
	return s, nil
}

func parseQuery(parameters url.Values, now time.Time, zone *time.Location) (q archive.Query, err error) {
	for name, values := range parameters {
		if !slices.Contains(frameParameters, name) {
			return q, fmt.Errorf("there is no parameter %q; use %v", name, frameParameters)
		} else if len(values) > 1 && name != "type" {
			return q, givenTooOften(name, values)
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
			if *t, err = query.ParseTime(text, now, zone); err != nil {
				return q, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if !q.To.IsZero() && !q.From.Before(q.To) {
		return q, fmt.Errorf("from must be before to, which is not included; they are %s and %s", q.From.UTC().Format(time.RFC3339), q.To.UTC().Format(time.RFC3339))
	}
	return q, nil
}
