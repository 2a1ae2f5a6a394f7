package importer_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/importer"
	"rfgate/internal/testkit"
)

var errCut = errors.New("the source was cut off")

// numbered gives ten records, of which the third is from before 1970.
type numbered struct {
	station, place string
	// step is called after each record.
	step  func(n int) error
	began int
}

func (s *numbered) Read(_ context.Context, position string, sink source.Progress) error {
	s.began, _ = strconv.Atoi(position)
	sink.Began(s.began > 0)
	setup := &drivers.Setup{Settings: frame.Settings{Unit: frame.DBMilliwatt, Points: 1, StartHz: 1e8}}
	for n := s.began; n < 10; n++ {
		r := source.Record{Time: time.Unix(1e9+int64(n), 0), Function: frame.FrequencyScan, Station: s.station, Place: s.place}
		if r.Setup, r.Levels = setup, []int16{int16(100 * n)}; n == 2 {
			r.Time = time.Unix(-5, 0)
		}
		err := source.Deliver(sink, &r, func() string { return "row " + strconv.Itoa(n) })
		if err == nil && s.step != nil {
			err = s.step(n)
		}
		if err == nil {
			err = sink.Reached(-1, func() string { return strconv.Itoa(n + 1) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type display struct{ strings.Builder }

func (d *display) Line(text string)   { d.WriteString(text + "\n") }
func (d *display) Status(text string) { d.Line(text) }

func run(t *testing.T, c *centertest.Center, from source.Source) (importer.Counts, string, error) {
	shown := &display{}
	counts, err := importer.Import{Source: from, Name: "test", Client: c.Admin, Display: shown}.Run(t.Context())
	return counts, shown.String(), err
}

func TestAnInterruptedImportResumesAndAFinishedOneStartsOver(t *testing.T) {
	c := centertest.New(t)
	from := &numbered{station: "s", step: func(n int) error {
		switch n {
		case 4:
			time.Sleep(1100 * time.Millisecond) // until a checkpoint is due
		case 5:
			return errCut
		}
		return nil
	}}
	if _, shown, err := run(t, c, from); !errors.Is(err, errCut) || !strings.Contains(shown, "row 2: its time, 1969") {
		t.Fatalf("got %v after %q", err, shown)
	}
	from.step = nil
	for _, begins := range []int{5, 0} {
		counts, _, err := run(t, c, from)
		testkit.Must(t, err)
		want := importer.Counts{Frames: 9, Skipped: 1, First: 1e12, Last: 1e12 + 9000}
		if lines := c.Frames("s"); from.began != begins || counts != want || len(lines) != 9 || lines[0].Clock != "imported" {
			t.Errorf("began at %d, counted %+v and stored %d frames; want %d and %+v", from.began, counts, len(lines), begins, want)
		}
	}
}

func TestAnImportOutlastsARestartOfTheCenter(t *testing.T) {
	c := centertest.New(t)
	restarted := make(chan struct{})
	_, _, err := run(t, c, &numbered{station: "s", step: func(n int) error {
		if n == 9 {
			c.Stop()
			time.AfterFunc(500*time.Millisecond, func() { c.Start(); close(restarted) })
		}
		return nil
	}})
	<-restarted
	if got := len(c.Frames("s")); err != nil || got != 9 {
		t.Errorf("stored %d frames, with %v", got, err)
	}
}

func TestWhoseFramesTheyAre(t *testing.T) {
	for name, test := range map[string]struct {
		from   numbered
		labels importer.Labels
		want   string
	}{
		"the source's":      {numbered{station: "a"}, importer.Labels{}, "station a  task import"},
		"the user's":        {numbered{place: "Hill"}, importer.Labels{Station: "b", Task: "fm"}, "station b  task fm"},
		"a place":           {numbered{place: "Hill"}, importer.Labels{}, "station Hill"},
		"another station's": {numbered{station: "a"}, importer.Labels{Station: "b"}, "add --rename"},
		"renamed":           {numbered{station: "a"}, importer.Labels{Station: "b", Rename: true}, "station b"},
		"nobody's":          {numbered{}, importer.Labels{}, "give one with --station"},
	} {
		var out strings.Builder
		if _, err := importer.Preview(t.Context(), &test.from, test.labels, 1, &out); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), test.want) || strings.Count(out.String(), "\n") > 1 {
			t.Errorf("%s: got %q, want %q", name, out.String(), test.want)
		}
	}
}
