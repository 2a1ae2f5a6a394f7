package main

import (
	"strings"
	"testing"
)

func TestALoginInTheAddressIsRefusedAndNotShown(t *testing.T) {
	for _, address := range []string{"rmtp://u:secret@127.0.0.1:1", "scpi://u:secret@127.0.0.1:1", "u:secret@127.0.0.1:1"} {
		flags := endpointFlags{Address: address}
		for _, err := range []error{
			probeCommand{endpointFlags: flags}.Run(t.Context()), queryCommand{Query: "GPSLA", endpointFlags: flags}.Run(t.Context()),
		} {
			if err == nil || !strings.Contains(err.Error(), "holds a login") || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: got %v", address, err)
			}
		}
	}
}
