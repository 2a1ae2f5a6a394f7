package center

import (
	"crypto/subtle"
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

func (c *Center) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+api.JoinPath, c.answer(c.join))
	mux.Handle("POST "+api.BatchesPath, c.answer(c.takeBatch))
	mux.Handle("GET "+api.TimePath, c.answer(c.tellTime))
	mux.Handle("POST "+api.StationsPath, c.answer(c.forAdmin(c.addStation)))
	mux.Handle("POST "+api.ImportPath, c.answer(c.forAdmin(c.importBatch)))
	mux.Handle("GET "+api.FramesPath, c.answer(c.forAdmin(c.frames)))
	mux.Handle("GET "+api.RetentionPath, c.answer(c.forAdmin(c.showRetention)))
	mux.Handle("POST "+api.RetentionPath, c.answer(c.forAdmin(c.setRetention)))
	mux.Handle("GET "+api.StationsPath, c.answer(c.forAdmin(c.stationsWithData)))
	mux.Handle("GET "+api.GapsPath, c.answer(c.forAdmin(c.gaps)))
	mux.Handle("GET "+api.PositionsPath, c.answer(c.forAdmin(c.positions)))
	c.offerBands()
	for _, method := range []string{"GET ", "POST "} { // a post brings its own bands
		mux.Handle(method+api.OccupancyPath, c.answer(c.forAdmin(c.occupancy)))
		mux.Handle(method+api.ReportPath, c.answer(c.forAdmin(c.report)))
		mux.Handle(method+api.DistributionPath, c.answer(c.forAdmin(c.distribution)))
		mux.Handle(method+api.WatchedPath, c.answer(c.forAdmin(c.watched)))
	}
	return mux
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
