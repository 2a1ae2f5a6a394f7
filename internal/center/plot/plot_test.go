package plot

import (
	"bytes"
	"image/png"
	"io"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"rfgate/internal/testkit"
)

func TestTicks(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	summerTimeEve := float64(time.Date(2027, 3, 27, 12, 0, 0, 0, berlin).Unix())
	for want, a := range map[string]axis{
		"88 90 92 94 96 98 100 102 104 106 108":       numberAxis("", 88, 108, 0, 1),
		"-0.3 -0.2 -0.1 0.0 0.1 0.2 0.3":              numberAxis("", -0.3, 0.3, 0, 1),
		"12:00 18:00 28 Mar 06:00 12:00 18:00 29 Mar": timeAxis("", summerTimeEve, summerTimeEve+36*hour, 0, 1, berlin),
		"11:00:00 11:00:01 11:00:02":                  timeAxis("", summerTimeEve, summerTimeEve+2, 0, 1, nil),
	} {
		var labels []string
		for _, tick := range a.ticks {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextThatTheFontLacksIsMarked(t *testing.T) {
	_, body, err := typefaces()
	testkit.Must(t, err)
	if got := body.fit("成都 51\nКиїв µ", width); got != "[…] 51 Київ µ" {
		t.Errorf("got %q", got)
	}
	t.Setenv(FontVariable, "absent.ttf")
	if err := Chart(io.Discard, Lines{}); err == nil || !strings.Contains(err.Error(), "absent.ttf") {
		t.Errorf("got %v", err)
	}
}

func TestNaNBreaksALine(t *testing.T) {
	var out bytes.Buffer
	testkit.Must(t, Chart(&out, Lines{YMax: 10, Series: []Series{{X: []float64{0, 1, 2, 3, 4}, Y: []float64{5, 5, math.NaN(), 5, 5}}}}))
	picture, err := png.Decode(&out)
	testkit.Must(t, err)
	for x, want := range map[int]bool{200: true, 640: false, 1100: true} {
		drawn := false
		for y := 360; y < 372; y++ {
			r, _, b, _ := picture.At(x, y).RGBA()
			drawn = drawn || b > 2*r
		}
		if drawn != want {
			t.Errorf("at x=%d the line is drawn: %v", x, drawn)
		}
	}
}

func TestDegenerateCharts(t *testing.T) {
	for name, series := range map[string][]Series{
		"none":      nil,
		"one point": {{X: []float64{1.8e9}, Y: []float64{0}}},
		"all gaps":  {{X: []float64{1, 2}, Y: []float64{math.NaN(), math.Inf(1)}}},
		"many":      make([]Series, 200),
	} {
		t.Run(name, func(t *testing.T) { testkit.Must(t, Chart(io.Discard, Lines{XIsTime: true, Series: series})) })
	}
}
