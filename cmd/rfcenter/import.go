package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rfgate/drivers/source"
	"rfgate/drivers/source/database"
	"rfgate/drivers/source/files"
	"rfgate/internal/api"
	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/importer"
	"rfgate/internal/units"
)

// statusSkipped is the exit status of an import that ran to its end, but left something out.
const statusSkipped = 3

type importCommand struct {
	Sources []string `arg:"" name:"source" help:"Recordings, queue exports, folders of them, - for standard input, or a database's mapping (.toml)."`
	Station string   `placeholder:"ID" help:"The station that measured, if the source does not say."`
	Rename  bool     `help:"Store the frames as that station's, even if the source names another."`
	Task    string   `help:"The task to store recordings under (default: the source's own, or import)."`
	Zone    string   `help:"The zone of times that name none, such as Asia/Shanghai, +08:00 or UTC."`
	DryRun  bool     `help:"Show how the first frames are read, and store nothing."`
	Show    int      `default:"10" placeholder:"N" help:"With --dry-run: how many to show."`
	centerFlags
}

func (c importCommand) Run(ctx context.Context) error {
	imports, err := c.imports()
	if err != nil {
		return err
	}
	var total importer.Counts
	if c.DryRun {
		for i := 0; i < len(imports) && err == nil; i++ {
			var counts importer.Counts
			counts, err = importer.Preview(ctx, imports[i].Source, imports[i].Labels, c.Show, os.Stdout)
			total.Add(counts)
		}
	} else {
		err = c.call(func(client *api.Client) error { return store(ctx, client, imports, &total) })
	}
	switch {
	case errors.Is(err, source.ErrNoZone):
		return fmt.Errorf("%w; give it with --zone, such as --zone Asia/Shanghai or --zone UTC", err)
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted; the same command does the rest")
	case err == nil && total.Skipped > 0:
		return cli.WithStatus(statusSkipped, fmt.Errorf("not all was stored; skipped: %d", total.Skipped))
	}
	return err
}

// imports has one for each mapping, and one for all files.
func (c importCommand) imports() (imports []importer.Import, err error) {
	if err := frame.CheckName(c.Station); err != nil && (c.Rename || c.Station != "") {
		return nil, fmt.Errorf("--station: %w", err)
	}
	if err := frame.CheckName(c.Task); err != nil && c.Task != "" {
		return nil, fmt.Errorf("--task: %w", err)
	}
	var options source.Options
	if strings.TrimSpace(c.Zone) != "" {
		if options.Zone, err = units.ParseZone(c.Zone); err != nil {
			return nil, fmt.Errorf("--zone: %w", err)
		}
	}
	labels := importer.Labels{Station: c.Station, Rename: c.Rename, Task: c.Task}
	add := func(from source.Source, paths ...string) {
		digest := sha256.New()
		fmt.Fprintf(digest, "%#v %q", labels, c.Zone)
		for _, path := range paths {
			absolute, _ := filepath.Abs(path) // a position proves itself, so a clash of names does no harm
			fmt.Fprintf(digest, " %q", absolute)
		}
		imports = append(imports, importer.Import{Source: from, Name: fmt.Sprintf("%x", digest.Sum(nil)), Labels: labels})
	}
	var paths []string
	for _, path := range c.Sources {
		if !strings.EqualFold(filepath.Ext(path), ".toml") {
			paths = append(paths, path)
			continue
		}
		table, err := database.Open(path, options)
		if err != nil {
			return nil, err
		}
		add(table, path)
	}
	if len(paths) > 0 {
		recordings, err := files.Open(paths, options)
		if err != nil {
			return nil, err
		}
		add(recordings, paths...)
	}
	return imports, nil
}

func store(ctx context.Context, client *api.Client, imports []importer.Import, total *importer.Counts) (err error) {
	display := cli.NewProgress(os.Stderr)
	for i := 0; i < len(imports) && err == nil; i++ {
		var counts importer.Counts
		imports[i].Client, imports[i].Display = client, display
		counts, err = imports[i].Run(ctx)
		total.Add(counts)
	}
	if err == nil {
		err = importer.Count(ctx, client, display)
	}
	display.Clear()
	if total.Frames == 0 && err != nil {
		return err
	}
	span := ""
	if total.Frames > 0 {
		span = fmt.Sprintf(", from %s to %s", time.UnixMilli(total.First).UTC().Format(time.RFC3339), time.UnixMilli(total.Last).UTC().Format(time.RFC3339))
	}
	fmt.Printf("Stored %d frames%s. Skipped %d. Any frames that were there already are not doubled.\n", total.Frames, span, total.Skipped)
	return err
}
