package e2e

import (
	"os"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// TestBenchmarkThroughput reports how fast sweeps get from an RMTP server into the store, with the agent's defaults.
func TestBenchmarkThroughput(t *testing.T) {
	if os.Getenv("RFGATE_BENCH") == "" {
		t.Skip("set RFGATE_BENCH=1 to measure")
	}
	sweeper, sweeps := testkit.NewSweeper(t, "s", "t", 1601), make([][]int16, 500)
	for n := range sweeps {
		sweeps[n] = sweeper.Levels(n)
	}
	recording := record(t, sweeps)
	eachRoute(t, func(t *testing.T, r route) {
		sim := start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--rate", "0", "--loop", "--play", recording)
		_, s := r.install(t, fmTask(sim.line()))
		s.start()
		before, began := s.until("it is warm", func(status agent.Status) bool { return status.Delivered > 50_000 }), time.Now()
		time.Sleep(10 * time.Second)
		after, seconds := s.until("it runs", func(agent.Status) bool { return true }), time.Since(began).Seconds()
		t.Logf("%.0f sweeps/s accepted, %.0f delivered", float64(after.Accepted-before.Accepted)/seconds, float64(after.Delivered-before.Delivered)/seconds)
	})
}
