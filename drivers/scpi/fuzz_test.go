package scpi

import (
	"bufio"
	"math"
	"strings"
	"testing"
)

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{"#14\xc2\x0a\x00\x00\n", "#(8)12345678", "#0\n", "#15 1, 2\r\n", "1,9.91E37,\n", `-1.13e+02,"x"`, "#HFF"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, stream string, quirks bool) {
		first, _, _ := strings.Cut(stream, ",")
		number, _ := ParseNumber(first)
		if entry, err := ParseError(stream); err == nil && float64(entry.Code) != number {
			t.Errorf("code %d from the number %v", entry.Code, number)
		}
		const limit = 64
		for _, format := range []Format{ASCII, Real32BigEndian, Real64LittleEndian} {
			r := replyReader{in: bufio.NewReader(strings.NewReader(stream)), skipBlankLines: quirks, bareBlockIsEmpty: quirks}
			for values, err := r.values(nil, format, limit); err == nil; values, err = r.values(nil, format, limit) {
				for _, value := range values {
					if math.Abs(value) >= noValue {
						t.Fatalf("%v passed as a value", value)
					}
				}
			}
			if cap(r.buffer) > 8*limit*maxTextBytesPerValue {
				t.Fatalf("the buffer grew to %d bytes", cap(r.buffer))
			}
		}
	})
}
