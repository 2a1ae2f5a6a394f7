package winservice

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/DeRuina/timberjack"
	"golang.org/x/sys/windows/svc"
)

// The logs take 60 MB at most, so they never crowd out the queue.
const (
	logMegabytes = 10
	oldLogs      = 5
)

// stopTime is as long as the systemd units allow.
const stopTime = 2 * time.Minute

// home is the program's own folder, which holds its logs and, by default, all else.
func home(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), name)
}

func logFile(name string) string { return filepath.Join(home(name), "logs", name+".log") }

// hostFlag is how an installed service's command line sets Host.AsService.
const hostFlag = "--as-service"

// Host is the part of a command line that says who started the program.
type Host struct {
	AsService bool `hidden:""`
}

// Run runs a command. In a service, the log is a rotated file, and a stop or a shutdown ends the context.
func (h *Host) Run(ctx context.Context, name string, command func(context.Context, io.Writer) error) error {
	if !h.AsService {
		return command(ctx, os.Stderr)
	}
	log := &timberjack.Logger{Filename: logFile(name), MaxSize: logMegabytes, MaxBackups: oldLogs}
	defer log.Close()
	keepCrashes(filepath.Dir(log.Filename))
	return svc.Run(name, handler(func(ctx context.Context) {
		if err := command(ctx, log); err != nil {
			slog.New(slog.NewTextHandler(log, nil)).Error("stopped", "error", err)
		}
		if ctx.Err() == nil {
			os.Exit(1) // Windows restarts only a service that ends without reporting that it has stopped
		}
	}))
}

// keepCrashes saves what a panic prints, since a service has no standard error. The service runs without that too.
func keepCrashes(dir string) {
	_ = os.MkdirAll(dir, 0o700)
	if file, err := os.OpenFile(filepath.Join(dir, "crash.log"), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // each crash overwrites the last
		_ = file.Close()
	}
}

type handler func(context.Context)

func (run handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ended := make(chan struct{})
	// Unlike the notice of a shutdown, the one before it leaves time to put instruments back.
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown}
	go func() { run(ctx); close(ended) }()
	for {
		select {
		case <-ended:
			return false, 0
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.PreShutdown {
				status <- svc.Status{State: svc.StopPending, WaitHint: uint32(stopTime.Milliseconds())}
				stop()
			}
		}
	}
}
