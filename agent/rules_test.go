package agent

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func TestAReplayMakesTheSameRowsUnderAnotherConfiguration(t *testing.T) {
	t.Parallel()
	path, sweeper := filepath.Join(t.TempDir(), "station.toml"), testkit.NewSweeper(t, "s1", "a", 41)
	configured := func(keys string) *config.Config {
		text := "station = 's1'\ndata_dir = 'data'\n[[receiver]]\nname = 'rx'\naddress = 'x'\n[[task]]\nname = 'a'\nfunction = 'FSCAN'\nstart = '88M'\nstop = '89M'\n"
		cfg, err := config.Parse(path, []byte(text+keys), config.Checks{})
		testkit.Must(t, err)
		return cfg
	}
	// run returns the distinct rows of statistics that the queue then holds.
	run := func(meanwhile func(a *agent, count func(first, end int))) map[string]bool {
		a, err := open(configured(""), clock.System{}, testkit.Log(t))
		testkit.Must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		var counting sync.WaitGroup
		counting.Go(func() { a.count(ctx) })
		meanwhile(a, func(first, end int) {
			for _, f := range sweeper.Sweeps(first, end) {
				a.queue.Add(f)
			}
			_, err := a.prepareExport(ctx)
			testkit.Must(t, err)
		})
		cancel()
		counting.Wait()
		rows := map[string]bool{}
		testkit.Must(t, a.queue.Each(a.queue.End(), func(frames []frame.Frame) error {
			for _, f := range frames {
				if f.Type != frame.TypeData {
					rows[fmt.Sprint(f.ID, f.Type, f.UnixMilli, string(f.Data))] = true
				}
			}
			return nil
		}))
		testkit.Must(t, a.close())
		return rows
	}

	checkpointPath := filepath.Join(QueueDir(configured("").DataDir), "counted.json")
	var checkpoint []byte
	before := run(func(a *agent, count func(first, end int)) {
		count(0, 90)
		a.inForce.Store(&inForce{config: configured("threshold = '10 dBuV'\n[[watch]]\nfrequency = '88.5M'\n")})
		count(90, 2000)
		checkpoint, _ = os.ReadFile(checkpointPath)
	})
	testkit.Must(t, os.WriteFile(checkpointPath, checkpoint, 0o600)) // as a kill would have left it
	after := run(func(_ *agent, count func(first, end int)) { count(0, 0) })
	if len(before) < 3 || !maps.Equal(before, after) {
		t.Errorf("there were %d distinct rows, and after the replay %d", len(before), len(after))
	}
}
