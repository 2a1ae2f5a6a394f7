package rmtp_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// threeLevels is the source of the layouts.
type threeLevels struct{}

func (threeLevels) Points(int) int { return 3 }

func (threeLevels) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	return copy(values, []int16{1234, -150, 6000}) > 0
}

func meaning(m drivers.Measurement) string {
	s, text := m.Setup, string(m.Setup.Unit)
	if s.FrequencyHz != 0 {
		text += fmt.Sprintf(" %.0f/%.0f", s.FrequencyHz, s.SpanHz)
	}
	var hz, bearings []int
	for bin := range m.Levels {
		hz = append(hz, int(s.FrequencyOf(bin)))
	}
	if hz != nil {
		text += fmt.Sprint(" at ", hz, " ", m.Levels)
	}
	for _, bearing := range m.Bearings {
		if bearings = append(bearings, frame.BearingHundredths(bearing)); bearing == levels.Missing {
			bearings[len(bearings)-1] = -1
		}
	}
	if bearings != nil {
		text += fmt.Sprint(" from ", bearings, " ", m.Qualities)
	}
	for i, value := range m.Readings {
		text += fmt.Sprintf(" %s=%v%s", s.Readings[i].Name, value, s.Readings[i].Unit)
	}
	return strings.TrimSpace(text + " " + m.Text)
}

func framedHex(kind byte, fields string) string { return framed(kind, string(rmtp.Unhex(fields))) }

func TestDriverReadsEachLayout(t *testing.T) {
	for name, layout := range rmtp.Layouts {
		t.Run(name, func(t *testing.T) {
			parts := []string{greeting, success}
			if layout.Channel {
				parts = append(parts, success+framedHex(6, rmtp.Layouts["WB_FQ"].Header))
			}
			data := framedHex(0, layout.Data)
			parts = append(parts, success+framedHex(6, layout.Header)+framedHex(0, layout.Data+"00")+data)
			endpoint, skipped := script(t, true, parts...), 0
			endpoint.Skipped = func(bytes int) { skipped += bytes }
			if got := meaning(mustCollect(t, endpoint, layout.Task, 1)[0]); got != layout.Want || skipped != len(data)+1 {
				t.Errorf("got %s after %d bytes skipped, want %s after %d", got, skipped, layout.Want, len(data)+1)
			}
		})
	}
}

func TestSimulatorWritesEachLayout(t *testing.T) {
	for name, layout := range rmtp.Layouts {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Source: threeLevels{}, Interval: time.Millisecond, Now: func() time.Time { return noon }})
			_, received := traceOf(&endpoint)
			measureUntil(t, newReceiver(t, endpoint), layout.Task, func(m *drivers.Measurement) bool {
				return m.Type == frame.TypeData && (m.Setup.Channel != "") == layout.Channel
			})
			for _, want := range []string{framedHex(6, layout.Header), framedHex(0, layout.Data)} {
				if !bytes.Contains(received.Bytes(), []byte(want)) {
					t.Errorf("%x is not in %x", want, received.Bytes())
				}
			}
		})
	}
}

func TestAnotherDialectsHeaderIsNamed(t *testing.T) {
	for name, layout := range rmtp.Layouts {
		if !layout.Channel {
			t.Run(name, func(t *testing.T) {
				_, err := collect(t, streaming(t, framedHex(6, layout.Header+"00000000")), layout.Task, 1)
				wantError(t, err, "another RMTP")
			})
		}
	}
}

func TestPayloadOddities(t *testing.T) {
	item := func(name, unit string) string {
		return (name + strings.Repeat("\x00", 20))[:20] + (unit + strings.Repeat("\x00", 10))[:10]
	}
	entries := func(pairs ...int) (payload string) {
		for i := 0; i < len(pairs); i += 2 {
			payload += pack(int32(pairs[i]), int16(pairs[i+1]))
		}
		return framed(0, pack(int32(len(pairs)/2))+payload)
	}
	for name, c := range map[string]struct {
		function, stream string
		want             []string
	}{
		"readings": {
			"FIXFQ", framed(6, pack(byte(0), int64(1000), int16(7))+item("LEVEL", "dBm")+item("fieldstrength\x00x", "dBµV/m")+
				item("freqoffset", "kHz")+item("x", "\xa6\xccs")+item("x", "%")+item("x_2", "")+item("elvangle", "\xa1\xe3")) +
				framed(0, pack(int64(2000), int16(57), []float32{-100, 40, 999, 1, float32(math.Inf(1)), 3, 4})),
			[]string{"dBuV/m 2000/0 level=6.99dBuV field_strength=40dBuV/m frequency_offset=NaNHz x=1us x_2=NaN% x_2_2=3 elevation=4deg code 57"},
		},
		"a vehicle": {
			"FIXDF", framed(6, pack(byte(0), int64(1000))) + framed(0, pack([]float32{1, 2, 3, 350, 5, 20})),
			[]string{"dBuV/m 1000/0 field_strength=1dBuV/m df_field_strength=2dBuV/m quality=3 azimuth=350deg elevation=5deg compass=20deg"},
		},
		"the IF spectrum moves and grows": {
			"IF_FQ", framed(6, pack(byte(1), []int64{1000, 200, 10})) +
				framed(0, pack(int16(100), int32(1), int64(1000), int16(7))) + framed(0, pack(int16(100), int32(2), int64(2000), []int16{8, 9})),
			[]string{"dBuV 1000/200 at [1000] [7] level=1dBuV", "dBuV 2000/200 at [1900 2100] [8 9] level=1dBuV"},
		},
		"absent entries": {
			"MSCAN", framed(6, pack(byte(1), int16(3), []int64{1, 2, 3})) + entries(0, 1) + entries(2, 3, 1, 5) + entries(3, 9) + entries(0, 7, 2, 9),
			[]string{"dBuV at [1 2 3] [1 -32768 3]", "dBuV at [1 2 3] [-32768 5 -32768]", "dBuV at [1 2 3] [7 -32768 9]"},
		},
		"no bearing, and a lost bin": {
			"WB_DF", framed(6, pack([]byte{1, 100}, []int64{1, 1}, int32(3))) + framed(0, pack(byte(100), []int32{2, 1}, []int16{5, -1, 0, 6, 0, 1})),
			[]string{"dBuV at [1 2 3] [-32768 5 6] from [-1 -1 0] [-32768 0 1]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for i, m := range mustCollect(t, streaming(t, c.stream), rmtp.Layouts[c.function].Task, len(c.want)) {
				if got := meaning(m); got != c.want[i] {
					t.Errorf("got %s, want %s", got, c.want[i])
				}
			}
		})
	}
}

func TestEveryTypeIsEmittedAndTheSweepSurvives(t *testing.T) {
	block, header := strings.Repeat("g", 65), description(1, 88e6, 2)
	got := measureUntil(t, newReceiver(t, streaming(t,
		framed(7, "DEVICE=x"), header, data(noon, 0, 1),
		framedHex(3, "cdcce842 00001f42"), framedHex(3, "000080bf 000080bf"), framed(2, block), framed(2, "half"),
		framed(4, "RESULT:WARNING;Info:hot"), framed(8, "\x65?"), framed(77, "?"), framed(128, "ours"), data(noon, 1, 2),
	)), scanOf(2), isData)
	want := []string{
		"4 RESULT:SUCCESSED;Info:", "4 RESULT:SUCCESSED;Info:", "7 DEVICE=x", "6 raw " + header[16:],
		"3 {39.75 116.4}", "3 raw \x00\x00\x80\xbf\x00\x00\x80\xbf", "2 {gsm-ms 11025 1}" + block, "2 raw half",
		"4 RESULT:WARNING;Info:hot", "8 raw \x65?", "77 raw ?", "0 [1 2]",
	}
	for i, m := range got {
		text := fmt.Sprint(m.Type, " ", m.Text)
		switch {
		case m.Raw != nil:
			text += "raw " + string(m.Raw)
		case m.Position != nil:
			text += fmt.Sprint(*m.Position)
		case m.Audio != nil:
			text += fmt.Sprint(*m.Setup.Audio) + string(m.Audio)
		case m.Levels != nil:
			text += fmt.Sprint(m.Levels)
		}
		if text != want[i] || !m.DeviceTime.Equal(noon) {
			t.Errorf("measurement %d is %q at %v, want %q", i, text, m.DeviceTime, want[i])
		}
	}
	if got[3].Setup != got[len(got)-1].Setup {
		t.Error("the description header and its data have different setups")
	}
}
