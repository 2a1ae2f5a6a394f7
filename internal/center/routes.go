package center

import (
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

const (
	// maxMessageBytes is far above any JSON request, and messageTimeout above any link's need for one.
	maxMessageBytes = 64 << 10
	messageTimeout  = time.Minute
)

// handler returns the reply to send as JSON, or nil if it has answered by itself.
type handler func(w http.ResponseWriter, r *http.Request) (reply any, err error)

//go:embed openapi.json
var openAPI []byte

// handlers are by pattern. openapi.json describes each.
func (c *Center) handlers() map[string]handler {
	handlers := map[string]handler{
		"POST " + api.JoinPath:           c.join,
		"POST " + api.BatchesPath:        c.takeBatch,
		"GET " + api.TimePath:            c.tellTime,
		"POST " + api.StationsPath:       c.forAdmin(c.addStation),
		"POST " + api.ImportPath:         c.forAdmin(c.importBatch),
		"POST " + api.ImportProgressPath: c.forAdmin(c.importProgress),
		"POST " + api.ImportCountPath:    c.forAdmin(c.importCount),
		"GET " + api.FramesPath:          c.forAdmin(c.frames),
		"GET " + api.RetentionPath:       c.forAdmin(c.showRetention),
		"POST " + api.RetentionPath:      c.forAdmin(c.setRetention),
		"GET " + api.StationsPath:        c.forAdmin(c.stationsWithData),
		"GET " + api.GapsPath:            c.forAdmin(c.gaps),
		"GET " + api.PositionsPath:       c.forAdmin(c.positions),
		"GET " + api.OpenAPIPath:         describe,
	}
	for _, method := range []string{"GET ", "POST "} { // a post brings its own bands
		handlers[method+api.OccupancyPath] = c.forAdmin(c.occupancy)
		handlers[method+api.ReportPath] = c.forAdmin(c.report)
		handlers[method+api.DistributionPath] = c.forAdmin(c.distribution)
		handlers[method+api.WatchedPath] = c.forAdmin(c.watched)
	}
	return handlers
}

func (c *Center) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range c.handlers() {
		mux.Handle(pattern, c.answer(h))
	}
	return mux
}

func describe(w http.ResponseWriter, _ *http.Request) (any, error) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(openAPI)
	return nil, nil
}

func (c *Center) answer(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		reply, err := h(w, r)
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
			if refusal.Status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			w.WriteHeader(refusal.Status)
			reply = refusal
		}
		_ = json.NewEncoder(w).Encode(reply) // the client will ask again
	}
}

func bearer(r *http.Request) string {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return token
}

func (c *Center) forAdmin(h handler) handler {
	admin := []byte(c.adminToken.String())
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if subtle.ConstantTimeCompare([]byte(bearer(r)), admin) == 1 {
			return h(w, r)
		}
		if _, err := c.stationCredential(r); err == nil {
			return nil, api.Errorf(http.StatusForbidden, "a station's credential can only send frames")
		}
		return nil, api.Errorf(http.StatusUnauthorized, "that is not an admin token of this center; it is in %s in the center's data folder", adminTokenFile)
	}
}

func (c *Center) stationCredential(r *http.Request) (fleet.Credential, error) {
	credential, found, err := c.fleet.Credential(bearer(r))
	if err == nil && !found {
		err = api.Errorf(http.StatusUnauthorized, "the center does not know this credential; ask its admin for a code and join again")
	}
	return credential, err
}

func readMessage(w http.ResponseWriter, r *http.Request, message any) error {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(messageTimeout))
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessageBytes)).Decode(message); err != nil {
		return api.Errorf(http.StatusBadRequest, "the request is not valid: %v", err)
	}
	return nil
}
