//go:build peers

package analyser_test

import (
	"math"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"rfgate/drivers/analyser/analysersim"
)

// lxi-tools is a client that shares nothing with the driver or the simulator.
func TestPeerLXIToolsReadsATrace(t *testing.T) {
	host, port, err := net.SplitHostPort(strings.TrimPrefix(overTCP(t, &analysersim.Server{Source: &ramp{}}), "scpi://"))
	must(0, err)
	lxi := func(line string) string {
		out, err := exec.CommandContext(t.Context(), "lxi", "scpi", "--raw", "--address", host, "--port", port, line).Output()
		if err != nil {
			t.Fatalf("lxi, of the package lxi-tools, failed on %s: %v", line, err)
		}
		return strings.TrimSpace(string(out))
	}
	if got := lxi("*IDN?"); !strings.Contains(got, "N9020B") {
		t.Errorf("the identity is %q", got)
	}
	if got := lxi("FREQ:STAR 88MHz;STOP 108MHz;:SWE:POIN 801;:INIT:CONT OFF;IMM;*OPC?"); got != "1" {
		t.Fatalf("the sweep gave %q", got)
	}
	fields := strings.Split(lxi("TRAC:DATA? TRACE1"), ",")
	if len(fields) != 801 {
		t.Fatalf("the trace has %d points", len(fields))
	}
	for i, field := range fields {
		if got, want := math.Round(100*must(strconv.ParseFloat(field, 64))), rampLevel(88e6+float64(i)*25e3, 1)-dBmBelowDBuV; got != float64(want) {
			t.Fatalf("point %d: got %v, want %d", i, got, want)
		}
	}
}
