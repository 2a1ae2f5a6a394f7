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
	typed = strings.TrimSpace(typed)
	if net.ParseIP(typed) != nil {
		return net.JoinHostPort(typed, defaultPort), nil
	}
	full := typed
	if !strings.Contains(typed, "://") {
		full = "https://" + typed
	}
	u, err := url.Parse(full)
	if err == nil && u.Scheme == "https" && isHost(u.Hostname()) && u.User == nil && strings.Trim(u.Path, "/") == "" {
		port := cmp.Or(u.Port(), defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
			return net.JoinHostPort(u.Hostname(), port), nil
		}
	}
	return "", fmt.Errorf("%q is not a center's address; write HOST, HOST:PORT or https://HOST:PORT", typed)
}

// isHost reports whether a host can go back into a URL as it is.
func isHost(host string) bool {
	return net.ParseIP(host) != nil || host != "" && !strings.ContainsAny(host, "%:[]")
}
