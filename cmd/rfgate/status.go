package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"rfgate/agent"
	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/cli"
)

type statusCommand struct {
	configFlag
	jsonFlag
}

func (c statusCommand) Run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	s, err := agent.Connect(cfg).Status(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(s)
	}
	return printStatus(s)
}

func printStatus(s agent.Status) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%s\t%s\n", label, cli.Printable(fmt.Sprintf(format, args...)))
	}
	line("Station", "%s, rfgate %s, started %s", strings.TrimSpace(s.Station+" "+s.Name), s.Version, ago(s.Started))
	line("Page", "%s", s.Page)
	line("Frames", "%s", describeFrames(s.Stats))
	line("Disk", "%s", describeDisk(s.Stats))
	if c := s.Clock; c.LastSync.IsZero() {
		line("Clock", "%s", c.Source)
	} else {
		line("Clock", "%s from %s, within %.1f ms; the system clock is off by %+.3f s", c.Source, c.Server, c.UncertaintyMillis, c.SystemOffsetMillis/1000)
	}
	line("Uplink", "%s, last delivery %s", cmp.Or(s.Uplink.URL, "no center"), ago(s.Uplink.LastDelivery))
	for _, r := range s.Receivers {
		line("Receiver", "%s", strings.TrimSuffix(fmt.Sprintf("%s, %s, %s", r.Name, r.Address, r.Device), ", "))
		if !r.PausedUntil.IsZero() {
			line("  Paused", "until %s", r.PausedUntil.Local().Format(time.DateTime))
		}
		if r.SkippedBytes > 0 {
			line("  Skipped", "%d bytes that made no sense", r.SkippedBytes)
		}
		for _, t := range r.Tasks {
			line("  Task", "%s (%s): %s, %d measured, the last %s", t.Name, t.Function, t.State, t.Measurements, ago(t.LastMeasured))
		}
	}
	for _, task := range s.Config.Disabled {
		line("Disabled", "task %s", task)
	}
	line("Config", "%s", describePush(s.Config.ConfigState))
	for _, origin := range describeSources(s.Config.Sources) {
		line("  From", "%s", origin)
	}
	for _, p := range s.Problems {
		line("Problem", "%s", p.Detail)
		line("  Remedy", "%s", p.Remedy)
	}
	if len(s.Problems) == 0 {
		line("Problems", "none")
	}
	return out.Flush()
}

func describePush(s api.ConfigState) string {
	running := "station.toml alone"
	if s.Running > 0 {
		running = "station.toml with the pushed " + agent.PushName(s.Running)
	}
	if s.State == api.ConfigNone {
		return running
	}
	return strings.TrimSuffix(fmt.Sprintf("%s; %s is %s: %s", running, agent.PushName(s.Revision), s.State, s.Reason), ": ")
}

// describeSources gives a line to the keys that one table has from one file, such as "revision 3: task fm: start (line 4), stop (5)".
func describeSources(sources []config.Source) (lines []string) {
	places := map[string]int{}
	for _, s := range sources {
		head := s.File + ": " + cmp.Or(strings.TrimSpace(s.Table+" "+s.Name), "top level")
		if i, found := places[head]; found {
			lines[i] += fmt.Sprintf(", %s (%d)", s.Key, s.Line)
		} else {
			places[head], lines = len(lines), append(lines, fmt.Sprintf("%s: %s (line %d)", head, s.Key, s.Line))
		}
	}
	return lines
}

// printableLines is for a list of mistakes, which may quote a pushed file.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = cli.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

func ago(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return time.Since(t).Round(time.Second).String() + " ago"
}
