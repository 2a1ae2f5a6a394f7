package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/durable"
)

// ErrNotRunning means that no agent answers for a configuration.
var ErrNotRunning = errors.New("the agent is not running")

// FetchStatus asks the agent that runs a configuration on this host.
func FetchStatus(ctx context.Context, cfg *config.Config) (s Status, err error) {
	answer, err := callLocal(ctx, cfg, http.MethodGet, statusPath, nil)
	if err == nil && (json.Unmarshal(answer, &s) != nil || s.Station != cfg.Station) {
		return Status{}, fmt.Errorf("%w as station %q: something else answers at its address", ErrNotRunning, cfg.Station)
	}
	return s, err
}

// Pause makes the running agent release a receiver for so long, or with 0 take it up again.
func Pause(ctx context.Context, cfg *config.Config, receiver string, length time.Duration) error {
	body, err := json.Marshal(pauseRequest{Receiver: receiver, Length: length})
	if err == nil {
		_, err = callLocal(ctx, cfg, http.MethodPost, pausePath, body)
	}
	return err
}

func callLocal(ctx context.Context, cfg *config.Config, method, path string, body []byte) ([]byte, error) {
	const maxAnswerBytes = 16 << 20
	notRunning := fmt.Errorf("%w for %s; start it with: rfgate run", ErrNotRunning, cfg.Path)
	if _, err := os.Stat(filepath.Join(cfg.DataDir, lockFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, notRunning
	}
	local := localState{Listen: cfg.Listen}
	_ = durable.Load(filepath.Join(cfg.DataDir, localFile), localVersion, &local) // not every user can read it
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+local.Listen+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+local.Token)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the agent did not answer: %w", ctx.Err())
	} else if err != nil {
		return nil, notRunning
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(bytes.TrimSpace(answer)))
	}
	return answer, err
}
