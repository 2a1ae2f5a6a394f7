package probe

import (
	"context"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"rfgate/drivers/link"
)

// usualPorts are those at which one instrument may answer alike. Others, as on a serial server, each lead to their own.
var usualPorts = []string{"", "5025", "5555", "9001", "5150", "5250"}

// SameInstrument reports whether two addresses may reach the same instrument, however each is written. It contacts neither.
func SameInstrument(ctx context.Context, a, b string) bool {
	others := namesOf(ctx, b)
	return slices.ContainsFunc(namesOf(ctx, a), func(name string) bool { return slices.Contains(others, name) })
}

func namesOf(ctx context.Context, address string) (names []string) {
	var host, port string
	if parsed, err := link.Parse(address); err == nil && parsed.Serial() {
		if device, err := filepath.EvalSymlinks(parsed.Device); err == nil {
			return []string{device}
		}
		return []string{strings.ToUpper(strings.TrimPrefix(parsed.Device, `\\.\`))}
	} else if err == nil {
		host, port, _ = net.SplitHostPort(parsed.HostPort)
	} else if u, err := url.Parse(address); err == nil && u.Scheme != "file" {
		host, port = u.Hostname(), strings.TrimLeft(u.Port(), "0")
	} else {
		return nil
	}
	if slices.Contains(usualPorts, port) {
		port = ""
	}
	hosts, _ := net.DefaultResolver.LookupHost(ctx, host) // a name that is not found is still like itself
	for _, host := range append(hosts, strings.ToLower(host)) {
		names = append(names, net.JoinHostPort(host, port))
	}
	return names
}
