package main

import (
	"context"
	"fmt"
	"os"

	"rfgate/internal/api"
	"rfgate/internal/archive"
)

type tablesCommand struct {
	Number *int `arg:"" optional:"" help:"Tables for each function, from 1 to 64. Raise it when one HBase region server cannot take a function's frames."`
	centerFlags
}

func (c tablesCommand) Run(ctx context.Context) error {
	var change any
	if c.Number != nil {
		change = api.Tables{PerFunction: *c.Number}
	}
	return c.call(func(client *api.Client) error {
		var tables api.Tables
		if err := client.Call(ctx, api.TablesPath, change, &tables); err != nil {
			return err
		}
		fmt.Println(tables.PerFunction)
		if change != nil {
			fmt.Fprintf(os.Stderr, "Set. All that write to this store follow within %v. Stored frames stay where they are, and queries find them.\n", archive.SpreadDelay)
		}
		return nil
	})
}
