package query

import (
	"iter"
	"maps"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// sums adds up rows of occupancy, those that are not comparable apart.
type sums struct {
	series     map[string]*series
	figures    int
	countsOnly bool
}

// series is one sum.
type series struct {
	stats.Occupancy
	// touched says that the open window has added to it.
	touched bool
	// parts are the ranges that a question follows from window to window.
	parts []*part
}

// part is the bins of a series that lie in a range.
type part struct {
	bins []int32
	// counted is what they held when the window before ended.
	counted stats.Count
}

func (s *series) newPart(within Selection) *part {
	p := &part{}
	for i := range s.Bins {
		if within.includes(s.Bins[i].FrequencyHz) {
			p.bins = append(p.bins, int32(i))
		}
	}
	s.parts = append(s.parts, p)
	return p
}

// gain returns what a part has gained since the last call. Taking it from the sum spares decoding each row by itself.
func (s *series) gain(p *part) stats.Count {
	var now stats.Count
	for _, i := range p.bins {
		now.Add(s.Bins[i].Count)
	}
	before := p.counted
	p.counted = now
	return stats.Count{
		Busy: now.Busy - before.Busy, Observed: now.Observed - before.Observed, Unsure: now.Unsure - before.Unsure,
		BusyMillis: now.BusyMillis - before.BusyMillis, ObservedMillis: now.ObservedMillis - before.ObservedMillis,
	}
}

func (s *sums) add(f frame.Frame) error {
	key, err := stats.OccupancyKey(f)
	if err != nil {
		return unreadable(f, err)
	}
	sum, known := s.series[key]
	if !known {
		sum = &series{Occupancy: stats.Occupancy{CountsOnly: s.countsOnly}}
	}
	if err := sum.AddFrame(f); err != nil {
		return unreadable(f, err)
	}
	if sum.touched = true; known {
		return nil
	}
	if s.series == nil {
		s.series = map[string]*series{}
	}
	s.series[key] = sum
	if s.figures += len(sum.Bins); !sum.PerBin {
		s.figures += len(sum.Channels)
	}
	if s.figures > maxFiguresInHand {
		return errTooMuch
	}
	return nil
}

// sorted is by station, and then by task.
func (s *sums) sorted() (list []*series) {
	for _, key := range slices.Sorted(maps.Keys(s.series)) {
		list = append(list, s.series[key])
	}
	return list
}

// read adds rows. It calls begin before a window's first row, and end, with the series that gained, after its last.
func (s *sums) read(rows iter.Seq2[frame.Frame, error], in Selection, begin func(time.Time) error, end func(time.Time, []*series)) error {
	var open time.Time
	finish := func() {
		touched := slices.DeleteFunc(s.sorted(), func(sum *series) bool { return !sum.touched })
		for _, sum := range touched {
			sum.touched = false
		}
		end(open, touched)
	}
	err := each(rows, func(f frame.Frame) error {
		if window := in.at(f.UnixMilli).Truncate(stats.Window); !window.Equal(open) {
			finish()
			if open = window; begin != nil {
				if err := begin(window); err != nil {
					return err
				}
			}
		}
		return s.add(f)
	})
	finish()
	return err
}
