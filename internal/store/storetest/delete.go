package storetest

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
)

// Instant returns a time after the arrival of all that was put so far, and not after that of anything put later.
func Instant() time.Time {
	instant := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(instant))
	return instant
}

func deleteBefore(t *testing.T, s store.Store) {
	remove := func(keys [][]byte, before time.Time) {
		t.Helper()
		if err := s.Delete(t.Context(), Table, keys, before); err != nil {
			t.Fatal(err)
		}
	}
	rows := Rows(0, 6000, 50)
	remove(Keys(rows), Instant()) // from a table that does not exist
	Put(t, s, rows)
	cutoff := Instant()
	Put(t, s, rows[100:200])
	for _, longAgo := range []time.Time{{}, time.UnixMilli(0), time.UnixMilli(1), cutoff.Add(-time.Hour)} {
		remove(Keys(rows[:10]), longAgo)
	}
	WantTable(t, s, rows)

	remove(append(Keys(rows[:5900]), nil, make([]byte, 40000), Key(0), Key(7000)), cutoff)
	WantTable(t, s, slices.Concat(rows[100:200], rows[5900:]))
	Want(t, s.Get(t.Context(), Table, Keys(rows[:101])), rows[100:101])

	last, err := Collect(s.Get(t.Context(), Table, Keys(rows[5999:])))
	if err != nil || len(last) != 1 {
		t.Fatal(last, err)
	}
	remove(Keys(last), last[0].Arrived)
	Want(t, s.Get(t.Context(), Table, Keys(last)), last)
	remove(Keys(last), last[0].Arrived.Add(time.Millisecond))
	Want(t, s.Get(t.Context(), Table, Keys(last)), nil)

	remove(Keys(rows), Instant())
	WantTable(t, s, nil)
	Put(t, s, rows[:10])
	WantTable(t, s, rows[:10])

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Delete(cancelled, Table, Keys(rows), Instant()) == nil || s.Delete(t.Context(), "hbase:meta", Keys(rows), cutoff) == nil {
		t.Error("a cancelled delete, or one from a system table, succeeded")
	}
	WantTable(t, s, rows[:10])
}

func deleteRace(t *testing.T, s store.Store) {
	rows := Rows(0, 500, 50)
	Put(t, s, rows)
	for range 5 {
		cutoff := Instant()
		var both errgroup.Group
		both.Go(func() error { return s.Put(t.Context(), rows) })
		both.Go(func() error { return s.Delete(t.Context(), Table, Keys(rows), cutoff) })
		if err := both.Wait(); err != nil {
			t.Fatal(err)
		}
		WantTable(t, s, rows)
	}
}
