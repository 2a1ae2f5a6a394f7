//go:build hbase

package e2e

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/agent"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func TestMigrateKeepsEveryFrame(t *testing.T) {
	const sweeps = 3000
	sweeper, recording := testkit.NewSweeper(t, "s", "t", 801), make([][]int16, sweeps)
	for i := range recording {
		recording[i] = sweeper.Levels(i)
	}
	play := func(recording [][]int16) string {
		return fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--play", record(t, recording), "--rate", "0").line())
	}
	c, s := route{}.install(t, play(recording))
	s.start()
	s.untilDelivered(sweeps)
	s.stop()
	frames := []string{"rfcenter", "frames", "--data", c.dir, "--station", s.id, "--type", "all", "--format", "json"}
	before := run(t, frames...)
	wantFailure(t, "not a retention", "rfcenter", "retention", "--data", c.dir, "--raw", "")
	run(t, "rfcenter", "retention", "--data", c.dir, "--raw", "90d", "--statistics", "forever", "--yes")

	migrate := []string{"rfcenter", "migrate", "--data", c.dir, "--to", storetest.HBaseURL(t)}
	wantFailure(t, "stop it first", migrate...)
	c.stop()
	path := filepath.Join(c.dir, "store.db")
	file, err := os.ReadFile(path)
	testkit.Must(t, err)

	// The station measures on while the center is stopped.
	s.configure(play(recording[:10]))
	s.start()
	s.until("all is measured", func(st agent.Status) bool { return st.Receivers[0].Tasks[0].Measurements >= 10 })
	s.stop()

	interrupted := command(migrate...)
	progress, told, err := os.Pipe()
	testkit.Must(t, err)
	defer progress.Close()
	interrupted.Stderr = told
	first := launch(t, interrupted)
	testkit.Must(t, told.Close())
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), "rows verified"); {
		t.Log(lines.Text())
	}
	first.kill()
	said := run(t, migrate...)
	if t.Log(said); !strings.Contains(said, path+" is unchanged") || strings.Contains(said, "; 0 were there") {
		t.Error("the second run did not go on from the first, or said nothing of the file")
	}
	if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, file) {
		t.Errorf("the embedded file has changed (%v)", err)
	}

	testkit.Must(t, os.Remove(path))
	c.store = ""
	c.start()
	if after := run(t, frames...); after != before || strings.Count(after, "\n") < sweeps {
		t.Errorf("the frames were %d bytes, and now are %d other ones", len(before), len(after))
	}
	if got := run(t, "rfcenter", "retention", "--data", c.dir); got != "raw         90d\nstatistics  forever\n" {
		t.Errorf("the retention is now %q", got)
	}
	s.configure("")
	s.start()
	s.until("all is delivered", func(st agent.Status) bool { return st.Queued == 0 })
	if got := len(c.frames(s.id)); got != sweeps+10 {
		t.Errorf("%d sweeps, want %d", got, sweeps+10)
	}
}
