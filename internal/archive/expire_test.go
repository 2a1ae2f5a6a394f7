package archive_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"testing"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// expireBefore makes a pass as it would be when what arrived at cutoff is just about to expire.
func expireBefore(t *testing.T, e *archive.Expiry, cutoff time.Time) archive.Expired {
	t.Helper()
	now := storetest.Instant()
	expired, err := e.Pass(t.Context(), now, now.Sub(cutoff))
	testkit.Must(t, err)
	return expired
}

func wantRowCounts(t *testing.T, s store.Store, frames, index int) {
	t.Helper()
	if f, i := len(table(t, s, "FSCAN")), len(table(t, s, archive.IndexTable)); f != frames || i != index {
		t.Errorf("%d frames and %d index rows are left, want %d and %d", f, i, frames, index)
	}
}

// meddling counts the rows that are scanned, and lets a test get between the steps of a call.
type meddling struct {
	store.Store
	scanned      int
	beforeDelete func(table string) error
	put          func(stages [][]store.Row) [][]store.Row
}

func (m *meddling) Scan(ctx context.Context, table string, keys store.Range, families ...store.Family) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) {
		for row, err := range m.Store.Scan(ctx, table, keys, families...) {
			if m.scanned++; !yield(row, err) {
				return
			}
		}
	}
}

func (m *meddling) Delete(ctx context.Context, table string, keys [][]byte, before time.Time) error {
	if m.beforeDelete != nil {
		if err := m.beforeDelete(table); err != nil {
			return err
		}
	}
	return m.Store.Delete(ctx, table, keys, before)
}

func (m *meddling) Put(ctx context.Context, stages ...[]store.Row) error {
	if m.put != nil {
		stages = m.put(stages)
	}
	return m.Store.Put(ctx, stages...)
}

func TestExpiryCountsFromArrivalAndKeepsToItsClass(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, sweeper := archive.New(s), testkit.NewSweeper(t, "s1", "fm", 3)
		as := func(n int, dataType frame.DataType, unixMilli int64) frame.Frame {
			f := sweeper.Sweep(n)
			f.Type, f.UnixMilli = dataType, unixMilli
			return f
		}
		reported := []frame.Frame{as(500, frame.TypePosition, 10), as(501, frame.TypeGap, 11), as(502, frame.TypeMaxHold, 12)}
		write(t, a, reported...)
		write(t, a, append(sweeper.Sweeps(0, 200), as(503, frame.TypeData, frame.MaxUnixMilli), as(504, frame.TypeDescription, 5))...)
		write(t, a, testkit.NewSweeper(t, "s2", "fm", 3).Sweep(0))
		cutoff := storetest.Instant()
		from1970 := as(505, frame.TypeData, 0)
		write(t, a, from1970)

		all, err := frame.ParseDataTypes("all")
		testkit.Must(t, err)
		if expired := expireBefore(t, a.Expiry(archive.Raw), cutoff); expired != (archive.Expired{Frames: 203}) {
			t.Errorf("%+v", expired)
		}
		wantFrames(t, a, archive.Query{Station: "s1", Types: all}, slices.Insert(reported, 0, from1970)...)
		wantRowCounts(t, s, 3, 4)
		expireBefore(t, a.Expiry(archive.Statistics), storetest.Instant())
		wantFrames(t, a, archive.Query{Station: "s1", Types: all}, from1970)
		wantRowCounts(t, s, 1, 1)
	})
}

func TestAFrameSentAgainOutlivesItsFirstArrival(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		for _, c := range []struct {
			name, before string
			first, end   int
			unlisted     bool
		}{
			{"the same batch", "FSCAN", 0, 20, false},
			{"cut elsewhere", "FSCAN", 5, 30, false},
			{"by a write that failed before the index", "FSCAN", 5, 10, true},
			{"the same batch, between frames and index", archive.IndexTable, 0, 20, false},
			{"cut elsewhere, between frames and index", archive.IndexTable, 5, 30, false},
		} {
			t.Run(c.name, func(t *testing.T) {
				m := &meddling{Store: s}
				a, sweeper := archive.New(m), testkit.NewSweeper(t, "s1", "fm", 3)
				write(t, a, sweeper.Sweeps(0, 20)...)
				cutoff, again, expiry := storetest.Instant(), sweeper.Sweeps(c.first, c.end), a.Expiry(archive.Raw)
				if c.unlisted {
					m.put = func(stages [][]store.Row) [][]store.Row { return stages[:1] }
				}
				m.beforeDelete = func(table string) error {
					if table == c.before {
						write(t, a, again...)
					}
					return nil
				}
				expireBefore(t, expiry, cutoff)
				wantFrames(t, a, archive.Query{Station: "s1"}, again...)
				m.beforeDelete = nil
				expireBefore(t, expiry, storetest.Instant())
				wantRowCounts(t, s, 0, 0)
			})
		}
	})
}

func TestAnInterruptedPassLeavesNothingBehind(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		for _, failing := range []string{"FSCAN", archive.IndexTable} {
			m := &meddling{Store: s, beforeDelete: func(table string) error {
				return map[string]error{failing: errors.New("down")}[table]
			}}
			a := archive.New(m)
			write(t, a, testkit.NewSweeper(t, "s1", "fm", 3).Sweeps(0, 100)...)
			expiry := a.Expiry(archive.Raw)
			if _, err := expiry.Pass(t.Context(), storetest.Instant(), 0); err == nil {
				t.Error("the failure was not reported")
			}
			m.beforeDelete = nil
			expireBefore(t, expiry, storetest.Instant())
			wantRowCounts(t, s, 0, 0)
		}
	})
}

func TestAPassReadsWhatExpiresAndQueriesGoOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		m := &meddling{Store: s}
		a, sweeper := archive.New(s), testkit.NewSweeper(t, "s1", "fm", 3)
		minutes := func(first, end int, dataType frame.DataType) (frames []frame.Frame) {
			for n := first; n < end; n++ {
				f := sweeper.Sweep(n * 60)
				f.Type = dataType
				frames = append(frames, f)
			}
			return frames
		}
		start := storetest.Instant()
		write(t, a, minutes(6000, 6100, frame.TypeData)...)
		write(t, a, minutes(0, 3000, frame.TypeMaxHold)...)
		cutoff, imported := storetest.Instant(), minutes(0, 6000, frame.TypeData)
		write(t, a, imported...)
		time.Sleep(time.Since(start) / 8) // puts the cutoff beyond the survey's margin, however long the tables took to create

		expiry := archive.New(m).Expiry(archive.Raw)
		pass := func(cutoff time.Time, frames int64, mostRows int) {
			t.Helper()
			m.scanned = 0
			if expired := expireBefore(t, expiry, cutoff); expired.Frames != frames || m.scanned > mostRows {
				t.Errorf("read %d index rows to delete %d frames, want at most %d for %d", m.scanned, expired.Frames, mostRows, frames)
			}
		}
		pass(start, 0, 6101)
		pass(start, 0, 0)
		var query sync.WaitGroup
		query.Go(func() {
			wantFrames(t, a, archive.Query{Station: "s1", To: time.UnixMilli(imported[5999].UnixMilli + 1)}, imported...)
		})
		pass(cutoff, 100, 1024)
		query.Wait()
		pass(cutoff, 0, 0)
		write(t, a, minutes(7000, 7001, frame.TypeData)...) // which the survey has not seen
		pass(storetest.Instant(), 6001, 6002)
		wantRowCounts(t, s, 0, 3000)
	})
}

func TestAnUnreadableIndexRowHoldsUpNoOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a := archive.New(s)
		write(t, a, testkit.NewSweeper(t, "s1", "fm", 3).Sweeps(0, 120)...)
		newer := table(t, s, archive.IndexTable)[0]
		newer.Cells[0].Value[0]++
		storetest.Put(t, s, []store.Row{newer, {Table: archive.IndexTable, Key: []byte("a"), Cells: newer.Cells}})
		if expired := expireBefore(t, a.Expiry(archive.Raw), storetest.Instant()); expired != (archive.Expired{Frames: 60, Unreadable: 2}) {
			t.Errorf("%+v", expired)
		}
		wantRowCounts(t, s, 60, 2)
	})
}

func TestTheStoreKeepsItsRetentionAndTellsItsTime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a := archive.New(s)
		wantRetention(t, a, archive.Retention{})
		testkit.Must(t, a.SetRetention(t.Context(), archive.Retention{Raw: 90}))
		wantRetention(t, archive.New(s), archive.Retention{Raw: 90})
		before := storetest.Instant()
		if now, err := a.Now(t.Context()); err != nil || now.Before(before) || now.After(time.Now()) {
			t.Error(now, err)
		}
		row := table(t, s, archive.RetentionTable)[1]
		if got := string(row.Cells[0].Value); got != `{"version":1,"raw_days":90,"statistics_days":0}` {
			t.Error(got)
		}
		for _, bad := range []string{"", `{"raw_days":1}`, `{"version":2,"raw_days":1}`, `{"version":1,"raw_days":-1}`, `{"version":1,"raw_days":999999}`} {
			row.Cells[0].Value = []byte(bad)
			storetest.Put(t, s, []store.Row{row})
			if r, _, err := a.Retention(t.Context()); err == nil || r != (archive.Retention{}) {
				t.Errorf("%s reads as %+v, %v", bad, r, err)
			}
		}
	})
}

func wantRetention(t *testing.T, a *archive.Archive, want archive.Retention) {
	t.Helper()
	if got, _, err := a.Retention(t.Context()); got != want || err != nil {
		t.Errorf("the retention is %+v, %v; want %+v", got, err, want)
	}
}

func FuzzParseDays(f *testing.F) {
	for text, want := range map[string]archive.Days{"90d": 90, " 90 Days ": 90, "1\u00a0day": 1, "26w": 182, "2y": 730, "100 years": 36500, "Forever": archive.Forever} {
		if got, err := archive.ParseDays(text); got != want || err != nil {
			f.Errorf("%q is %v, %v", text, got, err)
		}
		f.Add(text)
	}
	for _, slip := range []string{"", "0", "0d", "90", "30m", "3M", "3 months", "1h", "-1d", "1.5y", "1,000d", "9 0d", "101y", "never", "none", "1d1h"} {
		if got, err := archive.ParseDays(slip); err == nil {
			f.Errorf("%q was taken as %v", slip, got)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		days, err := archive.ParseDays(text)
		if again, againErr := archive.ParseDays(days.String()); err == nil && (againErr != nil || again != days) {
			t.Errorf("%q is %v, which reads as %v, %v", text, days, again, againErr)
		}
	})
}
