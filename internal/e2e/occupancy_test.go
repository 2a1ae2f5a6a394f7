package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rfgate/internal/testkit"
)

func TestOccupancyComesFromTheStation(t *testing.T) {
	// Of 801 bins of noise, the first 200 have a carrier in every sweep.
	const count, bins, carriers = 120, 801, 200
	random, sweeps := rand.New(rand.NewPCG(1, 1)), make([][]int16, count)
	for i := range sweeps {
		for bin := range bins {
			sweeps[i] = append(sweeps[i], int16(1000+random.IntN(200)+3000*(1-min(1, bin/carriers))))
		}
	}
	path := record(t, sweeps)
	eachRoute(t, func(t *testing.T, r route) {
		sim := start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--play", path, "--rate", "0")
		c, s := r.install(t, fmTask(sim.line()))
		s.start()
		s.untilDelivered(count)
		ask := func(words ...string) string {
			return run(t, append(append([]string{"rfcenter"}, words...), "--data", c.dir)...)
		}
		occupancy := []string{"occupancy", "--station", s.id, "--by", "all", "--format", "json"}
		var window struct {
			From     time.Time
			Sweeps   int
			Band     float64
			Channels []struct {
				FrequencyHz float64 `json:"frequency_hz"`
				Occupancy   float64
			}
		}
		var stored string
		testkit.Eventually(t, "the statistics have arrived", func() bool {
			stored = ask(occupancy...)
			return json.Unmarshal([]byte(stored), &window) == nil && window.Sweeps == count
		})
		if ch := window.Channels; window.Band != 0.24968789 || len(ch) != bins || ch[carriers].FrequencyHz != 93e6 || ch[carriers-1].Occupancy != 1 || ch[carriers].Occupancy != 0 {
			t.Errorf("%.500s", stored)
		}
		if again := ask(append(occupancy, "--recompute")...); strings.Replace(again, `"recomputed":true,`, "", 1) != stored {
			t.Errorf("recomputed\n%.700s\nstored\n%.700s", again, stored)
		}

		bands := filepath.Join(t.TempDir(), "mine.toml")
		report := []string{"report", "--month", window.From.Format("2006-01"), "--bands", bands, "--format", "csv"}
		testkit.Must(t, os.WriteFile(bands, []byte("[[band]]\nname = \"低\"\nstart = \"88 MHz\"\nstop = \"90 MHz\"\n"), 0o600))
		if text := ask(report...); !strings.Contains(text, s.id+",低,88000000,90000000,1,") {
			t.Error(text)
		}
		testkit.Must(t, os.WriteFile(bands, []byte("[[band]]\nnme = 1\n"), 0o600))
		wantFailure(t, "mine.toml:2", append(append([]string{"rfcenter"}, report...), "--data", c.dir)...)
		if text := ask("stations"); !strings.Contains(text, s.id) {
			t.Error(text)
		}
	})
}
