package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/units"
)

func introduce(out io.Writer, link, dir, station string) {
	fmt.Fprintf(out, `
Open the center:

  %s

Or, in another terminal, try:

  %s frames --data %s --station %s --from 10s
  %s status --config %s

Below is the newest sweep that the center has stored for each. Ctrl-C stops the demo and removes its files.
`, link, os.Args[0], filepath.Join(dir, "center"), station,
		filepath.Join(filepath.Dir(os.Args[0]), "rfgate"), filepath.Join(dir, station, "station.toml"))
}

type sweep struct {
	Time    time.Time `json:"time"`
	StartHz float64   `json:"start_hz"`
	StopHz  float64   `json:"stop_hz"`
	Unit    string    `json:"unit"`
	Levels  []float64 `json:"levels"`
}

// watch reads back what the center has stored, as any client would.
func watch(ctx context.Context, out io.Writer, admin *api.Client, stations []station) error {
	newest, counts := make([]sweep, len(stations)), make([]int, len(stations))
	for i := range newest {
		newest[i].Time = time.Now().Add(-time.Second)
	}
	for wait := 200 * time.Millisecond; backoff.Sleep(ctx, wait); wait = 5 * time.Second {
		fmt.Fprintln(out)
		for i, s := range stations {
			var lines bytes.Buffer
			query := url.Values{"station": {s.id}, "task": {s.tasks[0].name}, "from": {newest[i].Time.Add(time.Millisecond).Format(time.RFC3339Nano)}}
			if _, err := admin.Stream(ctx, api.FramesPath, query, &lines); err != nil {
				return err
			}
			for line := range bytes.Lines(lines.Bytes()) {
				if err := json.Unmarshal(line, &newest[i]); err != nil {
					return err
				}
				counts[i]++
			}
			if last := newest[i]; counts[i] > 0 {
				fmt.Fprintf(out, "%s %-7s %4d frames  %7s %s %-7s  peak %5.1f %s\n", s.id, s.tasks[0].name, counts[i],
					units.FormatHz(last.StartHz), sparkline(last.Levels), units.FormatHz(last.StopHz), slices.Max(last.Levels), last.Unit)
			}
		}
	}
	return nil
}

// sparkline draws the highest level in each fortieth of a sweep.
func sparkline(levels []float64) string {
	const width = 40
	bars := []rune("▁▂▃▄▅▆▇█")
	peaks := make([]float64, width)
	for i := range peaks {
		peaks[i] = slices.Max(levels[i*len(levels)/width : (i+1)*len(levels)/width])
	}
	low, high := slices.Min(peaks), slices.Max(peaks)
	line := make([]rune, width)
	for i, peak := range peaks {
		line[i] = bars[int(math.Round((peak-low)/max(high-low, 20)*float64(len(bars)-1)))]
	}
	return string(line)
}
