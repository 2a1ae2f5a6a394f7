package probe_test

import (
	"testing"

	"rfgate/internal/probe"
)

func TestAnInstrumentIsKnownHoweverItsAddressIsWritten(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"scpi://127.0.0.1", "TCPIP::127.0.0.1::5555::SOCKET"}: true,
		{"scpi://LocalHost:4001", "scpi://127.0.0.1:4001"}:     true,
		{"rmtp://127.0.0.1", "scpi://127.0.0.1"}:               true,
		{"serial://com3?baud=115200", `serial://\\.\COM3`}:     true,
		{"scpi://127.0.0.1:4001", "scpi://127.0.0.1:4002"}:     false,
		{"rmtp://127.0.0.1", "rmtp://127.0.0.2"}:               false,
		{"serial://COM3", "serial://COM4"}:                     false,
	} {
		if got := probe.SameInstrument(t.Context(), pair[0], pair[1]); got != want {
			t.Errorf("%q: %v", pair, got)
		}
	}
}
