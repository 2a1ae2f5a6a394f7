package archive

import (
	"testing"

	"rfgate/internal/frame"
	"rfgate/internal/store"
	"rfgate/internal/testkit"
)

func FuzzRows(f *testing.F) {
	var sweeps []placed
	for _, sweep := range testkit.NewSweeper(f, "s1", "fm", 3).Sweeps(0, 3) {
		sweeps = append(sweeps, placed{&sweep, "FSCAN"})
	}
	cells := new(rowSpace).frameRows(sweeps)[0].Cells
	f.Add(new(rowSpace).frameRows(sweeps)[0].Key, indexRows(sweeps)[0].Cells[0].Value)
	f.Fuzz(func(t *testing.T, key, list []byte) {
		if entries, _ := appendEntries(nil, list, 0, 0, func(*source) bool { return true }); len(entries) > len(list)/10 {
			t.Errorf("%d entries from %d bytes", len(entries), len(list))
		}
		if got, err := FrameOf(store.Row{Key: key, Cells: cells}, &frame.MetaCache{}); err == nil && len(key) != keyBytesBesideStation+2 {
			t.Errorf("%x gave %+v", key, got)
		}
	})
}
