package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/cli"
)

type configCommands struct {
	Config struct {
		Push     configPushCommand     `cmd:"" help:"Lay a file over stations' station.toml, in place of the last one."`
		Diff     configDiffCommand     `cmd:"" help:"Compare a file with what stations run, or two revisions."`
		Show     configShowCommand     `cmd:"" help:"Print a station's pushed file, with its passwords hidden."`
		Status   configStatusCommand   `cmd:"" help:"Print how a push has fared at each station."`
		History  configHistoryCommand  `cmd:"" help:"List the pushes, newest first."`
		Rollback configRollbackCommand `cmd:"" help:"Take stations back to an earlier revision, or to station.toml alone."`
	} `cmd:"" help:"Push configuration to stations."`
}

func readConfigFile(path string) (api.ConfigFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return api.ConfigFile{}, err
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
	return api.ConfigFile{Name: filepath.Base(path), Saved: saved}, err
}

type configPushCommand struct {
	File string `arg:"" help:"Tasks, watched frequencies, clock servers and receiver settings, in TOML."`
	targetFlags
	waitFlags
}

func (c configPushCommand) Run(ctx context.Context) error {
	file, err := readConfigFile(c.File)
	if err != nil {
		return err
	}
	return c.push(ctx, api.ConfigPushPath, api.PushRequest{Targets: c.targets(), ConfigFile: file, Key: rand.Text()})
}

type configRollbackCommand struct {
	To    *uint64 `xor:"to" placeholder:"REVISION" help:"This revision, in place of each station's good one before. 0 is station.toml alone."`
	Clear bool    `xor:"to" help:"The same as --to 0."`
	targetFlags
	waitFlags
}

func (c configRollbackCommand) Run(ctx context.Context) error {
	if c.Clear {
		c.To = new(uint64)
	}
	return c.push(ctx, api.ConfigRollbackPath, api.RollbackRequest{Targets: c.targets(), To: c.To, Key: rand.Text()})
}

type narrowFlags struct {
	Station []string `xor:"targets" placeholder:"ID" help:"Only these stations."`
	Group   string   `xor:"targets" placeholder:"LABEL" help:"Only the stations with this label."`
	All     bool     `xor:"targets" help:"Every station."`
}

func (f narrowFlags) values() url.Values { return url.Values{"station": f.Station, "group": {f.Group}} }

type configDiffCommand struct {
	What []string `arg:"" name:"file-or-revisions" help:"A file, or two revisions, of which 0 is station.toml alone."`
	narrowFlags
	centerFlags
}

func (c configDiffCommand) Run(ctx context.Context) (err error) {
	request := api.DiffRequest{Targets: api.Targets{Stations: c.Station, Group: c.Group, All: c.All}}
	if len(c.What) == 1 {
		if request.ConfigFile, err = readConfigFile(c.What[0]); err != nil {
			return err
		}
	} else {
		from, fromErr := strconv.ParseUint(c.What[0], 10, 64)
		to, toErr := strconv.ParseUint(c.What[1], 10, 64)
		if request.From, request.To = &from, &to; fromErr != nil || toErr != nil || len(c.What) > 2 {
			return errors.New("name one file, or two revisions by their numbers")
		}
	}
	return c.call(func(client *api.Client) error {
		var differences api.Differences
		err := client.Call(ctx, api.ConfigDiffPath, request, &differences)
		for _, group := range differences.Groups {
			remark := ":"
			if group.Unknown {
				remark = ": the center has no record of what runs there, so this is the whole file."
			} else if group.Diff == "" {
				remark = ": no difference."
			}
			fmt.Printf("%s%s\n%s", cli.Printable(strings.Join(group.Stations, ", ")), remark, group.Diff)
		}
		return err
	})
}

type configShowCommand struct {
	ID       string `arg:"" optional:"" help:"The station."`
	Station  string `placeholder:"ID" help:"The same."`
	Revision uint64 `placeholder:"N" help:"This revision, in place of the one that it runs."`
	Format   string `default:"toml" enum:"toml,json" help:"toml, with the state on standard error, or json."`
	centerFlags
}

func (c configShowCommand) Run(ctx context.Context) error {
	return c.call(func(client *api.Client) error {
		var shown api.StationConfig
		query := url.Values{"station": {c.ID, c.Station}, "revision": {fmt.Sprint(c.Revision)}}
		if err := client.Call(ctx, api.ConfigPath+"?"+query.Encode(), nil, &shown); err != nil {
			return err
		} else if c.Format == "json" {
			return json.NewEncoder(os.Stdout).Encode(shown)
		}
		state, runs := shown.Config, "station.toml alone"
		if shown.Unknown {
			runs = fmt.Sprintf("a revision %d whose text the center does not have", state.Running)
		} else if state.Running != 0 {
			runs = fmt.Sprint("revision ", state.Running)
		}
		fmt.Fprintf(os.Stderr, "Station %s runs %s.\n", shown.Station, runs)
		if state.State != api.ConfigNone {
			fmt.Fprintf(os.Stderr, "Revision %d is %s\n", state.Revision, withReason(state.State, state.Reason))
		}
		_, err := io.WriteString(os.Stdout, shown.Text)
		return err
	})
}

type configHistoryCommand struct {
	Limit uint64 `default:"50" help:"How many pushes."`
	narrowFlags
	answerFlags
}

func (c configHistoryCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.ConfigHistoryPath, "", c.values(), url.Values{"limit": {fmt.Sprint(c.Limit)}})
}

type configStatusCommand struct {
	Revision uint64 `arg:"" optional:"" help:"The push, if not the latest."`
	narrowFlags
	answerFlags
}

func (c configStatusCommand) Run(ctx context.Context) error {
	return c.ask(ctx, api.ConfigStatusPath, "", c.values(), url.Values{"revision": {fmt.Sprint(c.Revision)}})
}
