package main

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"rfgate/internal/api"
)

type framesCommand struct {
	Station  string   `required:"" placeholder:"ID" help:"The station."`
	Task     string   `help:"Only this task."`
	Function string   `help:"Only this function, such as FSCAN."`
	Type     []string `help:"These nDataTypes in place of measurements: numbers, all, or data, audio, position, result, description, parameters, channel-audio, gap."`
	From     string   `placeholder:"TIME" help:"From this time on: RFC 3339, a date (UTC), or how long ago, such as 2h."`
	To       string   `placeholder:"TIME" help:"Before this time."`
	Format   string   `default:"table" help:"table, or json for an object a line with every value."`
	centerFlags
}

func (c framesCommand) Run(ctx context.Context) error {
	query := url.Values{
		"station": {c.Station}, "task": {c.Task}, "function": {c.Function}, "type": c.Type,
		"from": {c.From}, "to": {c.To}, "format": {c.Format},
	}
	return c.call(func(client *api.Client) error {
		written, err := client.Stream(ctx, api.FramesPath, query, os.Stdout)
		if written == 0 && err == nil {
			fmt.Fprintf(os.Stderr, "No frames of station %s match.\n", c.Station)
		}
		return err
	})
}
