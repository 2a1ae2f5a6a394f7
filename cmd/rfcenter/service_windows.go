package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"rfgate/internal/winservice"
)

type serviceCommands struct {
	Service struct {
		Install installCommand `cmd:"" help:"Serve, with these flags, whenever Windows runs, and close the data to other users."`
		winservice.Commands
	} `cmd:"" help:"Run the center as a Windows service."`
}

type installCommand struct{ serveCommand }

func (c installCommand) Run(app *kong.Context) error {
	data, err := filepath.Abs(c.Data)
	if err != nil {
		return err
	}
	arguments := []string{"serve", "--data", data}
	for _, flag := range app.Selected().Flags {
		value := fmt.Sprint(flag.Target.Interface())
		if list, is := flag.Target.Interface().([]string); is {
			value = strings.Join(list, ",")
		}
		if flag.Name != "data" && (flag.HasDefault || !flag.Target.IsZero()) {
			arguments = append(arguments, "--"+flag.Name+"="+value)
		}
	}
	return winservice.Install(app, arguments, data)
}
