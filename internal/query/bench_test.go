package query_test

import (
	"flag"
	"testing"
	"time"

	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
)

var rawDays = flag.Float64("raw-days", 0.125, "days of raw sweeps, one a second, in BenchmarkAMonth; 30 take a few gigabytes")

// BenchmarkAMonth compares 30 days of statistics with raw sweeps, of 801 bins, as time per day of data.
func BenchmarkAMonth(b *testing.B) {
	const day, days, bins = 24 * time.Hour, 30, 1601
	stores := map[string]func(testing.TB) store.Store{"embedded": storetest.Embedded}
	if storetest.WithHBase {
		stores["HBase"] = storetest.HBase
	}
	for name, open := range stores {
		b.Run(name, func(b *testing.B) {
			w, raw := newWorld(b, open(b)), time.Duration(*rawDays*float64(day))
			run := noisy("a", stats.Window, time.Second, bins)
			row := querytest.Statistics(b, stats.Options{}, run.Sweeps(b))[0]
			for ; run.From.Before(midnight.Add(days * day)); run.From = run.From.Add(stats.Window) {
				row.UnixMilli = run.From.UnixMilli()
				if w.write(row); run.From.Before(midnight.Add(raw)) {
					w.write(run.Sweeps(b)...)
				}
			}
			measure := func(name string, days float64, recompute *query.Recompute) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if windows, _ := w.windows(query.OccupancyQuery{Selection: of("a"), By: query.Day, Recompute: recompute}); float64(len(windows)) < days || windows[0].Sweeps < 900 {
							b.Fatal("figures are missing")
						}
					}
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N)/days, "ms/day")
				})
			}
			measure("statistics", days, nil)
			b.Run("heat", func(b *testing.B) {
				month := of("a")
				month.From, month.To = midnight, midnight.Add(days*day)
				for b.Loop() {
					if h, err := w.Heat(b.Context(), month, query.Size{Rows: 720, Columns: 1200}); err != nil || len(h.Series[0].Windows) != 720 {
						b.Fatal(err)
					}
				}
			})
			measure("recompute", *rawDays, &query.Recompute{})
		})
	}
}
