package power

import (
	"errors"
	"fmt"
	"math"
	"time"

	"rfgate/drivers/source/text"
	"rfgate/internal/frame/levels"
)

// The programs that a line shows beyond doubt. Any other line is laid out as soapy_power's.
const (
	rtlPower    = "rtl_power"
	hackrfSweep = "hackrf_sweep"
)

const (
	// hackrfSpanHz is the width of each of hackrf_sweep's lines, a quarter of its FFT.
	hackrfSpanHz = 5e6
	// hackrfPause is far above the time between two of its lines within a run.
	hackrfPause = 10 * time.Second
	// stepSlackHz is the rounding of a step with two decimals, and spanSlackHz that of two whole edges.
	stepSlackHz, spanSlackHz = 0.00501, 2
	// croppedBins is how many more bins than its span holds rtl_power may print when it crops.
	croppedBins = 2
)

// hop is one line.
type hop struct {
	line int
	// digits are those of the clock, as if it showed UTC, and utc says that it does.
	digits  time.Time
	utc     bool
	program string
	// lowHz names the hop within a sweep, and firstHz is where its first bin lies.
	lowHz, firstHz, stepHz float64
	levels                 []int16
}

// alike says whether two hops can be of one run.
func (h *hop) alike(bins int, stepHz float64) bool {
	return len(h.levels) == bins && math.Abs(h.stepHz-stepHz) <= stepSlackHz
}

// apartFrom says whether its time alone shows that the hop is not of the same sweep as the one before.
func (h *hop) apartFrom(before time.Time) bool {
	return h.program == rtlPower && !h.digits.Equal(before) || h.program == hackrfSweep && h.digits.Sub(before).Abs() > hackrfPause
}

type parser struct {
	dates text.Dates
	hop   hop
	// doubled is the span and step of the last line that was rtl_power's.
	doubled [2]float64
}

// parse returns a hop that holds until the next call.
func (p *parser) parse(lines *text.Lines) (*hop, error) {
	err := p.fill(lines)
	if _, unclear := errors.AsType[text.Unclear](err); err != nil && lines.Open && (!unclear || !looksLikeHop(lines.Text)) {
		err = text.ErrOpenLine
	}
	return &p.hop, err
}

func (p *parser) fill(lines *text.Lines) error {
	h, f := &p.hop, text.Split(lines.Text)
	day, err := p.dates.Parse(f.Next())
	if err != nil {
		return err
	}
	clock, err := text.TimeOfDay(f.Next())
	if err != nil {
		return err
	}
	*h = hop{line: lines.Number, digits: day.Add(clock), levels: h.levels[:0]}
	var hz [3]float64
	floats := true
	for i := range hz {
		field := f.Next()
		if hz[i], err = text.Hertz(field, 0); err != nil {
			return err
		}
		floats = floats && text.Decimals(field) > 0
	}
	samples, ok := text.Number(f.Next())
	if !ok || !f.More() {
		return errors.New("it lacks a sample count and levels after the step")
	}
	values, long := f, false
	for f.More() {
		if len(h.levels) > levels.MaxPoints {
			return fmt.Errorf("it has more levels than the limit of %d; record with wider bins", levels.MaxPoints)
		}
		field := f.Next()
		level, err := text.Level(field)
		if err != nil {
			return err
		}
		h.levels, long = append(h.levels, level), long || floats && text.Decimals(field) > 2
	}
	if err := p.place(hz[0], hz[1], hz[2], samples); err != nil {
		return err
	} else if lines.Open && h.program != rtlPower && !values.EndsWhole() {
		return text.ErrOpenLine
	}
	// Only soapy_power writes its edges as floats and its levels in full.
	h.utc = long && h.program == ""
	return nil
}

// place tells the program from how the levels fill the span, and so where the bins lie.
func (p *parser) place(low, high, step, samples float64) error {
	h, span, n := &p.hop, high-low, len(p.hop.levels)
	fits := func(bins int) bool {
		return bins > 0 && span > 0 && step > 0 && math.Abs(span-step*float64(bins)) <= stepSlackHz*float64(bins)+spanSlackHz
	}
	// The span gives the step more exactly than two decimals do.
	exact := func(bins int) float64 {
		if fine := span / float64(bins); math.Abs(fine-step) <= stepSlackHz {
			return fine
		}
		return step
	}
	h.lowHz = low
	if bins := n - 1; bins > 0 && (bins == 1 || bins%2 == 0) && h.levels[bins] == h.levels[bins-1] {
		for spanned := bins; spanned >= bins-croppedBins; spanned-- {
			if fits(spanned) {
				// Bin bins/2 is the tuned frequency, in the middle of the span. So is a lone bin.
				h.program, h.levels, h.stepHz = rtlPower, h.levels[:bins], exact(spanned)
				h.firstHz = low + span/2 - float64(bins/2)*h.stepHz
				p.doubled = [2]float64{span, step}
				return nil
			}
		}
	}
	if !fits(n) || p.doubled == [2]float64{span, step} {
		return fmt.Errorf("its %d levels do not fit %.0f to %.0f Hz in steps of %.2f Hz; the line is cut short or garbled", n, low, high, step)
	}
	h.firstHz, h.stepHz = low, exact(n)
	if span == hackrfSpanHz && samples == float64(4*n) {
		h.program = hackrfSweep
	}
	if h.program == hackrfSweep || n == 1 {
		h.firstHz += h.stepHz / 2
	}
	return nil
}
