package render_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode"

	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/testkit"
)

const awkward = "\"quoted\" \\ \x00\x1b[2J\r\n\t<b>\u2028 调频"

func frameOf(t *testing.T, settings frame.Settings, content frame.Content) frame.Frame {
	meta, err := frame.NewMeta(frame.Summary{Station: `s"1`, Device: awkward}, settings)
	testkit.Must(t, err)
	data, err := content.Append(nil, &settings)
	testkit.Must(t, err)
	return frame.Frame{UnixMilli: testkit.Epoch, Meta: meta, Data: data}
}

// fieldsOf fails unless the frame is printed as one line of JSON that has no key twice.
func fieldsOf(t *testing.T, f frame.Frame) map[string]any {
	t.Helper()
	line := new(render.JSON).Append(nil, f)
	if !json.Valid(line) || bytes.IndexByte(line, '\n') != len(line)-1 {
		t.Fatalf("not a line of JSON: %s", line)
	}
	decoder, fields := json.NewDecoder(bytes.NewReader(line)), map[string]any{}
	for _, _ = decoder.Token(); decoder.More(); {
		key, _ := decoder.Token()
		if _, twice := fields[key.(string)]; twice {
			t.Errorf("%q appears twice in %s", key, line)
		}
		var value any
		testkit.Must(t, decoder.Decode(&value))
		fields[key.(string)] = value
	}
	return fields
}

func TestEveryLevelAndBearingIsExact(t *testing.T) {
	content := frame.Content{Levels: []int16{levels.Missing}, Bearings: []int16{levels.Missing}}
	wantLevels, wantBearings := []any{nil}, []any{nil}
	for v := -math.MaxInt16; v <= math.MaxInt16; v++ {
		degrees := float64((v+math.MaxInt16)%36001) / 100
		content.Levels, wantLevels = append(content.Levels, int16(v)), append(wantLevels, float64(v)/100)
		content.Bearings, wantBearings = append(content.Bearings, frame.Bearing(degrees)), append(wantBearings, degrees)
	}
	content.Qualities = content.Levels
	fields := fieldsOf(t, frameOf(t, frame.Settings{Unit: frame.DBMilliwatt, Points: len(wantLevels)}, content))
	for name, values := range map[string][]any{"levels": wantLevels, "qualities": wantLevels, "bearings": wantBearings} {
		for i, want := range values {
			if got := fields[name].([]any)[i]; got != want {
				t.Fatalf("%s[%d] is %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestStartOfZeroIsPrinted(t *testing.T) {
	fields := fieldsOf(t, frameOf(t, frame.Settings{Unit: frame.DBMilliwatt, Points: 2, StepHz: 0.5}, frame.Content{Levels: []int16{1, 2}}))
	if fields["start_hz"] != 0.0 || fields["step_hz"] != 0.5 || fields["time"] != "2027-01-15T08:00:00.000Z" {
		t.Errorf("got %v", fields)
	}
}

func TestTextStaysText(t *testing.T) {
	f := frameOf(t, frame.Settings{}, frame.Content{Text: awkward})
	if fields := fieldsOf(t, f); fields["text"] != awkward || fields["device"] != awkward || fields["station"] != `s"1` {
		t.Errorf("got %q", fields)
	}
	lines := strings.Split(string(new(render.Table).Append(nil, f)), "\n")
	if len(lines) != 3 || strings.ContainsFunc(lines[1], unicode.IsControl) || !strings.Contains(lines[1], "调频") {
		t.Errorf("the table is %q", lines)
	}
}

func TestReadingsAreNamedOnce(t *testing.T) {
	settings := frame.Settings{Readings: []frame.Reading{{Name: "level", Unit: "dBm"}, {Name: "am"}, {Name: "fm"}}}
	fields := fieldsOf(t, frameOf(t, settings, frame.Content{Readings: []float32{-70.1, float32(math.NaN()), float32(math.Inf(1))}}))
	const want = "map[am:<nil> fm:<nil> level:-70.1] [map[name:level unit:dBm] map[name:am] map[name:fm]]"
	if got := fmt.Sprint(fields["readings"], fields["reading_units"]); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadFrameIsStillJSON(t *testing.T) {
	const gap = `{"from":"2027-01-15T08:00:00+24:00"}`
	for name, data := range map[string]string{
		"cut short":       "\x01",
		"newer":           "\x02\x00\x00",
		"impossible zone": "\x01\x00\x00\x09" + string(rune(len(gap))) + gap,
	} {
		t.Run(name, func(t *testing.T) {
			f := frameOf(t, frame.Settings{}, frame.Content{})
			f.Data = []byte(data)
			if fields := fieldsOf(t, f); fields["error"] == nil {
				t.Errorf("got %v", fields)
			}
		})
	}
}
