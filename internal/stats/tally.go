package stats

import (
	"encoding/binary"
	"math"
	"slices"

	"rfgate/internal/frame/levels"
)

// meanStep is the resolution of a mean level. Finer digits would be noise, and cost bytes.
const meanStep = 10

// slot is what is counted for one bin or channel.
type slot struct {
	Sum, ThresholdSum    int64
	Busy, BusyMillis     uint32
	Missed, MissedMillis uint32
	Min, Max             int16
}

// tally counts sweeps of bins or channels.
type tally struct {
	Sweeps, Millis int64
	Slots          []slot
}

// add counts sweeps, which lie one after another, each with its milliseconds. It goes
// bin by bin, so that a slot is read and written once for all of them.
func (t *tally) add(sweeps, thresholds []int16, millis []uint32) {
	if len(millis) == 0 {
		return
	} else if t.Sweeps == 0 {
		t.Slots = slices.Repeat([]slot{{Min: math.MaxInt16, Max: levels.Missing}}, len(thresholds))
	}
	t.Sweeps += int64(len(millis))
	for _, ms := range millis {
		t.Millis += int64(ms)
	}
	for bin := range t.Slots {
		t.Slots[bin].add(sweeps[bin:], len(t.Slots), thresholds[bin], millis)
	}
}

// add takes every stride-th level.
func (s *slot) add(column []int16, stride int, threshold int16, millis []uint32) {
	low, high, missed := int64(s.Min), int64(s.Max), s.Missed
	var sum, busy int64 // busy has the count above the milliseconds
	at := 0
	for _, ms := range millis {
		v := int64(column[at])
		if at += stride; v <= low {
			if v == int64(levels.Missing) {
				s.Missed, s.MissedMillis = s.Missed+1, s.MissedMillis+ms
				continue
			}
			low = v
		}
		// The shift gives all ones if busy. A branch here would be mispredicted in any lively band.
		high, sum, busy = max(high, v), sum+v, busy+(1<<32|int64(ms))&((int64(threshold)-v)>>63)
	}
	s.Min, s.Max, s.Sum = int16(low), int16(high), s.Sum+sum
	s.Busy, s.BusyMillis = s.Busy+uint32(busy>>32), s.BusyMillis+uint32(busy)
	s.ThresholdSum += int64(threshold) * (int64(len(millis)) - int64(s.Missed-missed))
}

// The columns of a table.
const (
	columnMissed = iota
	columnBusy
	columnObservedMillis
	columnBusyMillis
	columnThreshold
	columnUnsure
	columns
)

// evenMillis is the time that some sweeps stand for, if all weigh the same.
func evenMillis(count int64, millisPerSweep float64) int64 {
	return int64(float64(float64(count)*millisPerSweep) + 0.5) // the conversion forbids a fused operation
}

func mean(sum, count int64) int { return int(math.Round(float64(sum) / float64(count))) }

// append appends the tally as a table.
func (t *tally) append(dst []byte, even, withLevels bool, unsure func(int) bool) []byte {
	var numbers [columns][]int64
	for i := range numbers {
		numbers[i] = make([]int64, len(t.Slots))
	}
	var lows, means, highs []int16
	perSweep := float64(t.Millis) / float64(t.Sweeps)
	for i, s := range t.Slots {
		observed := t.Sweeps - int64(s.Missed)
		numbers[columnMissed][i], numbers[columnBusy][i] = int64(s.Missed), int64(s.Busy)
		if !even {
			numbers[columnObservedMillis][i] = t.Millis - int64(s.MissedMillis) - evenMillis(observed, perSweep)
			numbers[columnBusyMillis][i] = int64(s.BusyMillis) - evenMillis(int64(s.Busy), perSweep)
		}
		low, middle := levels.Missing, levels.Missing
		if observed > 0 {
			low, middle = s.Min, toLevel(meanStep*mean(s.Sum, meanStep*observed))
			numbers[columnThreshold][i] = int64(mean(s.ThresholdSum, observed))
			if unsure(i) {
				numbers[columnUnsure][i] = 1
			}
		}
		lows, means, highs = append(lows, low), append(means, middle), append(highs, s.Max)
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(t.Sweeps)), uint64(t.Millis))
	for _, column := range numbers {
		dst = appendColumn(dst, column)
	}
	if withLevels {
		for _, values := range [][]int16{lows, means, highs} {
			dst = appendSized(dst, levels.Append(nil, values))
		}
	}
	return dst
}

// table is a decoded tally. Its memory is reused.
type table struct {
	sweeps, millis int64
	numbers        [columns][]int64
	// levels are the minima, means and maxima, or empty.
	levels [3][]int16
}

// read checks all that it reads, so that addTo cannot fail half-way.
func (t *table) read(r *reader, length int, hasLevels, skipLevels bool) {
	t.sweeps, t.millis = r.number(math.MaxInt32), r.number(math.MaxInt32)
	for i := range t.numbers {
		t.numbers[i] = r.column(t.numbers[i], length)
	}
	for i := range t.levels {
		if t.levels[i] = t.levels[i][:0]; hasLevels {
			coded := r.sized()
			count, err := levels.Count(coded)
			if err == nil && count == length && !skipLevels {
				t.levels[i], err = levels.Decode(t.levels[i], coded)
			}
			r.require(err == nil && count == length)
		}
	}
	if r.require(t.sweeps > 0); r.err != nil {
		return
	}
	perSweep := float64(t.millis) / float64(t.sweeps)
	busy, observedMillis, busyMillis := t.numbers[columnBusy], t.numbers[columnObservedMillis], t.numbers[columnBusyMillis]
	for i, missed := range t.numbers[columnMissed] {
		observedMillis[i] += evenMillis(t.sweeps-missed, perSweep)
		busyMillis[i] += evenMillis(busy[i], perSweep)
		r.require(uint64(missed) <= uint64(t.sweeps) && uint64(busy[i]) <= uint64(t.sweeps-missed) &&
			uint64(observedMillis[i]) <= uint64(t.millis) && uint64(busyMillis[i]) <= uint64(observedMillis[i]))
	}
}

func (t *table) addTo(figures []Figure) {
	for i := range figures {
		f, observed := &figures[i], t.sweeps-t.numbers[columnMissed][i]
		if observed == 0 {
			continue
		}
		if len(t.levels[0]) > 0 {
			f.addLevels(t.levels[0][i], t.levels[2][i], observed*int64(t.levels[1][i]))
		}
		f.Observed += observed
		f.Busy += t.numbers[columnBusy][i]
		f.ObservedMillis += t.numbers[columnObservedMillis][i]
		f.BusyMillis += t.numbers[columnBusyMillis][i]
		f.thresholdSum += observed * t.numbers[columnThreshold][i]
		f.Unsure += observed * (t.numbers[columnUnsure][i] & 1)
	}
}
