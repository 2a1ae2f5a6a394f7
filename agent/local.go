package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/durable"
)

const (
	// localFile tells commands on this host where the agent listens.
	localFile    = "agent.json"
	localVersion = 1
	localTimeout = 10 * time.Second
	statusPath   = "/v1/status"
)

type localState struct {
	Listen string `json:"listen"`
}

// serveStatus answers on loopback until ctx ends. No trouble here stops a station from measuring.
func (a *agent) serveStatus(ctx context.Context) {
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		a.log.Warn("the status address is taken, so a free port serves instead", "error", err)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		a.log.Error("no status is served", "error", err)
		<-ctx.Done()
		return
	}
	path := filepath.Join(a.config.DataDir, localFile)
	_ = durable.Save(path, localVersion, localState{Listen: listener.Addr().String()}) // commands fall back on the configuration
	defer os.Remove(path)

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+statusPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(a.status())
	})
	server := &http.Server{Handler: onlyByLoopbackName(mux), ReadTimeout: localTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(listener)
	<-ctx.Done()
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

// ErrNotRunning means that no agent answers for a configuration.
var ErrNotRunning = errors.New("the agent is not running")

// FetchStatus asks the agent that runs a configuration on this host.
func FetchStatus(ctx context.Context, cfg *config.Config) (s Status, err error) {
	local := localState{Listen: cfg.Listen}
	err = durable.Load(filepath.Join(cfg.DataDir, localFile), localVersion, &local)
	notRunning := fmt.Errorf("%w for %s; start it with: rfgate run", ErrNotRunning, cfg.Path)
	if _, lockErr := os.Stat(filepath.Join(cfg.DataDir, lockFile)); errors.Is(err, fs.ErrNotExist) && errors.Is(lockErr, fs.ErrNotExist) {
		return s, notRunning
	}
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+local.Listen+statusPath, nil)
	if err != nil {
		return s, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return s, notRunning
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&s) != nil || s.Station != cfg.Station {
		return Status{}, fmt.Errorf("%w as station %q: something else answers at %s", ErrNotRunning, cfg.Station, local.Listen)
	}
	return s, nil
}
