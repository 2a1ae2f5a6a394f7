package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

type importCommand struct {
	Files   []string `arg:"" name:"file" type:"existingfile" help:"Files from \"rfgate queue export\", or from a station's queue/refused; - is standard input."`
	Station string   `placeholder:"ID" help:"The station that the frames must be from."`
	Rename  bool     `help:"Store the frames as that station's, whatever id they were measured under."`
	centerFlags
}

// importRun counts what became of the frames.
type importRun struct {
	importCommand
	client           *api.Client
	stored, problems int
}

func (c importCommand) Run(ctx context.Context) error {
	if err := frame.CheckName(c.Station); err != nil && (c.Rename || c.Station != "") {
		return fmt.Errorf("--station: %w", err)
	}
	return c.call(func(client *api.Client) (err error) {
		run := &importRun{importCommand: c, client: client}
		for i := 0; i < len(c.Files) && err == nil; i++ {
			err = run.importFile(ctx, c.Files[i])
		}
		fmt.Printf("Stored %d frames. Any that were there already have not changed.\n", run.stored)
		if err == nil && run.problems > 0 {
			err = fmt.Errorf("%d parts were skipped", run.problems)
		}
		return err
	})
}

func (r *importRun) importFile(ctx context.Context, path string) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	skip := func(why any) {
		r.problems++
		fmt.Fprintf(os.Stderr, "%s: %v\n", path, why)
	}
	for frames, err := range frame.ReadFile(bufio.NewReader(file)) {
		if err != nil {
			skip(err)
			continue
		}
		if err := r.label(frames); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		var receipt api.Receipt
		if err := r.client.Call(ctx, api.ImportPath, frame.EncodeBatch(frames), &receipt); err != nil {
			return fmt.Errorf("%w; running the import again is safe", err)
		}
		r.stored += receipt.Stored
		for _, refusal := range receipt.Refused {
			skip(refusal.Reason)
		}
	}
	return nil
}

func (r *importRun) label(frames []frame.Frame) (err error) {
	renamed := map[*frame.Meta]*frame.Meta{}
	for i, f := range frames {
		summary := f.Meta.Summary
		if r.Station == "" || summary.Station == r.Station {
			continue
		} else if !r.Rename {
			return fmt.Errorf("it holds frames of station %q, not %q; leave --station out, or add --rename", summary.Station, r.Station)
		}
		if summary.Station = r.Station; renamed[f.Meta] == nil {
			if renamed[f.Meta], err = frame.NewMeta(summary, f.Meta.Settings); err != nil {
				return err
			}
		}
		frames[i].Meta = renamed[f.Meta]
	}
	return nil
}
