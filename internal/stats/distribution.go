package stats

import (
	"encoding/binary"
	"math"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// A histogram has classes of 1 dB from lowestClassDB on, which covers every unit.
	// The two outermost also take what lies beyond.
	lowestClassDB, classes = -170, 320
	// maxHistograms and maxHistogramSamples keep a row within a frame. Adjacent bins
	// of a longer sweep share a histogram, and a row with more samples is ended early.
	maxHistograms, maxHistogramSamples = 8192, 1 << 27
)

// histogram counts a day's levels. A class gets its memory when it is first hit.
type histogram struct {
	Period  period
	Classes [classes][]uint32
}

// histograms returns how many histograms there are, and the bins in each.
func (a *axis) histograms() (count, binsEach int) {
	binsEach = ceilDiv(len(a.bins), maxHistograms)
	return ceilDiv(len(a.bins), binsEach), binsEach
}

func (s *series) addToHistogram(sw sweep) {
	h := &s.Histogram
	count, binsEach := s.axis.histograms()
	if h.Period.excludes(sw.at, dayMillis) || h.Period.Sweeps*int64(binsEach) >= maxHistogramSamples {
		s.endHistogram()
	}
	h.Period.add(sw, dayMillis)
	for offset := range binsEach {
		for column, at := 0, offset; at < len(sw.levels); column, at = column+1, at+binsEach {
			v := sw.levels[at]
			class := uint32(int32(v)-100*lowestClassDB) / 100
			if class >= classes {
				if v == levels.Missing {
					continue
				} else if class = classes - 1; v < 0 {
					class = 0
				}
			}
			if counts := h.Classes[class]; column < len(counts) {
				counts[column]++
			} else {
				h.Classes[class] = make([]uint32, count)
				h.Classes[class][column] = 1
			}
		}
	}
}

func (s *series) endHistogram() {
	h := &s.Histogram
	row := h.Period.header()
	count, _ := s.axis.histograms()
	for column := range count {
		var counts [classes]uint32
		first, end := 0, 0
		for i, class := range &h.Classes {
			if len(class) > 0 && class[column] > 0 {
				if end == 0 {
					first = i
				}
				counts[i], end = class[column], i+1
			}
		}
		row = binary.AppendUvarint(binary.AppendUvarint(row, uint64(first)), uint64(end-first))
		for _, n := range counts[first:end] {
			row = binary.AppendUvarint(row, uint64(n))
		}
	}
	s.emit(frame.TypeDistribution, s.meta, &h.Period, frame.Content{Statistics: row})
	*h = histogram{}
}

// Histogram is how often each level was seen at a frequency.
type Histogram struct {
	// FromHz and ToHz are the lowest and highest of its bins, and equal if it has one.
	FromHz, ToHz float64
	// Counts[i] is the samples from LowestDB+i up to, but without, the next decibel.
	LowestDB int
	Counts   []int64
}

// Add adds the counts of another histogram.
func (h *Histogram) Add(other Histogram) {
	if len(other.Counts) == 0 {
		return
	}
	if len(h.Counts) == 0 {
		h.LowestDB = other.LowestDB
	}
	lowest := min(h.LowestDB, other.LowestDB)
	counts := make([]int64, max(h.LowestDB+len(h.Counts), other.LowestDB+len(other.Counts))-lowest)
	copy(counts[h.LowestDB-lowest:], h.Counts)
	for i, n := range other.Counts {
		counts[other.LowestDB-lowest+i] += n
	}
	h.LowestDB, h.Counts = lowest, counts
}

// Samples is the sum of the counts.
func (h Histogram) Samples() (sum int64) {
	for _, n := range h.Counts {
		sum += n
	}
	return sum
}

// QuantileDB is the level that a share, 0 to 1, of the samples lie below, or NaN if there are none.
func (h Histogram) QuantileDB(share float64) float64 {
	left := share * float64(h.Samples())
	for i, n := range h.Counts {
		if n > 0 && left <= float64(n) {
			return float64(h.LowestDB+i) + left/float64(n)
		}
		left -= float64(n)
	}
	return math.NaN()
}

// Distribution is one row of level distributions, or a sum. The zero value is an empty sum.
type Distribution struct {
	Span
	Histograms []Histogram
}

// DecodeDistribution reads a frame of frame.TypeDistribution.
func DecodeDistribution(f frame.Frame) (*Distribution, error) {
	span, r := openRow(f, frame.TypeDistribution)
	if r.err != nil {
		return nil, r.err
	}
	a, err := newAxis(&f.Meta.Settings)
	if err != nil {
		return nil, err
	}
	d := &Distribution{Span: span}
	_, binsEach := a.histograms()
	for bins := range slices.Chunk(a.bins, binsEach) {
		h := Histogram{FromHz: math.Inf(1), ToHz: math.Inf(-1)}
		for _, bin := range bins {
			h.FromHz, h.ToHz = min(h.FromHz, bin.FrequencyHz), max(h.ToHz, bin.FrequencyHz)
		}
		first := r.number(classes)
		h.LowestDB, h.Counts = lowestClassDB+int(first), make([]int64, r.number(classes-first))
		for i := range h.Counts {
			h.Counts[i] = r.number(math.MaxUint32)
		}
		d.Histograms = append(d.Histograms, h)
	}
	if r.err != nil {
		return nil, r.err
	}
	return d, nil
}

// Key is equal for rows that may be summed. It is not for people.
func (d *Distribution) Key() string {
	if d.Meta == nil {
		return ""
	}
	return keyOf(d.Meta, nil)
}

// Add adds another row or sum, or returns ErrNotComparable.
func (d *Distribution) Add(other *Distribution) error {
	switch {
	case other.Meta == nil:
		return nil
	case d.Meta == nil:
		d.Histograms = slices.Clone(other.Histograms)
	case d.Key() != other.Key() ||
		!slices.EqualFunc(d.Histograms, other.Histograms, func(a, b Histogram) bool { return a.FromHz == b.FromHz }):
		return ErrNotComparable
	default:
		for i, h := range other.Histograms {
			d.Histograms[i].Add(h)
		}
	}
	d.add(other.Span)
	return nil
}

// Narrow returns a copy with the histograms that reach into a range, ends included.
func (d *Distribution) Narrow(fromHz, toHz float64) *Distribution {
	outside := func(h Histogram) bool { return h.ToHz < fromHz || h.FromHz > toHz }
	return &Distribution{d.Span, slices.DeleteFunc(slices.Clone(d.Histograms), outside)}
}
