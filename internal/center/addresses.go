package center

import (
	"net"
	"os"
	"strconv"

	"rfgate/internal/api"
)

// maxOwnAddresses keeps a join code short on a host with many interfaces.
const maxOwnAddresses = 4

// advertised returns where stations may find the center, best first. A wrong
// guess is harmless, since a station sends nothing until the center has proved itself.
func advertised(given []string, listening *net.TCPAddr) (addresses []string, err error) {
	hosts := given
	if len(hosts) == 0 {
		hosts = ownHosts(listening.IP)
	}
	for _, host := range hosts {
		address, err := api.HostPort(host, strconv.Itoa(listening.Port))
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func ownHosts(listening net.IP) (hosts []string) {
	if !listening.IsUnspecified() {
		return []string{listening.String()}
	}
	if name, err := os.Hostname(); err == nil {
		hosts = append(hosts, name)
	}
	interfaces, _ := net.InterfaceAddrs()
	for _, address := range interfaces {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && len(hosts) < maxOwnAddresses {
			hosts = append(hosts, network.IP.String())
		}
	}
	return append(hosts, "127.0.0.1")
}

func certificateHosts(addresses []string) []string {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address)
		hosts = append(hosts, host)
	}
	return hosts
}
