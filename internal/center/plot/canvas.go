// Package plot draws line charts and heat maps as PNG.
package plot

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
)

// The picture suits a page or a slide. All sizes are in pixels.
const (
	width, height = 1280, 720
	marginLeft    = 88
	marginTop     = 80
	marginBottom  = 68
	tickLength    = 5
)

var (
	ink       = color.RGBA{0x22, 0x28, 0x31, 0xff}
	paleInk   = color.RGBA{0x5b, 0x64, 0x70, 0xff}
	gridColor = color.RGBA{0xe4, 0xe7, 0xeb, 0xff}
)

// canvas is a picture, and the area of it that holds the data.
type canvas struct {
	*image.RGBA
	area          image.Rectangle
	heading, body *typeface
}

func newCanvas(title, subtitle string) (*canvas, error) {
	heading, body, err := typefaces()
	if err != nil {
		return nil, err
	}
	c := &canvas{RGBA: image.NewRGBA(image.Rect(0, 0, width, height)), heading: heading, body: body}
	c.fill(c.Rect, color.White)
	heading.draw(c, heading.fit(title, width-2*marginLeft), marginLeft, 36, alignLeft, ink)
	body.draw(c, body.fit(subtitle, width-2*marginLeft), marginLeft, 61, alignLeft, paleInk)
	return c, nil
}

func (c *canvas) fill(r image.Rectangle, with color.Color) {
	draw.Draw(c.RGBA, r, image.NewUniform(with), image.Point{}, draw.Src)
}

// drawAxes frames the area and labels it. Data is drawn afterwards, over the grid.
func (c *canvas) drawAxes(x, y axis) {
	a := c.area
	c.fill(a.Inset(-1), paleInk)
	c.fill(a, color.White)
	for _, t := range x.ticks {
		at := int(x.pixel(t.value))
		c.fill(image.Rect(at, a.Min.Y, at+1, a.Max.Y).Intersect(a), gridColor)
		c.fill(image.Rect(at, a.Max.Y, at+1, a.Max.Y+tickLength), paleInk)
		c.body.draw(c, t.label, at, a.Max.Y+23, alignCentre, ink)
	}
	for _, t := range y.ticks {
		at := int(y.pixel(t.value))
		c.fill(image.Rect(a.Min.X, at, a.Max.X, at+1).Intersect(a), gridColor)
		c.fill(image.Rect(a.Min.X-tickLength, at, a.Min.X, at+1), paleInk)
		c.body.draw(c, t.label, a.Min.X-2*tickLength, at+5, alignRight, ink)
	}
	c.body.draw(c, c.body.fit(x.label, a.Dx()), (a.Min.X+a.Max.X)/2, a.Max.Y+50, alignCentre, ink)
	c.drawUpwards(y.label, 8)
}

// drawUpwards writes a label that reads from bottom to top, beside the area.
func (c *canvas) drawUpwards(label string, left int) {
	const lineHeight, baseline = 22, 16
	length := c.area.Dy()
	level := image.NewRGBA(image.Rect(0, 0, length, lineHeight))
	draw.Draw(level, level.Rect, image.White, image.Point{}, draw.Src)
	c.body.draw(level, c.body.fit(label, length), length/2, baseline, alignCentre, ink)
	for x := range length {
		for y := range lineHeight {
			c.SetRGBA(left+y, c.area.Max.Y-x, level.RGBAAt(x, y))
		}
	}
}

func (c *canvas) encode(w io.Writer) error { return png.Encode(w, c.RGBA) }
