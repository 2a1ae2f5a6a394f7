// Package query answers questions about stations from their statistics, on any store.
// Answers are handed over a line at a time, oldest first. docs/queries.md describes them.
package query

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strconv"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// maxFiguresInHand bounds the bins, channels and histograms that are being summed at
// once, at about 100 bytes each. It has room for 100 stations of 20,000 bins.
const maxFiguresInHand = 1 << 21

// Mistake is an error that the one who asked can mend.
type Mistake string

func (m Mistake) Error() string { return string(m) }

const errTooMuch Mistake = "too many frequencies and settings are summed at once; choose fewer stations, one task, or a shorter period"

// Engine is safe for concurrent use.
type Engine struct{ archive *archive.Archive }

// New answers from an archive.
func New(a *archive.Archive) Engine { return Engine{a} }

// Selection says what is asked about. A zero field, but for Stations, matches everything.
type Selection struct {
	Stations []string
	Task     string
	// From is included and To is not. Statistics that they cut through count whole.
	From, To time.Time
	// MinHz and MaxHz are both included.
	MinHz, MaxHz float64
	// Zone is that of hours and days, and of the answer's times. Nil is UTC.
	Zone *time.Location
}

func (s Selection) maxHz() float64 {
	if s.MaxHz == 0 {
		return math.Inf(1)
	}
	return s.MaxHz
}

func (s Selection) includes(hz float64) bool { return s.MinHz <= hz && hz <= s.maxHz() }

func (s Selection) local(t time.Time) time.Time {
	if s.Zone == nil {
		return t.UTC()
	}
	return t.In(s.Zone)
}

func (s Selection) at(unixMilli int64) time.Time { return s.local(time.UnixMilli(unixMilli)) }

// widened moves the times outward to whole steps of UTC.
func (s Selection) widened(step time.Duration) Selection {
	if s.From = s.From.Truncate(step); !s.To.IsZero() {
		s.To = s.To.Add(step - 1).Truncate(step)
	}
	return s
}

func (s Selection) overlaps(first, last time.Time) bool {
	return !last.Before(s.From) && (s.To.IsZero() || first.Before(s.To))
}

func (e Engine) frames(ctx context.Context, s Selection, dataType frame.DataType) iter.Seq2[frame.Frame, error] {
	q := archive.Query{Task: s.Task, Types: []frame.DataType{dataType}, From: s.From, To: s.To, SideBySide: len(s.Stations)}
	return e.archive.FramesOfStations(ctx, s.Stations, q)
}

// each stops at the first error, of the frames or of use.
func each(frames iter.Seq2[frame.Frame, error], use func(frame.Frame) error) error {
	for f, err := range frames {
		if err == nil {
			err = use(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unreadable(f frame.Frame, err error) error {
	return fmt.Errorf("frame %s of station %s, at %s: %w", f.ID, f.Meta.Summary.Station, time.UnixMilli(f.UnixMilli).UTC().Format(time.RFC3339), err)
}

// Number is NaN, and null in JSON, where nothing was observed.
type Number float64

var unknown = Number(math.NaN())

// Known reports whether there is a figure.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return n.append(nil), nil }

func (n Number) append(dst []byte) []byte {
	if !n.Known() {
		return append(dst, "null"...)
	}
	// Most are whole hundredths, which print far quicker as integers. Below this many, the digits are the same.
	const mostHundredths = 1e15
	rounded := math.Floor(float64(n)*100 + 0.5)
	if math.Signbit(float64(n)) && n > -1 || math.Abs(rounded) >= mostHundredths || rounded/100 != float64(n) {
		return strconv.AppendFloat(dst, float64(n), 'f', -1, 64)
	}
	dst = strconv.AppendInt(dst, int64(rounded)/100, 10)
	switch part := byte(int64(math.Abs(rounded)) % 100); {
	case part%10 != 0:
		return append(dst, '.', '0'+part/10, '0'+part%10)
	case part != 0:
		return append(dst, '.', '0'+part/10)
	}
	return dst
}

// share keeps one busy sample in a thousand million apart from none.
func share(v float64) Number { return Number(math.Round(v*1e9) / 1e9) }

func decibels(v float64) Number { return Number(math.Round(v*100) / 100) }

func observedShare(millis int64, from, to time.Time) Number {
	return share(min(1, float64(millis)/float64(to.UnixMilli()-from.UnixMilli())))
}

// interval is Wilson's at 95%, which stays within 0 and 1 and is not empty at either.
func interval(p float64, samples int64) [2]Number {
	const z = 1.96
	k := z * z / float64(samples)
	middle, half := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return [2]Number{share(max(0, middle-half)), share(min(1, middle+half))}
}

// Rule says how levels were judged.
type Rule struct {
	Unit frame.Unit `json:"unit"`
	// ThresholdDB is the mean of the thresholds that samples were compared with.
	ThresholdDB   Number `json:"threshold_db"`
	ThresholdRule string `json:"threshold_rule"`
}

func ruleOf(meta *frame.Meta, t stats.Threshold, f stats.Figure) Rule {
	name := t.Rule.String()
	if t.Rule == stats.Textbook && t.MarginDB != 0 {
		name += fmt.Sprintf(" + %g dB", t.MarginDB)
	}
	return Rule{meta.Settings.Unit, decibels(f.ThresholdDB()), name}
}

// likeness is equal for rows whose bins, wherever they lie, were measured and judged alike.
func likeness(o *stats.Occupancy) string {
	s := &o.Meta.Settings
	return fmt.Sprintf("%q %q %q %g %g %g %v", s.Unit, s.Detector, s.Polarization, s.RBWHz, s.IFBWHz, s.StepHz, o.Threshold)
}
