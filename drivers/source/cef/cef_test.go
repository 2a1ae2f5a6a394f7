package cef_test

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
	"rfgate/drivers/source/cef"
	"rfgate/drivers/source/text/texttest"
	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

const (
	head = `FileType SM1809
LocationName North Hill
Latitude 31.30.00S
Longitude 04.15.00E
FreqStart 88000
FreqStop 88025
AntennaType Discone
FilterBandwidth 12.5
LevelUnits dBuV
Date 2027-1-4
DataPoints 3
Note
Note again
Private 7
Detector RMS

`
	sweeps = "23:59:59,1,-2.5,30.25\n23:59:59,4,5,6\n00:00:00,7,8,-109.75\n"
	plain  = head + sweeps
)

var multiscan = strings.NewReplacer("88000", "88000;118000", "88025", "88025;118025", "Points 3", "Points 3;2\nMultiscan Y").Replace(head) +
	"10:00:00,1,2,3; ,4,5\n"

func read(file string) texttest.Result { return texttest.Read(cef.Format, file, time.UTC) }

func shown(got texttest.Result) string {
	var parts []string
	for _, r := range got.Records {
		if r.Type == frame.TypePosition {
			parts = append(parts, fmt.Sprint(*r.Position))
		} else {
			parts = append(parts, fmt.Sprint(r.Time.Format("2T15:04:05.999"), r.Levels))
		}
	}
	return strings.Join(append(parts, got.Skipped...), " ")
}

func TestHeaderMakesTheSetup(t *testing.T) {
	got := read(plain)
	testkit.Must(t, got.Err)
	want := frame.Settings{Unit: frame.DBMicrovolt, Points: 3, StartHz: 88e6, StopHz: 88.025e6, StepHz: 12500, RBWHz: 12500, Detector: "RMS"}
	r, next := got.Records[1], got.Records[2]
	if !reflect.DeepEqual(r.Setup.Settings, want) || r.Setup.Antenna != "Discone" || r.Place != "North Hill" || r.Function != frame.FrequencyScan {
		t.Errorf("%+v with %+v", r, r.Setup)
	} else if r.Setup != next.Setup || r.Sequence >= next.Sequence {
		t.Errorf("%+v comes before %+v", r, next)
	}
	if got := texttest.Read(cef.Format, plain, nil); !errors.Is(got.Err, source.ErrNoZone) || len(got.Records) > 0 {
		t.Errorf("without a zone: %+v", got)
	}
}

func TestLines(t *testing.T) {
	const here = "{-31.5 4.25} "
	for name, c := range map[string][2]string{
		"midnight, but not by equal times": {plain, here + "4T23:59:59[100 -250 3025] 4T23:59:59[400 500 600] 5T00:00:00[700 800 -10975]"},
		"clock set back": {head + "23:59:59,1,1,1\n00:00:01,2,2,2\n23:59:59,3,3,3\n00:00:00,4,4,4\n",
			here + "4T23:59:59[100 100 100] 5T00:00:01[200 200 200] 4T23:59:59[300 300 300] 5T00:00:00[400 400 400]"},
		"multiscan":                {multiscan, here + "4T10:00:00[100 200 300 400 500]"},
		"multiscan and semicolons": {strings.ReplaceAll(multiscan, ",", ";"), here + "4T10:00:00[100 200 300 400 500]"},
		"joined files":             {multiscan + head + "11:00:00,1,2,3\n", here + "4T10:00:00[100 200 300 400 500] " + here + "4T11:00:00[100 200 300]"},
		"mobile": {head + "2027-01-09 10:00:00.250,59.5000,10.2500,1,2,3\n2027-01-09,10:00:01,59.5,10.25,4,5,6\n10:00:02,59.6,10.25,7,8,9\n",
			"{59.5 10.25} 9T10:00:00.25[100 200 300] 9T10:00:01[400 500 600] {59.6 10.25} 9T10:00:02[700 800 900]"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := texttest.Follow(cef.Format, c[0]); shown(got) != c[1] || !got.Says("waiting") {
				t.Errorf("got  %s, %v\nwant %s", shown(got), got.Err, c[1])
			}
		})
	}
}

func TestEndOfSummerTimeIsNotMidnight(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	file := strings.Replace(head, "2027-1-4", "2027-10-31", 1) + "01:59:00,0,0,0\n02:50:00,0,0,0\n02:05:00,0,0,0\n23:00:00,0,0,0\n02:05:00,0,0,0\n"
	want := "{-31.5 4.25} 30T23:59:00[0 0 0] 31T00:50:00[0 0 0] 31T01:05:00[0 0 0] 31T22:00:00[0 0 0] 1T01:05:00[0 0 0]"
	if got := shown(texttest.Read(cef.Format, file, berlin)); got != want {
		t.Error(got)
	}
}

func TestCutAnywhereGivesNoWrongRecord(t *testing.T) {
	whole := read(plain).Records
	for size := range len(plain) {
		if got := read(plain[:size]); got.Err != nil || len(got.Records) > 0 && !reflect.DeepEqual(got.Records, whole[:len(got.Records)]) {
			t.Fatalf("%q gives %s, %v", plain[:size], shown(got), got.Err)
		}
	}
}

func TestResaved(t *testing.T) {
	texttest.Resaved(t, cef.Format, plain, map[string]string{
		"semicolons":     strings.Replace(head, "12.5", "12,5", 1) + strings.NewReplacer(",", ";", ".", ",").Replace(sweeps),
		"tabs":           head + strings.NewReplacer(",", "\t", ".", ",").Replace(sweeps),
		"quoted":         head + `"` + strings.TrimSuffix(strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(sweeps), `"`),
		"colons":         strings.NewReplacer("FreqStart ", "freqstart: ", "Name ", "Name: ", "31.30.00S", "-31.5").Replace(plain),
		"micro sign":     strings.Replace(plain, "dBuV", "dB(µV)", 1),
		"Western micro":  strings.Replace(plain, "dBuV", "dB\xb5V", 1),
		"no-break space": strings.ReplaceAll(plain, " ", "\u00a0"),
		"no last end":    strings.TrimSpace(plain),
	})
}

func TestMessagesNameTheCause(t *testing.T) {
	for words, change := range map[string][2]string{
		"the header has no FreqStop":         {"FreqStop", "Stop"},
		"day or the month":                   {"2027-1-4", "01/04/2027"},
		"decimals or thousands":              {"88000", "88,000"},
		"E notation":                         {"88025", "8.80E+04"},
		"LevelUnits is":                      {"dBuV", "volts"},
		"DataPoints is both":                 {"Private 7", "DataPoints 4"},
		"up to 4000000":                      {"Points 3", "Points 4000001"},
		"line 4: the position":               {"31.30.00S", "95.00.00S"},
		"line 18: its 5 values do not match": {"4,5,6", "4,5,6,7,8"},
		`line 17: "59,1,-2.5,30.25" is not`:  {"23:59:59,1", "59,1"},
	} {
		file := strings.Replace(plain, change[0], change[1], 1)
		if got := read(file); !got.Says(words) || !cef.Format.Recognises([]byte(file)) {
			t.Errorf("want %q, got %v and %q", words, got.Err, got.Skipped)
		}
	}
}

func TestExportComesBack(t *testing.T) {
	fm := frame.Segment{StartHz: 87.5e6, StepHz: 3125.5, Points: 3, RBWHz: 15e3, Antenna: "whip"}
	air := frame.Segment{StartHz: 118e6, StepHz: 25e3, Points: 2, RBWHz: 9e3, Antenna: "盘锥"}
	one := frame.Settings{Unit: frame.DBMilliwatt, Detector: "peak", MaxHoldSeconds: 2.5}
	two := frame.Settings{Unit: frame.DBMicrovoltPerMetre}
	one.SetAxis(frame.Segment{StartHz: 20e6, StepHz: 12.5e3, Points: 5})
	two.SetAxis(fm, air)
	for _, settings := range []frame.Settings{one, two, {Unit: frame.DBMicrovolt, Points: 5, FrequenciesHz: []float64{5e6, 1e6, 2e6, 3e6, 4e6}}} {
		meta, err := frame.NewMeta(frame.Summary{Station: "北山-1", Task: "fm. band"}, settings)
		testkit.Must(t, err)
		content := frame.Content{Levels: []int16{-12345, 1, 0, 32767, -50}}
		data, err := content.Append(nil, &settings)
		testkit.Must(t, err)
		times := []int64{testkit.Epoch, testkit.Epoch, testkit.Epoch + 86_399_000}
		var file strings.Builder
		testkit.Must(t, render.Formats["cef"].Write(&file, render.Export{
			Zone:      time.FixedZone("", -(3*3600 + 1800)),
			Positions: func(_, _ time.Time) render.Frames { return func(func(frame.Frame, error) bool) {} },
			Frames: func(yield func(frame.Frame, error) bool) {
				for i, at := range times {
					if !yield(frame.Frame{ID: frame.ID{Sequence: uint64(i)}, UnixMilli: at, Meta: meta, Data: data}, nil) {
						return
					}
				}
			},
		}))
		for _, zone := range []*time.Location{nil, time.UTC} {
			got := texttest.Read(cef.Format, file.String(), zone)
			if len(got.Records) != len(times) {
				t.Fatalf("%s gives %+v", &file, got)
			}
			for i, r := range got.Records {
				if r.Time.UnixMilli() != times[i] || r.Place != "北山-1" || r.Task != "fm. band" ||
					!slices.Equal(r.Levels, content.Levels) || !reflect.DeepEqual(r.Setup.Settings, settings) {
					t.Errorf("%s gives %+v with %+v", &file, r, r.Setup)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	texttest.Fuzz(f, cef.Format, plain, multiscan, head+"2027-01-09 10:00:00.250,59.5000,10.2500,1,2,3\n")
}

func BenchmarkRead(b *testing.B) {
	line := "10:00:00" + strings.Repeat(",-27.54", 1000) + "\n"
	texttest.Benchmark(b, cef.Format, strings.Replace(head, "Points 3", "Points 1000", 1)+strings.Repeat(line, 1000))
}
