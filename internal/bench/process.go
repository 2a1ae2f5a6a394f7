package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"rfgate/internal/backoff"
)

const (
	loopback = "127.0.0.1:0"
	// A process has finished once it has used under idleShare of a core for idleTime.
	idleTime, idleShare = 200 * time.Millisecond, 0.05
	lookEvery           = 10 * time.Millisecond
	patience            = 5 * time.Minute
)

// process is a program that is measured.
type process struct{ *exec.Cmd }

func (b *bench) start(name string, args ...string) (process, error) {
	cmd := exec.Command(filepath.Join(b.Programs, name), args...)
	if os.Getenv("RFGATE_BENCH_LOG") != "" {
		cmd.Stderr = os.Stderr
	}
	return process{cmd}, cmd.Start()
}

func (p process) stop() {
	_ = p.Process.Signal(syscall.SIGTERM)
	_ = p.Wait()
}

// cpu is the time that all its threads have run, in user and kernel mode.
func (p process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Process.Pid))
	for _, path := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &ran) // a thread that has just ended adds nothing
		total += ran
	}
	return total
}

// memoryMB reads a size such as VmRSS.
func (p process) memoryMB(name string) (megabytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, rest, _ := strings.Cut(string(status), name+":")
	_, _ = fmt.Sscan(rest, &megabytes) // in kB
	return megabytes / 1000
}

// finished waits until the process is idle, and returns since when. Work that it has put off, such as statistics, thus counts.
func (p process) finished(ctx context.Context) (time.Time, error) {
	since, used := time.Now(), p.cpu()
	err := await(ctx, "the program falls idle", func() bool {
		if now := p.cpu(); now-used > time.Duration(idleShare*float64(idleTime)) {
			since, used = time.Now(), now
		}
		return time.Since(since) >= idleTime
	})
	return since, err
}

func await(ctx context.Context, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !holds() {
		if !backoff.Sleep(ctx, lookEvery) {
			return errors.Join(fmt.Errorf("gave up waiting until %s; RFGATE_BENCH_LOG=1 shows the programs' logs", what), ctx.Err())
		}
	}
	return nil
}

// meter is a listener that counts the bytes of its connections, both ways.
type meter struct {
	net.Listener
	bytes atomic.Int64
}

func newMeter() (*meter, error) {
	listener, err := net.Listen("tcp", loopback)
	return &meter{Listener: listener}, err
}

func (m *meter) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	return metered{conn, m}, err
}

type metered struct {
	net.Conn
	meter *meter
}

func (c metered) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.meter.bytes.Add(int64(n))
	return n, err
}

func (c metered) Write(p []byte) (int, error) {
	c.meter.bytes.Add(int64(len(p)))
	return c.Conn.Write(p)
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
