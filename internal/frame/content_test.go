package frame_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/testkit"
	_ "rfgate/internal/testkit/seeded"
)

// The example of docs/formats.md.
const literalCell = "0121dc0b18fae27693b40000" + "01100a01020300e80732031315930090c601"

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(text)
	testkit.Must(t, err)
	return data
}

func metaFor(points, readings int) *frame.Meta {
	return &frame.Meta{Settings: frame.Settings{Points: points, Readings: make([]frame.Reading, readings)}}
}

func TestDataCellBytes(t *testing.T) {
	at := time.UnixMilli(testkit.Epoch).UTC()
	for name, c := range map[string]struct {
		hex     string
		content frame.Content
	}{
		"sweep": {literalCell, frame.Content{
			Stamp:  frame.Stamp{Clock: frame.Clock{Source: frame.ClockNTP, Uncertainty: 1500 * time.Microsecond}, DeviceTime: at},
			Levels: []int16{500, 550, 500, levels.Missing, levels.Missing, 450, 600, 3000, 550, 500},
		}},
		"unsynced, with a local device time": {"017000" + "0000000000000009e807" + "18fae27693b40000", frame.Content{
			Stamp: frame.Stamp{Clock: frame.Clock{Boot: 9, Uptime: time.Millisecond}, DeviceTime: at, DeviceTimeIsLocal: true},
		}},
		"other sections": {
			"010000" + "02060a0100d00f00" + "03060a0100d00f00" + "04043fc00000" + "0501aa" +
				fmt.Sprintf("061c%x", `{"latitude":1,"longitude":2}`) + "07026869" + "0801bb",
			frame.Content{
				Bearings: slices.Repeat([]int16{frame.Bearing(190)}, 10), Qualities: slices.Repeat([]int16{1000}, 10), Readings: []float32{1.5},
				Audio: []byte{0xaa}, Position: &frame.Position{Latitude: 1, Longitude: 2}, Text: "hi", Raw: []byte{0xbb},
			},
		},
		"gap": {
			fmt.Sprintf("010000095e%x", `{"from":"2027-01-15T08:00:00Z","to":"2027-01-15T08:00:00Z","what":"w","frames":3,"reason":"r"}`),
			frame.Content{Gap: &frame.Gap{From: at, To: at, What: "w", Frames: 3, Reason: "r"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			meta := metaFor(10, 1)
			if data, err := c.content.Append(nil, &meta.Settings); err != nil || hex.EncodeToString(data) != c.hex {
				t.Errorf("coded as %x, %v; want %s", data, err, c.hex)
			}
			var got frame.Content
			if err := got.Decode(frame.Frame{Meta: meta, Data: unhex(t, c.hex)}); err != nil || !reflect.DeepEqual(got, c.content) {
				t.Errorf("decoded as %+v, %v", got, err)
			}
		})
	}
}

func orNil[T any](g *rapid.Generator[T], length int) *rapid.Generator[[]T] {
	return rapid.OneOf(rapid.Just[[]T](nil), rapid.SliceOfN(g, length, length))
}

func TestAnyContentComesBackExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.IntRange(1, 150).Draw(t, "points")
		values, blob := orNil(rapid.Int16(), points), orNil(rapid.Byte(), points)
		want := frame.Content{
			Levels: values.Draw(t, "levels"), Bearings: values.Draw(t, "bearings"), Qualities: values.Draw(t, "qualities"),
			Readings: orNil(rapid.Float32(), 3).Draw(t, "readings"), Audio: blob.Draw(t, "audio"), Raw: blob.Draw(t, "raw"),
			Text: rapid.String().Draw(t, "text"), Position: &frame.Position{Latitude: rapid.Float64Range(-90, 90).Draw(t, "latitude")},
		}
		micros := time.Duration(rapid.Int64Range(0, 1<<50).Draw(t, "micros")) * time.Microsecond
		want.Clock = frame.Clock{Source: frame.ClockSource(rapid.IntRange(0, 15).Draw(t, "source")), Uncertainty: micros, Boot: rapid.Uint64Min(1).Draw(t, "boot"), Uptime: micros}
		want.DeviceTime, want.DeviceTimeIsLocal = time.Unix(0, rapid.Int64().Draw(t, "device")).UTC(), rapid.Bool().Draw(t, "local")
		meta := metaFor(points, 3)
		data, err := want.Append(nil, &meta.Settings)
		var got frame.Content
		f := frame.Frame{Meta: meta, Data: data}
		if err = errors.Join(err, f.Check(), got.Decode(f)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
	})
}

func TestUnknownSectionIsSkipped(t *testing.T) {
	var c frame.Content
	if err := c.Decode(frame.Frame{Meta: metaFor(0, 0), Data: unhex(t, "0100006302ffff07026869")}); err != nil || c.Text != "hi" {
		t.Errorf("got %q, %v", c.Text, err)
	}
}

func TestBadCellsAreErrors(t *testing.T) {
	for name, cell := range map[string]string{
		"empty":             "",
		"cut in a section":  literalCell[:len(literalCell)-2],
		"too few levels":    "0100000106040100d00f00",
		"too many readings": "01000004083fc000003fc00000",
		"part of a reading": "01000004053fc0000001",
	} {
		if new(frame.Content).Decode(frame.Frame{Meta: metaFor(10, 1), Data: unhex(t, cell)}) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzContentDecode(f *testing.F) {
	f.Add(unhex(f, literalCell))
	f.Add(unhex(f, "01000004043fc0000007026869"))
	f.Add(testkit.GapFrames(f, "s1")(frame.Gap{What: "frames"}).Data)
	meta := metaFor(10, 1)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second frame.Content
		checkErr := frame.Frame{Meta: meta, Data: data}.Check()
		if first.Decode(frame.Frame{Meta: meta, Data: data}) != nil || checkErr != nil {
			return
		}
		first.Gap = nil // Go reads zones that it will not write
		again, err := first.Append(nil, &meta.Settings)
		err = errors.Join(err, second.Decode(frame.Frame{Meta: meta, Data: again}))
		if err != nil || !slices.Equal(first.Levels, second.Levels) || first.Text != second.Text {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
