//go:build browser

package e2e

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/scene"
	"rfgate/drivers/source"
	server "rfgate/internal/center"
	"rfgate/internal/frame"
	"rfgate/internal/importer"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// simulated is a source of sweeps of 1,601 points.
type simulated struct {
	station       string
	length, every time.Duration
}

func (s simulated) Read(_ context.Context, _ string, sink source.Progress) (err error) {
	air, axis := scene.NewCity(7), frame.Segment{StartHz: 88e6, StepHz: 12.5e3, Points: 1601}
	r := source.Record{Station: s.station, Task: "fm", Function: frame.FrequencyScan}
	r.Setup, r.Levels = &drivers.Setup{Settings: frame.Settings{Unit: frame.DBMicrovolt}}, make([]int16, axis.Points)
	r.Setup.SetAxis(axis)
	for after := time.Duration(0); after < s.length && err == nil; after += s.every {
		r.Time = recordingStart.Add(after)
		air.Sweep(r.Levels, axis, r.Time)
		err = sink.Put(&r)
	}
	return err
}

func (simulated) Line(string)   {}
func (simulated) Status(string) {}

// TestBenchmarkPages reports the time from opening a link until its pictures are drawn.
func TestBenchmarkPages(t *testing.T) {
	if os.Getenv("RFGATE_BENCH") == "" {
		t.Skip("set RFGATE_BENCH=1 to measure")
	}
	stores := []string{"embedded"}
	if storetest.WithHBase {
		stores = append(stores, storetest.HBaseURL(t))
	}
	for _, store := range stores {
		c := newCenter(t, store)
		admin, err := server.LocalClient(c.dir)
		testkit.Must(t, err)
		defer admin.Close()
		for _, from := range []simulated{{"day", 24 * time.Hour, time.Second}, {"month", 30 * 24 * time.Hour, 30 * time.Second}} {
			_, err := importer.Import{Source: from, Name: from.station, Client: admin, Display: from}.Run(t.Context())
			testkit.Must(t, err)
			testkit.Must(t, importer.Count(t.Context(), admin, from))
		}
		b := newBrowser(t, "en")
		for _, view := range []string{"station?station=day&last=24h", "station?station=day&last=1h", "station?station=month&last=7d", "occupancy?station=month&last=30d"} {
			var times []time.Duration
			for link := c.page(view); len(times) < 5; {
				b.open(link)
				b.until(`() => document.querySelector(".chart") && !document.querySelector(".chart:not([data-state])")`)
				times = append(times, time.Duration(evaluate[float64](b, "() => performance.now()"))*time.Millisecond)
			}
			t.Logf("%.8s %s: at first %v, median %v", store, view, times[0], slices.Sorted(slices.Values(times))[2])
		}
	}
}
