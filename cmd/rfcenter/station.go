package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"rfgate/internal/api"
	"rfgate/internal/cli"
)

type stationCommand struct {
	Add    stationAddCommand    `cmd:"" help:"Print a one-time code with which a station joins."`
	List   stationListCommand   `cmd:"" help:"List the stations and their health, worst first."`
	Show   stationShowCommand   `cmd:"" help:"Show one station, with its problems and their remedies."`
	Logs   stationLogsCommand   `cmd:"" help:"Print a station's recent log."`
	Label  stationLabelCommand  `cmd:"" help:"Add or remove labels, which make groups."`
	Revoke stationRevokeCommand `cmd:"" help:"Shut a station out. Its frames then wait in its queue."`
	Move   stationMoveCommand   `cmd:"" help:"Have stations use another address of this center, once it has proved itself there."`
}

type targetFlags struct {
	Station []string `xor:"targets" required:"" placeholder:"ID" help:"One station or several."`
	Group   string   `xor:"targets" required:"" placeholder:"LABEL" help:"The stations with this label."`
	All     bool     `xor:"targets" required:"" help:"Every station."`
}

func (f targetFlags) targets() api.Targets {
	return api.Targets{Stations: f.Station, Group: f.Group, All: f.All}
}

type stationListCommand struct {
	Group string `placeholder:"LABEL" help:"Only the stations with this label."`
	answerFlags
}

func (c stationListCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.FleetPath, "", url.Values{"group": {c.Group}})
}

type stationLogsCommand struct {
	ID string `arg:""`
	answerFlags
}

func (c stationLogsCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.LogsPath, "", url.Values{"station": {c.ID}})
}

type stationLabelCommand struct {
	targetFlags
	Add    []string `placeholder:"LABEL"`
	Remove []string `placeholder:"LABEL"`
	centerFlags
}

func (c stationLabelCommand) Run(ctx context.Context) error {
	return c.change(ctx, api.LabelsPath, api.LabelRequest{Targets: c.targets(), Add: c.Add, Remove: c.Remove}, "Labelled")
}

type stationMoveCommand struct {
	Address string `arg:"" help:"HOST[:PORT]"`
	targetFlags
	centerFlags
}

func (c stationMoveCommand) Run(ctx context.Context) error {
	return c.change(ctx, api.MovePath, api.MoveRequest{Targets: c.targets(), Address: c.Address},
		"Keep the old address until \"rfcenter station list\" shows no move_pending for")
}

func (f centerFlags) change(ctx context.Context, path string, request any, outcome string) error {
	return f.call(func(client *api.Client) error {
		var changed api.Changed
		err := client.Call(ctx, path, request, &changed)
		if err == nil {
			fmt.Printf("%s %s.\n", outcome, cli.Printable(strings.Join(changed.Stations, ", ")))
		}
		return err
	})
}

type stationRevokeCommand struct {
	ID   string `arg:""`
	Undo bool   `help:"Let it in again, with the credential that it has."`
	centerFlags
}

func (c stationRevokeCommand) Run(ctx context.Context) error {
	return c.call(func(client *api.Client) error {
		err := client.Call(ctx, api.RevokePath, api.RevokeRequest{Station: c.ID, Undo: c.Undo}, &struct{}{})
		if err == nil && c.Undo {
			fmt.Printf("Station %s may send again.\n", c.ID)
		} else if err == nil {
			fmt.Printf("Station %s is shut out, and its stored frames stay. --undo lets it in again.\n", c.ID)
		}
		return err
	})
}
