package archive_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store/embedded"
	"rfgate/internal/testkit"
)

// BenchmarkWriteEmbedded counts sweeps, in the batches of an uplink and of an import.
func BenchmarkWriteEmbedded(b *testing.B) {
	for _, load := range []struct{ points, batch, senders int }{{1601, 750, 2}, {40, 1 << 14, 3}, {1601, 1, 2}} {
		b.Run(fmt.Sprintf("%d points by %d", load.points, load.batch), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "store.db")
			s, err := embedded.Open(path)
			testkit.Must(b, err)
			a, sweeps := archive.New(s), testkit.NewSweeper(b, "51010001", "fm", load.points).Sweeps(0, load.batch)
			defer a.Close()
			var sent atomic.Int64
			var senders sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range load.senders {
				senders.Go(func() {
					for batch := slices.Clone(sweeps); ; {
						first := int(sent.Add(int64(load.batch))) - load.batch
						if first >= b.N {
							return
						}
						for i := range batch {
							batch[i].UnixMilli, batch[i].ID = sweeps[0].UnixMilli+int64(first+i)*100, frame.ID{Origin: 1, Sequence: uint64(first + i)}
						}
						if _, err := a.Write(b.Context(), batch[:min(len(batch), b.N-first)]); err != nil {
							b.Error(err)
						}
					}
				})
			}
			senders.Wait()
			info, err := os.Stat(path)
			testkit.Must(b, err)
			b.ReportMetric(float64(info.Size())/float64(b.N), "file-B/op")
			b.ReportMetric(float64(len(sweeps[0].Data)), "data-B/op")
		})
	}
}
