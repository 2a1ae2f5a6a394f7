package rollout_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/rollout"
	"rfgate/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// BenchmarkPush takes a push through its canary to 1,000 waiting stations, which apply it at once.
func BenchmarkPush(b *testing.B) {
	f, err := fleet.Open(filepath.Join(b.TempDir(), "fleet.db"))
	testkit.Must(b, err)
	r := rollout.New(f, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(b.Context())
	var polling, reached sync.WaitGroup
	var all rollout.Order
	for i := range 1000 {
		poll := api.ConfigPoll{Station: fmt.Sprintf("s%04d", i)}
		all.Stations = append(all.Stations, poll.Station)
		polling.Go(func() {
			for ctx.Err() == nil {
				if offer, _ := r.Poll(ctx, poll); offer.Push != "" {
					poll.Push, poll.ConfigState = offer.Push, api.ConfigState{State: applied, Revision: offer.Revision, Running: offer.Revision}
					reached.Done()
				}
			}
		})
	}
	for b.Loop() {
		reached.Add(len(all.Stations))
		_, err := r.Push(all, api.ConfigFile{Text: watch(1)})
		testkit.Must(b, err)
		reached.Wait()
	}
	cancel()
	polling.Wait()
	testkit.Must(b, f.Close())
}
