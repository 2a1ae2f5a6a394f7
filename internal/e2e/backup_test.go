package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/internal/testkit"
)

func TestAStationCarriesOnWithARestoredCenter(t *testing.T) {
	t.Parallel()
	c, file := newCenter(t, "embedded"), filepath.Join(t.TempDir(), "center.bak")
	s := newStation(t, "s1", fmTask(newNumbered(t, 401, 5*time.Millisecond).address))
	s.join(c)
	s.fillQueue(5000, 401)
	s.start()
	token := strings.TrimSpace(run(t, "rfcenter", "token", "add", "nightly", "--role", "admin", "--data", c.dir))
	reader := strings.TrimSpace(run(t, "rfcenter", "token", "add", "reader", "--data", c.dir))
	wantFailure(t, "can only read", "rfcenter", "backup", file, "--url", c.address, "--token", reader)
	var before []line
	testkit.Eventually(t, "frames arrive", func() bool { before = c.frames(s.id); return len(before) > 200 })
	run(t, "rfcenter", "backup", file, "--url", c.address, "--token", token)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	wantFailure(t, "is serving", "rfcenter", "restore", file, "--data", c.dir)
	c.kill()
	wantFailure(t, "holds a center", "rfcenter", "restore", file, "--data", c.dir)

	c.dir = filepath.Join(t.TempDir(), "new")
	run(t, "rfcenter", "restore", file, "--data", c.dir)
	restarted := time.Now()
	c.start()
	testkit.Eventually(t, "new frames arrive", func() bool {
		return len(c.frames(s.id, "--task", "fm", "--from", restarted.Format(time.RFC3339Nano))) > 0
	})
	s.stop()
	has := map[string]bool{}
	for _, l := range c.frames(s.id, "--token", reader) {
		has[l.ID] = true
	}
	if slices.ContainsFunc(before, func(l line) bool { return !has[l.ID] }) {
		t.Error("a frame from before the backup is missing")
	}
}

func TestAStoppedCenterIsBackedUpAndADamagedBackupRefused(t *testing.T) {
	t.Parallel()
	c, dir := newCenter(t, "embedded"), t.TempDir()
	c.load(testkit.NewSweeper(t, "s1", "fm", 401).Sweeps(0, 100))
	file, small := filepath.Join(dir, "center.bak"), filepath.Join(dir, "small.bak")
	run(t, "rfcenter", "backup", small, "--no-store", "--data", c.dir)
	c.stop()
	run(t, "rfcenter", "backup", file, "--data", c.dir)
	whole, err := os.ReadFile(file)
	testkit.Must(t, err)
	flipped := slices.Clone(whole)
	flipped[len(whole)-100] ^= 1
	c.dir = filepath.Join(dir, "new")
	for _, content := range [][]byte{whole[:len(whole)-9], flipped} {
		wantFailure(t, "damaged or cut short", "rfcenter", "restore", writeIn(t, dir, "bad.bak", content), "--data", c.dir)
	}
	for name, want := range map[string]int{file: 100, small: 0} {
		run(t, "rfcenter", "restore", name, "--data", c.dir)
		if c.start(); len(c.frames("s1")) != want {
			t.Errorf("%s gave %d frames", name, len(c.frames("s1")))
		}
		c.stop()
		c.dir = t.TempDir()
	}
}
