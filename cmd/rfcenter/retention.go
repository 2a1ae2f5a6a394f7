package main

import (
	"context"
	"fmt"
	"os"

	"rfgate/internal/api"
	"rfgate/internal/cli"
)

type retentionCommand struct {
	Raw        *string `placeholder:"TIME" help:"Keep what receivers sent this long after it arrives: forever, or like 90d, 26w or 2y. What is older is deleted at once."`
	Statistics *string `placeholder:"TIME" help:"The same for statistics, gap records and positions."`
	centerFlags
}

func (c retentionCommand) Run(ctx context.Context) error {
	var change any
	if c.Raw != nil || c.Statistics != nil {
		change = api.RetentionChange{Raw: c.Raw, Statistics: c.Statistics}
	}
	return c.call(func(client *api.Client) error {
		var retention api.Retention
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
