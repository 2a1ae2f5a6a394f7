package demo

import (
	"context"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/api"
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
}

func (h history) store(ctx context.Context, admin *api.Client) error {
	_, err := importer.Import{Source: h, Name: "demo", Client: admin, Display: silent{}}.Run(ctx)
	if err != nil {
		return err
	}
	return importer.Count(ctx, admin, silent{})
}

type silent struct{}

func (silent) Line(string)   {}
func (silent) Status(string) {}

func (h history) Read(ctx context.Context, _ string, sink source.Progress) error {
	sink.Began(false)
	for _, s := range h.stations {
		for _, t := range s.tasks {
			if t.axis.Points == 1 {
				continue
			}
			r := source.Record{Station: s.id, Task: t.name, Function: t.function}
			r.Setup, r.Levels = &drivers.Setup{Device: "simulated", Settings: frame.Settings{Unit: frame.DBMicrovolt}}, make([]int16, t.axis.Points)
			if r.Setup.SetAxis(t.axis); t.scheme == "scpi" {
				r.Setup.Unit = frame.DBMilliwatt
			}
			for before := historyLength; before > 0 && ctx.Err() == nil; before -= intervalAt(before) {
				if before <= s.outage && before > s.outage-time.Hour {
					continue
				}
				r.Time = h.until.Add(-before)
				s.air.Sweep(r.Levels, t.axis, r.Time)
				for i := 0; i < len(r.Levels) && r.Setup.Unit == frame.DBMilliwatt; i++ {
					r.Levels[i] -= dBmBelowDBuV
				}
				if err := sink.Put(&r); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// dBmBelowDBuV is in hundredths, across 50 ohms.
const dBmBelowDBuV = 10699

func intervalAt(before time.Duration) time.Duration {
	if before <= time.Hour {
		return denseInterval
	}
	return sparseInterval
}
