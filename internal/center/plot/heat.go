package plot

import (
	"image"
	"image/color"
	"io"
	"slices"
	"time"
)

// HeatColumns and HeatRows are the pixels of a heat map's data.
const (
	HeatColumns = 1040
	HeatRows    = height - marginTop - marginBottom
)

// heatLeft has room for labels with seconds.
const heatLeft = marginLeft + 22

// Heat is a map of values over X and time, which runs downwards.
type Heat struct {
	Title, Subtitle, XLabel, ValueLabel string
	// Left and Right are X at the edges.
	Left, Right float64
	From, To    time.Time
	Zone        *time.Location
	// Values has one for each pixel. NaN is hatched, as not measured.
	Values *[HeatRows][HeatColumns]float32
}

// ramp rises evenly in lightness, so it survives printing in grey.
var ramp = [][3]float64{{13, 8, 60}, {62, 44, 130}, {44, 110, 142}, {34, 164, 133}, {128, 208, 78}, {253, 231, 37}}

func shade(share float64) color.RGBA {
	at := min(max(share, 0), 1) * float64(len(ramp)-1)
	below := min(int(at), len(ramp)-2)
	mix := func(i int) uint8 {
		return uint8(ramp[below][i] + (at-float64(below))*(ramp[below+1][i]-ramp[below][i]))
	}
	return color.RGBA{mix(0), mix(1), mix(2), 0xff}
}

func hatching(x, y int) color.RGBA {
	if (x+y)%8 == 0 {
		return color.RGBA{0xc4, 0xc4, 0xc4, 0xff}
	}
	return color.RGBA{0xee, 0xee, 0xee, 0xff}
}

// HeatMap writes the map as a PNG, with its colour scale.
func HeatMap(w io.Writer, h Heat) error {
	c, err := newCanvas(h.Title, h.Subtitle)
	if err != nil {
		return err
	}
	c.area = image.Rect(heatLeft, marginTop, heatLeft+HeatColumns, marginTop+HeatRows)
	seconds := func(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
	c.drawAxes(numberAxis(h.XLabel, h.Left, h.Right, c.area.Min.X, c.area.Max.X),
		timeAxis("", seconds(h.From), seconds(h.To), c.area.Min.Y, c.area.Max.Y, h.Zone))
	low, high := h.scale()
	for y := range h.Values {
		for x, value := range &h.Values[y] {
			pixel := hatching(x, y)
			if finite(float64(value)) {
				pixel = shade((float64(value) - low) / (high - low))
			}
			c.SetRGBA(c.area.Min.X+x, c.area.Min.Y+y, pixel)
		}
	}
	c.drawScale(numberAxis(h.ValueLabel, low, high, c.area.Max.Y-1, c.area.Min.Y))
	return c.encode(w)
}

// scale leaves out the lowest hundredth, so that deep fades do not use up the colours.
func (h Heat) scale() (low, high float64) {
	values := make([]float32, 0, HeatRows*HeatColumns)
	for y := range h.Values {
		for _, value := range &h.Values[y] {
			if finite(float64(value)) {
				values = append(values, value)
			}
		}
	}
	var e extent
	if slices.Sort(values); len(values) > 0 {
		e.add(float64(values[len(values)/100]))
		e.add(float64(values[len(values)-1]))
	}
	return e.rounded()
}

func (c *canvas) drawScale(scale axis) {
	const barWidth = 18
	left := c.area.Max.X + 20
	for y := c.area.Min.Y; y < c.area.Max.Y; y++ {
		c.fill(image.Rect(left, y, left+barWidth, y+1), shade(float64(scale.first-y)/float64(scale.first-scale.last)))
	}
	for _, t := range scale.ticks {
		at := int(scale.pixel(t.value))
		c.fill(image.Rect(left+barWidth, at, left+barWidth+tickLength, at+1), paleInk)
		c.body.draw(c, t.label, left+barWidth+2*tickLength, at+5, alignLeft, ink)
	}
	c.drawUpwards(scale.label, width-36)
	const keyLeft, keyTop = heatLeft + HeatColumns - 116, height - 32
	for i := range barWidth * barWidth {
		c.SetRGBA(keyLeft+i%barWidth, keyTop+i/barWidth, hatching(i%barWidth, i/barWidth))
	}
	c.body.draw(c, "not measured", keyLeft+barWidth+6, keyTop+14, alignLeft, paleInk)
}
