package buffer

import (
	"math"
	"slices"
	"sort"
)

// span is the positions from First up to, but not including, End. A position
// numbers a frame within its series.
type span struct {
	First uint64 `json:"first"`
	End   uint64 `json:"end"`
}

func (s span) length() uint64 { return s.End - s.First }

// spans is a set of positions: sorted spans that do not touch.
type spans []span

func (set *spans) add(s span) {
	if s.End <= s.First {
		return
	}
	from := sort.Search(len(*set), func(i int) bool { return (*set)[i].End >= s.First })
	to := from
	for ; to < len(*set) && (*set)[to].First <= s.End; to++ {
		s = span{min(s.First, (*set)[to].First), max(s.End, (*set)[to].End)}
	}
	*set = slices.Replace(*set, from, to, s)
}

func (set *spans) remove(s span) {
	var kept spans
	for _, have := range *set {
		kept.add(span{have.First, min(have.End, s.First)})
		kept.add(span{max(have.First, s.End), have.End})
	}
	*set = kept
}

// nextOutside returns the first run of positions, at or after from, that is not in the set.
func (set spans) nextOutside(from uint64) span {
	i := sort.Search(len(set), func(i int) bool { return set[i].End > from })
	if i < len(set) && set[i].First <= from {
		from = set[i].End
		i++
	}
	if i < len(set) {
		return span{from, set[i].First}
	}
	return span{from, math.MaxUint64}
}

// outside returns the parts of s that are not in the set.
func (set spans) outside(s span) (parts spans) {
	for run := set.nextOutside(s.First); run.First < s.End; run = set.nextOutside(run.End) {
		parts = append(parts, span{run.First, min(run.End, s.End)})
	}
	return parts
}

func (set spans) covers(s span) bool { return set.nextOutside(s.First).First >= s.End }

func (set spans) count() (positions uint64) {
	for _, s := range set {
		positions += s.length()
	}
	return positions
}
