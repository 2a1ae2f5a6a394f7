package stats

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"rfgate/internal/frame"
)

// ErrNotComparable is returned for a row that must not be summed with those before.
var ErrNotComparable = errors.New("the rows differ in station, task, settings, threshold or plan; sum them apart")

// Count is samples, and the milliseconds that they stand for.
type Count struct {
	Busy, Observed             int64
	BusyMillis, ObservedMillis int64
	// Unsure is how many observed samples were judged though noise could not be told
	// from a steady signal. Show it beside the figure whenever it is not 0.
	Unsure int64
}

// Add adds another count.
func (c *Count) Add(other Count) {
	c.Busy += other.Busy
	c.Observed += other.Observed
	c.BusyMillis += other.BusyMillis
	c.ObservedMillis += other.ObservedMillis
	c.Unsure += other.Unsure
}

// Occupancy is the busy share, 0 to 1, of the time or, if the samples span none, of
// the samples. It is NaN if nothing was observed, or only a steady level that may be noise or a carrier.
func (c Count) Occupancy() float64 {
	if c.Busy == 0 && c.Unsure == c.Observed {
		return math.NaN()
	}
	if c.ObservedMillis > 0 {
		return float64(c.BusyMillis) / float64(c.ObservedMillis)
	}
	return float64(c.Busy) / float64(c.Observed)
}

// Figure is all that is known of one bin or channel. What is not known is NaN.
type Figure struct {
	Channel
	Count
	levelSum, thresholdSum int64
	low, high              int16
	hasLevels              bool
}

func figuresOf(channels []Channel) []Figure {
	figures := make([]Figure, len(channels))
	for i, c := range channels {
		figures[i].Channel = c
	}
	return figures
}

func (f *Figure) addLevels(low, high int16, sum int64) {
	if !f.hasLevels {
		f.low, f.high, f.hasLevels = low, high, true
	}
	f.low, f.high, f.levelSum = min(f.low, low), max(f.high, high), f.levelSum+sum
}

// Add adds the counts and levels of another figure in the same unit.
func (f *Figure) Add(other Figure) { f.add(&other) }

func (f *Figure) add(other *Figure) {
	if other.hasLevels {
		f.addLevels(other.low, other.high, other.levelSum)
	}
	f.Count.Add(other.Count)
	f.thresholdSum += other.thresholdSum
}

// LevelsDB returns the lowest level, the mean of the decibels, and the highest.
func (f Figure) LevelsDB() (minimum, mean, maximum float64) {
	if !f.hasLevels {
		return math.NaN(), math.NaN(), math.NaN()
	}
	return float64(f.low) / 100, float64(f.levelSum) / float64(f.Observed) / 100, float64(f.high) / 100
}

// ThresholdDB is the mean threshold that the samples were compared with.
func (f Figure) ThresholdDB() float64 { return float64(f.thresholdSum) / float64(f.Observed) / 100 }

// Occupancy is one row, or a sum of comparable rows. The zero value is an empty sum.
type Occupancy struct {
	Span
	Method
	// ObservedMillis is the time for which the task was sweeping.
	ObservedMillis int64
	// Bins have levels only if PerBin, and Channels are then the same slice.
	Bins, Channels []Figure
	// CountsOnly, set on an empty sum, makes AddFrame skip the levels, which take most of its time.
	CountsOnly bool

	key string
}

// DecodeOccupancy reads a frame of frame.TypeOccupancy.
func DecodeOccupancy(f frame.Frame) (*Occupancy, error) {
	o := new(Occupancy)
	if err := o.AddFrame(f); err != nil {
		return nil, err
	}
	return o, nil
}

// OccupancyKey returns the Key of a frame of frame.TypeOccupancy, without decoding its figures.
func OccupancyKey(f frame.Frame) (string, error) {
	_, r := openRow(f, frame.TypeOccupancy)
	method := r.sized()
	if r.err != nil {
		return "", r.err
	}
	return keyOf(f.Meta, method), nil
}

func keyOf(meta *frame.Meta, method []byte) string {
	s := &meta.Summary
	return strings.Join([]string{s.Station, s.Task, string(s.Function), s.Receiver, s.Antenna, string(meta.SettingsJSON), string(method)}, "\x00")
}

// Key is equal for rows that may be summed, and only for those. It is not for people.
func (o *Occupancy) Key() string { return o.key }

var tables = sync.Pool{New: func() any { return new([2]table) }}

// AddFrame adds a row to the sum. It is much quicker than DecodeOccupancy and Add.
// After an error, such as ErrNotComparable, the sum is as it was.
func (o *Occupancy) AddFrame(f frame.Frame) error {
	span, r := openRow(f, frame.TypeOccupancy)
	method := r.sized()
	if r.err != nil {
		return r.err
	}
	sum, key := *o, keyOf(f.Meta, method)
	if o.key == "" {
		a, axisErr := newAxis(&f.Meta.Settings)
		m, channels, err := readMethod(method)
		if err := errors.Join(axisErr, err); err != nil {
			return err
		}
		sum = Occupancy{Method: m, CountsOnly: o.CountsOnly, key: key}
		sum.setFigures(figuresOf(a.bins), figuresOf(channels))
	} else if key != o.key {
		return ErrNotComparable
	}
	t := tables.Get().(*[2]table)
	defer tables.Put(t)
	if t[0].read(r, len(sum.Bins), sum.PerBin, sum.CountsOnly); !sum.PerBin {
		t[1].read(r, len(sum.Channels), true, sum.CountsOnly)
	}
	if r.err != nil {
		return r.err
	}
	if t[0].addTo(sum.Bins); !sum.PerBin {
		t[1].addTo(sum.Channels)
	}
	sum.add(span)
	sum.ObservedMillis += t[0].millis
	*o = sum
	return nil
}

// Reset empties a sum but keeps its Key, bins and channels, which spares building them for the next period.
func (o *Occupancy) Reset() {
	o.Span, o.ObservedMillis = Span{}, 0
	if resetFigures(o.Bins); !o.PerBin {
		resetFigures(o.Channels)
	}
}

func resetFigures(figures []Figure) {
	for i := range figures {
		f := &figures[i]
		f.Count, f.levelSum, f.thresholdSum, f.low, f.high, f.hasLevels = Count{}, 0, 0, 0, 0, false
	}
}

func (o *Occupancy) setFigures(bins, channels []Figure) {
	if o.Bins, o.Channels = bins, channels; o.PerBin {
		o.Channels = bins
	}
}

// Add adds another row or sum, or returns ErrNotComparable. It keeps nothing of the other.
func (o *Occupancy) Add(other *Occupancy) error {
	switch {
	case other.key == "":
		return nil
	case o.key == "":
		*o = *other
		o.setFigures(slices.Clone(other.Bins), slices.Clone(other.Channels))
		return nil
	case o.key != other.key || o.CountsOnly != other.CountsOnly:
		return ErrNotComparable
	}
	if addFigures(o.Bins, other.Bins); !o.PerBin {
		addFigures(o.Channels, other.Channels)
	}
	o.add(other.Span)
	o.ObservedMillis += other.ObservedMillis
	return nil
}

func addFigures(to, from []Figure) {
	for i := range to {
		to[i].add(&from[i])
	}
}

// Narrow returns a copy with the bins and channels whose centres lie in a range, ends
// included. Unless that is all of them, it can be summed only with others narrowed alike.
func (o *Occupancy) Narrow(fromHz, toHz float64) *Occupancy {
	narrowed := *o
	var kept []byte
	within := func(figures []Figure) (inside []Figure) {
		flags, count := make([]int64, len(figures)), 0
		for i := range figures {
			if hz := figures[i].FrequencyHz; hz >= fromHz && hz <= toHz {
				flags[i], count = 1, count+1
			}
		}
		inside = slices.Grow(inside, count)
		for i, flag := range flags {
			if flag == 1 {
				inside = append(inside, figures[i])
			}
		}
		kept = appendColumn(kept, flags)
		return inside
	}
	if narrowed.Bins = within(o.Bins); o.PerBin {
		narrowed.Channels = narrowed.Bins
	} else {
		narrowed.Channels = within(o.Channels)
	}
	if len(narrowed.Bins) < len(o.Bins) || len(narrowed.Channels) < len(o.Channels) {
		narrowed.key = "\x00" + string(appendSized(nil, kept)) + o.key
	}
	return &narrowed
}

// Band pools all bins. Its Occupancy is the frequency band occupancy.
func (o *Occupancy) Band() Figure { return pool(o.Bins) }

// Resource pools all channels. Its Occupancy is the spectrum resource occupancy.
func (o *Occupancy) Resource() Figure { return pool(o.Channels) }

func pool(figures []Figure) (sum Figure) {
	for i := range figures {
		sum.add(&figures[i])
	}
	return sum
}
