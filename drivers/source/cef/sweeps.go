package cef

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/drivers/source/text"
	"rfgate/internal/frame"
)

const (
	day = 24 * time.Hour
	// correction is how far a recorder's clock may be set back without that meaning the next day.
	correction = 5 * time.Minute
	// positionDecimals is more than a level has, and less than any satellite fix.
	positionDecimals = 3
)

var noSetup = &drivers.Setup{}

type reader struct {
	lines         *text.Lines
	sink          source.Sink
	zone          *time.Location
	header        header
	dates         text.Dates
	sweeps, fixes source.Numberer
	// section is nil within a header.
	*section
}

// section is the sweeps under one header.
type section struct {
	record source.Record
	axis   []frame.Segment
	clock  source.WallClock
	// ordered is set for rfcenter's own files, whose times never step back.
	ordered bool
	mobile  bool
	// The sweep before had these digits on the clock, at the instant previous.
	date              time.Time
	digits, previous  time.Time
	position, emitted frame.Position
}

func (r *reader) begin() error {
	h := r.header
	setup, err := h.setup()
	if err != nil {
		return err
	}
	task, stated := h.export()
	s := &section{axis: setup.Axis(), ordered: stated != nil, mobile: strings.Contains(strings.ToLower(h.get("FileType")), "mobile")}
	if s.clock.Zone = cmp.Or(stated, r.zone); s.clock.Zone == nil {
		return fmt.Errorf("%s: %w", r.lines.Where(), source.ErrNoZone)
	}
	if f := text.Split(r.lines.Text); !hasDate(f.Next()) {
		if s.date, err = r.dates.Parse([]byte(h.get("Date"))); err != nil {
			return fmt.Errorf("the header's Date: %w", err)
		}
	}
	s.record = source.Record{Function: frame.FrequencyScan, Place: h.plain(h.get("LocationName")), Task: task}
	s.record.Type, s.record.Setup, s.record.Levels = frame.TypeData, setup, make([]int16, setup.Points)
	if len(setup.FrequenciesHz) > 0 {
		s.record.Function = frame.MemoryScan
	}
	r.section = s
	position, err := h.position()
	if err != nil {
		return r.sink.Skip(text.Where(max(h["latitude"].line, h["longitude"].line)), err)
	} else if position != nil {
		s.position = *position
	}
	return nil
}

func hasDate(first []byte) bool {
	colon := bytes.IndexByte(first, ':')
	return colon < 0 || colon > len("23")
}

// parse fills the record's levels and the position, and returns the sweep's time.
func (r *reader) parse(line []byte) (time.Time, error) {
	f := text.Split(line)
	date, clock, err := r.parseTime(&f)
	if err != nil {
		return time.Time{}, err
	}
	position, err := r.parsePosition(&f)
	if err != nil {
		return time.Time{}, err
	} else if r.lines.Open && !f.EndsWhole() {
		return time.Time{}, text.ErrOpenLine
	} else if err := r.parseLevels(f); err != nil {
		return time.Time{}, err
	}
	if date.IsZero() {
		if r.date.IsZero() {
			return time.Time{}, errors.New("it has no date, unlike the first line")
		}
		date = r.dateOf(clock)
	}
	digits := date.Add(clock)
	r.date, r.digits = date, digits
	at, err := r.clock.Resolve(digits)
	if err == nil {
		r.previous, r.position = at, cmp.Or(position, r.position)
	}
	return at, err
}

// parseTime returns a zero date unless the line has one.
func (r *reader) parseTime(f *text.Fields) (date time.Time, clock time.Duration, err error) {
	field := f.Next()
	if hasDate(field) {
		spelt := field
		if parting := bytes.IndexAny(field, " T"); parting >= 0 {
			spelt, field = field[:parting], field[parting+1:]
		} else {
			field = f.Next()
		}
		if date, err = r.dates.Parse(spelt); err != nil {
			return date, 0, err
		}
	}
	clock, err = text.TimeOfDay(field)
	return date, clock, err
}

// dateOf moves to the next day when the time runs backwards, unless the clock was set back.
func (s *section) dateOf(clock time.Duration) time.Time {
	digits := s.date.Add(clock)
	back := s.digits.Sub(digits)
	switch {
	case s.digits.IsZero():
		return s.date
	case !s.ordered && back < 0 && back+day <= correction:
		return s.date.Add(-day) // set back across midnight
	case back <= 0 || !s.ordered && back <= correction:
		return s.date
	}
	trial := s.clock
	if at, err := trial.Resolve(digits); err == nil && !at.Before(s.previous) {
		return s.date
	}
	return s.date.Add(day)
}

// parsePosition returns zero unless the line has a fix. The first sweep shows whether lines have one.
func (s *section) parsePosition(f *text.Fields) (p frame.Position, _ error) {
	rest := *f
	latitude, longitude := rest.Next(), rest.Next()
	if !s.mobile && s.previous.IsZero() && max(text.Decimals(latitude), text.Decimals(longitude)) >= positionDecimals {
		s.mobile = rest.Count() == len(s.record.Levels)
	}
	if !s.mobile {
		return p, nil
	}
	if *f = rest; len(latitude)+len(longitude) == 0 {
		return p, nil
	}
	var north, east bool
	p.Latitude, north = text.Number(latitude)
	p.Longitude, east = text.Number(longitude)
	if !north || !east || !onEarth(p) {
		return p, fmt.Errorf("%.40q, %.40q is not a position in decimal degrees", latitude, longitude)
	}
	return p, nil
}

func (s *section) parseLevels(f text.Fields) (err error) {
	all, values := f, s.record.Levels
	misfit := func() error {
		return fmt.Errorf("its %d values do not match DataPoints, which gives %d levels in %d band(s); the line is garbled, or the header wrong",
			all.Count(), len(s.record.Levels), len(s.axis))
	}
	for _, band := range s.axis {
		marked := false
		for i := range band.Points {
			if !f.More() || marked {
				return misfit()
			}
			field := f.Next()
			if n := len(field); n > 0 && field[n-1] == ';' {
				field, marked = bytes.TrimSpace(field[:n-1]), true
			}
			if values[i], err = text.Level(field); err != nil {
				return err
			}
		}
		// Between semicolons, the mark that ends a band shows as an empty field.
		if values = values[band.Points:]; !marked && f.More() {
			if rest := f; len(bytes.Trim(rest.Next(), ";")) == 0 {
				f = rest
			}
		}
	}
	if f.More() {
		return misfit()
	}
	return nil
}

func (r *reader) deliver(at time.Time) error {
	if r.position != r.emitted {
		r.emitted = r.position
		position := r.position
		fix := source.Record{Time: at, Place: r.record.Place, Task: r.record.Task}
		fix.Type, fix.Setup, fix.Position = frame.TypePosition, noSetup, &position
		fix.Sequence = r.fixes.Next(at, &fix.Content)
		if err := source.Deliver(r.sink, &fix, r.lines.Where); err != nil {
			return err
		}
	}
	r.record.Time, r.record.Sequence = at, r.sweeps.Next(at, &r.record.Content)
	return source.Deliver(r.sink, &r.record, r.lines.Where)
}
