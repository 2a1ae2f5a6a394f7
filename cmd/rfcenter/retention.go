package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/cli"
)

type retentionCommand struct {
	Raw        *string `placeholder:"TIME" help:"Keep what receivers sent this long after it arrives: forever, or like 90d, 26w or 2y. What is older is deleted at once."`
	Statistics *string `placeholder:"TIME" help:"The same for statistics, gap records and positions."`
	Yes        bool    `help:"Confirm a shorter retention."`
	centerFlags
}

func (c retentionCommand) Run(ctx context.Context) error {
	var change any
	if c.Raw != nil || c.Statistics != nil {
		change = api.RetentionChange{Raw: c.Raw, Statistics: c.Statistics}
	}
	return c.call(func(client *api.Client) error {
		var retention api.Retention
		if change != nil && !c.Yes {
			if err := client.Call(ctx, api.RetentionPath, nil, &retention); err != nil {
				return err
			}
			if err := errors.Join(unconfirmed("raw frames", retention.Raw, c.Raw), unconfirmed("statistics", retention.Statistics, c.Statistics)); err != nil {
				return err
			}
		}
		if err := client.Call(ctx, api.RetentionPath, change, &retention); err != nil {
			return err
		}
		fmt.Printf("raw         %s\nstatistics  %s\n", retention.Raw, retention.Statistics)
		if change != nil {
			fmt.Fprintln(os.Stderr, "Set. It counts from each frame's arrival, and holds for those already stored too.")
		}
		if retention.Problem != "" {
			fmt.Fprintln(os.Stderr, "The last attempt to delete expired frames failed:", cli.Printable(retention.Problem))
		}
		return nil
	})
}

// unconfirmed stops a change that deletes, since 9d is an easy slip for 90d. The center judges values that are not valid.
func unconfirmed(what, now string, wanted *string) error {
	if wanted == nil {
		return nil
	}
	old, _ := archive.ParseDays(now)
	if days, err := archive.ParseDays(*wanted); err == nil && days != 0 && (old == 0 || days < old) {
		return fmt.Errorf("this deletes, for good, the %s that arrived before %s; nothing was changed. Add --yes if you mean it",
			what, time.Now().AddDate(0, 0, -int(days)).Format(time.DateOnly))
	}
	return nil
}
