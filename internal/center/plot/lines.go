package plot

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"strings"
	"time"

	"golang.org/x/image/vector"
)

const (
	lineWidth, dotWidth = 1.5, 5
	legendLineHeight    = 22
	// maxLegendLines leaves most of the picture to the data.
	maxLegendLines = 6
)

// palette stays distinct for colour-blind readers.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x22, 0x88, 0xff}, {0x77, 0x77, 0x77, 0xff},
	{0x88, 0x22, 0x55, 0xff}, {0x99, 0x99, 0x33, 0xff},
}

// Lines is a line chart.
type Lines struct {
	Title, Subtitle, XLabel, YLabel string
	// XIsTime takes X as Unix seconds, shown in Zone (nil is UTC). The zone's name
	// and the first date are added to XLabel.
	XIsTime bool
	Zone    *time.Location
	// YMin and YMax are automatic if both are 0.
	YMin, YMax float64
	// The first of the Series is drawn on top.
	Series []Series
}

// Series is one line. A NaN breaks it, and a point between two breaks is a dot.
type Series struct {
	Name string
	X, Y []float64
}

// Chart writes the lines as a PNG.
func Chart(w io.Writer, l Lines) error {
	var xs, ys extent
	for _, s := range l.Series {
		if len(s.X) != len(s.Y) {
			return fmt.Errorf("the series %q has %d values for %d places", s.Name, len(s.Y), len(s.X))
		}
		for i := range s.X {
			xs.add(s.X[i])
			ys.add(s.Y[i])
		}
	}
	c, err := newCanvas(l.Title, l.Subtitle)
	if err != nil {
		return err
	}
	c.area = image.Rect(marginLeft, marginTop, width-marginLeft/2, height-marginBottom)
	if l.Subtitle == "" {
		c.area.Min.Y -= legendLineHeight
	}
	c.drawLegend(l.Series)
	low, high := xs.ends()
	x := numberAxis(l.XLabel, low, high, c.area.Min.X, c.area.Max.X-1)
	if l.XIsTime && xs.known {
		x = timeAxis(l.XLabel, low, high, x.first, x.last, l.Zone)
	}
	if low, high = ys.rounded(); l.YMin < l.YMax {
		low, high = l.YMin, l.YMax
	}
	y := numberAxis(l.YLabel, low, high, c.area.Max.Y-1, c.area.Min.Y)
	if !ys.known {
		x.ticks = nil
	}
	c.drawAxes(x, y)
	if !ys.known {
		c.heading.draw(c, "No data", width/2, height/2, alignCentre, paleInk)
	}
	for i := len(l.Series) - 1; i >= 0; i-- {
		c.drawSeries(l.Series[i], x, y, palette[i%len(palette)])
	}
	return c.encode(w)
}

// drawLegend takes its room from the top of the area.
func (c *canvas) drawLegend(series []Series) {
	const swatch, spacing, widest, roomForMore = 26, 24, 420, 110
	x, lines := c.area.Min.X, 1
	for i, s := range series {
		name := c.body.fit(s.Name, widest)
		if strings.Contains(name, omitted) { // names that differ only in what is omitted
			name = fmt.Sprintf("%d: %s", i+1, name)
		}
		end := x + swatch + c.body.width(name)
		if lines == maxLegendLines && end > c.area.Max.X-roomForMore {
			c.body.draw(c, fmt.Sprintf("and %d more", len(series)-i), x, c.area.Min.Y+8, alignLeft, paleInk)
			break
		} else if end > c.area.Max.X {
			x, lines = c.area.Min.X, lines+1
			c.area.Min.Y += legendLineHeight
		}
		c.fill(image.Rect(x, c.area.Min.Y+1, x+swatch-6, c.area.Min.Y+5), palette[i%len(palette)])
		c.body.draw(c, name, x+swatch, c.area.Min.Y+8, alignLeft, ink)
		x += swatch + c.body.width(name) + spacing
	}
	c.area.Min.Y += legendLineHeight
}

func (c *canvas) drawSeries(s Series, x, y axis, in color.Color) {
	pen := vector.NewRasterizer(width, height)
	known := func(i int) bool { return i >= 0 && i < len(s.X) && finite(s.X[i]) && finite(s.Y[i]) }
	place := func(i int) (float64, float64) {
		return x.pixel(s.X[i]) + 0.5, y.pixel(min(max(s.Y[i], y.low), y.high)) + 0.5
	}
	for i := range s.X {
		if !known(i) {
			continue
		}
		x1, y1 := place(i)
		if known(i - 1) {
			x0, y0 := place(i - 1)
			stroke(pen, x0, y0, x1, y1, lineWidth)
		} else if !known(i + 1) {
			stroke(pen, x1, y1, x1, y1, dotWidth)
		}
	}
	pen.Draw(c.RGBA, c.Rect, image.NewUniform(in), image.Point{})
}

// stroke adds a line with square ends. All wind the same way, so overlaps do not cancel.
func stroke(pen *vector.Rasterizer, x0, y0, x1, y1, thickness float64) {
	dy, dx := math.Sincos(math.Atan2(y1-y0, x1-x0))
	dx, dy = dx*thickness/2, dy*thickness/2
	pen.MoveTo(float32(x0-dx+dy), float32(y0-dy-dx))
	pen.LineTo(float32(x1+dx+dy), float32(y1+dy-dx))
	pen.LineTo(float32(x1+dx-dy), float32(y1+dy+dx))
	pen.LineTo(float32(x0-dx-dy), float32(y0-dy+dx))
	pen.ClosePath()
}
