// Package agent runs a station: its tasks on its receivers, the clock, the queue, the statistics and the uplink.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/buffer"
	"rfgate/drivers/registry"
	"rfgate/internal/durable"
	"rfgate/uplink"
)

var checks = config.Checks{Driver: registry.New, UplinkURL: uplink.CheckHBaseURL}

// LoadConfig reads a station's own configuration, and checks it against the drivers and the uplink.
func LoadConfig(path string) (*config.Config, error) { return config.Load(path, checks) }

// QueueDir is where a station keeps its queue.
func QueueDir(dataDir string) string { return filepath.Join(dataDir, "queue") }

type agent struct {
	// config is station.toml as it was at the start, for the keys that need a restart. For the rest, see current.
	config   *config.Config
	inForce  atomic.Pointer[inForce]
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
	live    *live          // likewise
	// earlier is the end of what earlier runs queued.
	earlier buffer.Mark
	// kept and crashed are the pushes as they were found.
	kept    keptPushes
	crashed *keptPush
}

// open opens a station's data folder, and touches neither receivers nor the network.
func open(cfg *config.Config, host clock.Host, log *slog.Logger) (_ *agent, err error) {
	a := &agent{config: cfg, log: log, started: time.Now(), center: uplink.NewCenter(cfg.Station, cfg.DataDir), counted: make(chan buffer.Mark)}
	if a.unlock, err = lockDataDir(cfg.DataDir); err != nil {
		return nil, err
	}
	if err = durable.CheckOwner(cfg.DataDir); err == nil {
		a.kept, a.crashed = a.openPushes()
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
	a.earlier = a.queue.End()
	return a, nil
}

func (a *agent) close() error {
	defer a.unlock()
	return errors.Join(a.center.Close(), a.queue.Close())
}

// Run runs a station until ctx ends, and returns once all that was measured is on disk.
func Run(ctx context.Context, cfg *config.Config, host clock.Host, log *slog.Logger) error {
	return Options{}.Run(ctx, cfg, host, log)
}

// Options are what a command line adds to a run.
type Options struct {
	// Trace, if set, gives each receiver its drivers.Endpoint.Trace.
	Trace func(receiver string) func(sent bool, data []byte)
	// Reload makes the agent read station.toml again.
	Reload <-chan os.Signal
}

// Run is the function Run, with these options.
func (o Options) Run(ctx context.Context, cfg *config.Config, host clock.Host, log *slog.Logger) (err error) {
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

	log.Info("started", "station", cfg.Station, "receivers", len(a.current().Receivers), "tasks", len(a.current().Tasks), "queued", a.queue.Stats().Queued)
	a.recorder.recordPosition(cfg.Position)
	var running sync.WaitGroup
	a.live = &live{
		agent: a, options: o, local: cfg, kept: a.kept, runners: map[string]*runner{}, news: make(chan struct{}, 1), offered: make(chan struct{}, 1),
		start: func(work func(context.Context)) { running.Go(func() { work(ctx) }) },
	}
	a.live.begin(a.crashed)
	// At once, since a service manager may not wait for a slow receiver to be put back.
	running.Go(func() { <-ctx.Done(); a.live.end() })
	running.Go(func() { a.report(ctx, unsent) })
	for _, work := range []func(context.Context){a.clock.Run, a.count, a.uplink.Run, a.serveStatus, a.live.poll, a.live.watchTrials, a.live.reloadOnSignal} {
		a.live.start(work)
	}
	running.Wait()
	a.live.end()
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
