package testkit

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Link is a TCP relay on loopback that can be slow, and can be cut.
type Link struct {
	// Address is where clients connect.
	Address string
	// Uploaded counts the bytes that clients have got through.
	Uploaded atomic.Int64

	target         string
	bytesPerSecond int
	delay          time.Duration

	mu   sync.Mutex
	down bool
	// open ends when the present connections are to be reset.
	open  context.Context
	reset context.CancelFunc
	// free is when each direction has sent all that it was given, over all connections.
	free [2]time.Time
}

// NewLink relays to a target, with a delay each way. A bytesPerSecond of 0 is no limit.
func NewLink(t testing.TB, target string, bytesPerSecond int, delay time.Duration) *Link {
	listener, err := net.Listen("tcp", FreeAddress(t))
	Must(t, err)
	l := &Link{Address: listener.Addr().String(), target: target, bytesPerSecond: bytesPerSecond, delay: delay}
	l.open, l.reset = context.WithCancel(context.Background())
	var relaying sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		l.SetDown(true)
		relaying.Wait()
	})
	relaying.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			relaying.Go(func() { l.relay(client) })
		}
	})
	return l
}

// SetDown resets every connection, and says whether new ones are reset too.
func (l *Link) SetDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reset()
	l.down = down
	l.open, l.reset = context.WithCancel(context.Background())
}

func (l *Link) relay(client net.Conn) {
	defer client.Close()
	_ = client.(*net.TCPConn).SetLinger(0)
	l.mu.Lock()
	ctx, end := context.WithCancel(l.open)
	down := l.down
	l.mu.Unlock()
	defer end()
	if down {
		return
	}
	server, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { client.Close(); server.Close() })
	var carrying sync.WaitGroup
	carrying.Go(func() { l.carry(ctx, server, client, 0); end() })
	carrying.Go(func() { l.carry(ctx, client, server, 1); end() })
	carrying.Wait()
}

func (l *Link) carry(ctx context.Context, to, from net.Conn, direction int) {
	type packet struct {
		data    []byte
		arrives time.Time
	}
	sleepUntil := func(t time.Time) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(t)):
		}
	}
	inFlight, size := make(chan packet, 64), 64<<10
	if l.bytesPerSecond > 0 {
		size = 1400
	}
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, size)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			sleepUntil(l.send(n, direction))
			inFlight <- packet{data[:n], time.Now().Add(l.delay)}
		}
	}()
	for p := range inFlight {
		sleepUntil(p.arrives)
		if n, _ := to.Write(p.data); direction == 0 {
			l.Uploaded.Add(int64(n))
		}
	}
}

// send returns when a packet will have left, with its TCP and IP headers.
func (l *Link) send(bytes, direction int) time.Time {
	const headers = 52
	if l.bytesPerSecond == 0 {
		return time.Time{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); l.free[direction].Before(now) {
		l.free[direction] = now
	}
	l.free[direction] = l.free[direction].Add(time.Duration(bytes+headers) * time.Second / time.Duration(l.bytesPerSecond))
	return l.free[direction]
}
