package demo

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
	"rfgate/internal/api"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

const sweepInterval = 500 * time.Millisecond

type station struct {
	id, name, label string
	position        frame.Position
	air             *scene.Air
	// The first task is a scan, which the terminal shows.
	tasks []task
	// outage is how long before now an hour is missing from its history.
	outage time.Duration
}

// task has a receiver to itself.
type task struct {
	name, scheme string
	function     frame.Function
	// axis has one point for a fixed frequency.
	axis frame.Segment
}

func stations() []station {
	fm := task{"fm", "rmtp", frame.FrequencyScan, frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 801}}
	airband := task{"airband", "rmtp", frame.FrequencyScan, frame.Segment{StartHz: 118e6, StepHz: 25e3, Points: 761}}
	uhf := task{"uhf", "scpi", frame.FrequencyScan, frame.Segment{StartHz: 430e6, StepHz: 12.5e3, Points: 801}}
	bearing := task{"bearing", "rmtp", frame.FixedDirection, frame.Segment{StartHz: 242.6e6, Points: 1}}
	return []station{
		{"51010001", "North hill", "city", frame.Position{Latitude: 30.742, Longitude: 104.118}, scene.NewCity(1), []task{fm, airband}, 0},
		{"51010002", "Airport", "city", frame.Position{Latitude: 30.578, Longitude: 103.947}, scene.NewCity(2), []task{airband, bearing}, 9 * time.Hour},
		{"51010003", "Riverside", "county", frame.Position{Latitude: 30.506, Longitude: 104.231}, scene.NewCity(3), []task{uhf, fm}, 0},
	}
}

type simulator interface {
	Serve(context.Context, net.Listener) error
}

func (t task) simulator(air *scene.Air) simulator {
	if t.scheme == "scpi" {
		return &analysersim.Server{Source: air, SweepTime: sweepInterval}
	}
	return &rmtpsim.Server{Source: air, Interval: sweepInterval, Azimuth: air.Azimuth}
}

const stationTOML = `station   = %q
name      = %q
latitude  = %g
longitude = %g
data_dir  = "data"
listen    = %q
`

const taskTOML = `
[[receiver]]
name    = "rx%[1]d"
address = "%s://%s"

[[task]]
name     = %q
receiver = "rx%[1]d"
function = %[5]q
`

// install does what a technician would, and returns the function that runs the station's agent.
func (s station) install(ctx context.Context, dir string, receivers []net.Addr, admin *api.Client, log *slog.Logger) (run func() error, err error) {
	text := fmt.Appendf(nil, stationTOML, s.id, s.name, s.position.Latitude, s.position.Longitude, loopback)
	for i, t := range s.tasks {
		if text = fmt.Appendf(text, taskTOML, i+1, t.scheme, receivers[i], t.name, t.function); t.axis.Points == 1 {
			text = fmt.Appendf(text, "frequency = \"%g MHz\"\n", t.axis.StartHz/1e6)
		} else {
			text = fmt.Appendf(text, "start    = \"%g MHz\"\nstop     = \"%g MHz\"\nstep     = \"%g kHz\"\n", t.axis.StartHz/1e6, t.axis.StopHz()/1e6, t.axis.StepHz/1e3)
		}
	}
	path := filepath.Join(dir, "station.toml")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	cfg, err := agent.LoadConfig(path)
	if err != nil {
		return nil, err
	}
	var reply api.AddStationReply
	if err := admin.Call(ctx, api.StationsPath, api.AddStationRequest{Station: s.id, Labels: []string{s.label}}, &reply); err != nil {
		return nil, err
	}
	code, err := api.ParseJoinCode(reply.Code)
	if err == nil {
		_, err = uplink.Join(ctx, code, cfg.Station, cfg.DataDir)
	}
	return func() error { return agent.Run(ctx, cfg, clock.System{}, log.With("station", s.id)) }, err
}
