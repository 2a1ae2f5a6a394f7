package archive_test

import (
	"context"
	"iter"
	"slices"
	"testing"

	"rfgate/internal/archive"
	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

// indexOnly fails a test that reads any other family.
type indexOnly struct {
	store.Store
	t *testing.T
}

func (s indexOnly) Get(ctx context.Context, table string, keys [][]byte, families ...store.Family) iter.Seq2[store.Row, error] {
	if !slices.Equal(families, []store.Family{store.Index}) {
		s.t.Errorf("read the families %v", families)
	}
	return s.Store.Get(ctx, table, keys, families...)
}

func TestSummariesReadTheIndexAlone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		want := testkit.NewSweeper(t, "s1", "fm", 10).Sweeps(0, 100)
		_, err := archive.New(s).Write(t.Context(), want)
		testkit.Must(t, err)
		for f, err := range archive.New(indexOnly{s, t}).Summaries(t.Context(), archive.Query{Station: "s1"}) {
			testkit.Must(t, err)
			if f.ID != want[0].ID || f.UnixMilli != want[0].UnixMilli || f.Meta.Summary.Task != "fm" || f.Data != nil {
				t.Fatalf("got %+v, want the summary of %v", f, want[0].ID)
			}
			want = want[1:]
		}
		if len(want) > 0 {
			t.Errorf("%d are missing", len(want))
		}
	})
}
