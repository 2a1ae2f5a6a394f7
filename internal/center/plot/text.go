package plot

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"os"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// FontVariable names a font file to draw with in place of the Go fonts, which
// have Latin, Greek and Cyrillic only.
const FontVariable = "RFCENTER_FONT"

// omitted stands for a run of characters that the font lacks.
const omitted = "[…]"

// An alignment is how many halves of a text lie left of its anchor.
const (
	alignLeft = iota
	alignCentre
	alignRight
)

// typeface is for one goroutine.
type typeface struct{ font.Face }

func typefaces() (heading, body *typeface, err error) {
	headingFont, bodyFont := gomedium.TTF, goregular.TTF
	if path := os.Getenv(FontVariable); path != "" {
		headingFont, err = os.ReadFile(path)
		bodyFont = headingFont
	}
	if err == nil {
		heading, err = newTypeface(headingFont, 21)
	}
	if err == nil {
		body, err = newTypeface(bodyFont, 15)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s must name a TrueType or OpenType file on the center: %w", FontVariable, err)
	}
	return heading, body, nil
}

func newTypeface(file []byte, pixels float64) (*typeface, error) {
	fonts, err := opentype.ParseCollection(file)
	if err != nil {
		return nil, err
	}
	first, err := fonts.Font(0)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(first, &opentype.FaceOptions{Size: pixels, DPI: 72})
	return &typeface{face}, err
}

// fit returns the text as it can be drawn within a width.
func (t *typeface) fit(text string, pixels int) string {
	var fitted string
	omitting := false
	for _, r := range text {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			r = ' '
		}
		next := string(r)
		_, drawable := t.GlyphAdvance(r)
		if !drawable && omitting {
			continue
		} else if !drawable {
			next = omitted
		}
		if t.width(fitted+next+"…") > pixels {
			return fitted + "…"
		}
		fitted, omitting = fitted+next, !drawable
	}
	return fitted
}

func (t *typeface) width(text string) int { return font.MeasureString(t, text).Ceil() }

func (t *typeface) draw(on draw.Image, text string, x, baseline, alignment int, in color.Color) {
	dot := fixed.P(x-t.width(text)*alignment/2, baseline)
	(&font.Drawer{Dst: on, Src: image.NewUniform(in), Face: t, Dot: dot}).DrawString(text)
}
