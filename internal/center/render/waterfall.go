package render

import (
	"cmp"
	"io"
	"math"
	"slices"
	"time"

	"rfgate/internal/center/plot"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// maxStrips keeps a strip thinner than half a pixel, and a waterfall within 5 MB.
	maxStrips = 4 * plot.HeatRows
	// gapFactor times the usual interval is above jitter, and below one lost sweep.
	gapFactor = 1.8
	// listedColumns is the width of a single listed frequency, which has no step.
	listedColumns = 9
)

// strip is the highest levels of some sweeps in a row, by the pixel.
type strip struct {
	first, last int64
	peaks       [plot.HeatColumns]int16
}

// waterfall merges strips as sweeps come, since it cannot know how many will.
type waterfall struct {
	picture
	leftHz, rightHz float64
	// columns has the pixels that each bin covers.
	columns     []struct{ from, to int }
	strips      []strip
	stripMillis int64
}

func writeWaterfall(w io.Writer, e Export) error {
	f := waterfall{picture: picture{Export: e}, stripMillis: 1}
	if err := f.read(f.add); err != nil {
		return err
	}
	const loneSweepMillis = 1000
	usual := cmp.Or(int64(f.last.Meta.Settings.MaxHoldSeconds*1000), f.pace.usualMillis(), loneSweepMillis)
	from, to := f.first.UnixMilli, f.last.UnixMilli+usual
	scale, label := f.frequencyScale()
	return plot.HeatMap(w, plot.Heat{
		Title: f.title(), Subtitle: f.subtitle(), XLabel: label, ValueLabel: f.levelLabel(), Left: f.leftHz / scale, Right: f.rightHz / scale,
		From: time.UnixMilli(from), To: time.UnixMilli(to), Zone: e.Zone, Values: f.pixels(from, to, usual),
	})
}

func (w *waterfall) layOut(s *frame.Settings) {
	const leastMarginHz = 1
	low, high := rangeOf(s)
	margin := 0.0
	for _, segment := range s.Axis() {
		margin = max(margin, cmp.Or(math.Abs(segment.StepHz)/2, (high-low)*listedColumns/plot.HeatColumns, leastMarginHz))
	}
	w.leftHz, w.rightHz = low-margin, high+margin
	columnHz := (w.rightHz - w.leftHz) / plot.HeatColumns
	for _, segment := range s.Axis() {
		half := cmp.Or(math.Abs(segment.StepHz)/columnHz, listedColumns) / 2
		for n := range segment.Points {
			centre := (binHz(segment, n) - w.leftHz) / columnHz
			from, to := pixelsBetween(centre-half, centre+half, plot.HeatColumns)
			w.columns = append(w.columns, struct{ from, to int }{from, to})
		}
	}
}

// pixelsBetween returns at least one pixel, so that nothing is too thin to be seen.
func pixelsBetween(start, end float64, pixels int) (from, to int) {
	const slack = 1e-6 // so that neighbours round their shared edge alike
	from = min(max(int(start+slack), 0), pixels-1)
	return from, min(max(int(end+slack), from+1), pixels)
}

func (w *waterfall) add(f frame.Frame, values []int16) {
	if w.columns == nil {
		w.layOut(&f.Meta.Settings)
	}
	for len(w.strips) == maxStrips {
		w.coarsen()
	}
	if len(w.strips) == 0 || !w.sameStrip(w.strips[len(w.strips)-1].first, f.UnixMilli) {
		w.strips = append(w.strips, strip{first: f.UnixMilli, peaks: noPeaks})
	}
	s := &w.strips[len(w.strips)-1]
	s.last = f.UnixMilli
	for bin, value := range values {
		for x := w.columns[bin].from; x < w.columns[bin].to; x++ {
			s.peaks[x] = max(s.peaks[x], value)
		}
	}
}

var noPeaks = [plot.HeatColumns]int16(slices.Repeat([]int16{levels.Missing}, plot.HeatColumns))

func (w *waterfall) sameStrip(a, b int64) bool {
	return (a-w.first.UnixMilli)/w.stripMillis == (b-w.first.UnixMilli)/w.stripMillis
}

// coarsen doubles the time that a strip may hold.
func (w *waterfall) coarsen() {
	w.stripMillis *= 2
	kept := w.strips[:1]
	for i := 1; i < len(w.strips); i++ {
		if into, next := &kept[len(kept)-1], &w.strips[i]; w.sameStrip(into.first, next.first) {
			into.last = next.last
			raise(&into.peaks, &next.peaks)
		} else {
			kept = append(kept, *next)
		}
	}
	w.strips = kept
}

// raise relies on levels.Missing being below every level.
func raise(peaks, by *[plot.HeatColumns]int16) {
	for x, value := range by {
		peaks[x] = max(peaks[x], value)
	}
}

// pixels draws each strip down to the next, unless there is a gap between them.
func (w *waterfall) pixels(fromMilli, toMilli, usualMillis int64) *[plot.HeatRows][plot.HeatColumns]float32 {
	rows := slices.Repeat([][plot.HeatColumns]int16{noPeaks}, plot.HeatRows)
	rowOf := func(unixMilli int64) float64 {
		return float64(unixMilli-fromMilli) / float64(toMilli-fromMilli) * plot.HeatRows
	}
	for i := range w.strips {
		s := &w.strips[i]
		end := s.last + usualMillis
		if i+1 < len(w.strips) && float64(w.strips[i+1].first-s.last) <= gapFactor*float64(usualMillis) {
			end = w.strips[i+1].first
		}
		for y, to := pixelsBetween(rowOf(s.first), rowOf(end), plot.HeatRows); y < to; y++ {
			raise(&rows[y], &s.peaks)
		}
	}
	pixels := new([plot.HeatRows][plot.HeatColumns]float32)
	for y := range rows {
		for x, value := range &rows[y] {
			pixels[y][x] = float32(fromHundredths(value, 0))
		}
	}
	return pixels
}
