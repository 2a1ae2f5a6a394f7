// Package agent runs a station: its tasks on its receivers, the clock, the queue, the statistics and the uplink.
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

	"rfgate/agent/clock"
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
	config   *config.Config
	log      *slog.Logger
	started  time.Time
	unlock   func()
	center   *uplink.Center
	clock    *clock.Clock
	recorder *recorder
	queue    *buffer.Queue
	// counted offers how far the statistics are, whenever they have caught up.
	counted chan buffer.Mark
	uplink  *uplink.Uplink // nil while only the queue is open
	runners []*runner
}

// open opens a station's data folder, and touches neither receivers nor the network.
func open(cfg *config.Config, host clock.Host, log *slog.Logger) (_ *agent, err error) {
	a := &agent{config: cfg, log: log, started: time.Now(), center: uplink.NewCenter(cfg.Station, cfg.DataDir), counted: make(chan buffer.Mark)}
	if a.unlock, err = lockDataDir(cfg.DataDir); err != nil {
		return nil, err
	}
	if err = durable.CheckOwner(cfg.DataDir); err == nil {
		err = a.openClock(host)
	}
	if err == nil {
		a.recorder, err = newRecorder(cfg, a.clock.Now)
	}
	if err == nil {
		a.queue, err = buffer.Open(QueueDir(cfg.DataDir), buffer.Options{
			MaxBytes: cfg.QueueMaxBytes, ReserveBytes: cfg.QueueReserveBytes, Counted: true, GapFrame: a.recorder.gapFrame, Log: log,
		})
	}
	if err != nil {
		a.unlock()
		return nil, err
	}
	a.recorder.queue, a.recorder.followed = a.queue, followedQueue{a.queue}
	return a, nil
}

func (a *agent) close() error {
	defer a.unlock()
	return errors.Join(a.center.Close(), a.queue.Close())
}

// Run runs a station until ctx ends, and returns once all that was measured is on disk.
func Run(ctx context.Context, cfg *config.Config, host clock.Host, log *slog.Logger) (err error) {
	log, unsent := keepLog(log)
	a, err := open(cfg, host, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()

	target := uplink.Target(a.center)
	if cfg.UplinkURL != "" {
		if target, err = uplink.NewHBase(cfg.UplinkURL, log); err != nil {
			return err
		}
		defer target.Close()
	}
	a.uplink = uplink.New(a.queue, &finalTimes{Target: target, agent: a}, cfg.UplinkRate, log)
	for _, receiver := range cfg.Receivers {
		r, err := newRunner(registry.New, receiver, cfg, a.recorder, log)
		if err != nil {
			return err
		}
		a.runners = append(a.runners, r)
	}

	log.Info("started", "station", cfg.Station, "receivers", len(cfg.Receivers), "tasks", len(cfg.Tasks), "queued", a.queue.Stats().Queued)
	a.recorder.recordPosition(cfg.Position)
	var running sync.WaitGroup
	running.Go(func() { a.report(ctx, unsent) })
	for _, work := range []func(context.Context){a.clock.Run, a.count, a.uplink.Run, a.serveStatus} {
		running.Go(func() { work(ctx) })
	}
	for _, r := range a.runners {
		running.Go(func() { r.run(ctx) })
	}
	running.Wait()
	log.Info("stopped")
	return nil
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
