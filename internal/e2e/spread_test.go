package e2e

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/internal/store"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/hbase"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func (c *center) tables(number ...string) string {
	c.t.Helper()
	return strings.TrimSpace(run(c.t, append([]string{"rfcenter", "tables", "--data", c.dir}, number...)...))
}

// wantRows stops the center, and counts the rows of its tables.
func (c *center) wantRows(want map[string]int) {
	c.t.Helper()
	c.stop()
	var s store.Store
	var err error
	if c.store == "embedded" {
		s, err = embedded.OpenReadOnly(filepath.Join(c.dir, "store.db"))
	} else {
		s, err = hbase.Open(c.store, slog.New(slog.DiscardHandler))
	}
	testkit.Must(c.t, err)
	defer s.Close()
	for table, count := range want {
		if rows, err := storetest.Collect(s.Scan(c.t.Context(), table, store.Range{})); err != nil || len(rows) != count {
			c.t.Errorf("%s has %d rows, want %d (%v)", table, len(rows), count, err)
		}
	}
}

func TestAStationFollowsTheNumberOfTables(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		t.Parallel()
		c, s := r.install(t, "")
		for i, number := range []string{"1", "4", "2"} {
			if got := c.tables(number); got != number || c.tables() != number {
				t.Errorf("%s tables were set, and there are %s", number, got)
			}
			s.fillQueue(100, 401)
			s.start()
			testkit.Eventually(t, "the sweeps arrive", func() bool { return len(c.frames(s.id)) == 100*(i+1) })
			s.drain()
			s.stop()
		}
		for _, number := range []string{"0", "65"} {
			wantFailure(t, "from 1 to 64", "rfcenter", "tables", number, "--data", c.dir)
		}
		c.wantRows(map[string]int{"FSCAN": 100, "FSCAN_2": 100, "FSCAN_3": 0, "FSCAN_4": 100})
	})
}

func TestAFrameInTwoTablesIsForwardedRestoredAndMovedAsOne(t *testing.T) {
	t.Parallel()
	const id = "51010001"
	c, above, sweeps := newCenter(t, "embedded"), newCenter(t, "embedded"), testkit.NewSweeper(t, id, "fm", 401).Sweeps(0, 300)
	c.sendTo(above, "above", "--raw")
	above.tables("2")
	c.load(sweeps[:200])
	c.tables("4")
	c.load(sweeps[100:])
	want := run(t, c.framesCommand(id, "--format", "json")...)
	same := func(c *center) {
		t.Helper()
		if got := run(t, c.framesCommand(id, "--format", "json")...); got != want || strings.Count(got, "\n") != len(sweeps) {
			t.Errorf("%d frames, which are not the %d wanted", strings.Count(got, "\n"), len(sweeps))
		}
	}
	testkit.Eventually(t, "all is forwarded", func() bool { return len(above.frames(id)) == len(sweeps) })
	same(above)

	file := filepath.Join(t.TempDir(), "center.bak")
	run(t, "rfcenter", "backup", file, "--data", c.dir)
	c.stop()
	c.dir = filepath.Join(t.TempDir(), "new")
	run(t, "rfcenter", "restore", file, "--data", c.dir)
	if storetest.WithHBase {
		c.store = storetest.HBaseURL(t)
		run(t, "rfcenter", "migrate", "--data", c.dir, "--to", c.store)
	}
	c.start()
	same(c)
	if got := c.tables(); got != "4" {
		t.Errorf("there are now %s tables", got)
	}
	c.wantRows(map[string]int{"FSCAN": 200, "FSCAN_4": 200})
}
