package stats

import (
	"math"
	"slices"

	"rfgate/internal/frame/levels"
)

// textbookThreshold is the mean power of the weakest fifth of a sweep, plus a margin.
func textbookThreshold(s *scratch, sweep []int16, marginDB float64) (threshold int16, found bool) {
	s.levels = slices.DeleteFunc(append(s.levels[:0], sweep...), func(v int16) bool { return v == levels.Missing })
	if len(s.levels) == 0 {
		return 0, false
	}
	count := max(1, len(s.levels)/5)
	edge := nth(s.levels, count-1)
	sum, below := 0.0, 0
	for _, v := range s.levels {
		if v < edge {
			sum += power(v)
			below++
		}
	}
	mean := (sum + float64(count-below)*power(edge)) / float64(count)
	// Rounding down keeps "above" exact for whole hundredths; the small term absorbs the error of the logarithm.
	return toLevel(int(math.Floor(1000*math.Log10(mean) + 100*marginDB + 1e-6))), true
}
