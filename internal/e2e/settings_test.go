package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

func TestAStationsThresholdPlanAndWatchListReachTheCenter(t *testing.T) {
	sweeps := make([][]int16, 8)
	for i := range sweeps {
		sweeps[i] = make([]int16, 801) // 0 dBµV, but for a carrier on 88.1 MHz
		sweeps[i][4] = 3000
	}
	sim := start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--rate", "50", "--play", record(t, sweeps))
	const bands = "[[band]]\nname = 'low'\nstart = '88 MHz'\nstop = '88.2 MHz'\nspacing = '100 kHz'\nwidth = '50 kHz'\n[[watch]]\nname = 'ours'\nfrequency = '88.1 MHz'\n"
	c, s := route{}.install(t, bands+fmTask(sim.line())+"plan = 'low'\nthreshold = '-87 dBm'\nupload = 'statistics'\nuntil = 2200-01-01\n")
	s.start()
	s.until("all is measured", func(status agent.Status) bool { return status.Receivers[0].Tasks[0].Measurements == 8 })
	s.stop()
	s.configure(bands + fmTask("rmtp://"+testkit.FreeAddress(t)) + "plan = 'low'\nthreshold = '-87 dBm'\nuntil = 2020-01-01\n")
	s.start()

	var window struct {
		Sweeps      int
		ThresholdDB float64 `json:"threshold_db"`
		Channels    []struct{ Occupancy float64 }
	}
	query := func(command string) string {
		return run(t, "rfcenter", command, "--data", c.dir, "--station", s.id, "--by", "all", "--format", "json")
	}
	testkit.Eventually(t, "the statistics arrive", func() bool {
		return json.Unmarshal([]byte(query("occupancy")), &window) == nil && window.Sweeps == 8 && query("watched") != ""
	})
	if c := window.Channels; window.ThresholdDB != 20 || len(c) != 3 || c[0].Occupancy != 0 || c[1].Occupancy != 1 || c[2].Occupancy != 0 {
		t.Errorf("%+v", window)
	}
	if watched := query("watched"); !strings.Contains(watched, `"name":"ours"`) || !strings.Contains(watched, `"max_db":30`) || len(c.frames(s.id)) != 0 {
		t.Error(watched)
	}
}

func TestAShorterRetentionMustBeConfirmed(t *testing.T) {
	retention := []string{"rfcenter", "retention", "--data", newCenter(t, "embedded").dir}
	wantFailure(t, "Add --yes", append(retention, "--raw", "90d")...)
	run(t, append(retention, "--raw", "90d", "--yes")...)
	wantFailure(t, "Add --yes", append(retention, "--raw", "9d")...)
	if text := run(t, append(retention, "--raw", "100d")...); !strings.Contains(text, "100d") {
		t.Error(text)
	}
}
