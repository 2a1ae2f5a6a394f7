// Package link opens an instrument's address as one byte stream, over TCP or a serial port.
package link

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.bug.st/serial"
)

const (
	// DefaultPort is the raw SCPI port of most instruments.
	DefaultPort = 5025
	// DefaultBaud is VISA's default.
	DefaultBaud = 9600
	// minBaud and maxBaud are the ends of what serial adapters offer.
	minBaud, maxBaud = 50, 12_000_000

	forms = "write scpi://HOST[:PORT], serial:///dev/ttyUSB0?baud=115200, serial://COM3, or a VISA SOCKET or ASRL string"
)

// Address is where an instrument is. Exactly one of HostPort and Device is set.
type Address struct {
	HostPort string
	Device   string
	Mode     serial.Mode
}

// Serial reports whether the address is a serial port.
func (a Address) Serial() bool { return a.Device != "" }

// String gives the host and port, or the device, for messages.
func (a Address) String() string { return a.HostPort + a.Device }

// ByteTime is the longest that a byte should take to cross the link. A TCP port
// may be a serial server, so it gets the time of a slow line.
func (a Address) ByteTime() time.Duration {
	const longestCharacterBits = 12
	baud := DefaultBaud
	if a.Serial() {
		baud = a.Mode.BaudRate
	}
	return longestCharacterBits * time.Second / time.Duration(baud)
}

var (
	visaNetwork = regexp.MustCompile(`(?i)^TCPIP\d*::(\[[^\]]*\]|[^:]*)(?:::(.*))?$`)
	visaSocket  = regexp.MustCompile(`(?i)^(.*)::SOCKET$`)
	visaSerial  = regexp.MustCompile(`(?i)^ASRL(.*?)(?:::INSTR)?$`)
	visaOther   = regexp.MustCompile(`(?i)^(USB|GPIB|PXI|VXI)\d*::`)
	hostName    = regexp.MustCompile(`^[\pL\d_][\pL\d_.-]*$`)
	comPort     = regexp.MustCompile(`(?i)^/?(COM\d+)[:/]?$`)
	// A port's path may hold an @, as under /dev/serial/by-path.
	devicePath = regexp.MustCompile(`(?i)^\s*(serial://|ASRL)?/[^/]`)
)

// RefuseLogin fails for an address with a login in it. It comes before any message that quotes the address.
func RefuseLogin(text string) error {
	if strings.Contains(text, "@") && !devicePath.MatchString(text) {
		return errors.New("the address holds a login; remove it, and give user and password by themselves if an RMTP server wants them")
	}
	return nil
}

// Parse reads an address as a technician types it.
func Parse(text string) (Address, error) {
	if err := RefuseLogin(text); err != nil {
		return Address{}, err
	}
	address, err := parse(strings.TrimSpace(text))
	if err != nil {
		return Address{}, fmt.Errorf("address %q: %w", text, err)
	}
	return address, nil
}

func parse(text string) (Address, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return Address{}, errors.New("it holds a control character; retype it")
	}
	scheme, rest, _ := strings.Cut(text, "://")
	switch strings.ToLower(scheme) {
	case "scpi":
		return parseSocket(strings.TrimSuffix(rest, "/"))
	case "serial":
		device, options, _ := strings.Cut(rest, "?")
		return serialAddress(device, options)
	}
	if match := visaNetwork.FindStringSubmatch(text); match != nil {
		return parseVISANetwork(match[1], match[2])
	}
	if match := visaSerial.FindStringSubmatch(text); match != nil {
		return serialAddress(visaDevice(match[1]), "")
	}
	if visaOther.MatchString(text) {
		return Address{}, errors.New("that bus needs a VISA library; use the instrument's LAN or serial port, and " + forms)
	}
	return Address{}, errors.New("its form is unknown; " + forms)
}

func parseSocket(text string) (Address, error) {
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		return socketAddress(text[:colon], text[colon+1:])
	}
	return socketAddress(text, strconv.Itoa(DefaultPort))
}

func parseVISANetwork(host, rest string) (Address, error) {
	if match := visaSocket.FindStringSubmatch(rest); match != nil {
		return socketAddress(host, match[1])
	}
	kind := "it is a VXI-11 address"
	switch lower := strings.ToLower(rest); {
	case strings.HasPrefix(lower, "hislip"):
		kind = "it is a HiSLIP address"
	case lower == "socket":
		kind = "it names no port"
	}
	return Address{}, fmt.Errorf("%s, and rfgate speaks to the raw SCPI port; write scpi://%s:%d "+
		"(the port is often 5555 on Rigol and on R&S receivers and handhelds, and 9001 on Anritsu)", kind, host, DefaultPort)
}

func socketAddress(host, port string) (Address, error) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
		if ip, _, _ := strings.Cut(host, "%"); net.ParseIP(ip) == nil || strings.ContainsAny(host, "[]") {
			return Address{}, fmt.Errorf("%q is not an IPv6 address; write it like scpi://[2001:db8::5]:5025", host)
		}
	} else if !hostName.MatchString(host) {
		return Address{}, fmt.Errorf("%q is not a host; write scpi://HOST[:PORT], with an IPv6 address in brackets", host)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Address{}, fmt.Errorf("%q is not a port; give a number from 1 to 65535", port)
	}
	return Address{HostPort: net.JoinHostPort(host, strconv.FormatUint(number, 10))}, nil
}

// visaDevice turns VISA's port numbers, which start at 1, into this system's names.
func visaDevice(name string) string {
	number, err := strconv.Atoi(name)
	switch {
	case err != nil || number < 1:
		return name
	case runtime.GOOS == "windows":
		return "COM" + strconv.Itoa(number)
	}
	return "/dev/ttyS" + strconv.Itoa(number-1)
}

func serialAddress(device, options string) (Address, error) {
	if match := comPort.FindStringSubmatch(device); match != nil {
		device = strings.ToUpper(match[1])
	} else if !strings.HasPrefix(device, "/") && !strings.HasPrefix(device, `\\.\`) {
		return Address{}, fmt.Errorf("%q is not a serial port; write serial:///dev/ttyUSB0, with three slashes, or serial://COM3", device)
	}
	values, err := url.ParseQuery(strings.ToLower(options))
	if err != nil {
		return Address{}, fmt.Errorf("%w; write options like ?baud=115200&parity=even", err)
	}
	address := Address{Device: device, Mode: serial.Mode{BaudRate: DefaultBaud, DataBits: 8}}
	for name, given := range values {
		if len(given) > 1 {
			return Address{}, fmt.Errorf("it gives %q twice; keep one", name)
		}
		if err := setOption(&address.Mode, name, given[0]); err != nil {
			return Address{}, err
		}
	}
	return address, nil
}

var (
	parities = map[string]serial.Parity{
		"none": serial.NoParity, "n": serial.NoParity, "even": serial.EvenParity, "e": serial.EvenParity,
		"odd": serial.OddParity, "o": serial.OddParity, "mark": serial.MarkParity, "space": serial.SpaceParity,
	}
	stopBits = map[string]serial.StopBits{"1": serial.OneStopBit, "1.5": serial.OnePointFiveStopBits, "2": serial.TwoStopBits}
)

func setOption(mode *serial.Mode, name, value string) error {
	number, _ := strconv.Atoi(value) // what is no number fails the ranges below
	var valid bool
	var choices string
	switch name {
	case "baud":
		mode.BaudRate, valid, choices = number, number >= minBaud && number <= maxBaud, "a speed such as 9600 or 115200"
	case "data", "databits":
		mode.DataBits, valid, choices = number, number == 7 || number == 8, "7 or 8"
	case "parity":
		mode.Parity, valid = parities[value]
		choices = "none, even, odd, mark or space"
	case "stop", "stopbits":
		mode.StopBits, valid = stopBits[value]
		choices = "1, 1.5 or 2"
	default:
		return fmt.Errorf("%q is not an option; use baud, parity, data or stop", name)
	}
	if !valid {
		return fmt.Errorf("%s cannot be %q; use %s", name, value, choices)
	}
	return nil
}
