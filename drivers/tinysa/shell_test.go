package tinysa

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
)

// SetTimeout spares the tests the wait for a silent instrument.
func SetTimeout(r drivers.Receiver, timeout time.Duration) { r.(*receiver).timeout = timeout }

// canned echoes each command and answers it with the same bytes, a few at a time.
type canned struct {
	reply, pending string
	chunk          int
}

var syncCommand = regexp.MustCompile(`sync\w+`)

func (c *canned) Write(_ context.Context, p []byte, _ time.Time) error {
	if name := syncCommand.Find(p); name != nil {
		c.pending += string(name) + "?\r\nch> "
	} else {
		c.pending += string(p) + "\n" + c.reply
	}
	return nil
}

func (c *canned) Read(_ context.Context, p []byte, _ time.Time) (int, error) {
	if c.pending == "" {
		return 0, link.ErrTimeout
	}
	n := copy(p[:min(len(p), c.chunk)], c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

func (*canned) Close() error { return nil }

func cannedShell(reply string, chunk int) *shell {
	return &shell{port: &canned{reply: reply, chunk: chunk}, timeout: time.Minute}
}

func TestScanBytes(t *testing.T) {
	for name, c := range map[string]struct {
		reply  string
		points int
		want   []int16
		err    error
	}{
		"an Ultra's point":     {"{x\xec\x0b}ch> ", 1, []int16{-7863}, nil},
		"data equal to marks":  {"{x}\x0bx{\x0bxx\x0bx\r\n}ch> ", 4, []int16{-8209, -8216, -8225, -9359}, nil},
		"below the offset":     {"{x\xe0\xff}ch> ", 1, []int16{-17500}, nil},
		"aborted":              {"{x\xec\x0b}ch> ", 2, nil, errAborted},
		"aborted, no prompt":   {"{x\xec\x0b}", 2, nil, errAborted},
		"a lost byte":          {"{x\xecx\xec\x0b}ch> ", 2, nil, errGarbled},
		"a point too many":     {"{x\xec\x0bx\xec\x0b}ch> ", 1, nil, errGarbled},
		"silent within a pair": {"{x\xec\x0bx\xec", 2, []int16{-7863}, link.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			for _, chunk := range []int{1, 2, 512} {
				values := make([]int16, c.points)
				n, err := cannedShell(c.reply, chunk).scan(t.Context(), 1e8, 1e5, 174, values, 0)
				if !errors.Is(err, c.err) || !slices.Equal(values[:n], c.want) {
					t.Errorf("got %v, %v; want %v, %v", values[:n], err, c.want, c.err)
				}
			}
		})
	}
}

func TestValues(t *testing.T) {
	for reply, want := range map[string]reading{
		"usage: rbw 0.2..850|auto\r\n300kHz":    {300e3, true},
		"usage: rbw 0.2..850|auto\r\n200Hz":     {200, true},
		"usage: attenuate 0..31|auto\r\n   0":   {0, true},
		"usage: attenuate 0..31|auto\r\n500m":   {0.5, true},
		"usage: zero {level}\r\n174dBm":         {174, true},
		"usage: rbw 2..600|auto":                {},
		"usage: attenuate 0..31\r\nor so, 1..2": {},
	} {
		if got, err := cannedShell(reply+"\r\nch> ", 7).value(t.Context(), "q"); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", reply, got, err, want)
		}
	}
}

func TestLongLineIsNotSent(t *testing.T) {
	s := cannedShell("ch> ", 64)
	if err := s.set(t.Context(), strings.Repeat("a", 47)); err != nil {
		t.Error(err)
	}
	if err := s.set(t.Context(), strings.Repeat("a", 48)); !errors.Is(err, drivers.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestPartsStayOnTheGridInFloat32(t *testing.T) {
	for _, step := range []int64{1, 8333, 25e3, 333_333, 1_000_001, 33_333_333} {
		for i := range int64(plan{stepHz: step}.partPoints()) {
			if got := int64(float32(step) * float32(i)); got != step*i {
				t.Fatalf("point %d of step %d lies at %d", i, step, got)
			}
		}
	}
}

func FuzzShell(f *testing.F) {
	for _, seed := range []string{"{x\xec\x0b}ch> ", "tinySA4_v1\r\nch> ", "0 800000000 450\r\nch> ", "usage\r\n3kHz\r\nch> "} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, reply string, points uint8) {
		outcome := func(chunk int) (string, state, []int16) {
			device, _ := cannedShell(reply, chunk).greet(t.Context())
			now, _ := cannedShell(reply, chunk).state(t.Context())
			now.rbw, _ = cannedShell(reply, chunk).value(t.Context(), "rbw")
			_ = cannedShell(reply, chunk).set(t.Context(), "pause")
			values := make([]int16, int(points)+1)
			n, err := cannedShell(reply, chunk).scan(t.Context(), 0, 1, 174, values, 0)
			if err == nil && n != len(values) {
				t.Fatalf("%d of %d points, and no error", n, len(values))
			}
			return device, now, values[:n]
		}
		device, now, values := outcome(1)
		if device2, now2, values2 := outcome(512); device != device2 || now != now2 || !slices.Equal(values, values2) {
			t.Fatal("the result depends on how the bytes arrive")
		}
	})
}
