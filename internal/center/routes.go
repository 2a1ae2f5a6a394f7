package center

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/pages"
)

const (
	// maxMessageBytes is far above any JSON request, and messageTimeout above any link's need for one.
	maxMessageBytes = 256 << 10
	messageTimeout  = time.Minute
)

// handler returns the reply to send as JSON, or nil if it has answered by itself.
type handler func(w http.ResponseWriter, r *http.Request) (reply any, err error)

// handlers are by pattern. The files in openapi describe each.
func (c *Center) handlers() map[string]handler {
	handlers := map[string]handler{
		"POST " + api.JoinPath:           c.join,
		"POST " + api.BatchesPath:        c.forStation(c.takeBatch),
		"GET " + api.TimePath:            c.forStation(c.tellTime),
		"POST " + api.ImportPath:         c.forAdmin(c.importBatch),
		"POST " + api.ImportProgressPath: c.forAdmin(c.importProgress),
		"POST " + api.ImportCountPath:    c.forAdmin(c.importCount),
		"GET " + api.FramesPath:          c.forReader(c.frames),
		"GET " + api.RetentionPath:       c.forReader(c.showRetention),
		"GET " + api.TablesPath:          c.forReader(c.showTables),
		"POST " + api.TablesPath:         c.forOwner(c.setTables),
		"POST " + api.RetentionPath:      c.forOwner(c.setRetention),
		"GET " + api.StationsPath:        c.forReader(c.stationsWithData),
		"GET " + api.GapsPath:            c.forReader(c.gaps),
		"GET " + api.PositionsPath:       c.forReader(c.positions),
		"GET " + api.OpenAPIPath:         describe,
	}
	for _, method := range []string{"GET ", "POST "} { // a post brings its own bands
		handlers[method+api.OccupancyPath] = c.forReader(c.occupancy)
		handlers[method+api.ReportPath] = c.forReader(c.report)
		handlers[method+api.DistributionPath] = c.forReader(c.distribution)
		handlers[method+api.WatchedPath] = c.forReader(c.watched)
	}
	for _, more := range []map[string]handler{c.viewHandlers(), c.fleetHandlers(), c.configHandlers(), c.hierarchyHandlers()} {
		maps.Copy(handlers, more)
	}
	return handlers
}

// Handler answers for the API and the pages. Serve gives it TLS.
func (c *Center) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range c.handlers() {
		mux.Handle(pattern, c.answer(h))
	}
	pages.Center(mux)
	return mux
}

func (c *Center) answer(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		reply, err := h(w, r)
		status := http.StatusOK
		defer func() { c.metrics.requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Inc() }()
		if reply == nil && err == nil {
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			var refusal *api.Error
			if !errors.As(err, &refusal) {
				c.log.Error("a request failed", "path", r.URL.Path, "error", err)
				refusal = api.Errorf(http.StatusInternalServerError, "the center failed: %v", err)
			}
			if status = refusal.Status; status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			} else if refusal.RetryAfter > 0 {
				w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter.Seconds())))
			}
			w.WriteHeader(status)
			reply = refusal
		}
		_ = json.NewEncoder(w).Encode(reply) // the client will ask again
	}
}

func readMessage(w http.ResponseWriter, r *http.Request, message any) error {
	return readMessageUpTo(maxMessageBytes, w, r, message)
}

func readMessageUpTo(maxBytes int64, w http.ResponseWriter, r *http.Request, message any) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(messageTimeout + time.Duration(min(max(r.ContentLength, 0), maxBytes)/slowestLink)*time.Second))
	// Reading to the end lets the server notice a client that goes away during a long answer.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Errorf(http.StatusRequestEntityTooLarge, "the request is over the limit of %d bytes", maxBytes)
	} else if err == nil {
		_ = control.SetReadDeadline(time.Time{})
		err = json.Unmarshal(body, message)
	}
	if err != nil {
		return api.Errorf(http.StatusBadRequest, "the request is not valid: %v", err)
	}
	return nil
}
