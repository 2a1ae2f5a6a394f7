package eb200

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"sync/atomic"
	"time"

	"rfgate/drivers/scpi"
)

const (
	// tcpStreamPortOffset is how far the stream's port is above the SCPI port.
	tcpStreamPortOffset = 10
	// maxWaitingDatagrams rides out a slow reply to a query at a few thousand datagrams a second.
	maxWaitingDatagrams = 1024
	// socketBufferBytes takes the burst of a fast panorama scan, where the system allows it.
	socketBufferBytes = 4 << 20
)

// stream receives datagrams while the driver is busy with SCPI.
type stream struct {
	slot slot
	conn net.Conn
	// datagrams is closed, after err is set, when the socket fails or is closed.
	datagrams, spare chan []byte
	err              error
	// wanted is false between tasks, when all that comes is stale.
	wanted atomic.Bool
}

func openStream(ctx context.Context, to address, transport string, trace func(bool, []byte), skipped func(int)) (*stream, error) {
	s := &stream{datagrams: make(chan []byte, maxWaitingDatagrams), spare: make(chan []byte, maxWaitingDatagrams)}
	var read func() error
	var err error
	if transport == tcp {
		s.conn, err = dialStream(ctx, to)
		read = func() error { return s.readTCP(trace, skipped) }
	} else {
		var conn *net.UDPConn
		var receiver netip.Addr
		conn, receiver, err = listenForStream(ctx, to)
		s.conn, read = conn, func() error { return s.readUDP(conn, receiver, trace) }
	}
	if err != nil {
		return nil, err
	}
	local := addrPort(s.conn.LocalAddr())
	s.slot = slot{Transport: transport, Host: local.Addr().String(), Port: int(local.Port())}
	go func() {
		s.err = read()
		close(s.datagrams)
	}()
	return s, nil
}

func addrPort(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String()) // a socket's own address is well formed
	return netip.AddrPortFrom(parsed.Addr().Unmap().WithZone(""), parsed.Port())
}

func dialStream(ctx context.Context, to address) (net.Conn, error) {
	dialer := net.Dialer{Timeout: scpi.DefaultTimeout}
	conn, err := dialer.DialContext(ctx, to.network(tcp), net.JoinHostPort(to.host, strconv.Itoa(to.port+tcpStreamPortOffset)))
	if err == nil {
		// A port that lingers after a crash would look like another program's, and its slot would not be freed.
		_ = conn.(*net.TCPConn).SetLinger(0)
		// The receiver lists a client only once it has sent something.
		if _, err = conn.Write([]byte{'\n'}); err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, fmt.Errorf("the data stream: %w; open TCP port %d in the firewall, or add ?stream=udp to the address", err, to.port+tcpStreamPortOffset)
}

func listenForStream(ctx context.Context, to address) (*net.UDPConn, netip.Addr, error) {
	// Connecting a UDP socket sends nothing, and tells which of our addresses faces the receiver.
	dialer := net.Dialer{Timeout: scpi.DefaultTimeout}
	route, err := dialer.DialContext(ctx, to.network(udp), to.link.HostPort)
	if err != nil {
		return nil, netip.Addr{}, err
	}
	defer route.Close()
	local := *route.LocalAddr().(*net.UDPAddr)
	local.Port = to.udpPort
	conn, err := net.ListenUDP(udp, &local)
	if err != nil {
		return nil, netip.Addr{}, fmt.Errorf("the data stream: %w; give each receiver its own udp_port, or remove it", err)
	}
	_ = conn.SetReadBuffer(socketBufferBytes) // a smaller one still works
	return conn, addrPort(route.RemoteAddr()).Addr(), nil
}

func (s *stream) readUDP(conn *net.UDPConn, receiver netip.Addr, trace func(bool, []byte)) error {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return err
		}
		if from.Addr().Unmap().WithZone("") == receiver {
			trace(false, buffer[:n])
			s.pass(buffer[:n])
		}
	}
}

func (s *stream) readTCP(trace func(bool, []byte), skipped func(int)) error {
	in := bufio.NewScanner(s.conn)
	in.Buffer(make([]byte, 2*maxDatagramBytes), 0)
	in.Split(func(data []byte, _ bool) (int, []byte, error) {
		garbage, size := splitStream(data)
		if garbage+size > 0 {
			trace(false, data[:garbage+size])
		}
		if garbage > 0 {
			skipped(garbage)
		}
		if size == 0 {
			return garbage, nil, nil
		}
		return garbage + size, data[garbage : garbage+size], nil
	})
	for in.Scan() {
		s.pass(in.Bytes())
	}
	return cmp.Or(in.Err(), io.EOF)
}

func (s *stream) pass(datagram []byte) {
	if !s.wanted.Load() {
		return
	}
	var buffer []byte
	select {
	case buffer = <-s.spare:
	default:
	}
	s.datagrams <- append(buffer[:0], datagram...)
}

func (s *stream) recycle(datagram []byte) {
	select {
	case s.spare <- datagram:
	default:
	}
}

// pause drops what has come and what will come, and reports whether the socket still works.
func (s *stream) pause() bool {
	s.wanted.Store(false)
	for {
		select {
		case datagram, open := <-s.datagrams:
			if !open {
				return false
			}
			s.recycle(datagram)
		default:
			return true
		}
	}
}

func (s *stream) close() {
	s.wanted.Store(false)
	_ = s.conn.SetDeadline(time.Now())
	for datagram := range s.datagrams {
		s.recycle(datagram)
	}
	_ = s.conn.Close()
}
