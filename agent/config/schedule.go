package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small Linux systems have no zone files

	"rfgate/agent/schedule"
	"rfgate/internal/units"
)

// moment is a time as typed. Its zone may come from a key that is read later.
type moment struct {
	time.Time
	hasZone, isDate bool
}

func (v value) duration() time.Duration {
	return parsed(v, "a length of time", func(text string) (time.Duration, error) {
		d, err := units.ParseDuration(text)
		if err != nil || d < time.Millisecond {
			return 0, fmt.Errorf("it is not a length of time; give a number and a unit (ms, s, m, h or d), as in %s", exampleOf(v.key))
		}
		return d, nil
	})
}

func (v value) moment() moment {
	return parsed(v, "a date", func(text string) (moment, error) {
		text = strings.NewReplacer("/", "-", " ", "T").Replace(strings.ToUpper(text))
		for _, layout := range []string{"2006-1-2", "2006-1-2T15:04", "2006-1-2T15:04:05", "2006-1-2T15:04Z07:00", "2006-1-2T15:04:05Z07:00"} {
			if t, err := time.Parse(layout, text); err == nil {
				return moment{t, strings.Contains(layout, "Z"), !strings.Contains(layout, "T")}, nil
			}
		}
		return moment{}, errors.New(`it is not a date; write the year first, as in "2027-05-01" or "2027-05-01 08:00"`)
	})
}

// in places a moment in a zone. A date that ends something includes its whole day.
func (m moment) in(zone *time.Location, isEnd bool) time.Time {
	if m.IsZero() || m.hasZone {
		return m.Time
	}
	if zone == nil {
		zone = time.Local
	}
	day := m.Day()
	if m.isDate && isEnd {
		day++
	}
	return time.Date(m.Year(), m.Month(), day, m.Hour(), m.Minute(), m.Second(), 0, zone)
}

func timeZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, errors.New(`there is no such zone; give an IANA name, such as "Asia/Shanghai" or "UTC"`)
	}
	return zone, nil
}

func (t *taskDraft) readHours(v value) {
	const maxHours = 96 // every quarter of an hour
	items := v.each()
	if len(items) == 0 || len(items) > maxHours {
		v.add(v.place, "give between 1 and %d parts of the day, as in %s", maxHours, exampleOf(v.key))
		return
	}
	for _, item := range items {
		t.Schedule.Hours = append(t.Schedule.Hours, parsed(item, "text", schedule.ParseHours))
	}
}

func (t *taskDraft) finishSchedule(r *reader, zone *time.Location) {
	f, s := t.fields, &t.Schedule
	s.Zone, s.From, s.Until = zone, t.from.in(zone, false), t.until.in(zone, true)
	if f.has("from") && f.has("until") && !s.From.Before(s.Until) {
		r.add(f.at("until"), "until is not after from, so the task would never run; correct one of them")
	}
	if f.has("interval") && f.has("duration") && s.Duration >= s.Interval {
		r.add(f.at("duration"), "duration is not shorter than interval; shorten it, or remove interval to measure all the time")
	}
}
