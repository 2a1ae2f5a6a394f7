package agent

import (
	"slices"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// watching returns a page, and a way to have its task measure.
func watching(t testing.TB, points int) (p *page, measure func([]int16)) {
	setup := &drivers.Setup{Settings: frame.Settings{Unit: frame.DBMicrovolt}}
	setup.SetAxis(frame.Segment{StartHz: 1e6, StepHz: 1e3, Points: points})
	meta, err := frame.NewMeta(frame.Summary{Station: "s", Task: "fm", Function: frame.FrequencyScan}, setup.Settings)
	testkit.Must(t, err)
	p = &page{agent: &agent{recorder: &recorder{}}}
	return p, func(values []int16) {
		p.recorder.tap.show(frame.Frame{Meta: meta}, &drivers.Measurement{Setup: setup, Content: frame.Content{Levels: values}})
	}
}

func TestEachPageGetsThePeaksSinceItLastAskedUntilItCloses(t *testing.T) {
	p, measure := watching(t, 4)
	want := func(viewer string, values ...int16) {
		t.Helper()
		result, err := p.watch(t.Context(), watchRequest{Viewer: viewer, Task: "fm", Columns: 2})
		testkit.Must(t, err)
		if got := result.(watchResult).Grid; (got == nil) != (values == nil) || got != nil && !slices.Equal(got.Values, values) {
			t.Errorf("%s got %v, want %v", viewer, got, values)
		}
	}
	want("a")
	want("b")
	measure([]int16{1, 90, 2, 3})
	measure([]int16{4, 5, 6, 7})
	want("a", 90, 7, 5, 7)
	want("a")
	measure([]int16{1, 1, 2, 2})
	want("a", 1, 2, 1, 2)
	want("b", 90, 7, 1, 2)
	if p.recorder.tap.dropClosed(time.Now().Add(2 * viewLife)); p.recorder.tap.watched.Load() {
		t.Error("closed pages still watch")
	}
}

func BenchmarkAWatchedSweep(b *testing.B) {
	p, measure := watching(b, 1601)
	_, err := p.watch(b.Context(), watchRequest{Task: "fm", Columns: 1100})
	testkit.Must(b, err)
	for values := make([]int16, 1601); b.Loop(); {
		measure(values)
	}
}
