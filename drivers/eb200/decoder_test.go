package eb200

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

func literal(text string) []byte {
	b, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	return b
}

var (
	// The start of a real EB200's audio, and a panorama scan laid out as the PR100 sends it.
	audioVector = append(literal("000eb200 00270002 00a40000 00000000 019101f6 00f77700 00040000 ea5ada11"), make([]byte, 490)...)
	scanVector  = literal("000eb200 001e0002 00010000 00000038 04b10024 00040014 80000001 05f5e100 05f6a450 000061a8 00000000 00000000 0064ffce 012c07d0")
)

func testDecoder(tag int, function frame.Function) *decoder {
	d := &decoder{
		tag: tag, task: drivers.Task{Function: function, StartHz: 100e6, StopHz: 101e6}, setup: &drivers.Setup{}, skipped: func(int) {},
		centreHz: 100e6, spanHz: 1e6, audioSetup: &drivers.Setup{Settings: frame.Settings{Audio: &frame.AudioFormat{SampleRateHz: 8000, Channels: 1}}},
	}
	if tag != tagCW && function != frame.FixedDirection {
		d.setScan(100e6, 100.05e6, 25e3)
	}
	return d
}

func TestLiteralDatagrams(t *testing.T) {
	d := testDecoder(tagPScan, frame.WidebandSpectrum)
	if err := d.take(scanVector); err != nil || len(d.held) != 1 || fmt.Sprint(d.held[0].Levels) != "[1000 -500 3000]" {
		t.Errorf("got %v, %v", d.held, err)
	}
	if err := d.take(audioVector); err != nil || d.sequence != 164 || len(d.audio) != 2*247 || !bytes.HasPrefix(d.audio, literal("5aea11da")) {
		t.Errorf("got sequence %d, %d bytes, %v", d.sequence, len(d.audio), err)
	}
}

func TestOtherSettingsAreStaleAtFirstAndAnOperatorLater(t *testing.T) {
	d, other := testDecoder(tagPScan, frame.WidebandSpectrum), bytes.Clone(scanVector)
	other[9], other[29] = 2, 0
	if err := errors.Join(d.take(other), d.take(scanVector)); err != nil || len(d.held) != 1 {
		t.Errorf("got %v, %v", d.held, err)
	}
	if err := d.take(other); !errors.Is(err, errOtherSettings) {
		t.Errorf("got %v", err)
	}
}

// In these cases a digit is a bin, | the end marker, x a lost datagram, and ! a check of the settings.
func TestSweepsWithoutPositions(t *testing.T) {
	for name, c := range map[string]struct{ stream, want string }{
		"a hole":                    {"123456|12x56|", "123456 12--56 "},
		"between two losses":        {"123456|1x3x6|", "123456 1----- -----6 "},
		"a whole sweep lost":        {"123456|12xxxx56|", "123456 12---- ----56 "},
		"the marker lost":           {"123456|1234x123456|", "123456 1234-- 123456 "},
		"joined before any counted": {"456|123456|", "123456 "},
		"a bin beyond the stop":     {"1234567|x567|", "123456 ----56 "},
		"restarted":                 {"123456|123|12123456|", "123456 "},
		"the link lost":             {"123456|12!34", "123456 12---- "},
	} {
		got := ""
		s := sweep{points: 6, onGrid: true, largest: 2, done: func(values []int16, _ time.Time) {
			got += strings.NewReplacer(fmt.Sprint(levels.Missing), "-", " ", "", "[", "", "]", " ").Replace(fmt.Sprint(values))
		}}
		for _, event := range c.stream {
			switch event {
			case '|':
				_ = s.end()
			case 'x':
				s.lose(1)
			case '!':
				s.confirm()
			default:
				_ = s.follow(int16(event-'0'), time.Time{})
			}
		}
		if s.abandon(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzStream(f *testing.F) {
	tags := []int{tagPScan, tagDScan, tagFScan, tagMScan, tagCW, tagIFPan, tagDFPan}
	f.Add(audioVector, uint8(0))
	for i, tag := range tags {
		seed := literal(fmt.Sprintf("000eb200 001e0002 00010000 00000038 %04x0024 00020000 00023801", tag) + strings.Repeat("05f5e100", 7))
		f.Add(append(seed, scanVector...), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		d := testDecoder(tags[int(kind)%len(tags)], frame.Functions[int(kind)/len(tags)%len(frame.Functions)])
		for _ = d.take(data); ; {
			garbage, size := splitStream(data)
			if size == 0 {
				break
			}
			_, data = d.take(data[garbage:garbage+size]), data[garbage+size:]
		}
		for _, m := range d.held {
			if len(m.Levels) != 0 && len(m.Levels) != m.Setup.Points {
				t.Errorf("%d levels for %d points", len(m.Levels), m.Setup.Points)
			}
		}
	})
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"99000000,10,AM,9000,#14(@1),0,1,1,0,1", `001 "192.0.2.1", 19000, CW`, `"VOLT:AC","FSTR"`,
		"GPS,1,1700000000,90,9,N,30,39,36.0,W,104,3,36.0", "scpi://[::1]?stream=udp&udp_port=1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, ok := parseMemory(text); ok && strings.ContainsAny(strings.Join(m, ""), ";\n\"") {
			t.Errorf("memory %q could carry a command", m)
		}
		if p, _, ok := parsePosition(text); ok && !(p.Latitude <= 90 && p.Longitude <= 180) {
			t.Errorf("position %v", p)
		}
		_, _ = parseSlot(udp, text)
		_, _ = parseAddress(text)
		commands(setFunctions, text, canonical(text))
	})
}
