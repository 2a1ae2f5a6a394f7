package main

import (
	"path/filepath"

	"github.com/alecthomas/kong"

	"rfgate/internal/winservice"
)

type serviceCommands struct {
	Service struct {
		Install installCommand `cmd:"" help:"Run the agent whenever Windows runs, and close its data to other users."`
		winservice.Commands
	} `cmd:"" help:"Run the agent as a Windows service."`
}

type installCommand struct{ configFlag }

func (c installCommand) Run(app *kong.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	path, err := filepath.Abs(c.Config)
	if err != nil {
		return err
	}
	return winservice.Install(app, []string{"run", "--config", path}, cfg.DataDir, path)
}
