package testkit

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddress returns a loopback address for a server that will stop and start
// again. It lies below the ephemeral ports, which any client could take meanwhile.
func FreeAddress(t testing.TB) string {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10000+rand.IntN(22000))
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}
