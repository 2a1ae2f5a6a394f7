package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/cli"
	"rfgate/internal/units"
)

type stationShowCommand struct {
	ID     string `arg:""`
	Format string `default:"table" enum:"table,json" help:"table or json."`
	centerFlags
}

func (c stationShowCommand) Run(ctx context.Context) error {
	return c.call(func(client *api.Client) error {
		var text bytes.Buffer
		if _, err := client.Stream(ctx, api.FleetPath, url.Values{"station": {c.ID}}, &text); err != nil {
			return err
		} else if c.Format == "json" {
			_, err = text.WriteTo(os.Stdout)
			return err
		}
		var health api.StationHealth
		if err := json.Unmarshal(text.Bytes(), &health); err != nil {
			return fmt.Errorf("name one station: %w", err)
		}
		return printHealth(health)
	})
}

func printHealth(h api.StationHealth) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%s\t%s\n", label, cli.Printable(fmt.Sprintf(format, args...)))
	}
	line("Station", "%s: %s", strings.TrimSpace(h.Station+" "+cmp.Or(h.Report, &api.Report{}).Name), h.Health)
	line("Labels", "%s", cmp.Or(strings.Join(h.Labels, ", "), "none"))
	line("Last seen", "%s", ago(h.LastSeen))
	if r := h.Report; r != nil {
		line("Agent", "rfgate %s on %s, up for %s, through %s; reported %s", r.Version, r.Platform, seconds(r.UptimeSeconds), r.Center, ago(h.Reported))
		line("Frames", "%d accepted, %d delivered, %d queued, %d lost", r.Queue.Accepted, r.Queue.Delivered, r.Queue.Queued, r.Queue.Dropped)
		room := fmt.Sprintf("%s, with room for %s", units.FormatBytes(r.Queue.DiskBytes), units.FormatBytes(r.Queue.RoomBytes))
		if h.FullInSeconds != nil {
			room += "; full in " + seconds(*h.FullInSeconds) + " if nothing is delivered"
		}
		line("Queue", "%s", room)
		if r.Clock.Source == "unsynced" {
			line("Clock", "unsynced")
		} else {
			line("Clock", "%s, within %.1f ms; the system clock is off by %+.3f s", r.Clock.Source, r.Clock.UncertaintyMillis, r.Clock.SystemOffsetMillis/1000)
		}
		for _, receiver := range r.Receivers {
			line("Receiver", "%s", strings.TrimSuffix(fmt.Sprintf("%s, %s, %s", receiver.Name, receiver.Address, receiver.Device), ", "))
			for _, t := range receiver.Tasks {
				line("  Task", "%s (%s): %s", t.Name, t.Function, t.State)
			}
		}
	}
	if h.Config.State == api.ConfigNone {
		line("Config", "station.toml alone")
	} else {
		line("Config", "%s", strings.TrimSuffix(fmt.Sprintf("revision %d is %s: %s", h.Config.Revision, h.Config.State, h.Config.Reason), ": "))
	}
	for _, p := range h.Problems {
		line("Problem", "%s: %s", p.Name, p.Detail)
		line("  Remedy", "%s", p.Remedy)
	}
	if len(h.Problems) == 0 {
		line("Problems", "none")
	}
	return out.Flush()
}

func seconds(s float64) string { return units.FormatDuration(time.Duration(s) * time.Second) }

func ago(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return units.FormatDuration(time.Since(t)) + " ago"
}
