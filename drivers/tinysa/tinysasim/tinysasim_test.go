package tinysasim_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/tinysa/tinysasim"
	"rfgate/internal/frame"
)

// steady is one point of -78.63 dBm.
type steady struct{}

func (steady) Points(int) int { return 1 }
func (steady) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	values[0] = 2837
	return true
}

func TestLiteralBytes(t *testing.T) {
	kept := strings.Repeat("a", 47)
	for typed, want := range map[string]string{
		"scanraw 1 2 1\r": "scanraw 1 2 1\r\n{x\xec\x0b}ch> ",
		"zero ?\r\n":      "zero ?\r\nusage: zero {level}\r\n174dBm\r\nch> ",
		kept + "bc\r":     kept + "\r\n" + kept + "?\r\nch> ",
	} {
		var out bytes.Buffer
		err := (&tinysasim.Server{Source: steady{}, Ultra: true}).ServeStream(t.Context(), struct {
			io.ReadCloser
			io.Writer
		}{io.NopCloser(strings.NewReader(typed)), &out})
		if err != nil || out.String() != want {
			t.Errorf("%q gives %q, %v; want %q", typed, out.String(), err, want)
		}
	}
}
