package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	secondsPerDay = 86400
	// movedDegrees, about a kilometre, is far above the wander of a satellite fix.
	movedDegrees = 0.01
)

// cefSweeps checks that sweeps fit under one header of ITU-R SM.1809.
type cefSweeps struct {
	Export
	first, last frame.Frame
	pace        pace
	// incomplete counts the sweeps that are left out, since the format has no mark for a missing bin.
	incomplete int
}

// writeCEF reads the frames twice, so that it refuses before the first byte.
func writeCEF(w io.Writer, e Export) error {
	all := cefSweeps{Export: e}
	var end frame.Frame
	err := e.eachSweep(func(f frame.Frame, c *frame.Content) error {
		end = f
		_, err := all.take(f, c)
		return err
	})
	if err != nil {
		return err
	} else if all.pace.sweeps == 0 {
		return refuse("every sweep lacks some bins, which CEF cannot mark; leave those out with --min and --max, or use --format csv")
	}
	position, err := all.position()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, flushBytes)
	_, _ = out.WriteString(all.header(position)) // Flush repeats the error
	written := cefSweeps{Export: e}
	var line []byte
	var axis axisCache
	err = e.until(end).eachSweep(func(f frame.Frame, c *frame.Content) error {
		whole, err := written.take(f, c)
		if whole && err == nil {
			line = appendCEFLine(line[:0], e.timeOf(f), c.Levels, axis.of(&f.Meta.Settings))
			_, err = out.Write(line)
		}
		return err
	})
	if err != nil {
		return err
	} else if written.incomplete != all.incomplete || written.first.ID != all.first.ID {
		return errChanged
	}
	return out.Flush()
}

func (s *cefSweeps) take(f frame.Frame, c *frame.Content) (whole bool, _ error) {
	if unit := f.Meta.Settings.Unit; !slices.Contains([]frame.Unit{frame.DBMicrovolt, frame.DBMicrovoltPerMetre, frame.DBMilliwatt}, unit) {
		return false, refuse("CEF holds calibrated levels only, and these are in %q; use --format csv", unit)
	} else if slices.Contains(c.Levels, levels.Missing) {
		s.incomplete++
		return false, nil
	} else if s.pace.sweeps == 0 {
		s.first, s.last = f, f
	}
	at, before := s.timeOf(f), s.timeOf(s.last)
	_, offset := at.Zone()
	_, offsetBefore := before.Zone()
	switch {
	case f.Meta != s.last.Meta && cefSettings(f.Meta) != cefSettings(s.last.Meta):
		return false, s.splitAt(f, "a CEF file has one set of settings, and they change")
	case at.Unix()-before.Unix() >= secondsPerDay:
		return false, s.splitAt(f, "CEF lines have no date, and a gap of a day or more ends")
	case offset != offsetBefore:
		return false, refuse("CEF lines have no zone, and the clocks of %s change before %s; use --zone UTC", s.Zone, at.Format(shownLayout))
	}
	s.last = f
	s.pace.add(f.UnixMilli)
	return true, nil
}

// position returns the last that was known at the first sweep, or else the earliest after it, or nil.
func (s *cefSweeps) position() (known *frame.Position, _ error) {
	var c frame.Content
	start, end := s.timeOf(s.first), s.timeOf(s.last).Add(time.Millisecond)
	for _, from := range []time.Time{start.Add(-time.Hour), start.AddDate(0, 0, -1), start.AddDate(0, -1, 0), {}} {
		for f, err := range s.Positions(from, start) {
			if err != nil {
				return nil, err
			} else if c.Decode(f) == nil {
				known = cmp.Or(c.Position, known)
			}
		}
		if known != nil {
			break
		}
	}
	// A fix taken during the sweeps outranks an older one: the station may have been carried there.
	var during *frame.Position
	for f, err := range s.Positions(start, time.Time{}) {
		switch {
		case err != nil:
			return nil, err
		case c.Decode(f) != nil || c.Position == nil:
			continue
		case !s.timeOf(f).Before(end):
			return cmp.Or(during, known, c.Position), nil
		}
		during = cmp.Or(during, c.Position)
		if math.Hypot(c.Position.Latitude-during.Latitude, math.Remainder(c.Position.Longitude-during.Longitude, 360)) > movedDegrees {
			return nil, s.splitAt(f, "a CEF file has one position, and the station has moved")
		}
	}
	return cmp.Or(during, known), nil
}

func (s *cefSweeps) header(position *frame.Position) string {
	var latitude, longitude, scanTime string
	start, meta := s.timeOf(s.first), s.first.Meta
	note := "Task " + cefText(meta.Summary.Task) + ". Times are UTC" + strings.TrimSuffix(start.Format("-07:00"), "+00:00") + "."
	if position != nil {
		latitude, longitude = sexagesimal(position.Latitude, 2, "NS"), sexagesimal(position.Longitude, 3, "EW")
	} else {
		note += " The position is not known."
	}
	if s.pace.sweeps > 1 {
		scanTime = thousands(float64(s.pace.usualMillis()))
	}
	if s.incomplete > 0 {
		note += fmt.Sprintf(" Sweeps left out for missing bins: %d.", s.incomplete)
	}
	return cefField("FileType", "Common Exchange Format V2.0") + cefField("LocationName", cefText(meta.Summary.Station)) +
		cefField("Latitude", latitude) + cefField("Longitude", longitude) +
		cefHeaderOf(meta, start.Format(time.DateOnly), scanTime) + cefField("Note", note) + "\r\n"
}

// cefSettings is equal for sweeps that one header describes.
func cefSettings(meta *frame.Meta) string { return cefHeaderOf(meta, "", "") }

func cefHeaderOf(meta *frame.Meta, date, scanTime string) string {
	s := &meta.Settings
	var starts, stops, antennas, bandwidths, points []string
	for _, segment := range s.Axis() {
		bandwidth := ""
		if hz := cmp.Or(segment.RBWHz, segment.IFBWHz, s.RBWHz, s.IFBWHz); hz > 0 {
			bandwidth = thousands(hz)
		}
		starts, stops = append(starts, thousands(segment.StartHz)), append(stops, thousands(segment.StopHz()))
		antennas = append(antennas, cefText(cmp.Or(segment.Antenna, meta.Summary.Antenna)))
		bandwidths, points = append(bandwidths, bandwidth), append(points, strconv.Itoa(segment.Points))
	}
	detector := cefText(s.Detector)
	if s.MaxHoldSeconds > 0 {
		detector = strings.TrimSpace(fmt.Sprintf("%s max-hold over %v s", detector, s.MaxHoldSeconds))
	}
	header := cefField("FreqStart", starts...) + cefField("FreqStop", stops...) + cefField("AntennaType", antennas...) +
		cefField("FilterBandwidth", bandwidths...) + cefField("LevelUnits", string(s.Unit)) + cefField("Date", date) +
		cefField("DataPoints", points...) + cefField("ScanTime", scanTime) + cefField("Detector", detector)
	if len(points) > 1 {
		header += cefField("Multiscan", "Y")
	}
	return header
}

func cefField(name string, perSegment ...string) string {
	return name + " " + strings.Join(perSegment, ";") + "\r\n"
}

// cefText is ASCII on one line, without the mark that parts segments.
func cefText(text string) string {
	quoted := strconv.QuoteToASCII(strings.NewReplacer(";", ",", `"`, "'").Replace(text))
	return quoted[1 : len(quoted)-1]
}

func thousands(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e3)/1e6, 'f', -1, 64)
}

func sexagesimal(degrees float64, digits int, hemispheres string) string {
	seconds, hemisphere := int(math.Round(math.Abs(degrees)*3600)), hemispheres[0]
	if degrees < 0 {
		hemisphere = hemispheres[1]
	}
	return fmt.Sprintf("%0*d.%02d.%02d%c", digits, seconds/3600, seconds/60%60, seconds%60, hemisphere)
}

func appendCEFLine(dst []byte, at time.Time, values []int16, axis []frame.Segment) []byte {
	dst = at.AppendFormat(dst, time.TimeOnly)
	for i, segment := range axis {
		if i > 0 {
			dst = append(dst, "; "...)
		}
		dst = appendDecimals(dst, values[:segment.Points], 0, "")
		values = values[segment.Points:]
	}
	return append(dst, "\r\n"...)
}
