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

type hierarchyCommands struct {
	Center  centerCommand  `cmd:"" help:"Manage links to centers above, below and beside this one."`
	Backup  backupCommand  `cmd:"" help:"Save the center's keys, stations, history and embedded store in a file."`
	Restore restoreCommand `cmd:"" help:"Make a new data folder of a backup."`
}

type centerCommand struct {
	List   centerListCommand   `cmd:"" help:"List the links in both directions, with their problems and remedies."`
	Add    centerAddCommand    `cmd:"" help:"Print a one-time code with which another center joins, to send to this one."`
	Allow  centerAllowCommand  `cmd:"" help:"Replace the stations that another center may send."`
	Revoke centerRevokeCommand `cmd:"" help:"Shut another center out. Its frames then wait in its queue."`
	Join   centerJoinCommand   `cmd:"" help:"Send to another center, with a code from there."`
	Set    centerSetCommand    `cmd:"" help:"Change what is sent to another center."`
	Resend centerResendCommand `cmd:"" help:"Send stored frames to another center: what its link has missed, or a time range."`
	Leave  centerLeaveCommand  `cmd:"" help:"Stop sending to another center."`
}

type linkFlags struct {
	Name string `arg:"" help:"What this center calls the other."`
	centerFlags
}

// post makes a change, and prints its outcome.
func (f linkFlags) post(ctx context.Context, path string, request any, outcome string) error {
	return f.call(func(client *api.Client) error {
		err := client.Call(ctx, path, request, &struct{}{})
		if err == nil {
			fmt.Printf(outcome+"\n", f.Name)
		}
		return err
	})
}

type patternFlags struct {
	Station []string `xor:"stations" placeholder:"ID" help:"These stations: ids, or beginnings such as '5101*'."`
	All     bool     `xor:"stations" help:"Every station."`
}

func (f patternFlags) patterns() (patterns api.StationPatterns) {
	if f.All {
		return api.StationPatterns{"*"}
	}
	for _, typed := range f.Station {
		patterns = append(patterns, strings.TrimSpace(typed))
	}
	return patterns
}

type centerListCommand struct{ answerFlags }

func (c centerListCommand) Run(ctx context.Context) error { return c.ask(ctx, api.CentersPath, "") }

type centerAddCommand struct {
	linkFlags
	patternFlags
	Address string `placeholder:"HOST[:PORT]" help:"Where that center reaches this one, if not where stations do."`
	Valid   string `default:"30d" help:"How long the code can be used."`
}

func (c centerAddCommand) Run(ctx context.Context) error {
	valid, err := units.ParseDuration(c.Valid)
	if err != nil {
		return fmt.Errorf("--valid: %w", err)
	}
	return c.call(func(client *api.Client) error {
		var reply api.AddStationReply
		request := api.SenderRequest{Name: c.Name, Stations: c.patterns(), Address: c.Address, ValidSeconds: max(int64(valid.Seconds()), 1)}
		if err := client.Call(ctx, api.CentersPath, request, &reply); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "At %s, run \"rfcenter center join NAME CODE\" before %s, with a NAME for this center. It will look for this one at %s.\n",
			c.Name, reply.Expires.Format(time.RFC3339), strings.Join(reply.Addresses, ", "))
		fmt.Println(reply.Code)
		return nil
	})
}

type centerAllowCommand struct {
	linkFlags
	patternFlags
}

func (c centerAllowCommand) Run(ctx context.Context) error {
	return c.post(ctx, api.AllowCenterPath, api.SenderRequest{Name: c.Name, Stations: c.patterns()},
		"%s may now send those stations. For frames that were refused before, run \"rfcenter center resend\" there.")
}

type centerRevokeCommand struct{ linkFlags }

func (c centerRevokeCommand) Run(ctx context.Context) error {
	return c.post(ctx, api.RevokeCenterPath, api.SenderRequest{Name: c.Name}, "%s is shut out, and the frames that it sent stay. A new code lets it in again.")
}

type sendingFlags struct {
	Raw *bool `negatable:"" help:"Send raw frames too, and not only statistics, gaps and positions."`
	patternFlags
	MaxQueue string `placeholder:"SIZE" help:"How much may wait on this center's disk (at first 4GB)."`
}

func (f sendingFlags) request(name string) (r api.LinkRequest, err error) {
	r = api.LinkRequest{Name: name, Raw: f.Raw, Stations: f.patterns()}
	if f.MaxQueue != "" {
		if r.MaxQueueBytes, err = units.ParseBytes(f.MaxQueue); err != nil {
			return r, fmt.Errorf("--max-queue: %w", err)
		}
	}
	return r, nil
}

type centerJoinCommand struct {
	linkFlags
	Code    []string `arg:"" help:"The code from \"rfcenter center add\" at the other center."`
	Address string   `placeholder:"HOST[:PORT]" help:"Where this center reaches the other, if not where the code says."`
	sendingFlags
}

func (c centerJoinCommand) Run(ctx context.Context) error {
	request, err := c.request(c.Name)
	if err != nil {
		return err
	}
	request.Code, request.Address = strings.Join(c.Code, ""), c.Address
	return c.post(ctx, api.JoinCenterPath, request, "What arrives from now on goes to %s too. \"rfcenter center resend\" sends what is stored already.")
}

type centerSetCommand struct {
	linkFlags
	sendingFlags
}

func (c centerSetCommand) Run(ctx context.Context) error {
	request, err := c.request(c.Name)
	if err != nil {
		return err
	}
	outcome := "Changed the link to %s."
	if c.MaxQueue != "" {
		outcome += " The queue's new size holds from this center's next start."
	}
	return c.post(ctx, api.SetLinkPath, request, outcome)
}

type centerResendCommand struct {
	linkFlags
	From string `xor:"from" placeholder:"TIME" help:"From this time on: RFC 3339, a date in UTC, or how long ago, such as 30d."`
	To   string `xor:"to" placeholder:"TIME" help:"Before this time."`
	All  bool   `xor:"from,to" help:"All that is stored."`
}

func (c centerResendCommand) Run(ctx context.Context) (err error) {
	request := api.ResendRequest{Name: c.Name, All: c.All}
	for typed, into := range map[*string]*time.Time{&c.From: &request.From, &c.To: &request.To} {
		if *typed == "" {
			continue
		}
		if *into, err = units.ParseTime(*typed, time.Now().UTC()); err != nil {
			return err
		}
	}
	return c.post(ctx, api.ResendPath, request, "The center is resending to %s, and goes on after a restart. \"rfcenter center list\" shows when it is done.")
}

type centerLeaveCommand struct {
	linkFlags
	Discard bool `help:"Even if frames wait in the link's queue."`
}

func (c centerLeaveCommand) Run(ctx context.Context) error {
	return c.post(ctx, api.LeaveCenterPath, api.LinkRequest{Name: c.Name, Discard: c.Discard}, "Nothing more goes to %s. Have its admin run \"rfcenter center revoke\".")
}
