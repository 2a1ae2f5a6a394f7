// Package grid fits levels to the pixels of a picture, for the pages of both programs.
package grid

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// MaxSide is above the pixels of any screen.
	MaxSide = 4096
	// listedShare of the width is given to a listed frequency, which has no step.
	listedShare = 0.01
	// leastWidthHz gives a lone frequency an axis.
	leastWidthHz = 1000
)

// Grid is values over time and frequency, for a picture. A cell holds the highest of all that
// falls into it, so that a short or narrow signal stays visible however far one zooms out.
type Grid struct {
	// From and To are the edges of the rows, and MinHz and MaxHz those of the columns.
	From    time.Time  `json:"from"`
	To      time.Time  `json:"to"`
	MinHz   float64    `json:"min_hz"`
	MaxHz   float64    `json:"max_hz"`
	Rows    int        `json:"rows"`
	Columns int        `json:"columns"`
	Unit    frame.Unit `json:"unit"`
	// Values are hundredths, or levels.Missing, row after row. There are none if nothing matches.
	Values Hundredths `json:"values"`
	// OtherUnit counts what was left out, since its levels are in another unit.
	OtherUnit int `json:"other_unit,omitempty"`
	// ListedHz is set if the axis is a list of frequencies, which are drawn wider than they are.
	ListedHz []float64 `json:"listed_hz,omitempty"`
}

// Hundredths are little-endian int16 in base 64, a third of the size of numbers in JSON.
type Hundredths []int16

// MarshalText implements encoding.TextMarshaler, whose text encoding/json need not parse again.
func (h Hundredths) MarshalText() ([]byte, error) {
	bytes, err := binary.Append(nil, binary.LittleEndian, []int16(h))
	return base64.StdEncoding.AppendEncode(nil, bytes), err
}

// Row shares the memory of Values.
func (g *Grid) Row(i int) []int16 { return g.Values[i*g.Columns:][:g.Columns] }

// LayOut fits the columns to the first axis. Where there is room, each is exactly one bin. A limit of 0 is none.
func (g *Grid) LayOut(axis []frame.Segment, minHz, maxHz float64, columns int) {
	low, high, margin := math.Inf(1), math.Inf(-1), 0.0
	for _, segment := range axis {
		low, high = min(low, segment.StartHz, segment.StopHz()), max(high, segment.StartHz, segment.StopHz())
		margin = max(margin, math.Abs(segment.StepHz)/2)
	}
	if g.ListedHz = nil; margin == 0 {
		for _, listed := range axis {
			g.ListedHz = append(g.ListedHz, listed.StartHz)
		}
		margin = max((high-low)*listedShare, leastWidthHz/2)
	}
	g.MinHz, g.MaxHz, g.Columns = low-margin, high+margin, columns
	if minHz != 0 {
		g.MinHz = minHz
	}
	if maxHz != 0 {
		g.MaxHz = maxHz
	}
	g.MaxHz = max(g.MaxHz, g.MinHz+1)
	if only := axis[0]; len(axis) == 1 && only.StepHz > 0 {
		const slack = 1e-6 // keeps an edge that is given back from gaining a bin
		first := math.Floor((g.MinHz-only.StartHz)/only.StepHz + 0.5 + slack)
		if bins := max(1, math.Ceil((g.MaxHz-only.StartHz)/only.StepHz+0.5-slack)-first); bins <= float64(columns) {
			g.MinHz, g.Columns = only.StartHz+(first-0.5)*only.StepHz, int(bins)
			g.MaxHz = g.MinHz + bins*only.StepHz
		}
	} else if low == high && g.MinHz <= low && low <= g.MaxHz {
		g.Columns = 1
	}
	g.Values = slices.Repeat([]int16{levels.Missing}, g.Rows*g.Columns)
}

// Stretch is some bins in a row that all fall into the same columns.
type Stretch struct{ fromBin, toBin, fromColumn, toColumn int }

// Stretches says where an axis falls. Each bin within the range gets a column at least.
func (g *Grid) Stretches(axis []frame.Segment) (all []Stretch) {
	columnHz, bin := (g.MaxHz-g.MinHz)/float64(g.Columns), 0
	for i, segment := range axis {
		below := math.Abs(segment.StepHz) / columnHz / 2
		above := below
		if segment.StepHz == 0 {
			below, above = g.roomOfListed(axis, i)
		}
		for n := range segment.Points {
			centre := (segment.StartHz + float64(n)*segment.StepHz - g.MinHz) / columnHz
			from, to := math.Round(centre-below), math.Round(centre+above)
			if segment.StepHz == 0 {
				from, to = min(from, math.Floor(centre)), max(to, math.Floor(centre)+1)
			} else if to <= from {
				from, to = math.Floor(centre), math.Floor(centre)+1
			}
			if from, to = max(from, 0), min(to, float64(g.Columns)); from < to {
				if last := len(all) - 1; last >= 0 && all[last] == (Stretch{all[last].fromBin, bin + n, int(from), int(to)}) {
					all[last].toBin++
				} else {
					all = append(all, Stretch{bin + n, bin + n + 1, int(from), int(to)})
				}
			}
		}
		bin += segment.Points
	}
	return all
}

// roomOfListed is in columns. It ends halfway to a neighbour, whose level would else be hidden.
func (g *Grid) roomOfListed(axis []frame.Segment, i int) (below, above float64) {
	width := g.MaxHz - g.MinHz
	below, above = listedShare*width, listedShare*width
	if i > 0 {
		below = min(below, math.Abs(axis[i].StartHz-axis[i-1].StopHz()))
	}
	if i+1 < len(axis) {
		above = min(above, math.Abs(axis[i+1].StartHz-axis[i].StartHz))
	}
	return below / 2 / width * float64(g.Columns), above / 2 / width * float64(g.Columns)
}

// Raise lifts a row to some values. It relies on levels.Missing being below every value.
func Raise(row []int16, where []Stretch, values []int16) {
	for _, s := range where {
		peak := slices.Max(values[s.fromBin:s.toBin])
		for column := s.fromColumn; column < s.toColumn; column++ {
			row[column] = max(row[column], peak)
		}
	}
}

// RowsOf returns the rows that a time, with both its ends, reaches into.
func (g *Grid) RowsOf(firstMilli, lastMilli int64) (from, to int) {
	start, length := g.From.UnixMilli(), g.To.UnixMilli()-g.From.UnixMilli()
	if lastMilli < start || firstMilli >= start+length {
		return 0, 0
	}
	at := func(milli int64) int { return int(min(max(milli-start, 0), length-1) * int64(g.Rows) / length) }
	return at(firstMilli), at(lastMilli) + 1
}

// AxisOf also gives a fixed frequency an axis, of one point.
func AxisOf(s *frame.Settings) []frame.Segment {
	if s.Points == 0 {
		return []frame.Segment{{StartHz: s.FrequencyHz, Points: 1}}
	}
	return s.Axis()
}
