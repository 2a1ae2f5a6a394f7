package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/drivers/follow"
	"rfgate/drivers/link"
	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/probe"
	"rfgate/internal/units"
)

type traceFlag struct {
	Trace string `placeholder:"FILE" help:"Record the conversation with the instruments, without passwords, for a bug report."`
}

// openTrace returns nil if none was asked for. The file stays open until the program ends.
func (f traceFlag) openTrace() (*probe.Trace, error) {
	if f.Trace == "" {
		return nil, nil
	}
	file, err := os.Create(f.Trace)
	if err != nil {
		return nil, err
	}
	return probe.NewTrace(file, cli.Version), nil
}

type endpointFlags struct {
	Address  string `arg:"" help:"Such as 192.0.2.5, rmtp://HOST:PORT, scpi://HOST:PORT, /dev/ttyUSB0, COM3, a VISA string or file://PATH."`
	User     string `help:"For an RMTP server that wants a login."`
	Password string `env:"RFGATE_PASSWORD" help:"The user's password."`
	Station  string `placeholder:"ID" help:"The station id to give an RMTP server."`
	traceFlag
}

func (f endpointFlags) endpoint() (drivers.Endpoint, error) {
	if err := link.RefuseLogin(f.Address); err != nil && !drivers.ReadsFiles(f.Address) {
		return drivers.Endpoint{}, err
	}
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	endpoint := drivers.Endpoint{Address: f.Address, User: f.User, Password: f.Password, Log: warnings}
	trace, err := f.openTrace()
	if trace != nil {
		endpoint.Trace = trace.For("rx1")
	}
	return endpoint, err
}

type probeCommand struct {
	endpointFlags
	Model    string        `help:"The instrument's profile, in place of the one detected."`
	Function string        `help:"FSCAN or WB_FQ. The default is the first that the instrument takes."`
	Start    hertz         `default:"88 MHz" help:"Where the sweep starts."`
	Stop     hertz         `default:"108 MHz" help:"Where it stops."`
	Step     hertz         `default:"25 kHz" help:"The distance between its points; 0 leaves that to the instrument."`
	Zone     string        `help:"For file://PATH, the zone of the times in the files, such as Asia/Shanghai."`
	Timeout  time.Duration `default:"2m" help:"When to give up."`
	configFlag
}

type hertz float64

func (h *hertz) UnmarshalText(text []byte) error {
	hz, err := units.ParseHz(string(text))
	if err == nil && hz > 0 && hz < 1000 && text[len(text)-1] <= '9' {
		err = errors.New("it has no unit; add MHz, kHz or Hz")
	}
	*h = hertz(hz)
	return err
}

func (c probeCommand) Run(ctx context.Context) (err error) {
	task := drivers.Task{Station: c.Station, StartHz: float64(c.Start), StopHz: float64(c.Stop), StepHz: float64(c.Step)}
	if c.Function != "" {
		if task.Function, err = frame.ParseFunction(c.Function); err != nil {
			return err
		}
	}
	if task.Function == frame.WidebandSpectrum {
		task.StepHz = 0
	}
	endpoint, err := c.endpoint()
	if err != nil {
		return err
	}
	endpoint.Model, endpoint.ProfileDir = c.Model, config.ProfileDir(c.Config)
	if c.Zone != "" {
		if endpoint.Zone, err = units.ParseZone(c.Zone); err != nil {
			return fmt.Errorf("--zone: %w", err)
		}
	}
	if drivers.ReadsFiles(c.Address) {
		path, err := follow.Survey(endpoint)
		if err != nil {
			return err
		}
		c.Address = "file://" + path // station.toml may be in another folder
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("no sweep came within %s; try a narrower range, or a longer --timeout", c.Timeout))
	defer cancel()
	var failures error
	for _, endpoint.Address = range probe.Addresses(c.Address) {
		result, err := probe.Sweep(ctx, endpoint, task)
		if err == nil {
			fmt.Printf("Found %s at %s.\n\n%s\nFor station.toml:\n\n%s",
				cli.Printable(cmp.Or(result.Setup.Device, "a receiver")), endpoint.Address, result.Draw(), result.Config(endpoint))
			return nil
		} else if ctx.Err() != nil {
			return errors.Join(failures, context.Cause(ctx))
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", endpoint.Address, err))
	}
	return failures
}
