// Package agent runs a station: its tasks on its receivers, the queue, the uplink and the status.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"rfgate/agent/config"
	"rfgate/buffer"
	"rfgate/drivers/registry"
	"rfgate/internal/durable"
	"rfgate/uplink"
)

// LoadConfig reads a station's configuration, and checks it against the drivers and the uplink.
func LoadConfig(path string) (*config.Config, error) {
	return config.Load(path, config.Checks{Driver: registry.New, UplinkURL: uplink.CheckHBaseURL})
}

// QueueDir is where a station keeps its queue.
func QueueDir(dataDir string) string { return filepath.Join(dataDir, "queue") }

type agent struct {
	config  *config.Config
	log     *slog.Logger
	started time.Time
	queue   *buffer.Queue
	center  *uplink.Center // nil when writing straight to HBase
	uplink  *uplink.Uplink
	runners []*runner
}

// Run runs a station until ctx ends, and returns once all that was measured is on disk.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) (err error) {
	unlock, err := lockDataDir(cfg.DataDir)
	if err != nil {
		return err
	}
	defer unlock()

	a := &agent{config: cfg, log: log, started: time.Now()}
	recorder, err := newRecorder(cfg)
	if err != nil {
		return err
	}
	if a.queue, err = buffer.Open(QueueDir(cfg.DataDir), buffer.Options{GapFrame: recorder.gapFrame, Log: log}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.queue.Close()) }()
	recorder.queue = a.queue

	target, err := a.target()
	if err != nil {
		return err
	}
	defer target.Close()
	a.uplink = uplink.New(a.queue, target, log)
	for _, receiver := range cfg.Receivers {
		r, err := newRunner(registry.New, receiver, cfg, recorder, log)
		if err != nil {
			return err
		}
		a.runners = append(a.runners, r)
	}

	log.Info("started", "station", cfg.Station, "receivers", len(cfg.Receivers), "tasks", len(cfg.Tasks), "queued", a.queue.Stats().Queued)
	recorder.recordPosition(cfg.Position)
	var running sync.WaitGroup
	running.Go(func() { a.serveLocal(ctx) })
	running.Go(func() { a.uplink.Run(ctx) })
	for _, r := range a.runners {
		running.Go(func() { r.run(ctx) })
	}
	running.Wait()
	log.Info("stopped")
	return nil
}

func (a *agent) target() (uplink.Target, error) {
	if a.config.UplinkURL != "" {
		return uplink.NewHBase(a.config.UplinkURL, a.log)
	}
	a.center = uplink.NewCenter(a.config.Station, a.config.DataDir)
	return a.center, nil
}

const lockFile = "agent.lock"

// ErrRunning means that an agent has the data folder.
var ErrRunning = errors.New("another rfgate is running on the data folder")

func lockDataDir(dir string) (unlock func(), err error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("make the data folder: %w; choose another with data_dir", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%w %s; stop it first, or give this one its own data_dir", ErrRunning, dir)
	}
	return func() { _ = lock.Close() }, nil
}
