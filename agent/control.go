package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/buffer"
	"rfgate/internal/durable"
)

// ErrNotRunning means that no agent answers for a configuration.
var ErrNotRunning = errors.New("the agent is not running")

// Control is how commands on a station reach its agent.
type Control struct {
	config *config.Config
	local  localState
}

// Connect returns the control of the running agent. Its calls fail with ErrNotRunning if there is none.
func Connect(cfg *config.Config) *Control {
	c := &Control{config: cfg}
	if _, err := os.Stat(filepath.Join(cfg.DataDir, lockFile)); !errors.Is(err, fs.ErrNotExist) {
		c.local.Listen = cfg.Listen
		_ = durable.Load(filepath.Join(cfg.DataDir, localFile), localVersion, &c.local) // not every user can read it
	}
	return c
}

// WithQueue gives use a control whether or not the agent is running: if it is not, this process has the queue meanwhile.
func WithQueue(ctx context.Context, cfg *config.Config, log *slog.Logger, use func(*Control) error) (err error) {
	if _, err := os.Stat(QueueDir(cfg.DataDir)); err != nil {
		return fmt.Errorf("there is no queue to read: %w", err)
	}
	a, err := open(cfg, clock.System{}, log)
	if errors.Is(err, ErrRunning) {
		return use(Connect(cfg))
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	listener, err := net.Listen("tcp", anyLocalPort)
	if err != nil {
		return err
	}
	control := &Control{config: cfg, local: localState{Listen: listener.Addr().String(), Token: rand.Text()}}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { a.count(ctx) })
	running.Go(func() { a.serveLocal(ctx, listener, control.local.Token) })
	return use(control)
}

// Status returns the agent's state.
func (c *Control) Status(ctx context.Context) (s Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	if err = c.call(ctx, statusPath, nil, decodeInto(&s)); err == nil && s.Station != c.config.Station {
		return Status{}, fmt.Errorf("%w as station %q: station %q answers at its address", ErrNotRunning, c.config.Station, s.Station)
	}
	s.Page = pageURL(c.local.Listen)
	return s, err
}

// Pause makes the agent release a receiver for so long, or with 0 take it up again.
func (c *Control) Pause(ctx context.Context, receiver string, length time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	return c.call(ctx, pausePath, pauseRequest{Receiver: receiver, Length: length}, nil)
}

// Reload makes the agent read station.toml again and apply it. After an error, nothing has changed.
func (c *Control) Reload(ctx context.Context) (r Reloaded, err error) {
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	err = c.call(ctx, reloadPath, struct{}{}, decodeInto(&r))
	return r, err
}

// Verify reads and decodes every queued frame.
func (c *Control) Verify(ctx context.Context) (v Verification, err error) {
	err = c.call(ctx, verifyPath, struct{}{}, decodeInto(&v))
	return v, err
}

// Export writes every queued frame as a file of frames. They stay queued unless the mark is released.
func (c *Control) Export(ctx context.Context, out io.Writer) (end buffer.Mark, err error) {
	if err = c.call(ctx, markPath, struct{}{}, decodeInto(&end)); err != nil {
		return end, err
	}
	return end, c.call(ctx, exportPath, end, func(body io.Reader) error { _, err := io.Copy(out, body); return err })
}

// Release removes exported frames from the queue.
func (c *Control) Release(ctx context.Context, end buffer.Mark) error {
	return c.call(ctx, releasePath, end, nil)
}

func decodeInto(answer any) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(body).Decode(answer) }
}

// call posts a request, or gets the path if there is none.
func (c *Control) call(ctx context.Context, path string, request any, read func(io.Reader) error) error {
	notRunning := fmt.Errorf("%w for %s; start its service, or run: rfgate run", ErrNotRunning, c.config.Path)
	if c.local.Listen == "" {
		return notRunning
	}
	method, body := http.MethodGet, []byte(nil)
	if request != nil {
		method = http.MethodPost
		body, _ = json.Marshal(request) // only names and numbers
	}
	r, err := http.NewRequestWithContext(ctx, method, "http://"+c.local.Listen+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Authorization", "Bearer "+c.local.Token)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	if network, is := errors.AsType[*net.OpError](err); is && network.Op == "dial" {
		return notRunning
	} else if err != nil {
		return fmt.Errorf("the agent did not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		const maxErrorBytes = 4096
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return errors.New(string(bytes.TrimSpace(text)))
	} else if read != nil {
		return read(response.Body)
	}
	return nil
}
