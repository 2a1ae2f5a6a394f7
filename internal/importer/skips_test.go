package importer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
)

// script gives a bad row for each "where: why", and a good record for each "".
type script []string

func (s script) Read(_ context.Context, _ string, sink source.Progress) (err error) {
	sink.Began(false)
	good := source.Record{Time: time.Unix(1e9, 0), Function: frame.FrequencyScan, Station: "s"}
	good.Setup, good.Levels = &drivers.Setup{Settings: frame.Settings{Unit: frame.DBMilliwatt, Points: 1, StartHz: 1e8}}, []int16{1}
	for _, step := range s {
		if where, why, bad := strings.Cut(step, ": "); bad {
			err = errors.Join(err, sink.Skip(where, errors.New(why)))
		} else {
			err = errors.Join(err, sink.Put(&good))
		}
	}
	return err
}

func badLines(first, step, count int) (s script) {
	for n := range count {
		s = append(s, fmt.Sprintf("a.csv, line %d: x", first+n*step))
	}
	return s
}

func TestEqualReasonsShareALineThatNamesEveryRow(t *testing.T) {
	c := centertest.New(t)
	for name, test := range map[string]struct {
		from script
		want string
	}{
		"one":           {script{"id 7: x"}, "id 7: x\n"},
		"a run":         {badLines(3, 1, 1200), "a.csv, line 3 to 1202 (1200 times): x\n"},
		"scattered":     {script{"id 1: x", "id 2: x", "", "id 4: x", "id 9: x", "id 10: x"}, "id 1 to 2, 4, 9 to 10 (5 times): x\n"},
		"other reasons": {script{"id 1: x", "id 2: y", "id 3: x"}, "id 1: x\nid 2: y\nid 3: x\n"},
		"other files":   {script{"a, line 1: x", "b, line 2: x"}, "a, line 1: x\nb, line 2: x\n"},
		"text keys":     {script{"id a: x", "id b: x", "id c: x", "", "id e: x"}, "id a to id c (3 times): x\nid e: x\n"},
	} {
		if _, shown, err := run(t, c, test.from); err != nil || shown != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, shown, err, test.want)
		}
	}
	counts, shown, _ := run(t, c, badLines(1, 2, 51))
	if counts.Skipped != 51 || !strings.HasSuffix(shown, "97, 99 (50 times): x\na.csv, line 101: x\n") {
		t.Errorf("skipped %d, and showed %q", counts.Skipped, shown)
	}
}
