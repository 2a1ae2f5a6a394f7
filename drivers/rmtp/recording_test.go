package rmtp_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/testkit"
)

const scanParameters = "startfreq=88MHz,stopfreq=88.075MHz,step=25kHz,detector=peak"

var beijing = source.Options{Zone: time.FixedZone("+08:00", 8*3600)}

func header(function frame.Function, parameters string) string {
	return "RMTP\x01\x01" + "11000000" + "T-17\x00\x00\x00\x00\x00\x00" + string(function) + "11000001" +
		pack(float32(116.4), float32(39.9), int32(0)) + "20240315115900" + "20240315130000" + parameters
}

type tape struct {
	records []source.Record
	skips   []string
}

func (s *tape) Put(r *source.Record) error {
	kept := *r
	kept.Measurement = clone(&r.Measurement)
	s.records = append(s.records, kept)
	return nil
}

func (s *tape) Skip(where string, why error) error {
	s.skips = append(s.skips, where+": "+why.Error())
	return nil
}

func (s *tape) sweeps() (data []drivers.Measurement) {
	for _, r := range s.records {
		if isData(&r.Measurement) {
			data = append(data, r.Measurement)
		}
	}
	return data
}

func play(t *testing.T, content string) *tape {
	t.Helper()
	var s tape
	if !rmtp.Recording.Recognises([]byte(content)) {
		t.Fatal("it is not recognised")
	}
	testkit.Must(t, rmtp.Recording.Read(iotest.OneByteReader(strings.NewReader(content)), source.File{Options: beijing}, &s))
	return &s
}

func shown(m drivers.Measurement) string {
	meta, _ := frame.NewMeta(frame.Summary{Station: "s", Device: m.Setup.Device}, m.Setup.Settings)
	data, err := m.Append(nil, &meta.Settings)
	return fmt.Sprintf("%d %s %s %x %v", m.Type, meta.SummaryJSON, meta.SettingsJSON, data, err)
}

func keyOf(r source.Record) string {
	return fmt.Sprint(r.Type, r.Time, r.Sequence, r.Task, r.Setup.StartHz, r.Setup.Points, r.Setup.Detector)
}

func TestLiteralRecording(t *testing.T) {
	frames, _ := hex.DecodeString("eeeeeeee2b00e807030f0a141e90010601010000c63e050000000050893f0500000000a86100000000000003000000" +
		"eeeeeeee1a00e807030f0a141e9001000300000000000000d2046aff7017")
	s := play(t, header(frame.FrequencyScan, scanParameters)+string(frames))
	if len(s.records) != 3 || s.skips != nil {
		t.Fatalf("got %+v", s)
	}
	if r := s.records[0]; *r.Position != (frame.Position{Latitude: 39.9, Longitude: 116.4}) || r.Time.Format(time.RFC3339) != "2024-03-15T03:59:00Z" {
		t.Errorf("the position is %+v", r)
	}
	r := s.records[2]
	got := fmt.Sprintln(r.Station, r.Task, r.OrderingCenter, r.Function, r.Time.Format(time.RFC3339Nano), r.Levels, r.Setup.Unit, r.Setup.Detector, r.Setup.Other, r.Unfinished)
	if want := "11000001 T-17 11000000 FSCAN 2024-03-15T02:20:30.4Z [1234 -150 6000] dBuV peak map[] false\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := rmtp.Recording.Read(bytes.NewReader(frames), source.File{}, s); !errors.Is(err, source.ErrNoZone) {
		t.Errorf("without a zone: %v", err)
	}
}

func TestRecordedFramesGiveWhatLiveOnesDo(t *testing.T) {
	channels := []drivers.Channel{{Name: "塔台 1", FrequencyHz: 88.1e6, IFBWHz: 9e3, Demodulation: "AM", Audio: true}, {Name: "b", FrequencyHz: 88.2e6, Audio: true}}
	for _, task := range []drivers.Task{
		{Function: frame.FixedFrequency, FrequencyHz: 97.1e6, Audio: true, Modulation: true},
		{Function: frame.IFSpectrum, FrequencyHz: 97.1e6, SpanHz: 1e5},
		{Function: frame.FixedDirection, FrequencyHz: 97.1e6},
		{Function: frame.IFDirection, FrequencyHz: 97.1e6, SpanHz: 1e5},
		{Function: frame.MemoryScan, FrequenciesHz: []float64{1e6, 2e6, 3e6}},
		scanOf(12000),
		{Function: frame.WidebandSpectrum, StartHz: 88e6, StopHz: 89e6, Channels: channels},
		{Function: frame.WidebandDirection, StartHz: 88e6, StopHz: 89e6, Channels: channels},
	} {
		t.Run(string(task.Function), func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Interval: 5 * time.Millisecond})
			_, received := traceOf(&endpoint)
			count, heard := 0, !task.Audio && task.Channels == nil
			live := measureUntil(t, newReceiver(t, endpoint), task, func(m *drivers.Measurement) bool {
				count, heard = count+1, heard || m.Audio != nil
				return count > 20 && heard
			})
			frames := strings.TrimPrefix(received.String(), greeting)
			for name, got := range map[string][]source.Record{"a header": play(t, header(task.Function, "")+frames).records[1:], "none": play(t, frames).records} {
				for i, want := range live {
					if shown(got[i].Measurement) != shown(want) || got[i].Function != task.Function {
						t.Fatalf("with %s, record %d is\n%.600s, want\n%.600s", name, i, shown(got[i].Measurement), shown(want))
					}
				}
			}
		})
	}
}

// halves are sweeps in two packets each, with a result between the two.
func halves(count int) (packets []string) {
	for i := range int16(count) {
		at := noon.Add(time.Duration(i/2) * time.Second)
		packets = append(packets, data(at, 0, i, 1), framedAt(at.Add(time.Millisecond), 4, "RESULT:WARNING;Info:"), data(at, 2, 2, 3))
	}
	return packets
}

func TestPartsGiveTheSameAloneAsTogether(t *testing.T) {
	for name, described := range map[string]string{"a description": description(0, 88e6, 4), "only parameters": ""} {
		t.Run(name, func(t *testing.T) {
			p, dir := halves(4), t.TempDir()
			contents := []string{header(frame.FrequencyScan, scanParameters), described + strings.Join(p[:4], ""), p[4], strings.Join(p[5:], "")}
			names := []string{"110000012024031501-0.DAT.gz", "110000012024031501-1.dat", "110000012024031501-2.dat", "110000012024031501-3.dat"}
			var zipped bytes.Buffer
			zipper := gzip.NewWriter(&zipped)
			_, _ = zipper.Write([]byte(contents[0]))
			testkit.Must(t, zipper.Close())
			for i, content := range append([]string{zipped.String()}, contents[1:]...) {
				testkit.Must(t, os.WriteFile(filepath.Join(dir, names[i]), []byte(content), 0o600))
			}
			whole := play(t, strings.Join(contents, ""))
			wantLevels(t, whole.sweeps(), []int16{0, 1, 2, 3}, []int16{1, 1, 2, 3}, []int16{2, 1, 2, 3}, []int16{3, 1, 2, 3})
			if assumed := whole.sweeps()[0].Setup.Other["unit"] == "assumed"; assumed != (described == "") {
				t.Errorf("the unit is assumed: %v", assumed)
			}
			for _, order := range [][]int{{3, 2, 1, 0}, {0, 1, 2, 3}} {
				tapes := make([]tape, len(names))
				for _, i := range order {
					testkit.Must(t, rmtp.Recording.Read(strings.NewReader(contents[i]), source.File{Options: beijing, Path: filepath.Join(dir, names[i])}, &tapes[i]))
				}
				got := slices.Concat(tapes[0].records, tapes[1].records, tapes[2].records, tapes[3].records)
				if !slices.EqualFunc(got, whole.records, func(a, b source.Record) bool {
					return keyOf(a) == keyOf(b) && shown(a.Measurement) == shown(b.Measurement) && !a.Unfinished
				}) {
					t.Errorf("in the order %v: got %+v", order, got)
				}
			}
		})
	}
}

func TestMissingAndEmptyPartsLoseNothingInSilence(t *testing.T) {
	p, dir := halves(2), t.TempDir()
	parts := map[int]string{0: header(frame.FrequencyScan, scanParameters), 1: strings.Join(p[:3], ""), 3: p[3], 4: ""}
	path := func(number int) string { return filepath.Join(dir, fmt.Sprintf("x-%d.dat", number)) }
	for number, content := range parts {
		testkit.Must(t, os.WriteFile(path(number), []byte(content), 0o600))
	}
	var s tape
	for _, number := range []int{0, 1, 3} {
		testkit.Must(t, rmtp.Recording.Read(strings.NewReader(parts[number]), source.File{Options: beijing, Path: path(number)}, &s))
	}
	wantLevels(t, s.sweeps(), []int16{0, 1, 2, 3}, []int16{1, 1, levels.Missing, levels.Missing})
	if len(s.skips) != 1 || !strings.Contains(s.skips[0], "part 2, which comes before it, is missing") {
		t.Errorf("got %q", s.skips)
	}
}

func TestAGrownFileKeepsItsKeys(t *testing.T) {
	start := header(frame.FrequencyScan, scanParameters)
	content, levelsOf := start+strings.Join(halves(4), ""), map[string][]int16{}
	whole := play(t, content).records
	for _, r := range whole {
		levelsOf[keyOf(r)] = r.Levels
	}
	if len(levelsOf) != len(whole) {
		t.Fatalf("%d records have %d keys", len(whole), len(levelsOf))
	}
	for size := len(start) + 4; size < len(content); size++ {
		for _, r := range play(t, content[:size]).records {
			if want, known := levelsOf[keyOf(r)]; !known || r.Unfinished == slices.Equal(r.Levels, want) {
				t.Fatalf("at %d bytes: %+v", size, r)
			}
		}
	}
}

func TestDamageIsSkippedWithItsPlace(t *testing.T) {
	good, described := data(noon, 0, 1, 2), description(1, 88e6, 2)
	s := play(t, described+good+"garbage"+good+data(noon, 9, 1)+framed(6, "bad")+good+described+data(time.Time{}, 0, 1, 2)+good+good[:20])
	wantLevels(t, s.sweeps(), []int16{1, 2}, []int16{1, 2}, []int16{1, 2})
	want := []string{
		"byte 75: 7 bytes are no frame", "byte 110: the frame does not fit", "byte 136: the description header is damaged",
		"byte 155: data with no description", "byte 230: its time", "byte 286: 20 bytes at the end",
	}
	if !slices.EqualFunc(s.skips, want, strings.HasPrefix) {
		t.Errorf("got %q", s.skips)
	}
}

func TestAMissingHeaderIsNamed(t *testing.T) {
	file := source.File{Options: beijing, Path: filepath.Join(t.TempDir(), "x-2.dat")}
	wantError(t, rmtp.Recording.Read(strings.NewReader(data(noon, 0, 1, 2)), file, &tape{}), "x-0.dat")
}

func TestDecoderJoinsBlobs(t *testing.T) {
	var got []drivers.Measurement
	d, err := rmtp.NewDecoder(frame.FrequencyScan, scanParameters, func(m *drivers.Measurement) error {
		got = append(got, clone(m))
		return nil
	})
	testkit.Must(t, err)
	testkit.Must(t, d.Decode([]byte(data(noon, 0, 1, 2))))
	if err := d.Decode([]byte("x" + data(noon, 2, 3, 4) + data(noon.Add(time.Second), 0, 5))); !errors.Is(err, rmtp.ErrBadFrame) || !d.Pending() {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, d.Flush())
	wantLevels(t, got, []int16{1, 2, 3, 4}, []int16{5, levels.Missing, levels.Missing, levels.Missing})
	if !got[0].DeviceTime.Equal(noon) {
		t.Errorf("the time is %v", got[0].DeviceTime)
	}
}

// storable is a sink that fails on a record which could not be stored.
type storable struct{ data []byte }

func (*storable) Skip(string, error) error { return nil }

func (s *storable) Put(r *source.Record) (err error) {
	if s.data, err = r.Append(s.data[:0], &r.Setup.Settings); err != nil {
		panic(err)
	}
	return nil
}

func FuzzRecording(f *testing.F) {
	f.Add([]byte(header(frame.FrequencyScan, scanParameters) + strings.Join(halves(2), "")))
	f.Add([]byte(description(1, 88e6, 4) + strings.Join(halves(2), "")))
	f.Add([]byte(header(frame.WidebandSpectrum, "") + framed(4, "RESULT:a:SUCCESSED") + framed(7, "frequency=1MHz") +
		framed(6, pack(byte(1), byte(101), int64(1e6), int64(1e3), int64(1e3), byte(1))+"a") + framed(0, pack(byte(101), int16(1), int32(1), int64(1e6), int16(1)))))
	f.Fuzz(func(_ *testing.T, content []byte) {
		rmtp.Recording.Recognises(content)
		_ = rmtp.Recording.Read(bytes.NewReader(content), source.File{Options: beijing}, &storable{})
	})
}

type counted struct{ tape }

func (*counted) Put(*source.Record) error { return nil }

func BenchmarkRecording(b *testing.B) {
	content := header(frame.FrequencyScan, "") + description(1, 88e6, 801) + strings.Repeat(data(noon, 0, make([]int16, 801)...), 10_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		testkit.Must(b, rmtp.Recording.Read(strings.NewReader(content), source.File{Options: beijing}, &counted{}))
	}
}
