// Package testkit has what the tests of several packages need.
package testkit

import (
	"log/slog"
	"testing"
	"time"

	"rfgate/internal/frame"
)

// Log returns a logger that writes to the test's output.
func Log(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition, for longer than a loaded machine needs.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// Epoch is the time of a Sweeper's first sweep, in Unix milliseconds.
const Epoch = 1_800_000_000_000

// Sweeper makes numbered sweeps, a second apart, whose levels follow from their number.
type Sweeper struct {
	Meta   *frame.Meta
	Origin uint64
}

// NewSweeper returns a sweeper with an origin of its own.
func NewSweeper(t testing.TB, station, task string, points int) Sweeper {
	settings := frame.Settings{Unit: frame.DBMicrovolt}
	settings.SetAxis(frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: points})
	meta, err := frame.NewMeta(frame.Summary{Station: station, Task: task, Function: frame.FrequencyScan}, settings)
	Must(t, err)
	return Sweeper{Meta: meta, Origin: frame.NewOrigin()}
}

// Levels returns the levels of sweep n.
func (s Sweeper) Levels(n int) []int16 {
	levels, state := make([]int16, s.Meta.Settings.Points), uint32(n)
	for i := range levels {
		state = state*1664525 + 1013904223
		levels[i] = int16(state>>26) * 50
	}
	return levels
}

// Sweep returns sweep n.
func (s Sweeper) Sweep(n int) frame.Frame {
	data, err := (&frame.Content{Levels: s.Levels(n)}).Append(nil, &s.Meta.Settings)
	if err != nil {
		panic(err)
	}
	return frame.Frame{ID: frame.ID{Origin: s.Origin, Sequence: uint64(n)}, UnixMilli: Epoch + 1000*int64(n), Meta: s.Meta, Data: data}
}

// Sweeps returns the sweeps from first up to, but not including, end.
func (s Sweeper) Sweeps(first, end int) (frames []frame.Frame) {
	for n := first; n < end; n++ {
		frames = append(frames, s.Sweep(n))
	}
	return frames
}

// GapFrames returns a maker of gap frames for a station.
func GapFrames(t testing.TB, station string) func(frame.Gap) frame.Frame {
	meta, err := frame.NewMeta(frame.Summary{Station: station}, frame.Settings{})
	Must(t, err)
	return func(gap frame.Gap) frame.Frame {
		data, _ := (&frame.Content{Gap: &gap}).Append(nil, &meta.Settings)
		return frame.Frame{ID: frame.ID{Origin: frame.NewOrigin()}, Type: frame.TypeGap, UnixMilli: Epoch, Meta: meta, Data: data}
	}
}
