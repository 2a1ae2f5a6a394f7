package main

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"strconv"

	"rfgate/agent/config"
	"rfgate/internal/api"
)

// answerFlags belong to every question about statistics.
type answerFlags struct {
	Zone   string `help:"The time zone of hours and days, of times typed with none, and of the answer, such as Asia/Shanghai (default UTC)."`
	Format string `default:"table" help:"table, csv, or json for an object a line."`
	centerFlags
}

type selectionFlags struct {
	Station []string `required:"" placeholder:"ID" help:"One station or several."`
	Task    string   `help:"Only this task."`
	From    string   `placeholder:"TIME" help:"From this time on: RFC 3339, a date, or how long ago, such as 2h."`
	To      string   `placeholder:"TIME" help:"Before this time."`
}

func (f selectionFlags) values() url.Values {
	return url.Values{"station": f.Station, "task": {f.Task}, "from": {f.From}, "to": {f.To}}
}

type bandsFlag struct {
	Bands string `placeholder:"FILE" help:"Named bands, in place of bands.toml in the center's data folder."`
}

type rangeFlags struct {
	Min  string `placeholder:"FREQUENCY" help:"From this frequency on, such as 88MHz."`
	Max  string `placeholder:"FREQUENCY" help:"Up to this frequency."`
	Band string `placeholder:"NAME" help:"The frequencies of this named band."`
	bandsFlag
}

func (f rangeFlags) values() url.Values {
	return url.Values{"min": {f.Min}, "max": {f.Max}, "band": {f.Band}}
}

// ask prints an answer, and its notes on standard error.
func (f answerFlags) ask(ctx context.Context, path, bandsFile string, parameters ...url.Values) (err error) {
	var bands []byte
	if bandsFile != "" {
		if bands, err = os.ReadFile(bandsFile); err == nil {
			_, err = config.ParseBands(bandsFile, bands) // here, so that a mistake names this file
		}
		if err != nil {
			return err
		}
	}
	query := url.Values{"zone": {f.Zone}, "format": {f.Format}}
	for _, more := range parameters {
		maps.Copy(query, more)
	}
	return f.call(func(client *api.Client) error {
		notes, err := client.Ask(ctx, path, query, bands, os.Stdout)
		for _, note := range notes {
			fmt.Fprintln(os.Stderr, note)
		}
		return err
	})
}

type occupancyCommand struct {
	selectionFlags
	rangeFlags
	By        string   `default:"15m" help:"15m, hour, day or all. Days and all have their busy hour."`
	Channels  bool     `help:"In a table or CSV, a row for each channel."`
	Recompute bool     `help:"Count the retained sweeps anew. Nothing is stored."`
	Threshold string   `help:"With --recompute: measured (default), textbook, or a level such as 20dBuV."`
	Plan      []string `placeholder:"BAND" sep:"none" help:"With --recompute: the channels of this named band."`
	answerFlags
}

func (occupancyCommand) Help() string { return "For a chart, add: --format png > chart.png" }

func (c occupancyCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.OccupancyPath, c.Bands, c.selectionFlags.values(), c.rangeFlags.values(), url.Values{
		"by": {c.By}, "channels": {strconv.FormatBool(c.Channels)},
		"recompute": {strconv.FormatBool(c.Recompute)}, "threshold": {c.Threshold}, "plan": c.Plan,
	})
}

type distributionCommand struct {
	selectionFlags
	rangeFlags
	answerFlags
}

func (c distributionCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.DistributionPath, c.Bands, c.selectionFlags.values(), c.rangeFlags.values())
}

type watchedCommand struct {
	selectionFlags
	rangeFlags
	By string `default:"minute" help:"minute, 15m, hour, day or all."`
	answerFlags
}

func (c watchedCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.WatchedPath, c.Bands, c.selectionFlags.values(), c.rangeFlags.values(), url.Values{"by": {c.By}})
}

type gapsCommand struct {
	selectionFlags
	answerFlags
}

func (c gapsCommand) Run(ctx context.Context) error { return c.ask(ctx, api.GapsPath, "", c.values()) }

type positionsCommand struct {
	selectionFlags
	answerFlags
}

func (c positionsCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.PositionsPath, "", c.values())
}

type stationsCommand struct {
	Near   string `placeholder:"LAT,LON" help:"Show distances from this place. South of the equator, write --near=-33.9,151.2."`
	Within string `placeholder:"DISTANCE" help:"Only stations so close to --near, such as 50km."`
	Box    string `placeholder:"SOUTH,WEST,NORTH,EAST" help:"Only stations in this box, which may cross the 180th meridian."`
	answerFlags
}

func (c stationsCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.StationsPath, "", url.Values{"near": {c.Near}, "within": {c.Within}, "box": {c.Box}})
}

type reportCommand struct {
	Month   string   `required:"" placeholder:"YYYY-MM" help:"The month."`
	Station []string `placeholder:"ID" help:"Only these stations."`
	Task    string   `help:"Only this task."`
	Band    []string `placeholder:"NAME" sep:"none" help:"Only this band; may be repeated."`
	bandsFlag
	answerFlags
}

func (c reportCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.ReportPath, c.Bands, url.Values{"month": {c.Month}, "station": c.Station, "task": {c.Task}, "band": c.Band})
}
