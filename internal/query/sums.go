package query

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// sums adds up rows of occupancy, those that are not comparable apart.
type sums struct {
	series map[string]*series
	// spare are those of the period before, which the next is likely to need.
	spare      map[string]*series
	touched    []*series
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
	// group is equal for series that may be averaged across stations.
	group string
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
		sum = s.empty(key)
	}
	if err := sum.AddFrame(f); err != nil {
		return unreadable(f, err)
	}
	if !sum.touched {
		sum.touched, s.touched = true, append(s.touched, sum)
	}
	if known {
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

func (s *sums) empty(key string) *series {
	sum := s.spare[key]
	if sum == nil {
		if s.figures > maxFiguresInHand/2 { // the spares must not double the memory
			s.spare = nil
		}
		return &series{Occupancy: stats.Occupancy{CountsOnly: s.countsOnly}}
	}
	sum.Reset()
	for _, p := range sum.parts {
		p.counted = stats.Count{}
	}
	return sum
}

// restart begins another period.
func (s *sums) restart() { *s = sums{spare: s.series, countsOnly: s.countsOnly} }

// byKey is by station, and then by task.
func byKey(a, b *series) int { return strings.Compare(a.Key(), b.Key()) }

func (s *sums) sorted() []*series { return slices.SortedFunc(maps.Values(s.series), byKey) }

// read adds rows. It calls begin before a window's first row, and end, with the series that gained, after its last.
func (s *sums) read(rows iter.Seq2[frame.Frame, error], in Selection, begin func(time.Time) error, end func(time.Time, []*series)) error {
	var open time.Time
	finish := func() {
		slices.SortFunc(s.touched, byKey)
		for _, sum := range s.touched {
			sum.touched = false
		}
		end(open, s.touched)
		s.touched = s.touched[:0]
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
