package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/center"
	"rfgate/internal/durable"
)

// migrateProgressInterval keeps the log of a move that takes hours readable.
const migrateProgressInterval = 5 * time.Second

type migrateCommand struct {
	dataFlag
	To string `required:"" placeholder:"URL" help:"hbase://ZK[,ZK...]/ROOT"`
}

func (c migrateCommand) Run(ctx context.Context, log *slog.Logger) error {
	return durable.AsOwner(c.Data, func() error { return c.migrate(ctx, log) })
}

func (c migrateCommand) migrate(ctx context.Context, log *slog.Logger) error {
	const megabyte = 1e6
	fmt.Fprintf(os.Stderr, "Moving the embedded store of %s into %s. It is safe to interrupt this, and to run it again.\n", c.Data, c.To)
	var shown time.Time
	m, err := center.Migrate(ctx, c.Data, c.To, log, func(m center.Migration) {
		if time.Since(shown) >= migrateProgressInterval {
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "%d rows verified, %.1f MB from a file of %.1f MB; now at %s\n", m.Rows, float64(m.Bytes)/megabyte, float64(m.FileBytes)/megabyte, m.Table)
		}
	})
	if err != nil {
		return err
	}
	fmt.Printf("HBase holds all %d rows, each read back and compared; %d were there already.\n", m.Rows, m.Rows-m.Written)
	if m.Retention != (archive.Retention{}) || m.Retention != m.RetentionWas {
		fmt.Printf("The retention there is raw %v, statistics %v. For the moved frames it counts from now.\n", m.Retention.Raw, m.Retention.Statistics)
	}
	if m.Retention != m.RetentionWas {
		fmt.Printf("That HBase was in use, so it keeps its own; the embedded store's was raw %v, statistics %v. \"rfcenter retention\" changes it.\n", m.RetentionWas.Raw, m.RetentionWas.Statistics)
	}
	fmt.Printf("Start \"rfcenter serve\" again, without \"--store embedded\": it now uses HBase.\n"+
		"%s is unchanged and no longer used. Keep it as a backup or delete it, but keep the rest of the folder.\n", m.File)
	return nil
}
