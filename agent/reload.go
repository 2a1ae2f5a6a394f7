package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"rfgate/agent/config"
)

func (l *live) reloadOnSignal(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.options.Reload:
			_, _ = l.Reload() // which logs the outcome
		}
	}
}

func (a *agent) handleReload(w http.ResponseWriter, _ *http.Request) error {
	if a.live == nil {
		return ErrNotRunning
	}
	r, err := a.live.Reload()
	return reply(w, r, err)
}

// Reloaded is what a valid station.toml comes to.
type Reloaded struct {
	Receivers int `json:"receivers"`
	Tasks     int `json:"tasks"`
	// Unfit says why the push that the station keeps cannot be laid over it, if so.
	Unfit string `json:"unfit,omitempty"`
}

// CheckLocal says what Reload would do if station.toml had this text, and changes nothing.
func (l *live) CheckLocal(text []byte) (Reloaded, error) { return l.load(text, false) }

// Reload reads station.toml again, and applies it under the push in force. After an error, nothing has changed.
func (l *live) Reload() (r Reloaded, err error) {
	text, err := config.Read(l.config.Path)
	if err == nil {
		r, err = l.load(text, true)
	}
	if err != nil {
		l.log.Warn("the configuration stays as it was", "error", err)
	} else {
		l.log.Info("reloaded", "receivers", r.Receivers, "tasks", r.Tasks)
	}
	return r, err
}

func (l *live) load(text []byte, apply bool) (r Reloaded, _ error) {
	local, err := config.Parse(l.config.Path, text, checks)
	if err == nil {
		err = needsRestart(l.config, local)
	}
	if err != nil {
		return r, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	cfg, unfit := l.kept.configure(local)
	if r.Receivers, r.Tasks = len(cfg.Receivers), len(cfg.Tasks); unfit != nil {
		r.Unfit = unfit.Error()
	}
	if apply {
		l.local = local
		l.apply(cfg, unfit)
	}
	return r, nil
}

// ErrNeedsRestart means that station.toml is valid, but changes what a running agent cannot.
var ErrNeedsRestart = errors.New("restart the agent")

func needsRestart(a, b *config.Config) error {
	var keys []string
	for key, same := range map[string]bool{
		"station": a.Station == b.Station, "center": a.Center == b.Center, "data_dir": a.DataDir == b.DataDir, "listen": a.Listen == b.Listen,
		"[uplink]": a.UplinkURL == b.UplinkURL && a.UplinkRate == b.UplinkRate, "set_system_clock": a.SetSystemClock == b.SetSystemClock,
		"[queue]": a.QueueMaxBytes == b.QueueMaxBytes && a.QueueReserveBytes == b.QueueReserveBytes,
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	if slices.Sort(keys); len(keys) > 0 {
		return fmt.Errorf("%s cannot change while the agent runs, so nothing was applied; %w", strings.Join(keys, " and "), ErrNeedsRestart)
	}
	return nil
}
