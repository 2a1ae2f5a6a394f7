// Command rfgate is the agent on a monitoring station.
package main

import (
	"context"
	"log/slog"

	"github.com/alecthomas/kong"

	"rfgate/agent"
	"rfgate/agent/config"
	"rfgate/internal/cli"
)

type commands struct {
	Join   joinCommand   `cmd:"" help:"Join a center with a one-time code."`
	Run    runCommand    `cmd:"" help:"Measure, queue and upload until stopped."`
	Status statusCommand `cmd:"" help:"Show the running agent's receivers, queue and uplink."`
	Sim    simCommand    `cmd:"" help:"Act as a receiver, for trials and tests."`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	cli.Main("rfgate", "Gets every measurement from a station's receivers to the center.", &commands{}, kong.Vars{"config": config.DefaultPath()})
}

type configFlag struct {
	Config string `short:"c" default:"${config}" env:"RFGATE_CONFIG" placeholder:"FILE" help:"The station's configuration (default ${config})."`
}

func (f configFlag) load() (*config.Config, error) { return agent.LoadConfig(f.Config) }

type runCommand struct{ configFlag }

func (c runCommand) Run(ctx context.Context, log *slog.Logger) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	return agent.Run(ctx, cfg, log)
}
