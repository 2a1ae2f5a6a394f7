package center_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/center/backup"
	"rfgate/internal/testkit"
)

func (n node) restoreFrom(saved io.Reader) {
	n.Stop()
	n.Options.DataDir = filepath.Join(n.t.TempDir(), "new")
	_, err := center.Restore(n.t.Context(), saved, n.Options.DataDir)
	testkit.Must(n.t, err)
	n.Start()
}

func TestAStalledBackupHoldsUpNoWrite(t *testing.T) {
	c, s := newNode(t, "city"), testkit.NewSweeper(t, "s1", "fm", 60_000)
	sweeps := 0
	grow := func(by int) {
		for end := sweeps + by; sweeps < end; sweeps += 50 {
			testkit.Must(t, c.load(s.Sweeps(sweeps, sweeps+50)...))
		}
	}
	grow(400) // more than sockets buffer
	before := c.everything("all")
	from, to := io.Pipe()
	go func() {
		_, err := c.Admin.Stream(t.Context(), api.BackupPath, nil, to)
		to.CloseWithError(err)
	}()
	var saved bytes.Buffer
	_, err := io.CopyN(&saved, from, 2<<20)
	testkit.Must(t, err)
	grow(500) // which makes bbolt map its file anew
	_, err = io.Copy(&saved, from)
	testkit.Must(t, err)
	c.restoreFrom(&saved)
	if after := c.everything("all"); !bytes.HasPrefix(after, before) {
		t.Errorf("%d bytes of frames became %d", len(before), len(after))
	}
}

func TestARestoredCenterSendsWhatWaitedInItsQueues(t *testing.T) {
	city, province := newNode(t, "city"), newNode(t, "province")
	city.sendTo(province, true, "*")
	station, s := join(t, city.Center), testkit.NewSweeper(t, "s1", "fm", 11)
	province.Stop()
	old := s.Sweep(0)
	old.UnixMilli = 1e12
	testkit.Must(t, send(t, station, old, s.Sweep(1)))
	saved, ownCode := city.read(api.BackupPath), city.codeFor("copy", "*")
	city.restoreFrom(bytes.NewReader(saved))
	province.Start()
	testkit.Must(t, send(t, station, s.Sweep(2)))
	settle(t, city, province)
	if got := len(province.Frames("s1")); got != 3 {
		t.Errorf("the province has %d frames", got)
	}
	wantRefused(t, city.post(api.JoinCenterPath, api.LinkRequest{Name: "original", Code: ownCode}), "restored copy")
}

func TestAnInterruptedRestoreIsNoCenterAndCanBeRepeated(t *testing.T) {
	saved, dir := newNode(t, "city").read(api.BackupPath), t.TempDir()
	testkit.Must(t, errors.Join(os.Mkdir(filepath.Join(dir, "restoring"), 0o700), os.WriteFile(filepath.Join(dir, "fleet.db"), nil, 0o600)))
	if _, err := center.Open(center.Options{DataDir: dir, Listen: "127.0.0.1:0", Log: testkit.Log(t)}); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
	_, err := center.Restore(t.Context(), bytes.NewReader(saved), dir)
	testkit.Must(t, err)
}

func TestRestoreRefusesABackupThatIsNoCenters(t *testing.T) {
	for _, name := range []string{"file/../outside", "file/ca.key", "rows/FSCAN", "other"} {
		var saved bytes.Buffer
		w, dir := backup.NewWriter(&saved), filepath.Join(t.TempDir(), "data")
		testkit.Must(t, errors.Join(w.Piece(name, []byte("text")), w.Finish()))
		_, err := center.Restore(t.Context(), &saved, dir)
		if left, _ := os.ReadDir(dir); err == nil || len(left) != 1 {
			t.Errorf("%s: %v, and left %v", name, err, left)
		}
	}
}
