package query

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"rfgate/agent/config"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// Recompute is how to count sweeps anew. The zero value is a station's default.
type Recompute struct {
	Threshold config.Threshold
	Plan      stats.Plan
}

var errAbandoned = errors.New("the reader has stopped")

// recomputed yields the rows that stations would have made with other options, oldest first.
func (e Engine) recomputed(ctx context.Context, s Selection, how Recompute) iter.Seq2[frame.Frame, error] {
	return func(yield func(frame.Frame, error) bool) {
		first, wanted := s.From.UnixMilli(), true
		if !s.From.IsZero() {
			// The window before gives the noise floor and the first gap, as it did at the station.
			s.From = s.From.Add(-stats.Window)
		}
		options := stats.Options{Plan: how.Plan}
		counters := map[string]*stats.Counter{}
		for _, station := range s.Stations {
			counters[station] = stats.NewCounter(func(frame.Summary) stats.Options { return options }, func(row frame.Frame) {
				if row.Type == frame.TypeOccupancy && row.UnixMilli >= first {
					wanted = wanted && yield(row, nil)
				}
			})
		}
		var windowEnd int64
		advance := func() {
			for _, counter := range counters {
				counter.Advance(windowEnd)
			}
		}
		err := each(e.frames(ctx, s, frame.TypeData), func(f frame.Frame) (err error) {
			if length := stats.Window.Milliseconds(); f.UnixMilli >= windowEnd {
				advance()
				windowEnd = (f.UnixMilli/length + 1) * length
			}
			if !wanted {
				return errAbandoned
			}
			unit, hasLevels := levelUnit(&f.Meta.Settings)
			if !hasLevels {
				return nil
			}
			if options.Threshold, err = how.Threshold.For(unit); err != nil {
				return Mistake(fmt.Sprintf("task %s of station %s: %v, or choose another task", f.Meta.Summary.Task, f.Meta.Summary.Station, err))
			}
			if err := counters[f.Meta.Summary.Station].Add(f); err != nil {
				return Mistake(unreadable(f, err).Error()) // such as a plan of too many channels
			}
			return nil
		})
		if err == nil {
			advance()
		} else if wanted {
			yield(frame.Frame{}, err)
		}
	}
}

// levelUnit returns the unit of the levels that a stats.Counter takes from such frames.
func levelUnit(s *frame.Settings) (unit frame.Unit, found bool) {
	if s.Points > 0 {
		return s.Unit, true
	}
	for _, r := range s.Readings {
		if (r.Name == "level" || r.Name == "field_strength") && (!found || r.Unit == string(s.Unit)) {
			if unit, found = frame.Unit(r.Unit), true; unit == "" {
				unit = s.Unit
			}
		}
	}
	return unit, found
}
