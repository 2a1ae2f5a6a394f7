package agent

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rfgate/internal/durable"
)

const (
	// localFile tells commands on this host where the agent listens.
	localFile    = "agent.json"
	localVersion = 1
	// localTimeout leaves time to put an instrument's settings back.
	localTimeout = time.Minute
	statusPath   = "/v1/status"
	pausePath    = "/v1/pause"
)

type localState struct {
	Listen string `json:"listen"`
	// Token lets those who can read the data folder, and no other user or web page, change things.
	Token string `json:"token"`
}

type pauseRequest struct {
	Receiver string `json:"receiver"`
	// Length is 0 to resume.
	Length time.Duration `json:"length_ns"`
}

// serveLocal answers on loopback until ctx ends. No trouble here stops a station from measuring.
func (a *agent) serveLocal(ctx context.Context) {
	defer func() { <-ctx.Done() }()
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		a.log.Warn("the status address is taken, so a free port serves instead", "error", err)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		a.log.Error("no status is served", "error", err)
		return
	}
	path, local := filepath.Join(a.config.DataDir, localFile), localState{Listen: listener.Addr().String(), Token: rand.Text()}
	_ = durable.Save(path, localVersion, local) // the status is still found by the configuration
	defer os.Remove(path)

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+statusPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(a.status())
	})
	mux.HandleFunc("POST "+pausePath, func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+local.Token)) != 1 {
			http.Error(w, "only a user who can read the agent's data folder may do this", http.StatusForbidden)
		} else if err := a.pause(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	server := &http.Server{Handler: onlyByLoopbackName(mux), ReadHeaderTimeout: localTimeout, IdleTimeout: localTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(listener)
}

func (a *agent) pause(r *http.Request) error {
	var request pauseRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return err
	}
	if request.Length < 0 || request.Length > MaxPause {
		return fmt.Errorf("a pause lasts at most %d days; to stop for longer, remove the receiver's tasks", MaxPause/(24*time.Hour))
	}
	var names []string
	for _, runner := range a.runners {
		if runner.config.Name == request.Receiver {
			runner.log.Info("paused", "for", request.Length)
			return runner.pause.set(r.Context(), request.Length)
		}
		names = append(names, runner.config.Name)
	}
	return fmt.Errorf("the agent has no receiver %q; it has %q", request.Receiver, names)
}

// onlyByLoopbackName keeps out a web page that has pointed its own name at this host.
func onlyByLoopbackName(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = r.Host
		}
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "use a loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
