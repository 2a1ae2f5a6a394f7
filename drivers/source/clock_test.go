package source_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
	"rfgate/internal/units"
)

func TestWallClock(t *testing.T) {
	paris, err := units.ParseZone("Europe/Paris")
	testkit.Must(t, err)
	for name, steps := range map[string][][2]string{
		"summer and winter": {{"2026-07-01 12:00", "2026-07-01 10:00"}, {"2026-01-01 12:00", "2026-01-01 11:00"}},
		"clocks go back": {
			{"2026-10-25 01:50", "2026-10-24 23:50"}, {"2026-10-25 02:10", "2026-10-25 00:10"}, {"2026-10-25 02:55", "2026-10-25 00:55"},
			{"2026-10-25 02:54", "2026-10-25 00:54"}, {"2026-10-25 02:05", "2026-10-25 01:05"}, {"2026-10-25 02:58", "2026-10-25 01:58"},
			{"2026-10-25 03:00", "2026-10-25 02:00"},
		},
		"a sweep an hour": {
			{"2026-10-24 23:04", "2026-10-24 21:04"}, {"2026-10-25 00:04", "2026-10-24 22:04"}, {"2026-10-25 01:04", "2026-10-24 23:04"},
			{"2026-10-25 02:04", "2026-10-25 00:04"}, {"2026-10-25 02:03", "2026-10-25 01:03"}, {"2026-10-25 03:03", "2026-10-25 02:03"},
		},
		"one long gap is no pace": {
			{"2026-10-25 01:11", "2026-10-24 23:11"}, {"2026-10-25 01:12", "2026-10-24 23:12"},
			{"2026-10-25 02:10", "2026-10-25 00:10"}, {"2026-10-25 02:11", "2026-10-25 00:11"},
		},
		"a start in the repeated hour": {{"2026-10-25 02:30", "give the zone as +02:00 or +01:00"}, {"2026-10-25 03:00", "2026-10-25 02:00"}},
		"clocks go forward":            {{"2026-03-29 02:30", "never was in Europe/Paris"}, {"2026-03-29 03:00", "2026-03-29 01:00"}},
	} {
		clock := source.WallClock{Zone: paris}
		for _, step := range steps {
			digits, _ := time.Parse("2006-01-02 15:04", step[0])
			at, err := clock.Resolve(digits)
			got := at.UTC().Format(time.DateTime)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, step[1]) {
				t.Errorf("%s: %s gives %s, want %s", name, step[0], got, step[1])
			}
		}
	}
	if _, err := new(source.WallClock).Resolve(time.Now()); !errors.Is(err, source.ErrNoZone) {
		t.Errorf("with no zone: %v", err)
	}
}

func TestRecordsOfOneSecondKeepTheirOrderAndStayApartAcrossFiles(t *testing.T) {
	at, loud, quiet := time.Unix(100, 0), &frame.Content{Levels: []int16{900}}, &frame.Content{Levels: []int16{100}}
	var file, next source.Numberer
	first, second, third := file.Next(at, loud), file.Next(at, loud), file.Next(at, quiet)
	if other := next.Next(at, quiet); first >= second || second >= third || other == first {
		t.Errorf("got %x, %x, %x, and %x in the next file", first, second, third, other)
	}
	if again := new(source.Numberer).Next(at, loud); again != first {
		t.Errorf("a second reading gives %x, not %x", again, first)
	}
}
