package agent

import (
	"log/slog"
	"testing"
	"time"

	"rfgate/internal/api"
)

func TestTheIntakeRateRemembersANightTaskAndSoonShowsANewOne(t *testing.T) {
	began, bytes := time.Now(), int64(0)
	intake, rates := newIntakeRate(0, began), map[int]float64{}
	for minute := 1; minute <= 80*60; minute++ {
		if hour := minute / 60; hour >= 77 {
			bytes += 60 * 9000
		} else if hour%24 < 6 {
			bytes += 60 * 400
		}
		rates[minute] = intake.at(bytes, began.Add(time.Duration(minute)*time.Minute))
	}
	if evening, busy := rates[71*60+59], rates[80*60]; evening < 99 || evening > 101 || busy != 9000 {
		t.Errorf("got %v and %v bytes a second, want 100 and 9000", evening, busy)
	}
}

func TestTheUnsentLogKeepsTheLatestUntilTheyAreSent(t *testing.T) {
	log, unsent := keepLog(slog.New(slog.DiscardHandler))
	for i := range api.MaxLogLines + 5 {
		log.With("receiver", "rx1").Warn("two\nlines", "n", i)
	}
	corrected := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	sent := unsent.oldest(2, corrected)
	if first := sent[0]; first.Level != "WARN" || first.Text != `two\nlines receiver=rx1 n=5` || corrected.Sub(first.Time).Abs() > time.Minute {
		t.Errorf("got %+v", first)
	}
	if unsent.forget(sent); unsent.oldest(1, corrected)[0].Number != 8 {
		t.Errorf("after %+v comes %+v", sent, unsent.oldest(1, corrected))
	}
}
