package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/center/backup"
)

type backupCommand struct {
	File    string `arg:"" help:"The file to write. It holds the center's keys, so keep it private."`
	NoStore bool   `help:"Leave the embedded store's frames out."`
	centerFlags
}

func (c backupCommand) Run(ctx context.Context, log *slog.Logger) error {
	var notes []string
	bytes, err := backup.Save(c.File, func(out io.Writer) error {
		if c.URL == "" && c.Token == "" {
			if info, err := center.BackUpStopped(ctx, c.Data, out, !c.NoStore, log); !errors.Is(err, center.ErrServing) {
				notes = []string{info.Frames()}
				return err
			}
		}
		query := url.Values{}
		if c.NoStore {
			query.Set("store", "no")
		}
		return c.call(func(client *api.Client) (err error) {
			notes, err = client.Ask(ctx, api.BackupPath, query, nil, out)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Printf("Wrote and verified %s, %.1f MB. It holds the center's keys: keep it private, and on another host.\n", c.File, float64(bytes)/1e6)
	for _, note := range notes {
		fmt.Println(note)
	}
	return nil
}

type restoreCommand struct {
	File string `arg:"" type:"existingfile" help:"A file from \"rfcenter backup\"."`
	dataFlag
}

func (c restoreCommand) Run(ctx context.Context) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := center.Restore(ctx, file, c.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	fmt.Printf("Restored the center into %s. %s\n"+
		"Start \"rfcenter serve\" where stations reach the old address, and they carry on. Repeat any revocation made since the backup.\n", c.Data, info.Frames())
	return nil
}
