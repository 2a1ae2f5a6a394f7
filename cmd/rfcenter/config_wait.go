package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/cli"
	"rfgate/internal/units"
)

const (
	// watchInterval feels immediate, and is light on a center with thousands of stations.
	watchInterval = 250 * time.Millisecond
	// stillPendingStatus lets a script tell a station that is offline from one that has rejected.
	stillPendingStatus = 3
)

type waitFlags struct {
	Wait    bool   `help:"Print each station's outcome as it comes, and fail unless all apply it."`
	Timeout string `default:"3m" help:"How long --wait waits. The push goes on after that."`
	centerFlags
}

// push sends a push or a rollback, and follows it if asked to.
func (f waitFlags) push(ctx context.Context, path string, request any) error {
	timeout, err := units.ParseDuration(f.Timeout)
	if err != nil {
		return fmt.Errorf("--timeout: %w", err)
	}
	return f.call(func(client *api.Client) error {
		var pushed api.Pushed
		if err := client.Call(ctx, path, request, &pushed); err != nil {
			return err
		}
		to := "station " + cli.Printable(pushed.Stations[0])
		if len(pushed.Stations) > 1 {
			to = fmt.Sprintf("%d stations, one of them first", len(pushed.Stations))
		}
		fmt.Printf("Revision %d is on its way to %s.\n", pushed.Revision, to)
		if !f.Wait {
			fmt.Printf("\"rfcenter config status %d\" shows how it fares.\n", pushed.Revision)
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return watchPush(ctx, client, pushed)
	})
}

func watchPush(ctx context.Context, client *api.Client, pushed api.Pushed) error {
	var latest []api.Outcome
	printed := map[string]string{}
	for {
		outcomes, err := fetchOutcomes(ctx, client, pushed.Revision)
		if refusal, answered := errors.AsType[*api.Error](err); answered && refusal.Status < http.StatusTooManyRequests {
			return err
		} else if err == nil { // any other failure may be a restart of the center
			latest = outcomes
		}
		pending := len(pushed.Stations)
		for _, o := range latest {
			if o.State != api.ConfigPending {
				if pending--; printed[o.Station] != o.State {
					printOutcome(o)
					printed[o.Station] = o.State
				}
			}
		}
		if pending == 0 || !backoff.Sleep(ctx, watchInterval) {
			if err != nil && !errors.Is(err, ctx.Err()) {
				fmt.Println("The center has stopped answering:", err)
			}
			return verdict(pushed, latest, pending)
		}
	}
}

func fetchOutcomes(ctx context.Context, client *api.Client, revision uint64) (outcomes []api.Outcome, err error) {
	var text bytes.Buffer
	_, err = client.Stream(ctx, api.ConfigStatusPath, url.Values{"revision": {fmt.Sprint(revision)}}, &text)
	for lines := json.NewDecoder(&text); err == nil && lines.More(); {
		var o api.Outcome
		err = lines.Decode(&o)
		outcomes = append(outcomes, o)
	}
	return outcomes, err
}

// verdict prints the stations that are still pending, and fails unless all have applied the push.
func verdict(pushed api.Pushed, outcomes []api.Outcome, pending int) error {
	failed := 0
	for _, o := range outcomes {
		if o.State == api.ConfigPending {
			printOutcome(o)
		} else if o.State != api.ConfigApplied && o.State != api.ConfigUntried {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("revision %d was not applied at %d of %d stations, which keep what they had", pushed.Revision, failed, len(pushed.Stations))
	} else if pending > 0 {
		return cli.WithStatus(stillPendingStatus, fmt.Errorf("revision %d is still pending at %d of %d stations; it goes on, and \"rfcenter config status %[1]d\" shows how it fares",
			pushed.Revision, pending, len(pushed.Stations)))
	}
	return nil
}

func printOutcome(o api.Outcome) {
	name := cli.Printable(o.Station)
	if o.Restores != nil && *o.Restores == 0 {
		name += ", back to station.toml alone"
	} else if o.Restores != nil {
		name += fmt.Sprint(", back to revision ", *o.Restores)
	}
	fmt.Printf("%s: %s\n", name, withReason(o.State, o.Reason))
}

func withReason(state, reason string) string {
	return strings.TrimSuffix(state+": "+cli.Printable(strings.ReplaceAll(reason, "\n", "; ")), ": ")
}
