package center_test

import (
	"errors"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/store/embedded"
	"rfgate/internal/testkit"
)

// storeAged puts frames into a stopped center's store as if they had arrived so many days ago.
func storeAged(t *testing.T, c *centertest.Center, days int, frames ...frame.Frame) {
	arrival := time.Now().AddDate(0, 0, -days)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(arrival))
		s, err := embedded.Open(filepath.Join(c.Options.DataDir, "store.db"))
		testkit.Must(t, err)
		_, err = archive.New(s).Write(t.Context(), frames)
		testkit.Must(t, errors.Join(err, s.Close()))
	})
}

func TestRetentionReachesStoredFramesAndOutlastsARestart(t *testing.T) {
	c, sweeper := centertest.New(t), testkit.NewSweeper(t, "s1", "fm", 3)
	gap := sweeper.Sweep(100)
	gap.Type = frame.TypeGap
	call := func(change any, raw, statistics string) {
		t.Helper()
		var got api.Retention
		if err := c.Admin.Call(t.Context(), api.RetentionPath, change, &got); err != nil || got != (api.Retention{Raw: raw, Statistics: statistics}) {
			t.Fatalf("got %+v, %v; want %s and %s", got, err, raw, statistics)
		}
	}
	until := func(kind string, left int) {
		t.Helper()
		testkit.Eventually(t, "frames expire", func() bool { return len(c.Frames("s1", "type="+kind)) == left })
	}
	text := func(s string) *string { return &s }
	c.Stop()
	storeAged(t, c, 91, append(sweeper.Sweeps(0, 10), gap)...)
	storeAged(t, c, 89, sweeper.Sweeps(10, 15)...)
	c.Start()

	for _, slip := range []api.RetentionChange{{}, {Raw: text("")}, {Raw: text("30m")}, {Raw: text("1d"), Statistics: text("0")}} {
		var refusal *api.Error
		if err := c.Admin.Call(t.Context(), api.RetentionPath, slip, new(api.Retention)); !errors.As(err, &refusal) || refusal.Status != http.StatusBadRequest {
			t.Errorf("a slip got %v", err)
		}
	}
	call(nil, "forever", "forever")
	until("0", 15)
	call(api.RetentionChange{Raw: text("90d")}, "90d", "forever")
	until("0", 5)

	c.Stop()
	storeAged(t, c, 91, sweeper.Sweeps(20, 30)...)
	c.Start()
	call(nil, "90d", "forever")
	until("0", 5)
	until("128", 1)
	call(api.RetentionChange{Statistics: text("12w")}, "90d", "84d")
	until("128", 0)
	until("0", 5)
}
