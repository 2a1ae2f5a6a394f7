package analysersim_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers/analyser/analysersim"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// threePoints is -110 dBm, -34.5 dBm and no value.
type threePoints struct{}

func (threePoints) Points(int) int { return 3 }

func (threePoints) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	copy(values, []int16{-300, 7250, levels.Missing})
	return true
}

func talk(t *testing.T, server *analysersim.Server, lines string) string {
	var out bytes.Buffer
	if err := server.ServeStream(t.Context(), struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(strings.NewReader(lines + "\n")), &out}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var dialogues = map[string]struct{ model, lines, want string }{
	"big-endian block":       {"", "FORM REAL,32;:TRAC? TRACE1", "#212\xc2\xdc\x00\x00\xc2\x0a\x00\x00\x7e\x95\x1b\xee\n"},
	"swapped block":          {"", "format:data real, 32;border swapped\n:TRAC:DATA? trace1", "#212\x00\x00\xdc\xc2\x00\x00\x0a\xc2\xee\x1b\x95\x7e\n"},
	"text in another unit":   {"", "UNIT:POW DBUV;:TRAC? TRACE1", "-3.000000e+00,7.250000e+01,9.910000e+37\n"},
	"text within a block":    {"generic", "TRAC? TRACE1", "#9000000043 -1.100000e+02, -3.450000e+01, 9.910000e+37\n"},
	"old trace in a sweep":   {"", "INIT:CONT OFF;IMM;:TRAC? TRACE1", "9.910000e+37,9.910000e+37,9.910000e+37\n"},
	"long and relative":      {"", ":Sense:Frequency:Start 88 MHz;STOP 1.08e8;*CLS;cent?;span?\r", "+9.800000000000E+07;+2.000000000000E+07\n"},
	"half a long form":       {"", "FREQU:STAR?;:SYST:ERR?;ERR?", "-113,\"Undefined header\";+0,\"No error\"\n"},
	"clamping":               {"", "FREQ:STOP 99GHz;STOP?;:SYST:ERR?", "+2.650000000000E+10;-222,\"Data out of range;value clipped to limit\"\n"},
	"nearest filter":         {"", "BAND 25kHz;BAND?;BAND:AUTO?", "+3.000000000000E+04;0\n"},
	"trigger in a sweep":     {"", "INIT;INIT;SYST:ERR?", "-213,\"Init ignored\"\n"},
	"fixed points":           {"generic", "SWE:POIN 5\nSYST:ERR?", "-113,\"Undefined header\"\n"},
	"trailing comma":         {"siglent-ssa", "TRAC:DATA? 1", "-1.100000e+02,-3.450000e+01,9.910000e+37,\n"},
	"no trace yet":           {"anritsu-ms27", "INIT:CONT 0;:TRAC? 1", "#0\n"},
	"Anritsu's byte order":   {"anritsu-ms27", "FORM REAL,32;:TRAC? 1", "#212\x00\x00\xdc\xc2\x00\x00\x0a\xc2\xee\x1b\x95\x7e\n"},
	"R&S's byte order":       {"rs-fsv", "FORM REAL,32;:TRAC? TRACE1", "#212\x00\x00\xdc\xc2\x00\x00\x0a\xc2\xee\x1b\x95\x7e\n"},
	"another's attenuator":   {"rs-fsv", "POW:ATT 10;:SYST:ERR?", "-113,\"Undefined header\"\n"},
	"another's unit":         {"keysight-fieldfox", "UNIT:POW DBM;:SYST:ERR?", "-113,\"Undefined header\"\n"},
	"another's trace":        {"siglent-ssa", "TRAC? TRACE1;:SYST:ERR?", "-224,\"Illegal parameter value\"\n"},
	"two lines in a segment": {"", "*ESR?\n*CLS\n*ESR?", "128\n0\n"},
	"line above the buffer":  {"", strings.Repeat("A", 9000) + "\nSYST:ERR?", "-363,\"Input buffer overrun\"\n"},
}

func TestDialogues(t *testing.T) {
	for name, d := range dialogues {
		t.Run(name, func(t *testing.T) {
			if got := talk(t, &analysersim.Server{Source: threePoints{}, Model: d.model, SweepTime: time.Hour}, d.lines); got != d.want {
				t.Errorf("got %q, want %q", got, d.want)
			}
		})
	}
}

func TestConnectionsShareOneInstrument(t *testing.T) {
	server := &analysersim.Server{Source: threePoints{}, SweepTime: 20 * time.Millisecond}
	talk(t, server, "UNIT:POW DBUV;:INIT:CONT 0;IMM")
	if got, want := talk(t, server, "*OPC?;TRAC? TRACE1"), "1;-3.000000e+00,7.250000e+01,9.910000e+37\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzCommands(f *testing.F) {
	for _, d := range dialogues {
		f.Add(d.lines[:min(len(d.lines), 80)])
	}
	f.Fuzz(func(t *testing.T, lines string) {
		if got := talk(t, &analysersim.Server{Source: threePoints{}}, lines+"\n*IDN?"); !strings.HasSuffix(got, "A.33.03\n") {
			t.Errorf("the instrument no longer answers: %q", got)
		}
	})
}
