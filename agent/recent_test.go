package agent

import (
	"slices"
	"testing"
)

func TestRecentLevelsAreTheSweepsOwnOrNone(t *testing.T) {
	var r recentLevels
	sweep := func(n uint64) []int16 { return slices.Repeat([]int16{int16(n % 1000)}, 40) }
	want := func(n uint64, kept bool) {
		t.Helper()
		_ = r.use(n, func(got []int16) error {
			if (got != nil) != kept || kept && !slices.Equal(got, sweep(n)) {
				t.Errorf("sweep %d is %v", n, got)
			}
			return nil
		})
	}
	for _, n := range []uint64{1, 2, 2 + recentSlots} {
		levels := sweep(n)
		r.keep(n, levels)
		clear(levels) // as a driver may
	}
	want(1, true)
	want(1, false)
	want(2, false)
	want(2+recentSlots, true)

	for n := range uint64(100) {
		r.keep(n, make([]int16, 1<<20))
	}
	if held := r.bytes.Load(); held > maxRecentBytes+2<<20 {
		t.Errorf("%d bytes are held", held)
	}
}
