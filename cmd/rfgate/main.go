// Command rfgate is the agent on a monitoring station.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/internal/cli"
)

type commands struct {
	Init   initCommand   `cmd:"" help:"Write a commented configuration."`
	Ports  portsCommand  `cmd:"" help:"List the serial ports."`
	Probe  probeCommand  `cmd:"" help:"Identify an instrument, draw a sweep, and print its lines for the configuration."`
	Check  checkCommand  `cmd:"" help:"Check the configuration."`
	Join   joinCommand   `cmd:"" help:"Join a center with a one-time code."`
	Run    runCommand    `cmd:"" help:"Measure, queue and upload until stopped."`
	Status statusCommand `cmd:"" help:"Show the running agent's receivers, queue and uplink."`
	Reload reloadCommand `cmd:"" help:"Make the running agent apply the configuration, as SIGHUP does."`
	Pause  pauseCommand  `cmd:"" help:"Leave a receiver to an operator for a time."`
	Resume resumeCommand `cmd:"" help:"End a pause early."`
	Queue  queueCommand  `cmd:"" help:"Inspect or export the queue, whether or not the agent is running."`
	Query  queryCommand  `cmd:"" help:"Ask an RMTP server for its position, its stations' states or their working time."`
	Sim    simCommand    `cmd:"" help:"Act as a receiver, for trials and tests."`

	serviceCommands `embed:""` //nolint:unused // it has commands only on Windows

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	cli.Main("rfgate", "Gets every measurement from a station's receivers to the center.", &commands{}, kong.Vars{"config": config.DefaultPath()})
}

type configFlag struct {
	Config string `short:"c" default:"${config}" env:"RFGATE_CONFIG" placeholder:"FILE" help:"The station's configuration (default ${config})."`
}

func (f configFlag) load() (*config.Config, error) { return agent.LoadConfig(f.Config) }

type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

type runCommand struct {
	configFlag
	traceFlag
}

func (c runCommand) Run(ctx context.Context, log *slog.Logger) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	cfg, err := c.load()
	if err != nil {
		return err
	}
	trace, err := c.openTrace()
	if err != nil {
		return err
	}
	options := agent.Options{Reload: hangups}
	if trace != nil {
		options.Trace = trace.For
	}
	return asAgent(cfg, func() error { return options.Run(ctx, cfg, clock.System{}, log) })
}
