package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/roster"
	"rfgate/internal/center/sheet"
	"rfgate/internal/units"
)

type stationAddCommand struct {
	ID      string   `arg:"" help:"The station's id, as in its station.toml, or a .csv file of ids and labels."`
	Label   []string `placeholder:"LABEL" help:"Put the station into these groups."`
	Address string   `placeholder:"HOST[:PORT]" help:"Where this station reaches the center, if not where the others do."`
	Valid   string   `default:"30d" help:"How long the code can be used."`
	centerFlags
}

func (c stationAddCommand) Run(ctx context.Context) error {
	valid, err := units.ParseDuration(c.Valid)
	if err != nil {
		return fmt.Errorf("--valid: %w", err)
	}
	var listed []roster.Entry
	if strings.EqualFold(filepath.Ext(c.ID), ".csv") {
		if listed, err = readRoster(c.ID); err != nil {
			return err
		}
	}
	return c.call(func(client *api.Client) error {
		var reply api.AddStationReply
		add := func(e roster.Entry) error {
			request := api.AddStationRequest{Station: e.ID, Labels: slices.Concat(e.Labels, c.Label), Address: c.Address, ValidSeconds: max(int64(valid.Seconds()), 1)}
			return client.CallPatiently(ctx, api.StationsPath, request, &reply, 0)
		}
		advise := func(where string) {
			fmt.Fprintf(os.Stderr, "On %s, run \"rfgate join CODE\" with its code before %s. It will look for the center at %s.\n",
				where, reply.Expires.Format(time.RFC3339), strings.Join(reply.Addresses, ", "))
		}
		if listed == nil {
			if err := add(roster.Entry{ID: c.ID}); err != nil {
				return err
			}
			advise("station " + c.ID)
			fmt.Println(reply.Code)
			return nil
		}
		codes := sheet.New(os.Stdout)
		_ = codes.Row("station", "code") // Flush repeats an error
		for _, e := range listed {
			if err := add(e); err != nil {
				return errors.Join(fmt.Errorf("station %s: %w", e.ID, err), codes.Flush())
			}
			_ = codes.Row(e.ID, reply.Code)
		}
		advise(fmt.Sprintf("each of the %d stations", len(listed)))
		return codes.Flush()
	})
}

func readRoster(path string) ([]roster.Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, roster.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	entries, err := roster.Parse(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return entries, nil
}
