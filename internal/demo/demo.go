// Package demo runs a center and three simulated stations in one process. Only
// the receivers are simulated: stations join, queue and upload as real ones do.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/uplink"
)

const loopback = "127.0.0.1:0"

type simulator interface {
	Serve(context.Context, net.Listener) error
}

type station struct {
	id, scheme, task, start, stop, step string
	receiver                            simulator
}

func stations() []station {
	const interval = 500 * time.Millisecond
	return []station{
		{"51010001", "rmtp", "fm", "88 MHz", "108 MHz", "12.5 kHz", &rmtpsim.Server{Source: scene.NewAir(1), Interval: interval}},
		{"51010002", "rmtp", "airband", "118 MHz", "137 MHz", "25 kHz", &rmtpsim.Server{Source: scene.NewAir(2), Interval: interval}},
		{"51010003", "scpi", "uhf", "430 MHz", "440 MHz", "12.5 kHz", &analysersim.Server{Source: scene.NewAir(3), SweepTime: interval}},
	}
}

const stationTOML = `station  = %q
data_dir = "data"
listen   = %q

[[receiver]]
name    = "rx1"
address = "%s://%s"

[[task]]
name     = %q
receiver = "rx1"
function = "FSCAN"
start    = %q
stop     = %q
step     = %q
`

// Run runs the demo in a temporary folder until ctx ends, and tells out what arrives.
func Run(ctx context.Context, store string, out io.Writer, log *slog.Logger) error {
	dir, err := os.MkdirTemp("", "rfgate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	centerDir := filepath.Join(dir, "center")
	server, err := center.Open(center.Options{DataDir: centerDir, Listen: loopback, Store: store, Log: log})
	if err != nil {
		return err
	}
	// The center and the receivers outlast the agents, which would otherwise report them gone.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var servers errgroup.Group
	servers.Go(func() error { return server.Serve(serving) })
	agents, running := errgroup.WithContext(ctx)
	agents.Go(func() error {
		admin, err := center.LocalClient(centerDir)
		if err != nil {
			return err
		}
		defer admin.Close()
		all := stations()
		for _, s := range all {
			listener, err := net.Listen("tcp", loopback)
			if err != nil {
				return err
			}
			servers.Go(func() error { return s.receiver.Serve(serving, listener) })
			run, err := s.install(running, filepath.Join(dir, s.id), listener.Addr(), admin, log)
			if err != nil {
				return err
			}
			agents.Go(run)
		}
		introduce(out, server.URL(), dir, all[0].id)
		return watch(running, out, admin, all)
	})
	err = agents.Wait()
	stopServing()
	if serversErr := servers.Wait(); ctx.Err() != nil {
		return serversErr
	}
	return err
}

// install does what a technician would, and returns the function that runs the station's agent.
func (s station) install(ctx context.Context, dir string, receiver net.Addr, admin *api.Client, log *slog.Logger) (run func() error, err error) {
	path := filepath.Join(dir, "station.toml")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, stationTOML, s.id, loopback, s.scheme, receiver, s.task, s.start, s.stop, s.step), 0o600); err != nil {
		return nil, err
	}
	cfg, err := agent.LoadConfig(path)
	if err != nil {
		return nil, err
	}
	var reply api.AddStationReply
	if err := admin.Call(ctx, api.StationsPath, api.AddStationRequest{Station: s.id}, &reply); err != nil {
		return nil, err
	}
	code, err := api.ParseJoinCode(reply.Code)
	if err == nil {
		_, err = uplink.Join(ctx, code, cfg.Station, cfg.DataDir)
	}
	return func() error { return agent.Run(ctx, cfg, clock.System{}, log.With("station", s.id)) }, err
}
