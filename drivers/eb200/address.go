package eb200

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"rfgate/drivers/link"
)

// DefaultPort is the SCPI port of these receivers.
const DefaultPort = 5555

const (
	tcp = "tcp"
	udp = "udp"
)

type address struct {
	link link.Address
	host string
	port int
	// transport is empty if the profile chooses, and udpPort is 0 if the system does.
	transport string
	udpPort   int
}

// network keeps a host's name to IPv4, the only kind of address that the receivers are known to stream to.
func (a address) network(transport string) string {
	if strings.Contains(a.host, ":") {
		return transport
	}
	return transport + "4"
}

func parseAddress(text string) (a address, err error) {
	if err := link.RefuseLogin(text); err != nil {
		return a, err
	}
	base, parameters, _ := strings.Cut(strings.TrimSpace(text), "?")
	if scheme, host, _ := strings.Cut(strings.TrimSuffix(base, "/"), "://"); strings.EqualFold(scheme, "scpi") &&
		strings.LastIndexByte(host, ':') <= strings.LastIndexByte(host, ']') {
		base = fmt.Sprintf("scpi://%s:%d", host, DefaultPort)
	}
	if a.link, err = link.Parse(base); err != nil {
		return a, err
	}
	if a.link.Serial() {
		return a, fmt.Errorf("address %q: this receiver streams its data over the LAN only; write scpi://HOST", text)
	}
	host, port, _ := net.SplitHostPort(a.link.HostPort) // Parse has checked both
	a.host = host
	a.port, _ = strconv.Atoi(port)
	if err := a.setParameters(parameters); err != nil {
		return a, fmt.Errorf("address %q: %w", text, err)
	}
	return a, nil
}

func (a *address) setParameters(text string) error {
	parameters, err := url.ParseQuery(strings.ToLower(text))
	if err != nil {
		return fmt.Errorf("%w; write parameters like ?stream=udp&udp_port=19000", err)
	}
	for name, values := range parameters {
		switch port, _ := strconv.ParseUint(values[0], 10, 32); {
		case len(values) > 1:
			return fmt.Errorf("it gives %q twice; keep one", name)
		case name == "stream" && (values[0] == udp || values[0] == tcp):
			a.transport = values[0]
		case name == "stream":
			return fmt.Errorf("stream cannot be %q; use udp or tcp", values[0])
		case name == "udp_port" && port >= 1 && port < 1<<16:
			a.udpPort = int(port)
		case name == "udp_port":
			return fmt.Errorf("udp_port cannot be %q; give a number from 1 to 65535", values[0])
		default:
			return fmt.Errorf("%q is not a parameter; use stream or udp_port", name)
		}
	}
	if a.udpPort != 0 {
		if a.transport == tcp {
			return errors.New("udp_port does not go with stream=tcp; remove one")
		}
		a.transport = udp
	}
	return nil
}
