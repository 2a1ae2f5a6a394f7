package query

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/grid"
	"rfgate/internal/stats"
)

// tasksLookBack is how long before a station's latest data its tasks are looked for, unless a start is given.
const tasksLookBack = 35 * 24 * time.Hour

// Task is what a station's task measured last.
type Task struct {
	Task     string         `json:"task"`
	Function frame.Function `json:"function"`
	Device   string         `json:"device,omitempty"`
	Unit     frame.Unit     `json:"unit"`
	// Points is 1 for a fixed frequency.
	Points  int       `json:"points"`
	StartHz float64   `json:"start_hz"`
	StopHz  float64   `json:"stop_hz"`
	Last    time.Time `json:"last"`
}

// Tasks lists, by name, those of one station that have statistics in the selection or are among its latest frames.
func (e Engine) Tasks(ctx context.Context, s Selection) ([]Task, error) {
	tasks := map[string]Task{}
	for dataType, lookBack := range map[frame.DataType]time.Duration{
		frame.TypeOccupancy: tasksLookBack, frame.TypeData: stats.Window + holdDelay, frame.TypeMaxHold: stats.Window + holdDelay,
	} {
		q := archive.Query{Station: s.Stations[0], Types: []frame.DataType{dataType}, From: s.From, To: s.To}
		if q.From.IsZero() || dataType != frame.TypeOccupancy {
			last, err := e.archive.LastMinute(ctx, q.Station, dataType, s.To)
			if err != nil {
				return nil, err
			} else if last.IsZero() {
				continue
			}
			q.From = last.Add(-lookBack)
		}
		err := each(e.archive.LastOfEachTask(ctx, q), func(f frame.Frame) error {
			t := taskOf(f)
			if span, err := stats.SpanOf(f); dataType != frame.TypeData && err == nil {
				t.Last = time.UnixMilli(span.Last)
			}
			if t.Last = s.local(t.Last); f.Meta.Settings.Channel == "" && !t.Last.Before(tasks[t.Task].Last) {
				tasks[t.Task] = t
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	var list []Task
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		list = append(list, tasks[name])
	}
	return list, nil
}

func taskOf(f frame.Frame) Task {
	summary := &f.Meta.Summary
	t := Task{summary.Task, summary.Function, summary.Device, stats.LevelUnit(f.Meta), 0, math.Inf(1), 0, time.UnixMilli(f.UnixMilli)}
	for _, segment := range grid.AxisOf(&f.Meta.Settings) {
		t.Points += segment.Points
		t.StartHz, t.StopHz = min(t.StartHz, segment.StartHz, segment.StopHz()), max(t.StopHz, segment.StartHz, segment.StopHz())
	}
	return t
}
