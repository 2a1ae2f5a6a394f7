package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-isatty"

	"rfgate/internal/api"
	"rfgate/internal/center/render"
	"rfgate/internal/durable"
	"rfgate/internal/units"
)

type framesCommand struct {
	Station   []string `required:"" sep:"none" placeholder:"ID" help:"The station; only one."`
	Task      string   `help:"Only this task."`
	Channel   string   `help:"Only this channel of a wideband task, or none."`
	Function  string   `help:"Only this function, such as FSCAN."`
	Type      []string `help:"These nDataTypes in place of measurements: numbers, all, or data, audio, position, result, description, parameters, channel-audio, gap, occupancy, max-hold, distribution, watched."`
	From      string   `placeholder:"TIME" help:"From this time on: RFC 3339, a date, or how long ago, such as 2h."`
	To        string   `placeholder:"TIME" help:"Before this time."`
	Min       string   `placeholder:"FREQUENCY" help:"From this frequency on, such as 88MHz. Sweeps are cut to the range."`
	Max       string   `placeholder:"FREQUENCY" help:"Up to this frequency."`
	Summaries bool     `help:"Only who measured when, which is quick."`
	Zone      string   `placeholder:"NAME" help:"The time zone for times shown and typed, such as Asia/Shanghai (default UTC)."`
	Format    string   `placeholder:"FORMAT" help:"table (the default), json, csv, cef, wav, spectrum.png or waterfall.png."`
	Output    string   `short:"o" placeholder:"FILE" help:"Write this file, by default in the format of its ending."`
	centerFlags
}

func (c framesCommand) Run(ctx context.Context) error {
	name, err := c.formatName()
	if err != nil {
		return err
	}
	format, err := render.FormatNamed(name)
	if err != nil {
		return err
	}
	query := url.Values{
		"station": c.Station, "task": {c.Task}, "channel": {c.Channel}, "function": {c.Function}, "type": c.Type,
		"from": {c.From}, "to": {c.To}, "min": {c.Min}, "max": {c.Max},
		"summaries": {strconv.FormatBool(c.Summaries)}, "zone": {c.Zone}, "format": {name},
	}
	return writeWhole(c.Output, func(out *os.File) error {
		toTerminal := isatty.IsTerminal(out.Fd())
		if format.Binary && toTerminal {
			return fmt.Errorf("%s is not text, and would garble the terminal; add --output FILE", name)
		}
		return c.call(func(client *api.Client) error {
			progress := &exportProgress{Writer: out}
			stop := progress.show(!toTerminal && isatty.IsTerminal(os.Stderr.Fd()))
			written, err := client.Stream(ctx, api.FramesPath, query, progress)
			if stop(); written == 0 && err == nil {
				fmt.Fprintf(os.Stderr, "No frames of station %s match.\n", c.Station[0])
			}
			return err
		})
	})
}

func (c framesCommand) formatName() (string, error) {
	if c.Format != "" {
		return c.Format, nil
	}
	file := strings.ToLower(filepath.Base(c.Output))
	switch ending := strings.TrimPrefix(filepath.Ext(file), "."); {
	case c.Output == "" || c.Output == "-" || ending == "txt":
		return "table", nil
	case ending == "jsonl" || ending == "ndjson":
		return "json", nil
	case ending == "png" && strings.Contains(file, "waterfall"):
		return "waterfall.png", nil
	case ending == "png":
		return "spectrum.png", nil
	case render.Formats[ending].Write != nil:
		return ending, nil
	}
	return "", fmt.Errorf("the ending of %s names no format; add --format, or end it in .txt, .json, .csv, .cef, .wav or .png", c.Output)
}

// writeWhole gives a file its name only once it is complete. No path, or "-", is standard output.
func writeWhole(path string, write func(*os.File) error) error {
	if path == "" || path == "-" {
		return write(os.Stdout)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a device or a pipe must not be replaced
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial := fmt.Sprintf("%s.%.6s.partial", path, rand.Text())
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(partial)
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return durable.Rename(partial, path)
}

// exportProgress counts what is written.
type exportProgress struct {
	io.Writer
	bytes atomic.Int64
}

func (p *exportProgress) Write(b []byte) (int, error) {
	p.bytes.Add(int64(len(b)))
	return p.Writer.Write(b)
}

// show keeps a line on standard error up to date, from the first second until stop.
func (p *exportProgress) show(wanted bool) (stop func()) {
	const lineWidth = 50
	if !wanted {
		return func() {}
	}
	var running sync.WaitGroup
	start, done := time.Now(), make(chan struct{})
	running.Go(func() {
		for line := ""; ; {
			select {
			case <-done:
				if line != "" {
					fmt.Fprintf(os.Stderr, "\r%*s\r", lineWidth, "")
				}
				return
			case <-time.After(time.Second):
			}
			if line = "the center is reading the frames"; p.bytes.Load() > 0 {
				line = units.FormatBytes(p.bytes.Load()) + " written"
			}
			fmt.Fprintf(os.Stderr, "\r%-*s", lineWidth, fmt.Sprint(time.Since(start).Round(time.Second), ": ", line))
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
