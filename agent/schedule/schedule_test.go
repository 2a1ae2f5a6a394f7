package schedule_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"rfgate/agent/schedule"
)

func at(text string) time.Time {
	if text == "never" {
		return schedule.Never
	}
	t, err := time.Parse("2006-01-02 15:04Z07", text)
	if err != nil {
		panic(err)
	}
	return t
}

func TestOpensAndCloses(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	hours := func(texts ...string) schedule.Schedule {
		s := schedule.Schedule{Zone: berlin}
		for _, text := range texts {
			h, err := schedule.ParseHours(text)
			if err != nil {
				t.Fatal(err)
			}
			s.Hours = append(s.Hours, h)
		}
		return s
	}
	campaign := hours("8-20")
	campaign.From, campaign.Until = at("2027-05-01 00:00+02"), at("2027-05-03 12:00+02")
	for name, c := range map[string]struct {
		schedule           schedule.Schedule
		now, opens, closes string
	}{
		"always":               {schedule.Schedule{}, "2027-01-01 10:00Z", "2027-01-01 10:00Z", "never"},
		"all day":              {hours("00:00-24:00"), "2027-01-01 10:00Z", "2027-01-01 10:00Z", "never"},
		"before the hours":     {hours("08:00 – 20:30"), "2027-01-01 07:59+01", "2027-01-01 08:00+01", "2027-01-01 20:30+01"},
		"at their end":         {hours("08:00-20:30"), "2027-01-01 20:30+01", "2027-01-02 08:00+01", "2027-01-02 20:30+01"},
		"over midnight":        {hours("22:00 to 6:00"), "2027-01-01 23:00+01", "2027-01-01 23:00+01", "2027-01-02 06:00+01"},
		"hours that touch":     {hours("8-12", "12-13"), "2027-01-01 09:00+01", "2027-01-01 09:00+01", "2027-01-01 13:00+01"},
		"clocks go forward":    {hours("22-6"), "2027-03-27 23:00+01", "2027-03-27 23:00+01", "2027-03-28 06:00+02"},
		"an hour that is none": {hours("2-3"), "2027-03-28 01:00+01", "2027-03-29 02:00+02", "2027-03-29 03:00+02"},
		"before the campaign":  {campaign, "2027-01-01 10:00Z", "2027-05-01 08:00+02", "2027-05-01 20:00+02"},
		"its last day":         {campaign, "2027-05-02 21:00+02", "2027-05-03 08:00+02", "2027-05-03 12:00+02"},
		"after it":             {campaign, "2027-05-03 12:00+02", "never", ""},
	} {
		opens := c.schedule.Opens(at(c.now))
		if !opens.Equal(at(c.opens)) || c.closes != "" && !c.schedule.Closes(opens).Equal(at(c.closes)) {
			t.Errorf("%s: from %v to %v", name, opens, c.schedule.Closes(opens))
		}
	}
}

func TestIntervalsFollowTheLocalClock(t *testing.T) {
	for interval, want := range map[time.Duration]string{
		15 * time.Minute: "2027-01-01 10:15+08", 6 * time.Hour: "2027-01-01 12:00+08", 24 * time.Hour: "2027-01-02 00:00+08",
	} {
		s := schedule.Schedule{Interval: interval, Zone: time.FixedZone("", 8*3600)}
		if got := s.NextInterval(at("2027-01-01 10:00+08")); !got.Equal(at(want)) {
			t.Errorf("%v: %v", interval, got)
		}
	}
}

func FuzzParseHours(f *testing.F) {
	for _, seed := range []string{"08:00-20:00", "8-8", "24-3", "1-25", "8:60-9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h, err := schedule.ParseHours(text)
		if s := (schedule.Schedule{Hours: []schedule.Hours{h}, Zone: time.UTC}); err == nil && s.Opens(time.Unix(0, 0)).After(time.Unix(86399, 0)) {
			t.Errorf("%q never comes", text)
		}
	})
}
