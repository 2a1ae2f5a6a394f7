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
	"sync"
	"time"

	"rfgate/buffer"
	"rfgate/internal/durable"
)

const (
	// localFile tells commands on this host where the agent listens.
	localFile    = "agent.json"
	localVersion = 1
	// localTimeout leaves time to put an instrument's settings back.
	localTimeout = time.Minute
	anyLocalPort = "127.0.0.1:0"

	statusPath  = "/v1/status"
	pausePath   = "/v1/pause"
	reloadPath  = "/v1/reload"
	verifyPath  = "/v1/queue/verify"
	markPath    = "/v1/queue/mark"
	exportPath  = "/v1/queue/export"
	releasePath = "/v1/queue/release"
)

type localState struct {
	Listen string `json:"listen"`
	// Token lets those who can read the data folder, and no other user or web page, export the queue and reload.
	Token string `json:"token"`
}

type pauseRequest struct {
	Receiver string `json:"receiver"`
	// Length is 0 to resume.
	Length time.Duration `json:"length_ns"`
}

// serveStatus answers on loopback until ctx ends. No trouble here stops a station from measuring.
func (a *agent) serveStatus(ctx context.Context) {
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		a.log.Warn("the status address is taken, so a free port serves instead", "error", err)
		listener, err = net.Listen("tcp", anyLocalPort)
	}
	if err != nil {
		a.log.Error("no status is served", "error", err)
		return
	}
	path, local := filepath.Join(a.config.DataDir, localFile), localState{Listen: listener.Addr().String(), Token: rand.Text()}
	_ = durable.Save(path, localVersion, local) // the status is still found by the configuration
	defer os.Remove(path)
	a.log.Info("the technician's page is served", "url", pageURL(local.Listen))
	a.serveLocal(ctx, listener, local.Token)
}

// serveLocal returns once ctx has ended and no request is using the queue.
func (a *agent) serveLocal(ctx context.Context, listener net.Listener, token string) {
	var inUse sync.RWMutex
	defer inUse.Lock()
	mux := http.NewServeMux()
	a.serveMonitoring(mux)
	if a.live != nil {
		a.servePage(mux, &inUse)
	}
	mux.HandleFunc("GET "+statusPath, func(w http.ResponseWriter, _ *http.Request) { _ = reply(w, a.status(), nil) })
	for path, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		pausePath: a.handlePause, reloadPath: a.handleReload, exportPath: a.handleExport, releasePath: a.handleRelease,
		verifyPath: func(w http.ResponseWriter, r *http.Request) error {
			v, err := a.verify(r.Context())
			return reply(w, v, err)
		},
		markPath: func(w http.ResponseWriter, r *http.Request) error {
			m, err := a.prepareExport(r.Context())
			return reply(w, m, err)
		},
	} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if !inUse.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer inUse.RUnlock()
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
				http.Error(w, "only a user who can read "+localFile+" in the agent's data folder may do this", http.StatusForbidden)
			} else if err := handle(w, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}
	server := &http.Server{
		Handler: keepOtherSitesOut(mux), ReadHeaderTimeout: localTimeout, IdleTimeout: localTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(listener)
}

func reply(w http.ResponseWriter, answer any, err error) error {
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(answer)
}

func (a *agent) handlePause(_ http.ResponseWriter, r *http.Request) error {
	var request pauseRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return err
	}
	if request.Length < 0 || request.Length > MaxPause {
		return fmt.Errorf("a pause lasts at most %d days; to stop for longer, remove the receiver's tasks", MaxPause/(24*time.Hour))
	}
	var names []string
	for _, runner := range a.inForce.Load().runners {
		name := runner.status().Name
		if name == request.Receiver {
			runner.log.Info("paused", "for", request.Length)
			return runner.pause.set(r.Context(), request.Length)
		}
		names = append(names, name)
	}
	return fmt.Errorf("the agent has no receiver %q; it has %q", request.Receiver, names)
}

func (a *agent) handleExport(w http.ResponseWriter, r *http.Request) error {
	var end buffer.Mark
	if err := json.NewDecoder(r.Body).Decode(&end); err != nil {
		return err
	}
	if err := a.export(w, end); err != nil {
		a.log.Error("the export broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (a *agent) handleRelease(_ http.ResponseWriter, r *http.Request) error {
	var end buffer.Mark
	err := json.NewDecoder(r.Body).Decode(&end)
	if err == nil {
		a.queue.Release(end)
	}
	return err
}

// keepOtherSitesOut lets no other web page post here, embed an answer or frame one, even if it has pointed its own name at this host.
func keepOtherSitesOut(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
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
