package link_test

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.bug.st/serial"
	"go.uber.org/goleak"

	"rfgate/drivers/link"
	"rfgate/drivers/link/pseudoterminal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var plain = serial.Mode{BaudRate: 9600, DataBits: 8}

var addresses = map[string]link.Address{
	"scpi://192.0.2.5":                     {HostPort: "192.0.2.5:5025"},
	"SCPI://rx-1.example:5555/":            {HostPort: "rx-1.example:5555"},
	"scpi://[2001:db8::5]":                 {HostPort: "[2001:db8::5]:5025"},
	"TCPIP0::192.0.2.5::5555::SOCKET":      {HostPort: "192.0.2.5:5555"},
	"tcpip::[2001:db8::5]::9001::socket":   {HostPort: "[2001:db8::5]:9001"},
	"serial:///dev/ttyUSB0?baud=115200":    {Device: "/dev/ttyUSB0", Mode: serial.Mode{BaudRate: 115200, DataBits: 8}},
	"serial://com3":                        {Device: "COM3", Mode: plain},
	"asrl/dev/ttyUSB0::instr":              {Device: "/dev/ttyUSB0", Mode: plain},
	"ASRLCOM12::INSTR":                     {Device: "COM12", Mode: plain},
	"serial://COM3?Parity=E&data=7&stop=2": {Device: "COM3", Mode: serial.Mode{BaudRate: 9600, DataBits: 7, Parity: serial.EvenParity, StopBits: serial.TwoStopBits}},
}

func TestParse(t *testing.T) {
	for text, want := range addresses {
		if got, err := link.Parse(" " + text + " "); err != nil || got != want {
			t.Errorf("%q: got %#v, %v", text, got, err)
		}
	}
	want := map[bool]string{true: "COM1", false: "/dev/ttyS0"}[runtime.GOOS == "windows"]
	if got, err := link.Parse("ASRL1::INSTR"); got.Device != want {
		t.Errorf("ASRL1: got %v, %v", got, err)
	}
}

func TestParseNamesTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"TCPIP::192.0.2.5::INSTR":          "VXI-11 address, and rfgate speaks to the raw SCPI port; write scpi://192.0.2.5:5025",
		"TCPIP0::192.0.2.5":                "VXI-11",
		"TCPIP::192.0.2.5::HiSLIP0::INSTR": "HiSLIP",
		"TCPIP::192.0.2.5::SOCKET":         "names no port",
		"USB0::0x1AB1::0x0960::X::INSTR":   "LAN or serial",
		"192.0.2.5":                        "scpi://HOST",
		"scpi://":                          "not a host",
		"scpi://2001:db8::5":               "brackets",
		"scpi://rx:70000":                  "1 to 65535",
		"serial://dev/ttyUSB0":             "three slashes",
		"serial://COM3?baud=fast":          "9600",
		"serial://COM3?speed=9600":         "use baud",
		"serial://COM3?baud=300&baud=600":  "twice",
	} {
		if _, err := link.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestParseShowsNoPassword(t *testing.T) {
	for _, text := range []string{"scpi://u:secret@rx", "u:secret@rx", "//u:secret@rx", "TCPIP::u:secret@rx::INSTR", "serial://u:secret@COM3"} {
		if _, err := link.Parse(text); err == nil || !strings.Contains(err.Error(), "login") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	const device = "/dev/serial/by-path/platform-soc@0-usb-0:1:1.0"
	if got, err := link.Parse("serial://" + device); got.Device != device {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := link.Parse(text); err == nil && ((got.HostPort == "") == (got.Device == "") || got.ByteTime() <= 0) {
			t.Errorf("got %#v", got)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func terminal(t *testing.T) (io.ReadWriteCloser, link.Address) {
	master, path, err := pseudoterminal.Open()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = master.Close() })
	return must(master, err), must(link.Parse("serial://" + path))
}

func TestEveryWaitEnds(t *testing.T) {
	for name, silentPeer := range map[string]func(*testing.T) link.Address{
		"serial": func(t *testing.T) link.Address { _, address := terminal(t); return address },
		"tcp": func(t *testing.T) link.Address {
			ln := must(net.Listen("tcp", "127.0.0.1:0"))
			t.Cleanup(func() { _ = ln.Close() })
			return link.Address{HostPort: ln.Addr().String()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			conn := must(link.Open(t.Context(), silentPeer(t), nil))
			defer conn.Close()
			data := make([]byte, 32<<20)
			if _, err := conn.Read(t.Context(), data, time.Now().Add(10*time.Millisecond)); !errors.Is(err, link.ErrTimeout) {
				t.Errorf("read past the deadline: %v", err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(10*time.Millisecond, cancel)
			if _, err := conn.Read(ctx, data, time.Now().Add(time.Hour)); !errors.Is(err, context.Canceled) {
				t.Errorf("cancelled read: %v", err)
			}
			if err := conn.Write(t.Context(), data, time.Now().Add(10*time.Millisecond)); !errors.Is(err, link.ErrTimeout) {
				t.Errorf("write that nobody takes: %v", err)
			}
		})
	}
}

func TestPseudoterminalIsRawAndOutlivesItsClients(t *testing.T) {
	master, address := terminal(t)
	const awkward = "\r\n\x03\x11\x13\xff"
	for range 3 {
		var traced string
		conn := must(link.Open(t.Context(), address, func(_ bool, data []byte) { traced += string(data) }))
		got, deadline := make([]byte, len(awkward)), time.Now().Add(time.Minute)
		must(0, conn.Write(t.Context(), []byte(awkward), deadline))
		must(master.Write(got[:must(io.ReadFull(master, got))]))
		for n := 0; n < len(got); {
			n += must(conn.Read(t.Context(), got[n:], deadline))
		}
		if traced != awkward+awkward {
			t.Errorf("the link carried %q", traced)
		}
		must(0, conn.Close())
	}
	time.AfterFunc(10*time.Millisecond, func() { _ = master.Close() })
	if _, err := master.Read(make([]byte, 1)); err == nil {
		t.Error("Read went on after Close")
	}
}
