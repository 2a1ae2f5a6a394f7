package rmtp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/drivers/rmtp"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// Each part holds half a sweep, and is read once the next one is there, as a follower does.
func TestALargeFolderThatGrowsGivesWholeSweeps(t *testing.T) {
	const sweeps = 50
	parts, dir := append([]string{header(frame.FrequencyScan, scanParameters)}, halves(sweeps)...), t.TempDir()
	path := func(n int) string { return filepath.Join(dir, fmt.Sprintf("x-%d.dat", n)) }
	testkit.Must(t, os.WriteFile(path(0), []byte(parts[0]), 0o600))
	var s tape
	for n, content := range parts {
		if n+1 < len(parts) {
			testkit.Must(t, os.WriteFile(path(n+1), []byte(parts[n+1]), 0o600))
		}
		testkit.Must(t, rmtp.Recording.Read(strings.NewReader(content), source.File{Options: beijing, Path: path(n)}, &s))
	}
	var want [][]int16
	for n := range int16(sweeps) {
		want = append(want, []int16{n, 1, 2, 3})
	}
	wantLevels(t, s.sweeps(), want...)
}
