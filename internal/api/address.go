package api

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// DefaultPort is where a center listens unless told otherwise.
const DefaultPort = "8751"

// HostPort turns a center's address, typed as HOST, HOST:PORT or an https:// URL, into HOST:PORT.
func HostPort(typed, defaultPort string) (string, error) {
	if net.ParseIP(typed) != nil {
		return net.JoinHostPort(typed, defaultPort), nil
	}
	full := typed
	if !strings.Contains(typed, "://") {
		full = "https://" + typed
	}
	u, err := url.Parse(full)
	if err == nil && u.Scheme == "https" && u.Hostname() != "" && u.User == nil && strings.Trim(u.Path, "/") == "" {
		port := cmp.Or(u.Port(), defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
			return net.JoinHostPort(u.Hostname(), port), nil
		}
	}
	return "", fmt.Errorf("%q is not a center's address; write HOST, HOST:PORT or https://HOST:PORT", typed)
}
