package render_test

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"image/png"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/stats"
	"rfgate/internal/testkit"
)

const missing = levels.Missing

var (
	fm  = frame.Segment{StartHz: 88e6, StepHz: 12500, Points: 3, IFBWHz: 15e3, Antenna: "a;1"}
	air = frame.Segment{StartHz: 118e6, StepHz: 25e3, Points: 2, RBWHz: 9e3, Antenna: "盘锥"}
)

func over(segments ...frame.Segment) frame.Settings {
	settings := frame.Settings{Unit: frame.DBMicrovolt, Detector: "RMS"}
	settings.SetAxis(segments...)
	return settings
}

// at makes a frame of the task "t", some seconds after 2027-01-15T08:00Z.
func at(t *testing.T, seconds int64, settings frame.Settings, content frame.Content) frame.Frame {
	f := frameOf(t, settings, content)
	meta, err := frame.NewMeta(frame.Summary{Station: "s1", Task: "t", Function: frame.FrequencyScan}, settings)
	testkit.Must(t, err)
	f.Meta, f.UnixMilli = meta, f.UnixMilli+1000*seconds
	return f
}

func sweep(t *testing.T, seconds int64, settings frame.Settings, values ...int16) frame.Frame {
	return at(t, seconds, settings, frame.Content{Levels: values})
}

func each(frames []frame.Frame, from, to time.Time) render.Frames {
	return func(yield func(frame.Frame, error) bool) {
		for _, f := range frames {
			if at := time.UnixMilli(f.UnixMilli); !at.Before(from) && (to.IsZero() || at.Before(to)) && !yield(f, nil) {
				return
			}
		}
	}
}

func all(frames ...frame.Frame) render.Frames { return each(frames, time.Time{}, time.Time{}) }

func export(format string, zone *time.Location, frames render.Frames, positions ...frame.Frame) (string, error) {
	var out strings.Builder
	err := render.Formats[format].Write(&out, render.Export{
		Frames: frames, Zone: cmp.Or(zone, time.UTC), Positions: func(from, to time.Time) render.Frames { return each(positions, from, to) },
	})
	return out.String(), err
}

func wantExport(t *testing.T, want, format string, zone *time.Location, frames render.Frames, positions ...frame.Frame) {
	t.Helper()
	got, err := export(format, zone, frames, positions...)
	if err != nil || got != want {
		t.Errorf("got %v\n%q, want\n%q", err, got, want)
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func position(t *testing.T, seconds int64, latitude, longitude float64) frame.Frame {
	return at(t, seconds, frame.Settings{}, frame.Content{Position: &frame.Position{Latitude: latitude, Longitude: longitude}})
}

var east = time.FixedZone("East", 8*3600)

func TestRangeCutsSweeps(t *testing.T) {
	listed := frame.Settings{Unit: frame.DBMicrovolt, Points: 5, FrequenciesHz: []float64{5, 1, 4, 9, 2}}
	airAlone := over(air)
	airAlone.RBWHz = air.RBWHz
	fmEnd, airStart := fm, air
	fmEnd.StartHz, fmEnd.Points, airStart.Points = 88.0125e6, 2, 1
	for name, c := range map[string]struct {
		from, want   frame.Settings
		minHz, maxHz float64
		kept         []int16
	}{
		"even":         {over(frame.Segment{StartHz: 0.1, StepHz: 0.1, Points: 5}), over(frame.Segment{StartHz: 0.2, StepHz: 0.1, Points: 2}), 0.2, 0.3, []int16{1, 2}},
		"two segments": {over(fm, air), over(fmEnd, airStart), 88.001e6, 118e6, []int16{1, 2, 3}},
		"one segment":  {over(fm, air), airAlone, 100e6, 0, []int16{3, 4}},
		"list":         {listed, frame.Settings{Unit: frame.DBMicrovolt, Points: 3, FrequenciesHz: []float64{5, 4, 2}}, 2, 5, []int16{0, 2, 4}},
		"between":      {over(fm, air), frame.Settings{}, 90e6, 100e6, nil},
	} {
		t.Run(name, func(t *testing.T) {
			values := []int16{0, 1, 2, 3, 4}
			var got frame.Content
			var settings frame.Settings
			for f, err := range (render.Selection{MinHz: c.minHz, MaxHz: c.maxHz}).Of(all(at(t, 0, c.from, frame.Content{Levels: values, Bearings: values, Qualities: values}))) {
				testkit.Must(t, errors.Join(err, got.Decode(f)))
				settings = f.Meta.Settings
			}
			if !reflect.DeepEqual(settings, c.want) || !slices.Equal(got.Levels, c.kept) || !slices.Equal(got.Bearings, c.kept) || !slices.Equal(got.Qualities, c.kept) {
				t.Errorf("got %+v, %+v", settings, got)
			}
		})
	}
}

func TestRangeDropsOtherFrequenciesAndKeepsWhatHasNone(t *testing.T) {
	tuned := func(seconds int64, hz float64) frame.Frame {
		return at(t, seconds, frame.Settings{FrequencyHz: hz}, frame.Content{Text: "x"})
	}
	var kept []int64
	for f, err := range (render.Selection{MinHz: 10, MaxHz: 20}).Of(all(tuned(0, 9), tuned(1, 20), tuned(2, 21), position(t, 3, 1, 1))) {
		testkit.Must(t, err)
		kept = append(kept, f.UnixMilli-testkit.Epoch)
	}
	if !slices.Equal(kept, []int64{1000, 3000}) {
		t.Error(kept)
	}
}

func TestCSV(t *testing.T) {
	const (
		head = "\ufefftime (East),utc_offset_h,station,task,function,data_type,id,clock,channel,quantity,unit,frequency_hz,step_hz,points,value,text,"
		time = "2027-01-15 16:00:00"
	)
	row := time + ",8,s1,t,FSCAN,0,0000000000000000-0," + frame.Clock{}.Source.String() + ",,"
	first := sweep(t, 0, over(fm), -7025, missing, 0)
	wantExport(t, crlf(head+"88000000,88012500,88025000\n"+row+"level,dBuV,88000000,12500,3,,,-70.25,,0\n"+row+"text,,,,,,'=1,,,\n"),
		"csv", east, all(first, at(t, 0, frame.Settings{}, frame.Content{Text: "=1"})))
	wantExport(t, crlf(head+"bin_0,bin_1,bin_2\n"+row+"level,dBuV,88000000,12500,3,,,-70.25,,0\n"+row+"level,dBuV,118000000,25000,2,,,1,2,\n"+row+"bearing,deg,118000000,25000,2,,,359.5,,\n"),
		"csv", east, all(first, at(t, 0, over(air), frame.Content{Levels: []int16{100, 200}, Bearings: []int16{frame.Bearing(359.5), missing}})))

	wide, err := export("csv", nil, all(sweep(t, 0, over(frame.Segment{StartHz: 1e6, StepHz: 1, Points: 20000}), make([]int16, 20000)...)))
	testkit.Must(t, err)
	if lines := strings.Split(wide, "\n"); len(lines) != 4 || strings.Count(lines[1], ",") >= 16384 || !strings.Contains(lines[2], ",1016320,1,3680,") {
		t.Errorf("%d lines: %.200s", len(lines), lines[len(lines)-2])
	}
}

func TestCEF(t *testing.T) {
	both := over(fm, air)
	frames := all(sweep(t, 28790, both, 100, -250, 3, 4000, 5000), sweep(t, 28795, both, 1, missing, 1, 1, 1), sweep(t, 28800, both, 0, 0, 0, 0, 10))
	wantExport(t, crlf(`FileType Common Exchange Format V2.0
LocationName s1
Latitude 31.00.00S
Longitude 004.15.30W
FreqStart 88000;118000
FreqStop 88025;118025
AntennaType a,1;\u76d8\u9525
FilterBandwidth 15;9
LevelUnits dBuV
Date 2027-01-15
DataPoints 3;2
ScanTime 10
Detector RMS
Multiscan Y
Note Task t. Times are UTC+08:00. Sweeps left out for missing bins: 1.

23:59:50,1,-2.5,0.03; ,40,50
00:00:00,0,0,0; ,0,0.1
`), "cef", east, frames, position(t, -9e6, 1, 1), position(t, -8e6, -30.99999, -4.258333), position(t, 9e6, 2, 2))
}

func sound(t *testing.T, seconds int64, codec string, rateHz int, audio string) frame.Frame {
	return at(t, seconds, frame.Settings{Audio: &frame.AudioFormat{Codec: codec, SampleRateHz: rateHz, Channels: 1}}, frame.Content{Audio: []byte(audio)})
}

func TestWAV(t *testing.T) {
	block := strings.Repeat("g", 65)
	wantExport(t, "RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data\x04\x00\x00\x00abcd",
		"wav", nil, all(sound(t, 0, "s16le", 8000, "ab"), sound(t, 1, "s16le", 8000, "cd")))
	wantExport(t, "RIFF\x26\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x02\x00\x00\x00\x80\x7f",
		"wav", nil, all(sound(t, 0, "s8", 8000, "\x00\xff")))
	wantExport(t, "RIFF\x76\x00\x00\x00WAVEfmt \x14\x00\x00\x00\x31\x00\x01\x00\x11\x2b\x00\x00\xbf\x08\x00\x00\x41\x00\x00\x00\x02\x00\x40\x01"+
		"fact\x04\x00\x00\x00\x40\x01\x00\x00data\x41\x00\x00\x00"+block+"\x00", "wav", nil, all(sound(t, 0, "gsm-ms", 11025, block)))
}

func TestRefusalsComeBeforeAnyByte(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Must(t, err)
	const summerTime = 71*86400 + 17*3600
	uncalibrated, tower := over(air), over(air)
	uncalibrated.Unit, tower.Channel = frame.DBUncalibrated, "tower"
	first := sweep(t, 0, over(air), 1, 2)
	for name, c := range map[string]struct {
		format, words string
		frames        render.Frames
	}{
		"settings change":  {"cef", "--to 2027-01-15T09:00:01.000+01:00", all(first, sweep(t, 1, over(fm), 1, 2, 3))},
		"a day's gap":      {"cef", "a day or more", all(first, sweep(t, 86400, over(air), 1, 2))},
		"summer time":      {"cef", "--zone UTC", all(sweep(t, summerTime-1, over(air), 1, 2), sweep(t, summerTime, over(air), 1, 2))},
		"uncalibrated":     {"cef", "--format csv", all(sweep(t, 0, uncalibrated, 1, 2))},
		"always missing":   {"cef", "--min", all(sweep(t, 0, over(air), 1, missing))},
		"moving":           {"cef", "has moved", all(first, sweep(t, 9, over(air), 1, 2))},
		"unit changes":     {"spectrum.png", "--from", all(first, sweep(t, 1, uncalibrated, 1, 2))},
		"two channels":     {"waterfall.png", "--channel \"none\"\n  --task \"t\" --type 0 --channel \"tower\"", all(first, sweep(t, 1, tower, 1, 2))},
		"no audio":         {"wav", "no frames of audio", all(first)},
		"rate changes":     {"wav", "one audio format", all(sound(t, 0, "s16le", 8000, "ab"), sound(t, 1, "s16le", 16000, "ab"))},
		"part of a block":  {"wav", "json", all(sound(t, 0, "gsm-ms", 11025, "ab"))},
		"an unknown codec": {"wav", "json", all(sound(t, 0, "opus", 8000, "ab"))},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := export(c.format, berlin, c.frames, position(t, 1, 30, 104), position(t, 5, 30.1, 104))
			if out != "" || !errors.As(err, new(render.Refusal)) || !strings.Contains(err.Error(), c.words) {
				t.Errorf("got %d bytes and %v", len(out), err)
			}
		})
	}
}

func TestLateAudioFailsTheExportAndNewAudioDoesNot(t *testing.T) {
	old := sound(t, 5, "s16le", 8000, "ab")
	for seconds, fails := range map[int64]bool{1: true, 9: false} {
		stored := []frame.Frame{old}
		_, err := export("wav", nil, func(yield func(frame.Frame, error) bool) {
			all(stored...)(yield)
			stored = append(stored, sound(t, seconds, "s16le", 8000, "cd"))
			slices.SortFunc(stored, func(a, b frame.Frame) int { return cmp.Compare(a.UnixMilli, b.UnixMilli) })
		})
		if (err != nil) != fails {
			t.Errorf("audio of second %d: %v", seconds, err)
		}
	}
}

func TestWaterfallKeepsOnePeakAndShowsAGap(t *testing.T) {
	wide := over(frame.Segment{StartHz: 1e8, StepHz: 1e3, Points: 2080})
	quiet, loud := sweep(t, 0, wide, make([]int16, 2080)...), make([]int16, 2080)
	loud[521] = 5000
	out, err := export("waterfall.png", nil, func(yield func(frame.Frame, error) bool) {
		for second := range int64(5720) { // ten to a row of pixels
			f := quiet
			if f.UnixMilli += 1000 * second; second == 1005 {
				f = sweep(t, second, wide, loud...)
			}
			if (second < 3000 || second >= 4000) && !yield(f, nil) {
				return
			}
		}
	})
	testkit.Must(t, err)
	picture, err := png.Decode(bytes.NewReader([]byte(out)))
	testkit.Must(t, err)
	var peaks []image.Point
	var gapRows []int
	for y := range 572 {
		for x := range 1040 {
			if r, g, b, _ := picture.At(110+x, 80+y).RGBA(); r == g && g == b && x == 0 {
				gapRows = append(gapRows, y)
			} else if r > 2*b {
				peaks = append(peaks, image.Pt(x, y))
			}
		}
	}
	if !slices.Equal(peaks, []image.Point{{260, 100}}) || len(gapRows) != 100 || gapRows[0] != 300 {
		t.Errorf("peaks at %v, and gaps in rows %v", peaks, gapRows)
	}
}

func TestStatisticsInATable(t *testing.T) {
	var rows []frame.Frame
	options := stats.Options{Threshold: stats.Threshold{Rule: stats.Fixed, LevelDB: 20}, Watched: []stats.Channel{{Name: "w", FrequencyHz: 118e6}}}
	counter := stats.NewCounter(func(frame.Summary) stats.Options { return options }, func(f frame.Frame) { rows = append(rows, f) })
	for second := range int64(4) {
		testkit.Must(t, counter.Add(sweep(t, second, over(air), 3000, 1000)))
	}
	counter.Stop(func(string) bool { return true })
	table, err := export("table", east, render.Selection{MaxHz: 118e6}.Of(all(rows...)))
	testkit.Must(t, err)
	for _, words := range []string{
		"TIME (East)", "2027-01-15T16:00:00.000+08:00", "occupancy of 118 MHz to 118.025 MHz: 50.0% in 4 sweeps, threshold 20.0 dBuV",
		"max-hold of 4 sweeps, 118 MHz to 118 MHz, 1 points, peak 30 dBuV", "level distribution of 118 MHz to 118.025 MHz in 4 sweeps", "watched frequencies: 1, minutes with sweeps: 1",
	} {
		if !strings.Contains(table, words) {
			t.Errorf("no %q in\n%s", words, table)
		}
	}
}
