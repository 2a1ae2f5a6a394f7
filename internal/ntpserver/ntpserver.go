// Package ntpserver answers NTP clients with a clock's time.
package ntpserver

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"time"
)

const (
	packetBytes            = 48
	modeClient, modeServer = 3, 4
	// stratum is the customary one for a server that passes on its own system clock.
	stratum = 10
	// precision is 2^-20 s, a microsecond.
	precision = 256 - 20
	// secondsTo1970 is where Unix time begins in NTP's count.
	secondsTo1970 = 2_208_988_800
)

// Serve answers on conn until ctx ends, and then closes it.
func Serve(ctx context.Context, conn net.PacketConn, now func() time.Time) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := make([]byte, 1500)
	for {
		n, client, err := conn.ReadFrom(request)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if reply := Reply(request[:n], now(), now); err == nil && reply != nil {
			_, _ = conn.WriteTo(reply, client)
		}
	}
}

// Reply returns the answer to a packet, or nil if it is not a client's request. An
// answer is never longer than its request, so it cannot amplify an attack.
func Reply(request []byte, received time.Time, now func() time.Time) []byte {
	if len(request) < packetBytes || request[0]&7 != modeClient {
		return nil
	}
	version := request[0] >> 3 & 7
	if version < 1 || version > 4 {
		return nil
	}
	reply := append(make([]byte, 0, packetBytes), version<<3|modeServer, stratum, request[2], precision)
	reply = append(reply, 0, 0, 0, 0, 0, 0, 0, 0, 127, 127, 1, 1) // no root delay or dispersion; the local clock's id
	reply = appendTimestamp(reply, received.Add(-time.Second))
	reply = append(reply, request[40:48]...)
	return appendTimestamp(appendTimestamp(reply, received), now())
}

// appendTimestamp wraps in 2036, as NTP's eras do.
func appendTimestamp(dst []byte, t time.Time) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(t.Unix()+secondsTo1970))
	return binary.BigEndian.AppendUint32(dst, uint32(uint64(t.Nanosecond())<<32/1e9))
}
