package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"net/url"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/frame"
	"rfgate/internal/importer"
)

// History is sparse but for its last hour, so that it is there within seconds.
const (
	historyLength                 = 24 * time.Hour
	sparseInterval, denseInterval = 30 * time.Second, 5 * time.Second
)

// history is the source of the day before the stations started.
type history struct {
	stations []station
	until    time.Time
	admin    *api.Client
}

func (h history) store(ctx context.Context) error {
	_, err := importer.Import{Source: h, Name: "demo", Client: h.admin, Display: silent{}}.Run(ctx)
	if err != nil {
		return err
	}
	return importer.Count(ctx, h.admin, silent{})
}

type silent struct{}

func (silent) Line(string)   {}
func (silent) Status(string) {}

func (h history) Read(ctx context.Context, _ string, sink source.Progress) error {
	sink.Began(false)
	for _, s := range h.stations {
		for _, t := range s.tasks {
			r, err := h.likeLive(ctx, s, t)
			if err != nil {
				return err
			}
			sweep := make([]int16, t.axis.Points)
			for before := historyLength; before > 0 && ctx.Err() == nil; before -= intervalAt(before) {
				if before <= s.outage && before > s.outage-time.Hour {
					continue
				}
				r.Time = h.until.Add(-before)
				s.air.Sweep(sweep, t.axis, r.Time)
				for i := 0; i < len(sweep) && r.Setup.Unit == frame.DBMilliwatt; i++ {
					sweep[i] -= dBmBelowDBuV
				}
				if r.Setup.Points > 0 {
					r.Levels = sweep
				}
				r.Readings = r.Readings[:0]
				for _, reading := range r.Setup.Readings {
					value := math.NaN()
					switch reading.Name {
					case drivers.ReadingAzimuth.Name:
						value = s.air.Azimuth(r.Time)
					case "level":
						value = float64(sweep[0]) / 100
					}
					r.Readings = append(r.Readings, float32(value))
				}
				if err := sink.Put(&r); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// likeLive waits for a task's first frame, and takes its receiver and settings: with others, history would be a series of its own.
func (h history) likeLive(ctx context.Context, s station, t task) (source.Record, error) {
	var lines bytes.Buffer
	query := url.Values{"station": {s.id}, "task": {t.name}, "from": {h.until.Add(-time.Minute).Format(time.RFC3339)}}
	for {
		if _, err := h.admin.Stream(ctx, api.FramesPath, query, &lines); err != nil {
			return source.Record{}, err
		} else if lines.Len() > 0 {
			break
		}
		backoff.Sleep(ctx, sweepInterval/10)
	}
	var live struct {
		frame.Summary
		frame.Settings
		ReadingUnits []frame.Reading `json:"reading_units"`
		// In a frame's line these are the values, and not the settings' names.
		Values json.RawMessage `json:"readings"`
	}
	err := json.NewDecoder(&lines).Decode(&live)
	live.Readings = live.ReadingUnits
	r := source.Record{Station: s.id, Task: t.name, Function: t.function, Receiver: live.Receiver}
	r.Setup = &drivers.Setup{Device: live.Device, Antenna: live.Antenna, Settings: live.Settings}
	return r, err
}

// dBmBelowDBuV is in hundredths, across 50 ohms.
const dBmBelowDBuV = 10699

func intervalAt(before time.Duration) time.Duration {
	if before <= time.Hour {
		return denseInterval
	}
	return sparseInterval
}
