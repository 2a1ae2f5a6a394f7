package power_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"rfgate/drivers/source"
	"rfgate/drivers/source/power"
	"rfgate/drivers/source/text/texttest"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/testkit"
)

const (
	missing = levels.Missing
	rtl     = `2027-01-04, 10:00:00, 88000000, 90000000, 1000000.00, 12, -1.10, nan, nan
2027-01-04, 10:00:00, 90000000, 92000000, 1000000.00, 12, -1.#J, 4.25, 4.25
2027-01-04, 10:00:10, 88000000, 90000000, 1000000.00, 13, -5.50, -6.00, -6.00
2027-01-04, 10:00:10, 90000000, 92000000, 1000000.00, 13, -inf, -18.75, -18.75
`
	hackrf = `2027-01-04, 10:00:00.250000, 0, 5000000, 5000000.00, 4, -10.00
2027-01-04, 10:00:00.250000, 10000000, 15000000, 5000000.00, 4, -30.00
2027-01-04, 10:00:00.260000, 5000000, 10000000, 5000000.00, 4, -20.00
2027-01-04, 10:00:00.260000, 15000000, 20000000, 5000000.00, 4, -40.00
2027-01-04, 10:00:00.260000, 0, 5000000, 5000000.00, 4, -11.00
2027-01-04, 10:00:00.260000, 10000000, 15000000, 5000000.00, 4, -31.00
2027-01-04, 10:00:00.270000, 5000000, 10000000, 5000000.00, 4, -21.00
2027-01-04, 10:00:00.270000, 15000000, 20000000, 5000000.00, 4, -41.25
`
	soapy = `2027-01-04, 10:00:00, 88000000.0, 90000000.0, 500000.0, 800, -101.234, -102.236, -103.0, -103.0
2027-01-04, 10:00:01, 89000000.0, 91000000.0, 500000.0, 800, -91.111, -92.222, -93.333, -94.446
2027-01-04, 10:00:02, 88000000.0, 90000000.0, 500000.0, 800, -81.111, -82.222, -83.333, -84.444
2027-01-04, 10:00:03, 89000000.0, 91000000.0, 500000.0, 800, -71.111, -72.222, -73.333, -74.446
`
)

func read(file string) texttest.Result { return texttest.Read(power.Format, file, time.UTC) }

func TestPrograms(t *testing.T) {
	type segments = []frame.Segment
	for name, c := range map[string]struct {
		file, device, time string
		axis               segments
		levels             []int16
	}{
		"rtl_power":    {rtl, "rtl_power", "10:00:10", segments{{StartHz: 88e6, StepHz: 1e6, Points: 4}}, []int16{-550, -600, missing, -1875}},
		"hackrf_sweep": {hackrf, "hackrf_sweep", "10:00:00.26", segments{{StartHz: 2.5e6, StepHz: 5e6, Points: 4}}, []int16{-1100, -2100, -3100, -4125}},
		"soapy_power, overlapping": {soapy, "", "10:00:02", segments{{StartHz: 88e6, StepHz: 5e5, Points: 6}},
			[]int16{-8111, -8222, -8333, -7222, -7333, -7445}},
		"cropped, with a gap": {"2027-01-04, 10:00:00, 99850000, 100150000, 100000.00, 9, 1.00, 2.00, 3.00, 4.00, 4.00\n" +
			"2027-01-04, 10:00:00, 100280000, 100580000, 100000.00, 9, 5.00, 6.00, 7.00, 8.00, 8.00\n", "rtl_power", "10:00:00",
			segments{{StartHz: 99.8e6, StepHz: 1e5, Points: 4}, {StartHz: 100.23e6, StepHz: 1e5, Points: 4}}, []int16{100, 200, 300, 400, 500, 600, 700, 800}},
		"one bin a hop": {script("0 1 | 0 1"), "rtl_power", "10:00:01", segments{{StartHz: 100.5e6, StepHz: 1e6, Points: 2}}, []int16{0, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(c.file)
			testkit.Must(t, got.Err)
			r := got.Records[len(got.Records)-1]
			if len(got.Skipped) > 0 || r.Setup != got.Records[0].Setup || r.Setup.Device != c.device || r.Time.Format("15:04:05.999") != c.time ||
				!slices.Equal(r.Setup.Axis(), c.axis) || !slices.Equal(r.Levels, c.levels) || !power.Format.Recognises([]byte(c.file)) {
				t.Errorf("got %v at %v on %+v, skipped %q", r.Levels, r.Time, r.Setup, got.Skipped)
			}
		})
	}
}

// script writes rtl_power's lines. A digit is the hop so many MHz above 100, and its level; x is garbled; | is the next second.
func script(hops string) string {
	var file strings.Builder
	for second, sweep := range strings.Split(hops, "|") {
		for hop := range strings.FieldsSeq(sweep) {
			fmt.Fprintf(&file, "2027-01-04, 10:00:%02d, 10%s000000, %d000000, 1000000.00, 1, %[2]s.00, %[2]s.00\n", second, hop, 101+int(hop[0]-'0'))
		}
	}
	return file.String()
}

// sweepsOf shows each level as its digit, a missing one as a dash, and an unfinished sweep with a question mark.
func sweepsOf(got texttest.Result) string {
	var shown strings.Builder
	for _, r := range got.Records {
		for bin, level := range r.Levels {
			if level == missing {
				shown.WriteString("-")
			} else if r.Setup.FrequencyOf(bin) == 100.5e6+float64(level)*1e4 {
				fmt.Fprint(&shown, level/100)
			}
		}
		shown.WriteString(map[bool]string{true: "? ", false: " "}[r.Unfinished])
	}
	return strings.TrimSpace(shown.String())
}

func TestHopsMakeSweeps(t *testing.T) {
	for name, c := range map[string][2]string{
		"cut short":              {"0 1 2 | 0 1 2 | 0", "012 012 0--?"},
		"one sweep":              {"0 1 2", "012?"},
		"two in a second":        {"0 1 0 1", "01 01"},
		"begun in mid-sweep":     {"2 3 | 0 1 2 3 | 0 1 2 3", "--23 0123 0123"},
		"garbled first sweep":    {"0 x 2 | 0 1 2 | 0 1 2", "0-2 012 012"},
		"garbled ends":           {"x 1 2 | 0 1 x | x 1 2 | 0 1 2 | 0 1 2", "-12 01- -12 012 012"},
		"always garbled":         {"0 x 2 | 0 x 2 | 0 x 2 | 0 x 2 | 0 x 2", "02 02 02 02 02"},
		"another band":           {"0 1 | 0 1 | 5 6 7 | 5 6 7", "01 01 567 567"},
		"single sweeps, rising":  {"0 1 | 4 5 | 7 8 | 7 8", "01 45 78 78"},
		"single sweeps, falling": {"7 8 | 4 5 | 0 1 | 0 1", "78 45 01 01"},
		"alternating bands":      {"4 5 | 0 1 | 4 5 | 0 1", "45 01 45? 01?"},
		"narrowed":               {"0 1 2 | 0 1 2 | 0 1 | 0 1 | 0 1 | 0 1", "012 012 01- 01- 01 01"},
		"widened":                {"0 1 | 0 1 | 0 1 2 | 0 1 2 | 0 1 2", "01 01 01 --2 012 012"},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(script(c[0]))
			if sweepsOf(got) != c[1] || got.Err != nil || len(got.Skipped) != strings.Count(c[0], "x") {
				t.Errorf("got %s, want %s; %v, skipped %q", sweepsOf(got), c[1], got.Err, got.Skipped)
			}
		})
	}
}

func TestSweepComesAtItsLastHop(t *testing.T) {
	if got := sweepsOf(texttest.Follow(power.Format, script("0 1 2 | 0 1 2 | 0 x 2 | 0"))); got != "012 012 0-2" {
		t.Error(got)
	}
}

func TestGrowthChangesNothingThatWasThere(t *testing.T) {
	for _, file := range []string{rtl, hackrf, soapy} {
		whole := read(file).Records
		// The line after the first sweep proves the axis.
		proved := len(strings.Join(strings.SplitAfter(file, "\n")[:strings.Count(file, "\n")/2+1], ""))
		for size := range len(file) {
			got := read(file[:size])
			testkit.Must(t, got.Err)
			for i, r := range got.Records {
				want := whole[i]
				if !r.Time.Equal(want.Time) || r.Sequence != want.Sequence || !r.Unfinished && !reflect.DeepEqual(r, want) {
					t.Fatalf("%q gives %+v, and later %+v", file[:size], r, want)
				}
				for bin, level := range r.Levels {
					if size >= proved && (!reflect.DeepEqual(r.Setup, want.Setup) || level != missing && level != want.Levels[bin]) {
						t.Fatalf("%q gives %v on %+v", file[:size], r.Levels, r.Setup)
					}
				}
			}
		}
	}
}

func TestZones(t *testing.T) {
	for _, file := range []string{rtl, hackrf, strings.ReplaceAll(soapy, "000.0,", "000,")} {
		if got := texttest.Read(power.Format, file, nil); !errors.Is(got.Err, source.ErrNoZone) || len(got.Records) > 0 {
			t.Errorf("without a zone: %+v", got)
		}
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	autumn := strings.NewReplacer("01-04", "10-31", "10:00:00", "01:59:00", "10:00:01", "02:40:00", "10:00:02", "02:10:00").Replace(script("0 | 0 | 0"))
	for _, c := range []struct {
		file, last string
		zone       *time.Location
	}{{soapy, "10:00:02", nil}, {soapy, "09:00:02", berlin}, {autumn, "01:10:00", berlin}} {
		got := texttest.Read(power.Format, c.file, c.zone)
		testkit.Must(t, got.Err)
		if last := got.Records[len(got.Records)-1].Time.Format(time.TimeOnly); last != c.last {
			t.Errorf("in %v: %s, not %s", c.zone, last, c.last)
		}
	}
}

func TestResaved(t *testing.T) {
	texttest.Resaved(t, power.Format, rtl, map[string]string{
		"semicolons":    strings.NewReplacer(", ", ";", ".", ",").Replace(rtl),
		"tabs":          strings.NewReplacer(", ", "\t", ".", ",").Replace(rtl),
		"quoted":        `"` + strings.TrimSuffix(strings.NewReplacer(", ", `","`, ".", ",", "\n", "\"\n\"").Replace(rtl), `"`),
		"short numbers": strings.NewReplacer(".00,", ",", ".00\n", "\n", ".50", ".5").Replace(rtl),
		"slashes":       strings.ReplaceAll(rtl, "2027-01-04", "2027/1/4"),
		"points":        strings.ReplaceAll(rtl, "2027-01-04", "04.01.2027"),
		"no last end":   strings.TrimSpace(rtl),
	})
}

func TestMessagesNameTheCause(t *testing.T) {
	for words, change := range map[string][2]string{
		`line 1: the date "01/04/2027" is ambiguous`: {"2027-01-04", "01/04/2027"},
		"E notation":                      {"88000000", "8.80E+07"},
		"thousands separators":            {"88000000", `"88,000,000"`},
		"lacks its hours or its seconds":  {"10:00:00", "10:00"},
		"line 3: its 2 levels do not fit": {"-6.00, -6.00", "-6.00"},
		"line 4: it has no line end":      {"75\n", "7"},
	} {
		file := strings.ReplaceAll(rtl, change[0], change[1])
		if got := read(file); !got.Says(words) || !power.Format.Recognises([]byte(file)) {
			t.Errorf("want %q, got %v and %q", words, got.Err, got.Skipped)
		}
	}
}

func TestOtherFilesAreNotRecognised(t *testing.T) {
	for _, file := range []string{"", "a,b,c,d,e,f,g\n", "2027-01-04,10:00:00,59.91234,10.75123,1,2,3,4\n"} {
		if power.Format.Recognises([]byte(file)) {
			t.Errorf("%q", file)
		}
	}
}

func FuzzRead(f *testing.F) {
	texttest.Fuzz(f, power.Format, rtl, hackrf, soapy, script("4 x | 0 1 | 4 5 | 0"))
}

func BenchmarkRead(b *testing.B) {
	for _, bins := range []int{1, 512} {
		var file strings.Builder
		for line := range 50_000 / min(bins, 25) {
			low := 24_000_000 + line%100*1_024_000
			fmt.Fprintf(&file, "2027-01-04, 10:%02d:%02d, %d, %d, %d.00, 1%s\n",
				line/6000, line/100%60, low, low+1_024_000, 1_024_000/bins, strings.Repeat(", -27.54", bins+1))
		}
		b.Run(fmt.Sprint(bins, " bins a hop"), func(b *testing.B) { texttest.Benchmark(b, power.Format, file.String()) })
	}
}
