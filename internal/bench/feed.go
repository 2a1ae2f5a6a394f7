package main

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/internal/backoff"
	"rfgate/internal/frame"
)

// load is what a relay is fed.
type load struct {
	recording
	// readings are FIXFQ's, in place of sweeps.
	readings bool
	// every paces the sweeps. With 0 they come as fast as they are taken.
	every  time.Duration
	length time.Duration
}

// outcome is one run: from the first sweep until the last has arrived and the relay is idle.
type outcome struct {
	sweeps, wireBytes int64
	// queueBytes is what the agent's files grew by.
	queueBytes int64
	took, cpu  time.Duration
	// These are taken as the feeding ends. ownMB leaves out the program's file, which the system may page out at will.
	residentMB, ownMB float64
}

func (o outcome) perSecond() float64 { return float64(o.sweeps) / o.took.Seconds() }

func (o outcome) cpuMicros() float64 { return float64(o.cpu.Microseconds()) / float64(o.sweeps) }

func (o outcome) bytesPerSweep() float64 { return float64(o.wireBytes) / float64(o.sweeps) }

// feed deals out a load's sweeps between its beginning and its end.
type feed struct {
	load
	begun, ended chan struct{}
	over         atomic.Bool
	fed          atomic.Int64
}

func newFeed(l load) *feed {
	return &feed{load: l, begun: make(chan struct{}), ended: make(chan struct{})}
}

// measure feeds a relay that is ready, and waits until arrived has caught up.
func (f *feed) measure(ctx context.Context, relay process, wire *meter, arrived func() int64) (o outcome, err error) {
	if _, err := relay.finished(ctx); err != nil {
		return o, err
	}
	began, cpu, bytes := time.Now(), relay.cpu(), wire.bytes.Load()
	close(f.begun)
	backoff.Sleep(ctx, f.length)
	f.over.Store(true)
	o.residentMB, o.ownMB = relay.memoryMB("VmRSS"), relay.memoryMB("RssAnon")
	select {
	case <-f.ended:
	case <-ctx.Done():
	}
	if err := await(ctx, "all has arrived", func() bool { return arrived() >= f.fed.Load() }); err != nil {
		return o, err
	}
	finished, err := relay.finished(ctx)
	o.sweeps, o.wireBytes, o.took, o.cpu = f.fed.Load(), wire.bytes.Load()-bytes, finished.Sub(began), relay.cpu()-cpu
	return o, err
}

// rmtpFeed is the source of an RMTP simulator.
type rmtpFeed struct {
	*feed
	ctx context.Context
	end func()
}

func (rmtpFeed) Points(asked int) int { return asked }

func (f rmtpFeed) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	if f.fed.Load() == 0 {
		select {
		case <-f.begun:
		case <-f.ctx.Done():
			return false
		}
	}
	if f.over.Load() {
		f.end()
		return false
	}
	copy(values, f.sweep(int(f.fed.Add(1))))
	return true
}

// gathering is a listener whose connections write in large pieces, as the peer's feeder does.
// A system call for every sweep would measure the simulator.
type gathering struct{ net.Listener }

func (l gathering) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &gathered{Conn: conn, out: bufio.NewWriterSize(conn, 256<<10)}, err
}

type gathered struct {
	net.Conn
	mu  sync.Mutex
	out *bufio.Writer
	due bool
}

func (c *gathered) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.due {
		c.due = true
		time.AfterFunc(lookEvery, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.due = false
			_ = c.out.Flush() // the next Write repeats an error
		})
	}
	return c.out.Write(p)
}
