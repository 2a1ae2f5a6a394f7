// Package querytest makes sweeps whose occupancy is known in advance, and a station's statistics of them.
package querytest

import (
	"testing"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
	"rfgate/internal/testkit"
)

// A bin is at 10 or 40 dBµV.
const idle, busy = 1000, 4000

// Fixed puts the threshold between the two levels.
var Fixed = stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: 20}}

// Run is a task that sweeps bins of 25 kHz from 88 MHz on.
type Run struct {
	Station, Task string
	From          time.Time
	For, Every    time.Duration
	Bins          int
	// Busy says how many of the lowest bins are busy.
	Busy func(at time.Time) int
	// Adjust, if set, changes a sweep's levels.
	Adjust func(levels []int16)
}

// Always keeps so many bins busy.
func Always(bins int) func(time.Time) int { return func(time.Time) int { return bins } }

// Sweeps returns the raw frames.
func (r Run) Sweeps(t testing.TB) (sweeps []frame.Frame) {
	sweeper, levels := testkit.NewSweeper(t, r.Station, r.Task, r.Bins), make([]int16, r.Bins)
	for at := r.From; at.Before(r.From.Add(r.For)); at = at.Add(r.Every) {
		for bin := range levels {
			if levels[bin] = idle; bin < r.Busy(at) {
				levels[bin] = busy
			}
		}
		if r.Adjust != nil {
			r.Adjust(levels)
		}
		data, err := (&frame.Content{Levels: levels}).Append(nil, &sweeper.Meta.Settings)
		testkit.Must(t, err)
		sweeps = append(sweeps, frame.Frame{ID: frame.ID{Origin: sweeper.Origin, Sequence: uint64(len(sweeps))}, UnixMilli: at.UnixMilli(), Meta: sweeper.Meta, Data: data})
	}
	return sweeps
}

// Statistics returns what a station makes of sweeps, but for the max-holds.
func Statistics(t testing.TB, options stats.Options, sweeps []frame.Frame) (rows []frame.Frame) {
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return options }, func(f frame.Frame) {
		if f.Type != frame.TypeMaxHold {
			rows = append(rows, f)
		}
	})
	for _, f := range sweeps {
		testkit.Must(t, counter.Add(f))
	}
	counter.Stop(func(string) bool { return true })
	return rows
}

// Position returns a frame that puts a station somewhere.
func Position(t testing.TB, station string, at time.Time, latitude, longitude float64) frame.Frame {
	meta, err := frame.NewMeta(frame.Summary{Station: station}, frame.Settings{})
	testkit.Must(t, err)
	data, err := (&frame.Content{Position: &frame.Position{Latitude: latitude, Longitude: longitude}}).Append(nil, &meta.Settings)
	testkit.Must(t, err)
	return frame.Frame{ID: frame.ID{Origin: frame.NewOrigin()}, Type: frame.TypePosition, UnixMilli: at.UnixMilli(), Meta: meta, Data: data}
}
