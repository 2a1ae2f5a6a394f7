package text_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/source/text"
	"rfgate/internal/frame/levels"
)

func FuzzLevelRoundsAsFromDB(f *testing.F) {
	for _, seed := range []string{"0", "-17.52", "1.005", "-2.675", "0.285", "1.0049999999999999999", "327.67", "327.68", "-327.68", "1e-05", "+3", "7.", "1234.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, field string) {
		got, err := text.Level([]byte(field))
		number, _ := text.Number([]byte(field))
		if db, notNumber := strconv.ParseFloat(field, 64); notNumber == nil && strings.Trim(field, "0123456789+-.e") == "" {
			if err != nil || got != levels.FromDB(db) || number != db {
				t.Errorf("%q gives %d, %v, %v", field, got, number, err)
			}
		}
	})
}

func TestEveryHundredthIsExact(t *testing.T) {
	for want := -32767; want <= 32767; want++ {
		if got, err := text.Level(strconv.AppendFloat(nil, float64(want)/100, 'f', 2, 64)); err != nil || int(got) != want {
			t.Fatalf("%d gives %d, %v", want, got, err)
		}
	}
}

func TestNoNumberIsMissingAndGarbageAnError(t *testing.T) {
	for _, field := range strings.Split("nan -nan NaN inf -inf 1.#J -1.#J -1.#IND -nan(ind) #NAME? ", " ") {
		if got, err := text.Level([]byte(field)); err != nil || got != levels.Missing {
			t.Errorf("%q gives %d, %v", field, got, err)
		}
	}
	for _, field := range []string{"-", "1.2.3", "-17.522027-01-04", "0x10", "1_0", "12:00:00"} {
		if got, err := text.Level([]byte(field)); err == nil {
			t.Errorf("%q gives %d", field, got)
		}
	}
}

func TestDates(t *testing.T) {
	for spelt, want := range map[string]string{
		"2027/1/4": "2027-01-04", "04.01.2027": "2027-01-04", "4-Jan-2027": "2027-01-04", "2027年1月4日": "2027-01-04",
		"30/04/2027 01/05/2027": "2027-05-01", "4/30/2027 5/1/2027": "2027-05-01",
		"01/04/2027": "ambiguous", "04.01.27": "four digits", "46391": "day number", "2027-02-30": "no date",
	} {
		var dates text.Dates
		var got string
		for field := range strings.FieldsSeq(spelt) {
			day, err := dates.Parse([]byte(field))
			if got = day.Format(time.DateOnly); err != nil {
				got = err.Error()
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, not %s", spelt, got, want)
		}
	}
}

func TestTimesOfDay(t *testing.T) {
	for spelt, want := range map[string]string{"1:02:03.25": "1h2m3.25s", "12:00:01 AM": "1s", "1:00:00 pm": "13h0m0s", "24:00:00": "0s", "54:26.1": "0s"} {
		if got, err := text.TimeOfDay([]byte(spelt)); got.String() != want || (err != nil) != (want == "0s") {
			t.Errorf("%s gives %v, %v", spelt, got, err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestEndlessLineIsRefused(t *testing.T) {
	if lines := text.NewLines(endless{}); lines.Next() || !strings.Contains(lines.Err().Error(), "limit") {
		t.Error(lines.Err())
	}
}
