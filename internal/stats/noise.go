package stats

import (
	"slices"

	"rfgate/internal/frame/levels"
)

// Levels here are hundredths of a dB.
const (
	// minMargin keeps ripple and slow drift under the threshold of well-averaged noise.
	minMargin = 500
	// unaveragedSpread is that of raw noise; a wider one than maxSpread is not noise.
	unaveragedSpread = 500
	maxSpread        = 600
	// minPairs is the fewest differences that say anything about the spread.
	minPairs = 8
	// fitRounds are enough for floor and spread to settle on each other.
	fitRounds = 3

	// wideBins is the fewest adjacent bins among which some can be expected to be free.
	wideBins = 24
	// A zone has up to usualCells cells of at least cellBins, and more only if each has largeCellBins.
	cellBins, usualCells, largeCellBins, maxCells = 32, 16, 400, 64
	// A cell is judged by about so many samples, which fixes raw noise to half a dB.
	cellSamples, narrowSamples = 192, 1024
	// wideSweeps are sampled from a block.
	wideSweeps = 6
	// The floor may rise by cellRise from cell to cell, and by hiddenRise more for each
	// cell that a signal covers, up to maxRise. A steeper rise is a signal.
	cellRise, hiddenRise, maxRise = 200, 50, 600
	// A floor that moves by floorJump at once may be a signal as wide as the zone.
	floorJump = 1000
	// listRatio bounds the listed frequencies that are taken to share a floor.
	listRatio = 1.5
	// staleFloorMillis is how long a floor that a carrier hides is trusted.
	staleFloorMillis = 3_600_000
)

// noise is what is remembered of a zone.
type noise struct {
	Known         bool
	Floor, Margin int32
	SeenAt        int64
	// Told is set once a narrow zone has shown both noise and signal.
	Told bool
	// Used and Doubt are about the open window.
	Used, Doubt bool
}

// scratch is working memory that holds nothing from one call to the next.
type scratch struct {
	levels, thresholds []int16
	cells              []cell
	ranked             []*cell
	differences        []int16
}

// cell is a stretch of a zone with one floor.
type cell struct {
	bins []int32
	// samples are in an order in which neighbours are alike but for noise: run of them per bin.
	samples, sorted []int16
	run             int
	floor           int
}

// pick returns the i-th of n numbers spread over a range. They are jittered, so as
// not to fall in step with a periodic signal or a channel raster.
func pick(i, n, among int) int {
	from, to := i*among/n, (i+1)*among/n
	return from + int(uint64(uint32(i+1)*2654435769)*uint64(to-from)>>32)
}

// sample draws from sweeps of a given length, which lie one after another.
func (c *cell) sample(bins, probes []int32, sweeps []int16, length, maxSweeps, samples int) {
	among := len(sweeps) / length
	c.bins, c.samples, c.run = bins, c.samples[:0], min(among, maxSweeps)
	count := min(len(bins), samples/c.run)
	for i := range count {
		bin := int(probes[pick(i, count, len(bins))])
		for j := range c.run {
			// Each bin starts elsewhere, so that all sweeps have a say.
			c.samples = append(c.samples, sweeps[(pick(j, c.run, among)+i)%among*length+bin])
		}
	}
	c.sorted = append(c.sorted[:0], c.samples...)
	slices.Sort(c.sorted)
	c.sorted = c.sorted[len(c.upTo(int(levels.Missing))):]
	if len(c.sorted) > 0 {
		c.floor = int(c.sorted[len(c.sorted)/12])
	}
}

func (c *cell) upTo(level int) []int16 {
	n, _ := slices.BinarySearchFunc(c.sorted, level, func(v int16, level int) int { return 2*(int(v)-level) - 1 })
	return c.sorted[:n]
}

// reach is how far above its median noise is looked for.
func reach(spread int) int { return max(200, 2*spread) }

// settle moves the floor to the median of the weakest cluster of samples.
func (c *cell) settle(spread int) {
	for range fitRounds {
		quiet := c.upTo(c.floor + reach(spread))
		c.floor = int(quiet[len(quiet)/2])
	}
}

// appendDifferences compares quiet samples of one bin at different times or, in a
// lone sweep, of neighbouring bins. Neither is widened by a sloping floor.
func (c *cell) appendDifferences(dst []int16, spread int) []int16 {
	previous, limit := levels.Missing, c.floor+reach(spread)
	for run := c.samples; len(run) > 0; run = run[c.run:] {
		if c.run > 1 {
			previous = levels.Missing
		}
		for _, v := range run[:c.run] {
			if v == levels.Missing || int(v) > limit {
				continue
			}
			if previous != levels.Missing {
				dst = append(dst, toLevel(abs(int(v)-int(previous))))
			}
			previous = v
		}
	}
	return dst
}

func abs(v int) int { return max(v, -v) }

// fit finds the floor of each ranked cell, and from the quietest quarter of them the
// spread: the standard deviation that normal noise with such differences has.
func (s *scratch) fit() (spread int) {
	byFloor := func(a, b *cell) int { return a.floor - b.floor }
	slices.SortStableFunc(s.ranked, byFloor)
	quietest := s.ranked[:max(1, len(s.ranked)/4)]
	spread = maxSpread
	for round := range fitRounds {
		s.differences = s.differences[:0]
		for _, c := range quietest {
			if round > 0 {
				c.settle(spread)
			}
			s.differences = c.appendDifferences(s.differences, spread)
		}
		if spread = unaveragedSpread; len(s.differences) >= minPairs {
			spread = min(maxSpread, int(nth(s.differences, len(s.differences)/2))*1000/954)
		}
	}
	for _, c := range s.ranked {
		c.settle(spread)
	}
	slices.SortStableFunc(s.ranked, byFloor)
	return spread
}

func marginFor(spread int) int { return max(minMargin, 200+spread*19/10) }

// sampleZone fills the cells, and ranks those that have levels.
func (s *scratch) sampleZone(z zone, sweeps []int16, length int) []cell {
	count, maxSweeps, samples := 1, max(wideSweeps, narrowSamples/len(z.bins)), narrowSamples
	if z.wide {
		count = max(1, min(len(z.bins)/cellBins, usualCells), min(len(z.bins)/largeCellBins, maxCells))
		maxSweeps, samples = wideSweeps, cellSamples
	}
	for len(s.cells) < count {
		s.cells = append(s.cells, cell{})
	}
	s.ranked = s.ranked[:0]
	probes := z.probes
	if probes == nil {
		probes = z.bins
	}
	for i := range count {
		c, from, to := &s.cells[i], i*len(z.bins)/count, (i+1)*len(z.bins)/count
		if c.sample(z.bins[from:to], probes[from:to], sweeps, length, maxSweeps, samples); len(c.sorted) > 0 {
			s.ranked = append(s.ranked, c)
		}
	}
	return s.cells[:count]
}

// track sets a zone's thresholds from some sweeps. It reports whether they held any level.
func (n *noise) track(s *scratch, z zone, sweeps, thresholds []int16, now int64) bool {
	cells := s.sampleZone(z, sweeps, len(thresholds))
	if len(s.ranked) == 0 {
		// The sampling may have passed over a few levels, which are then judged blindly.
		n.Doubt = n.Doubt || !n.Known
		return false
	}
	spread := s.fit()
	// The very lowest cells may lie in a notch, or on the skirt of a filter.
	anchor := s.ranked[len(s.ranked)/6]
	moved := anchor.floor - int(n.Floor)
	switch {
	case !n.Known:
	case z.wide:
		n.Doubt = n.Doubt || abs(moved) > floorJump
	case moved > int(n.Margin)*2/3:
		// A carrier hides the noise that was seen before.
		n.Doubt, n.Used = n.Doubt || now-n.SeenAt > staleFloorMillis, true
		return true
	case -moved > int(n.Margin):
		// What passed for noise was a carrier.
		n.Doubt, n.Told = n.Doubt || n.Used, false
	}
	n.Known, n.Used, n.Floor, n.Margin, n.SeenAt = true, true, int32(anchor.floor), int32(marginFor(spread)), now

	start := 0
	for &cells[start] != anchor {
		start++
	}
	for _, step := range [...]int{-1, 1} {
		floor, hidden := anchor.floor, 0
		for i := start; i >= 0 && i < len(cells); i += step {
			c := &cells[i]
			rise := min(maxRise, cellRise+spread/4+hidden*hiddenRise)
			if hidden++; len(c.sorted) > 0 && c.floor <= floor+rise {
				floor, hidden = max(c.floor, anchor.floor), 0
			}
			threshold := toLevel(floor + int(n.Margin))
			for _, bin := range c.bins {
				thresholds[bin] = threshold
			}
		}
	}
	return true
}

// unsure ends a window, and reports whether a zone's noise could not be told in it.
func (n *noise) unsure(z zone, t *tally) bool {
	if !z.wide && !n.Told && n.Known {
		// Noise shows as such when one frequency goes on and off, or when several agree below another.
		quiet, loud := 0, false
		for _, bin := range z.bins {
			slot := &t.Slots[bin]
			over := int32(slot.Max) > n.Floor+n.Margin+minMargin
			idle := int32(slot.Min) <= n.Floor+minMargin/2
			if loud, n.Told = loud || over, n.Told || over && idle; idle {
				quiet++
			}
		}
		n.Told = n.Told || loud && quiet >= 3
	}
	doubt := n.Doubt || !z.wide && !n.Told
	n.Used, n.Doubt = false, false
	return doubt
}

// nth returns the value of a given rank, counting from 0.
func nth(values []int16, rank int) int16 {
	var high, low [256]int32
	find := func(counts *[256]int32) (i int) {
		for ; rank >= int(counts[i]); i++ {
			rank -= int(counts[i])
		}
		return i
	}
	for _, v := range values {
		high[uint8(v>>8)^0x80]++
	}
	top := int16(find(&high) - 0x80)
	for _, v := range values {
		if v>>8 == top {
			low[uint8(v)]++
		}
	}
	return top<<8 | int16(find(&low))
}
