package stats

import (
	"cmp"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// Sweeps wait in a block, so that their threshold comes from themselves and holds from
	// the first on. A block has wideBlock sweeps, or wideSweeps and blockMillis.
	wideBlock, blockMillis = 32, 15_000
	// A list or single frequency waits for idle moments instead, in up to narrowBlock
	// levels, and looks back on narrowPast sweeps.
	narrowBlock, narrowPast = 1 << 17, 32
	// trackMillis spares a fast task from finding the same floor over and over.
	trackMillis = 1000

	// The time between two sweeps was observed if it is at most shortGapMillis, or at
	// most longGapMillis and gapFactor times the shorter of the two gaps before.
	shortGapMillis, longGapMillis, gapFactor = 10_000, 3_600_000, 4
	// maxRowCount bounds a row's sweeps and milliseconds, so that they fit 32 bits.
	maxRowCount = 1 << 30

	defaultMarginDB = 5
)

// window is the open 15 minutes, and what the next ones inherit.
type window struct {
	Period period
	// Sweeps holds Past sweeps that are counted, then the block, of which each
	// sweep has its milliseconds in Weights and its minute in Minutes.
	Sweeps     []int16
	Past       int
	Weights    []uint32
	Minutes    []uint8
	BlockStart int64

	Begun    bool
	Previous int64
	Gaps     [2]int64
	HasGaps  bool
	// Shortest and Longest are of the window's observed gaps, once it is Timed.
	Timed             bool
	Shortest, Longest int64

	Thresholds []int16
	Noise      []noise
	Tracked    bool
	TrackedAt  int64

	Bins, Channels tally
	Watched        [windowMinutes]tally
}

func (s *series) prepareWindow() {
	w, bins := &s.Window, len(s.axis.bins)
	s.zones, s.blockSweeps = s.axis.zones(), 1
	w.Noise = make([]noise, len(s.zones))
	w.Thresholds = slices.Repeat([]int16{levels.FromDB(s.Options.Threshold.LevelDB)}, bins)
	if s.Options.Threshold.Rule != Measured {
		return
	}
	s.blockSweeps = wideBlock
	s.hasWideZone = slices.ContainsFunc(s.zones, func(z zone) bool { return z.wide })
	if !s.hasWideZone {
		s.blockSweeps = max(wideBlock, narrowBlock/bins)
	}
	if slices.ContainsFunc(s.zones, func(z zone) bool { return !z.wide }) {
		s.pastSweeps = min(narrowPast, narrowBlock/bins)
	}
}

// observedSince returns how much of the time since the previous sweep was observed.
func (w *window) observedSince(at int64) int64 {
	gap, begun := at-w.Previous, w.Begun
	w.Previous, w.Begun = at, true
	if !begun || gap < 0 {
		return 0
	}
	limit := min(longGapMillis, max(shortGapMillis, gapFactor*min(w.Gaps[0], w.Gaps[1])))
	if !w.HasGaps {
		w.Gaps[0], w.HasGaps = gap, true
	}
	if w.Gaps = [2]int64{gap, w.Gaps[0]}; gap > limit {
		return 0
	}
	if !w.Timed {
		w.Shortest, w.Timed = gap, true
	}
	w.Shortest, w.Longest = min(w.Shortest, gap), max(w.Longest, gap)
	return gap
}

// addToWindow returns the sweep's level in each bin.
func (s *series) addToWindow(sw sweep) []int16 {
	w := &s.Window
	if w.Period.excludes(sw.at, windowMillis) || max(w.Period.Sweeps, w.Bins.Millis) >= maxRowCount {
		s.endWindow()
	}
	// The sweeps at the ends of a gap share it. A window that has ended may be on
	// its way, so the gap since its last sweep goes to the next one whole.
	weight := w.observedSince(sw.at)
	if waiting := len(w.Weights); waiting > 0 {
		w.Weights[waiting-1] += uint32(weight / 2)
		weight -= weight / 2
		if waiting >= s.blockSweeps || s.hasWideZone && waiting >= wideSweeps && sw.at-w.BlockStart >= blockMillis {
			s.countBlock()
		}
	}
	if len(w.Weights) == 0 {
		w.BlockStart = sw.at
	}
	w.Period.add(sw, windowMillis)
	w.Weights, w.Minutes = append(w.Weights, uint32(weight)), append(w.Minutes, uint8((sw.at-w.Period.Start)/minuteMillis))
	w.Sweeps = s.axis.appendBins(w.Sweeps, sw.levels)
	return w.Sweeps[len(w.Sweeps)-len(s.axis.bins):]
}

func (s *series) trackNoise(block []int16) {
	w := &s.Window
	if since := w.BlockStart - w.TrackedAt; w.Tracked && s.hasWideZone && since >= 0 && since < trackMillis {
		return
	}
	w.Tracked, w.TrackedAt = true, w.BlockStart
	for i, z := range s.zones {
		sweeps := block
		if !z.wide {
			sweeps = w.Sweeps
		}
		w.Tracked = w.Noise[i].track(&s.counter.scratch, z, sweeps, w.Thresholds, w.BlockStart) && w.Tracked
	}
}

func (s *series) countBlock() {
	w, bins, scratch, rule := &s.Window, len(s.axis.bins), &s.counter.scratch, s.Options.Threshold
	block := w.Sweeps[w.Past*bins:]
	if rule.Rule == Measured {
		s.trackNoise(block)
	}
	if rule.Rule != Textbook {
		w.Bins.add(block, w.Thresholds, w.Weights)
	}
	for i := range w.Weights {
		sweep, weight := block[i*bins:][:bins], w.Weights[i:i+1]
		if rule.Rule == Textbook {
			if threshold, found := textbookThreshold(scratch, sweep, cmp.Or(rule.MarginDB, defaultMarginDB)); found {
				for bin := range w.Thresholds {
					w.Thresholds[bin] = threshold
				}
			}
			w.Bins.add(sweep, w.Thresholds, weight)
		}
		if !s.Options.Plan.PerBin() {
			channelLevels, thresholds := s.plan.measure(scratch, sweep, w.Thresholds)
			w.Channels.add(channelLevels, thresholds, weight)
		}
		if len(s.watched.channels) > 0 {
			channelLevels, thresholds := s.watched.measure(scratch, sweep, w.Thresholds)
			w.Watched[w.Minutes[i]].add(channelLevels, thresholds, weight)
		}
	}
	w.Past = min(s.pastSweeps, len(w.Sweeps)/bins)
	w.Sweeps = append(w.Sweeps[:0], w.Sweeps[len(w.Sweeps)-w.Past*bins:]...)
	w.Weights, w.Minutes = w.Weights[:0], w.Minutes[:0]
}

// unsureBins ends the window's noise tracking, and marks bins whose noise could not be told.
func (s *series) unsureBins() []bool {
	unsure := make([]bool, len(s.axis.bins))
	for i, z := range s.zones {
		rule := s.Options.Threshold.Rule
		if rule == Measured && s.Window.Noise[i].unsure(z, &s.Window.Bins) || rule == Textbook && len(unsure) < 5 {
			for _, bin := range z.bins {
				unsure[bin] = true
			}
		}
	}
	return unsure
}

func (s *series) endWindow() {
	w := &s.Window
	s.countBlock()
	unsure := s.unsureBins()
	// Revisits that vary by a tenth or less are even, and every sweep then weighs the same.
	even := w.Longest*10 <= w.Shortest*11

	perBin := s.Options.Plan.PerBin()
	row := appendSized(w.Period.header(), appendMethod(s.Options.Threshold, s.Options.Plan, &s.plan))
	row = w.Bins.append(row, even, perBin, func(bin int) bool { return unsure[bin] })
	if !perBin {
		row = w.Channels.append(row, even, true, func(i int) bool { return unsure[s.plan.centres[i]] })
	}
	s.emit(frame.TypeOccupancy, s.meta, &w.Period, frame.Content{Statistics: row})

	if len(s.watched.channels) > 0 {
		row = appendSized(w.Period.header(), appendMethod(s.Options.Threshold, Plan{Channels: s.watched.channels}, &s.watched))
		for minute := range w.Watched {
			if t := &w.Watched[minute]; t.Sweeps > 0 {
				row = t.append(append(row, byte(minute)), even, true, func(i int) bool { return unsure[s.watched.centres[i]] })
			}
		}
		s.emit(frame.TypeWatched, s.meta, &w.Period, frame.Content{Statistics: row})
	}
	w.Period, w.Shortest, w.Longest, w.Timed, w.Tracked = period{}, 0, 0, false, false
	w.Bins, w.Channels, w.Watched = tally{}, tally{}, [windowMinutes]tally{}
}
