package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"rfgate/internal/demo"
)

type demoCommand struct {
	Store string        `placeholder:"URL" help:"Store frames at this hbase:// URL in place of the embedded store."`
	For   time.Duration `placeholder:"DURATION" help:"Stop after this long."`
}

func (c demoCommand) Run(ctx context.Context) error {
	if c.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.For)
		defer cancel()
	}
	problems := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return demo.Run(ctx, c.Store, os.Stdout, problems)
}
