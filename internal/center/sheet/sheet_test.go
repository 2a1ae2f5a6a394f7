package sheet_test

import (
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"rfgate/internal/center/sheet"
	"rfgate/internal/testkit"
)

func TestRows(t *testing.T) {
	type name string
	at := time.Date(2027, 1, 15, 16, 0, 0, 0, time.FixedZone("", 8*3600))
	for title, c := range map[string]struct {
		cells []any
		want  string
	}{
		"numbers":  {[]any{-70.25, float32(-0.1), -3, int64(-4), uint8(5), 2.4e9}, "-70.25,-0.1,-3,-4,5,2400000000"},
		"empty":    {[]any{nil, math.NaN(), math.Inf(-1), time.Time{}, (*float64)(nil)}, ",,,,"},
		"times":    {[]any{at, at.Add(250 * time.Millisecond)}, "2027-01-15 16:00:00,2027-01-15 16:00:00.25"},
		"formulas": {[]any{"=1+1", "+a", "-b", "@c", "\t=d", name("=e"), "a=b"}, "'=1+1,'+a,'-b,'@c,'\t=d,'=e,a=b"},
		"text":     {[]any{`a,"b"`, "调频"}, `"a,""b""",调频`},
	} {
		t.Run(title, func(t *testing.T) {
			var out strings.Builder
			s := sheet.New(&out)
			testkit.Must(t, s.Row(c.cells...))
			testkit.Must(t, s.Row("end"))
			testkit.Must(t, s.Flush())
			if want := "\xef\xbb\xbf" + c.want + "\r\nend\r\n"; out.String() != want {
				t.Errorf("got %q, want %q", out.String(), want)
			}
		})
	}
}

func TestFlushReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	testkit.Must(t, r.Close())
	s := sheet.New(w)
	if s.Row(1) == nil || s.Flush() == nil {
		t.Error("writing to a closed pipe succeeded")
	}
}
