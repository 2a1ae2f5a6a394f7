package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/units"
)

type stationCommand struct {
	Add stationAddCommand `cmd:"" help:"Print a one-time code with which a station joins."`
}

type stationAddCommand struct {
	ID      string `arg:"" help:"The station's id, as in its station.toml."`
	Address string `placeholder:"HOST[:PORT]" help:"Where this station reaches the center, if not where the others do."`
	Valid   string `default:"30d" help:"How long the code can be used."`
	centerFlags
}

func (c stationAddCommand) Run(ctx context.Context) error {
	valid, err := units.ParseDuration(c.Valid)
	if err != nil {
		return fmt.Errorf("--valid: %w", err)
	}
	request := api.AddStationRequest{Station: c.ID, Address: c.Address, ValidSeconds: max(int64(valid.Seconds()), 1)}
	return c.call(func(client *api.Client) error {
		var reply api.AddStationReply
		if err := client.Call(ctx, api.StationsPath, request, &reply); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "On station %s, run \"rfgate join CODE\" with this code before %s. It will look for the center at %s.\n",
			c.ID, reply.Expires.Format(time.RFC3339), strings.Join(reply.Addresses, ", "))
		fmt.Println(reply.Code)
		return nil
	})
}
