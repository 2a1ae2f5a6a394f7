package hbase

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"regexp"
	"strconv"
	"strings"

	"rfgate/internal/store"
)

const (
	scheme      = "hbase://"
	defaultPort = "2181"
	defaultRoot = "/hbase"
)

var (
	hostName = regexp.MustCompile(`^\w[\w.-]*$`)
	rootPath = regexp.MustCompile(`^[\w./-]*$`)
)

// address is a parsed URL.
type address struct {
	quorum string // HOST:PORT, joined by commas
	root   string
	prefix string
}

func (a address) String() string { return scheme + a.quorum + a.root }

// CheckURL reports what is wrong with a URL, without connecting.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// parseURL does without net/url, which refuses some lists of hosts.
func parseURL(url string) (address, error) {
	if strings.Contains(url, "@") { // not quoted, since it may hold a password
		return address{}, errors.New("an HBase URL takes no user or password; remove them")
	}
	a, err := splitURL(strings.TrimSpace(url))
	if err != nil {
		return address{}, fmt.Errorf("HBase URL %q: %w; write hbase://ZK[:PORT][,ZK[:PORT]...][/ROOT][?prefix=NAME_]", url, err)
	}
	return a, nil
}

func splitURL(url string) (a address, err error) {
	if len(url) < len(scheme) || !strings.EqualFold(url[:len(scheme)], scheme) {
		return a, errors.New("it does not start with " + scheme)
	}
	rest, query, _ := strings.Cut(url[len(scheme):], "?")
	hosts, root, _ := strings.Cut(rest, "/")

	servers := strings.Split(hosts, ",")
	for i, server := range servers {
		if servers[i], err = parseServer(strings.TrimSpace(server)); err != nil {
			return a, err
		}
	}
	a.quorum = strings.Join(servers, ",")

	if !rootPath.MatchString(root) {
		return a, fmt.Errorf("%q is not a ZooKeeper path", "/"+root)
	}
	if a.root = path.Clean("/" + root); a.root == "/" {
		a.root = defaultRoot
	}

	if query == "" {
		return a, nil
	}
	var ok bool
	if a.prefix, ok = strings.CutPrefix(query, "prefix="); !ok || strings.Contains(query, "&") {
		return a, errors.New("the only option is one prefix")
	}
	return a, store.CheckTable(a.prefix)
}

func parseServer(server string) (string, error) {
	if !strings.Contains(server, ":") || strings.HasSuffix(server, "]") {
		server += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		return "", err
	}
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("%q is not a host name", host)
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", fmt.Errorf("%q is not a port from 1 to 65535", port)
	}
	return net.JoinHostPort(host, port), nil
}
