package agent

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestATaskDoesNotNoticeChangesToItsNeighbours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "").start()
		// Each change comes in the middle of one of a's sweeps.
		time.Sleep(b.sweepTime / 2)
		for _, tasks := range [][]string{{"", "hours = '22-23'"}, {"", "hours = '20-21'"}, {"threshold = '20 dBuV'"}, {"", "interval = '1h'"}, {""}} {
			cfg := newBench(t, tasks...).config
			b.runner.assign(cfg.Receivers[0], cfg.Tasks)
			time.Sleep(10 * b.sweepTime)
		}
		measured, gaps := b.after(0)
		all := slices.Sorted(slices.Values(slices.Concat(measured["a"], measured["b"])))
		if len(measured["b"]) != 1 || len(all) != 50 || all[49] != 50*b.sweepTime || len(gaps) > 0 || b.opens != 1 || b.closes != 0 {
			t.Errorf("measured %v, with gaps %v, %d opens and %d closes", measured, gaps, b.opens, b.closes)
		}
	})
}
