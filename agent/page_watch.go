package agent

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/grid"
	"rfgate/internal/stats"
)

const (
	// viewLife is many of a page's polls, after which it is taken to be closed.
	viewLife = 10 * time.Second
	// maxViews is more windows than a station's screen holds.
	maxViews = 16
)

// tap shows measurements to the pages that watch them. While none does, it costs one atomic load.
type tap struct {
	watched atomic.Bool
	mu      sync.Mutex
	views   map[string]*liveView
}

type watchRequest struct {
	// Viewer tells pages apart, since each takes the peaks since its own last call.
	Viewer  string  `json:"viewer"`
	Task    string  `json:"task"`
	Columns int     `json:"columns"`
	MinHz   float64 `json:"min_hz"`
	MaxHz   float64 `json:"max_hz"`
}

// liveView is what one page has yet to see: the highest levels, and the latest sweep.
type liveView struct {
	watchRequest
	asked    time.Time
	grid     grid.Grid
	fresh    bool
	settings *frame.Settings
	axis     []frame.Segment
	where    []grid.Stretch
	bearing  float64
}

type watchResult struct {
	// Grid is nil if nothing was measured since the last call.
	Grid    *grid.Grid `json:"grid"`
	Bearing *float64   `json:"bearing,omitempty"`
}

func (t *tap) dropClosed(now time.Time) {
	maps.DeleteFunc(t.views, func(_ string, v *liveView) bool { return now.Sub(v.asked) > viewLife })
	t.watched.Store(len(t.views) > 0)
}

func (t *tap) show(f frame.Frame, m *drivers.Measurement) {
	if m.Type != frame.TypeData || m.Setup.Channel != "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropClosed(time.Now())
	for _, v := range t.views {
		if v.Task != f.Meta.Summary.Task {
			continue
		}
		v.bearing = bearingOf(m)
		content := m.Content
		if f.Meta.Settings.Points == 0 {
			content.Levels = nil // so that a reading is not put in the driver's memory
		}
		values := stats.Levels(f.Meta, &content)
		if len(values) == 0 && f.Meta.Settings.Points == 0 {
			values = []int16{levels.Missing} // a bearing may come without a level
		}
		if len(values) > 0 {
			v.paint(&f.Meta.Settings, stats.LevelUnit(f.Meta), values, time.UnixMilli(f.UnixMilli))
		}
	}
}

// bearingOf is NaN unless the measurement has a single one.
func bearingOf(m *drivers.Measurement) float64 {
	if i := slices.Index(m.Setup.Readings, drivers.ReadingAzimuth); i >= 0 && i < len(m.Readings) {
		return float64(m.Readings[i])
	} else if len(m.Bearings) == 1 && m.Bearings[0] != levels.Missing {
		return float64(frame.BearingHundredths(m.Bearings[0])) / 100
	}
	return math.NaN()
}

func (v *liveView) paint(settings *frame.Settings, unit frame.Unit, values []int16, at time.Time) {
	if settings != v.settings {
		if axis := grid.AxisOf(settings); unit != v.grid.Unit || !slices.Equal(axis, v.axis) {
			v.grid, v.axis = grid.Grid{Rows: 2, Unit: unit}, axis
			v.grid.LayOut(axis, v.MinHz, v.MaxHz, v.Columns)
			v.where = v.grid.Stretches(axis)
		}
		v.settings = settings
	}
	v.clear(1)
	grid.Raise(v.grid.Row(0), v.where, values)
	grid.Raise(v.grid.Row(1), v.where, values)
	v.grid.From, v.grid.To, v.fresh = at, at, true
}

func (v *liveView) clear(row int) {
	for column := range v.grid.Columns {
		v.grid.Row(row)[column] = levels.Missing
	}
}

func (v *liveView) take() *grid.Grid {
	if !v.fresh {
		return nil
	}
	taken := v.grid
	taken.Values, v.fresh = slices.Clone(taken.Values), false
	v.clear(0)
	return &taken
}

func (p *page) watch(_ context.Context, request watchRequest) (any, error) {
	if request.Columns < 1 || request.Columns > grid.MaxSide || request.MinHz < 0 || request.MaxHz < request.MinHz {
		return nil, fmt.Errorf("ask for 1 to %d columns, and for rising frequencies", grid.MaxSide)
	}
	t, now := &p.recorder.tap, time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropClosed(now)
	v := t.views[request.Viewer]
	if v == nil && len(t.views) >= maxViews {
		return nil, fmt.Errorf("%d windows are watching already; close one", maxViews)
	} else if t.views == nil {
		t.views = map[string]*liveView{}
	}
	if v == nil || v.watchRequest != request {
		v = &liveView{watchRequest: request}
	}
	v.asked, t.views[request.Viewer] = now, v
	t.watched.Store(true)
	result := watchResult{Grid: v.take()}
	if bearing := v.bearing; result.Grid != nil && bearing >= 0 && bearing <= 360 {
		result.Bearing = &bearing
	}
	return result, nil
}
