package stats

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const rowVersion = 1

var errDamaged = errors.New("the statistics are damaged")

func (p *period) header() []byte {
	dst := []byte{rowVersion}
	for _, v := range []int64{p.First - p.Start, p.Last - p.First, p.Sweeps} {
		dst = binary.AppendUvarint(dst, uint64(v))
	}
	return dst
}

// Span is the sweeps behind a row, or a sum of rows.
type Span struct {
	Meta *frame.Meta
	// Start is that of the earliest period, and First and Last are times of sweeps, in Unix ms.
	Start, First, Last int64
	Sweeps             int64
	// Clock is the worst of the sweeps'.
	Clock frame.Clock
}

func (s *Span) add(other Span) {
	if s.Meta == nil {
		*s = other
		return
	}
	s.Start, s.First, s.Last = min(s.Start, other.Start), min(s.First, other.First), max(s.Last, other.Last)
	s.Sweeps, s.Clock = s.Sweeps+other.Sweeps, worse(s.Clock, other.Clock)
}

// openRow reads a row's header, and returns a reader of the rest.
func openRow(f frame.Frame, want frame.DataType) (Span, *reader) {
	if f.Type != want || f.Meta == nil {
		return Span{}, &reader{err: fmt.Errorf("the frame has nDataType %d, not %d", f.Type, want)}
	}
	var content frame.Content
	if err := content.Decode(f); err != nil {
		return Span{}, &reader{err: err}
	}
	return openDecoded(f, &content)
}

func openDecoded(f frame.Frame, content *frame.Content) (Span, *reader) {
	r := &reader{rest: content.Statistics}
	if version := r.number(math.MaxInt8); version > rowVersion {
		return Span{}, &reader{err: fmt.Errorf("%w: statistics of version %d", frame.ErrVersion, version)}
	}
	s := Span{Meta: f.Meta, Start: f.UnixMilli, Clock: content.Clock}
	s.First = s.Start + r.number(dayMillis)
	s.Last = s.First + r.number(dayMillis)
	s.Sweeps = r.number(math.MaxInt32)
	r.require(s.Sweeps > 0 && f.Meta.Settings.Points > 0)
	return s, r
}

// SpanOf returns the sweeps behind a row of any kind.
func SpanOf(f frame.Frame) (Span, error) {
	span, r := openRow(f, f.Type)
	return span, r.err
}

// SpanIn is SpanOf for a caller that has decoded the row's content already.
func SpanIn(f frame.Frame, content *frame.Content) (Span, error) {
	span, r := openDecoded(f, content)
	return span, r.err
}

// Method is how a row's figures were made.
type Method struct {
	Threshold Threshold
	// PerBin means that there was no plan. Otherwise Plan names it.
	PerBin bool
	Plan   string
	Rule   ChannelRule
}

func appendMethod(t Threshold, plan Plan, set *channelSet) []byte {
	var parameter float64
	switch t.Rule {
	case Fixed:
		parameter = t.LevelDB
	case Textbook:
		parameter = cmp.Or(t.MarginDB, defaultMarginDB)
	}
	dst := binary.AppendVarint([]byte{byte(t.Rule)}, int64(levels.FromDB(parameter)))
	if plan.PerBin() {
		return dst
	}
	dst = appendSized(append(dst, byte(plan.Rule)), []byte(plan.Name))
	dst = binary.AppendUvarint(dst, uint64(len(set.channels)))
	var spacings, widths, lengths []int64
	var names []byte
	var previous int64
	for _, c := range set.channels {
		millihertz := int64(math.Round(c.FrequencyHz * 1000))
		spacings, previous = append(spacings, millihertz-previous), millihertz
		widths = append(widths, int64(math.Round(c.WidthHz*1000)))
		lengths, names = append(lengths, int64(len(c.Name))), append(names, c.Name...)
	}
	return append(appendColumn(appendColumn(appendColumn(dst, spacings), widths), lengths), names...)
}

func readMethod(coded []byte) (m Method, channels []Channel, err error) {
	r := reader{rest: coded}
	m.Threshold.Rule = ThresholdRule(r.number(int64(Textbook)))
	switch parameter := float64(r.signed()) / 100; m.Threshold.Rule {
	case Fixed:
		m.Threshold.LevelDB = parameter
	case Textbook:
		m.Threshold.MarginDB = parameter
	}
	if m.PerBin = len(r.rest) == 0; m.PerBin {
		return m, nil, r.err
	}
	m.Rule = ChannelRule(r.number(int64(Power)))
	m.Plan = string(r.sized())
	channels = make([]Channel, r.number(MaxChannels))
	spacings, widths, lengths := r.column(nil, len(channels)), r.column(nil, len(channels)), r.column(nil, len(channels))
	var millihertz int64
	for i := range channels {
		millihertz += spacings[i]
		channels[i] = Channel{string(r.take(lengths[i])), float64(millihertz) / 1000, float64(widths[i]) / 1000}
	}
	return m, channels, r.err
}

func appendSized(dst, body []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(body))), body...)
}

// appendColumn writes each number's difference from the one before. A difference
// of 0 is followed by how many more of them there are.
func appendColumn(dst []byte, values []int64) []byte {
	var previous int64
	for i := 0; i < len(values); i++ {
		dst = binary.AppendVarint(dst, values[i]-previous)
		if values[i] == previous {
			first := i
			for i+1 < len(values) && values[i+1] == previous {
				i++
			}
			dst = binary.AppendUvarint(dst, uint64(i-first))
		}
		previous = values[i]
	}
	return dst
}

// reader reads fields, and zeros after the first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) require(good bool) {
	if !good && r.err == nil {
		r.rest, r.err = nil, errDamaged
	}
}

func (r *reader) number(limit int64) int64 {
	v, n := binary.Uvarint(r.rest)
	if r.require(n > 0 && v <= uint64(limit)); r.err != nil {
		return 0
	}
	r.rest = r.rest[n:]
	return int64(v)
}

func (r *reader) signed() int64 {
	v, n := binary.Varint(r.rest)
	r.require(n > 0)
	r.rest = r.rest[max(n, 0):]
	return v
}

func (r *reader) take(n int64) (taken []byte) {
	if r.require(uint64(n) <= uint64(len(r.rest))); r.err == nil {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

func (r *reader) sized() []byte { return r.take(r.number(frame.MaxDataBytes)) }

func (r *reader) column(dst []int64, length int) []int64 {
	dst = slices.Grow(dst[:0], length)[:length]
	var value int64
	for rest := dst; len(rest) > 0 && r.err == nil; {
		difference, run := r.signed(), 1
		if value += difference; difference == 0 {
			run += int(r.number(int64(len(rest) - 1)))
		}
		if value == 0 { // most columns are long runs of it
			clear(rest[:run])
		} else {
			for i := range rest[:run] {
				rest[i] = value
			}
		}
		rest = rest[run:]
	}
	return dst
}
