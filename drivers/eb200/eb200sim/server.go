// Package eb200sim simulates Rohde & Schwarz monitoring receivers. It shares no
// code or data with their driver, and knows SCPI's short forms only.
package eb200sim

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/drivers/link/accept"
	"rfgate/drivers/scene"
)

const (
	streamPortOffset = 10
	// leastInterval stands for full speed, since a UDP stream has no reader to wait for.
	leastInterval = time.Millisecond
	// maxLineBytes is the receiver's input buffer.
	maxLineBytes = 4096
	// stallTime is how long a client of the TCP stream may hold up the others.
	stallTime = 2 * time.Second
	// maxPortTries is far more than it takes to find two free ports ten apart.
	maxPortTries = 100
	// burst is how many datagrams go out between pauses, so that a wide sweep fits a small socket buffer.
	burst = 16
	// poweredOn is the event that *ESR? gives after a start.
	poweredOn = 128
)

// Server is one receiver, whose state all its connections share. Set its fields before its first use.
type Server struct {
	// Source gives dBµV. Once it has no more sweeps, the stream falls silent.
	Source scene.Source
	// Model is one of Models. The default is eb500.
	Model string
	// Interval is the time between sweeps or readings. Without one, it is a millisecond.
	Interval time.Duration
	// Options, if set, replaces the model's answer to *OPT?.
	Options string
	// PacketItems, if set, is the most bins of a scan in one datagram.
	PacketItems int
	// Stuck names settings that keep their value without a complaint.
	Stuck []string
	// Tamper, if set, returns what to send in place of each datagram.
	Tamper func(datagram []byte) [][]byte

	once   sync.Once
	err    error
	model  model
	source scene.Source

	mu                  sync.Mutex
	settings            map[string]*setting
	functions           []string
	memories            map[int][]string
	slots               []*slot
	streams             map[netip.AddrPort]net.Conn
	scanning            bool
	cycles, played      int
	events              int
	playedAt            time.Time
	latitude, longitude float64
	// epoch counts changes, each of which cuts short the sweep being sent.
	epoch int
}

func (s *Server) powerOn() error {
	s.once.Do(func() {
		var known bool
		if s.model, known = models[strings.ToLower(cmp.Or(s.Model, "eb500"))]; !known {
			s.err = fmt.Errorf("%q is not a simulated model; use one of %v", s.Model, Models())
		}
		s.model.options = cmp.Or(s.Options, s.model.options)
		if s.source = s.Source; s.source == nil {
			s.source = scene.NewAir(0)
		}
		s.settings, s.functions = s.model.settings(s.has), []string{"VOLT:AC"}
		s.memories, s.streams = map[int][]string{}, map[netip.AddrPort]net.Conn{}
		s.latitude, s.longitude = 30.66, 104.06
		s.events = poweredOn
	})
	return s.err
}

// Operate runs a line of SCPI as an operator would, and returns the answers and then any errors.
func (s *Server) Operate(line string) string {
	if err := s.powerOn(); err != nil {
		return err.Error()
	}
	var c client
	answers := s.execute(&c, line)
	return strings.Join(append(answers, c.faults...), ";")
}

// Snapshot gives all settings, memories and stream slots, to be compared with an earlier one.
func (s *Server) Snapshot() string {
	_ = s.powerOn() // Serve reports it
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := []string{fmt.Sprint("functions ", slices.Sorted(slices.Values(s.functions))), fmt.Sprint("memories ", s.memories)}
	for name, setting := range s.settings {
		lines = append(lines, name+" "+setting.value)
	}
	for _, t := range s.slots {
		lines = append(lines, "slot "+t.to.String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// MoveTo sets the position that the GPS gives, in degrees north and east.
func (s *Server) MoveTo(latitude, longitude float64) {
	_ = s.powerOn() // Serve reports it
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latitude, s.longitude = latitude, longitude
}

// pair is a SCPI port and the port of its TCP stream.
type pair struct {
	net.Listener
	stream net.Listener
}

func (p pair) Close() error {
	_ = p.stream.Close() // it can fail only as the other does
	return p.Listener.Close()
}

func addrPort(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String()) // a socket's own address is well formed
	return netip.AddrPortFrom(parsed.Addr().Unmap(), parsed.Port())
}

func withStreamPort(ln net.Listener) (pair, error) {
	at := addrPort(ln.Addr())
	stream, err := net.Listen("tcp", net.JoinHostPort(at.Addr().String(), fmt.Sprint(int(at.Port())+streamPortOffset)))
	if err != nil {
		_ = ln.Close()
		return pair{}, fmt.Errorf("the stream needs the port %d above the SCPI port: %w", streamPortOffset, err)
	}
	return pair{ln, stream}, nil
}

// Listen opens a SCPI port, which may be 0, together with the port of its TCP stream.
func Listen(address string) (net.Listener, error) {
	for try := 1; ; try++ {
		ln, err := net.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		both, err := withStreamPort(ln)
		if err == nil {
			return both, nil
		}
		if !strings.HasSuffix(address, ":0") || try == maxPortTries {
			return nil, err
		}
	}
}

// Serve runs the receiver until ctx ends, and then closes everything and returns nil.
// Unless ln comes from Listen, it opens the port of the TCP stream itself, on models that have one.
func (s *Server) Serve(ctx context.Context, ln net.Listener) error {
	defer ln.Close()
	err := s.powerOn()
	both, paired := ln.(pair)
	if err == nil && !paired && s.model.generation >= rack {
		both, err = withStreamPort(ln)
	}
	if err != nil {
		return err
	}
	if both.stream != nil {
		defer both.stream.Close()
	}
	sender, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(addrPort(ln.Addr()).Addr(), 0)))
	if err != nil {
		return err
	}
	defer sender.Close()
	var group sync.WaitGroup
	defer group.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() { s.run(serving, sender) })
	if s.model.generation >= rack {
		group.Go(func() { _ = accept.Each(serving, both.stream, s.serveStream) })
	}
	return accept.Each(serving, ln, s.serveSCPI)
}

func (s *Server) serveSCPI(_ context.Context, conn net.Conn) {
	c := &client{address: addrPort(conn.RemoteAddr()).Addr()}
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		if answers := s.execute(c, lines.Text()); len(answers) > 0 {
			if _, err := io.WriteString(conn, strings.Join(answers, ";")+"\r\n"); err != nil {
				return
			}
		}
	}
}

// serveStream knows a client from its first byte until it hangs up.
func (s *Server) serveStream(_ context.Context, conn net.Conn) {
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return
	}
	from := addrPort(conn.RemoteAddr())
	s.mu.Lock()
	s.streams[from] = conn
	s.mu.Unlock()
	_, _ = io.Copy(io.Discard, conn)
	s.mu.Lock()
	delete(s.streams, from)
	s.mu.Unlock()
}

func (s *Server) interval() time.Duration { return cmp.Or(max(s.Interval, 0), leastInterval) }

func (s *Server) run(ctx context.Context, sender *net.UDPConn) {
	ticker := time.NewTicker(s.interval())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.mu.Lock()
		packets, epoch := s.measure(time.Now()), s.epoch
		s.mu.Unlock()
		for i := 0; i < len(packets) && ctx.Err() == nil && s.send(&packets[i], epoch, sender); i++ {
			if i%burst == burst-1 {
				time.Sleep(time.Millisecond)
			}
		}
	}
}

// send reports whether the settings are still those that the packet was measured with.
func (s *Server) send(p *packet, epoch int, sender *net.UDPConn) bool {
	type delivery struct {
		datagram []byte
		to       netip.AddrPort
		stream   net.Conn
	}
	var deliveries []delivery
	s.mu.Lock()
	unchanged := epoch == s.epoch
	for _, t := range s.slots {
		if !unchanged || t.mute || !slices.Contains(t.tags, p.tag) || t.tcp && s.streams[t.to] == nil {
			continue
		}
		d := delivery{datagram: p.encode(s.model.generation, t), to: t.to}
		if t.tcp {
			d.stream = s.streams[t.to]
		}
		if d.datagram != nil {
			deliveries = append(deliveries, d)
		}
	}
	s.mu.Unlock()
	for _, d := range deliveries {
		datagrams := [][]byte{d.datagram}
		if s.Tamper != nil {
			datagrams = s.Tamper(d.datagram)
		}
		for _, datagram := range datagrams {
			if d.stream == nil {
				_, _ = sender.WriteToUDPAddrPort(datagram, d.to) // nobody need be listening
				continue
			}
			_ = d.stream.SetWriteDeadline(time.Now().Add(stallTime))
			if _, err := d.stream.Write(datagram); err != nil {
				_ = d.stream.Close()
			}
		}
	}
	return unchanged
}
