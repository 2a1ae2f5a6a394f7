package main

import (
	"context"
	"fmt"

	"rfgate/agent"
)

type reloadCommand struct{ configFlag }

func (c reloadCommand) Run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	r, err := agent.Connect(cfg).Reload(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("The agent runs %s: receivers: %d, tasks: %d.\n", cfg.Path, r.Receivers, r.Tasks)
	if r.Unfit != "" {
		fmt.Println("Note:", printableLines(r.Unfit))
	}
	return nil
}
