package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/center/backup"
	"rfgate/internal/durable"
)

type backupCommand struct {
	File    string `arg:"" help:"The file to write. It holds the center's keys, so keep it private."`
	NoStore bool   `help:"Leave the embedded store's frames out."`
	centerFlags
}

func (c backupCommand) Run(ctx context.Context, log *slog.Logger) error {
	var notes []string
	bytes, err := backup.Save(c.File, func(out io.Writer) error {
		query := url.Values{}
		if c.NoStore {
			query.Set("store", "no")
		}
		err := c.call(func(client *api.Client) (err error) {
			notes, err = client.Ask(ctx, api.BackupPath, query, nil, out)
			return err
		})
		network, _ := errors.AsType[*net.OpError](err)
		if absent := network != nil && network.Op == "dial" || errors.Is(err, api.ErrOtherCenter); !absent || c.URL != "" {
			return err
		}
		return durable.AsOwner(c.Data, func() error {
			info, err := center.BackUpStopped(ctx, c.Data, out, !c.NoStore, log)
			notes = []string{info.Frames()}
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
	File *os.File `arg:"" help:"A file from \"rfcenter backup\", or - for standard input."`
	dataFlag
}

func (c restoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	var info center.BackupInfo
	err := durable.AsOwner(c.Data, func() (err error) {
		info, err = center.Restore(ctx, c.File, c.Data)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", c.File.Name(), err)
	}
	fmt.Printf("Restored the center into %s. %s\n"+
		"Start \"rfcenter serve\" where stations reach the old address, and they carry on. Repeat any revocation made since the backup.\n", c.Data, info.Frames())
	return nil
}
