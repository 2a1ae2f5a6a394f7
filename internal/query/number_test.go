package query_test

import (
	"encoding/json"
	"math"
	"strconv"
	"testing"
	"time"

	"rfgate/internal/query"
	"rfgate/internal/query/querytest"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func TestNumbersHaveTheirShortestDigits(t *testing.T) {
	values := []float64{math.Copysign(0, -1), 1e-9, 0.005, 1.0 / 3, 118008333.33333333, 9999999999999.99, 1e13, 1e15, 1e300, math.MaxFloat64}
	for n := range 40_000 {
		values = append(values, float64(n)/100, float64(n)/1000, 88e6+float64(n)*12.51)
	}
	for _, v := range values {
		for _, v := range []float64{v, -v} {
			if got, _ := query.Number(v).MarshalJSON(); string(got) != strconv.FormatFloat(v, 'f', -1, 64) {
				t.Fatalf("%v is written as %s", v, got)
			}
		}
	}
}

func TestAWindowIsTheSameAloneAndAfterOthers(t *testing.T) {
	w := newWorld(t, storetest.Embedded(t))
	w.count(querytest.Fixed, noisy("a", time.Hour, 7*time.Second, 20), noisy("b", time.Hour, 11*time.Second, 20))
	q := query.OccupancyQuery{Selection: of("a", "b")}
	all, _ := w.windows(q)
	q.From = midnight.Add(45 * time.Minute)
	alone, _ := w.windows(q)
	q.Detail = query.NoChannels
	brief, outcome := w.windows(q)
	if len(all) != 12 || len(alone) != 3 || !outcome.HasChannels {
		t.Fatalf("%d and %d windows, %+v", len(all), len(alone), outcome)
	}
	same := func(got, want query.Window) {
		t.Helper()
		a, err := got.AppendJSON(nil)
		testkit.Must(t, err)
		if b, _ := json.Marshal(want); string(a) != string(b) {
			t.Errorf("got\n%s\nwant\n%s", a, b)
		}
	}
	for i, window := range alone {
		same(all[9+i], window)
		window.Channels = nil
		same(brief[i], window)
	}
}
