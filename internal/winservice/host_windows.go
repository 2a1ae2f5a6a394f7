package winservice

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/DeRuina/timberjack"
	"github.com/kardianos/service"
)

// The logs take 60 MB at most, so they never crowd out the queue.
const (
	logMegabytes = 10
	oldLogs      = 5
)

// home is the program's own folder, which holds its logs and, by default, all else.
func home(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), name)
}

func logFile(name string) string { return filepath.Join(home(name), "logs", name+".log") }

// Host runs a command. If Windows started it as a service, the log is a rotated file, and a stop ends the context.
func Host(ctx context.Context, name string, run func(context.Context, io.Writer) error) error {
	if service.Interactive() {
		return run(ctx, os.Stderr)
	}
	log := &timberjack.Logger{Filename: logFile(name), MaxSize: logMegabytes, MaxBackups: oldLogs}
	defer log.Close()
	keepCrashes(filepath.Dir(log.Filename))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s, err := service.New(&program{stop: stop, ended: make(chan error, 1), run: func() error {
		err := run(ctx, log)
		if err != nil {
			slog.New(slog.NewTextHandler(log, nil)).Error("stopped", "error", err)
		}
		if ctx.Err() == nil {
			os.Exit(1) // Windows restarts only a service that ends without reporting that it has stopped
		}
		return err
	}}, &service.Config{Name: name})
	if err != nil {
		return err
	}
	return s.Run()
}

// keepCrashes saves what a panic prints, since a service has no standard error. The service runs without that too.
func keepCrashes(dir string) {
	_ = os.MkdirAll(dir, 0o700)
	if file, err := os.OpenFile(filepath.Join(dir, "crash.log"), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // each crash overwrites the last
		_ = file.Close()
	}
}

type program struct {
	run   func() error
	stop  context.CancelFunc
	ended chan error
}

func (p *program) Start(service.Service) error {
	go func() { p.ended <- p.run() }()
	return nil
}

func (p *program) Stop(service.Service) error {
	p.stop()
	return <-p.ended
}
