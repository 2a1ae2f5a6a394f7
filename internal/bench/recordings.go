package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
)

const usualPoints = 1601

// recording is sweeps, one after another.
type recording struct {
	name   string
	points int
	levels []int16
}

func loadRecordings(dir string) (all []recording, _ error) {
	if dir == "" {
		const sweeps = 1500
		return []recording{record("simulated", scene.NewAir(1), usualPoints, sweeps)}, nil
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.i16"))
	for _, path := range paths {
		played, err := scene.OpenRecording(path, 0, false)
		if err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(filepath.Base(path), "_")
		all = append(all, record(name, played, played.Points(0), -1))
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no recording named like eb500_1500x1601.i16", dir)
	}
	away := func(r recording) int { return max(r.points-usualPoints, usualPoints-r.points) }
	slices.SortStableFunc(all, func(a, b recording) int { return away(a) - away(b) })
	return all, nil
}

// record takes so many sweeps from a source or, with a negative number, all.
func record(name string, source scene.Source, points, sweeps int) recording {
	r, sweep := recording{name: name, points: points}, make([]int16, points)
	axis := frame.Segment{StartHz: 88e6, StepHz: 12.5e3, Points: points}
	for n := 0; n != sweeps && source.Sweep(sweep, axis, time.Unix(int64(n), 0)); n++ {
		r.levels = append(r.levels, sweep...)
	}
	return r
}

// cut returns the same levels as sweeps of another length.
func (r recording) cut(points int) recording {
	r.points, r.levels = points, slices.Repeat(r.levels, (points+len(r.levels)-1)/len(r.levels))
	return r
}

func (r recording) sweeps() int { return len(r.levels) / r.points }

// sweep goes round and round.
func (r recording) sweep(n int) []int16 { return r.levels[n%r.sweeps()*r.points:][:r.points] }
