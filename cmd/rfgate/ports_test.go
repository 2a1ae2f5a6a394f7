package main

import (
	"strings"
	"testing"

	"go.bug.st/serial/enumerator"
)

func TestPortsShowUSBIDsAndTheAddressThatOutlastsAReplug(t *testing.T) {
	var out strings.Builder
	ports := []*enumerator.PortDetails{{Name: "/dev/ttyS0"}, {Name: "/dev/ttyACM0", IsUSB: true, VID: "0483", PID: "574A", SerialNumber: "400"}}
	err := printPorts(&out, ports, map[string]string{"/dev/ttyACM0": "/dev/serial/by-id/usb-x"})
	const want = "/dev/ttyS0 - - - serial:///dev/ttyS0 /dev/ttyACM0 0483:574a 400 - serial:///dev/serial/by-id/usb-x"
	if err != nil || !strings.HasSuffix(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Error(out.String(), err)
	}
}
