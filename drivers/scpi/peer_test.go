package scpi_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers/link"
	"rfgate/drivers/link/pseudoterminal"
	"rfgate/drivers/scpi"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	identity = "ACME,SA1,42,1.0"
	// brief is the timeout of calls that are meant to time out.
	brief = 100 * time.Millisecond
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// script answers a line, or returns false to leave it to the usual answers.
type script func(w io.WriteCloser, line string) bool

func replies(table map[string]string) script {
	return func(w io.WriteCloser, line string) bool {
		reply, known := table[line]
		_, _ = io.WriteString(w, reply)
		return known
	}
}

var usual = replies(map[string]string{"*IDN?": identity + "\r\n", "SYST:ERR?": "+0,\"No error\"\n", "NEXT?": "1000\n"})

func (s script) serve(rw io.ReadWriteCloser) {
	defer rw.Close()
	for lines := bufio.NewScanner(rw); lines.Scan(); {
		if !s(rw, lines.Text()) {
			usual(rw, lines.Text())
		}
	}
}

func listen(t *testing.T, serve func(io.ReadWriteCloser)) link.Address {
	ln := must(net.Listen("tcp", "127.0.0.1:0"))
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
			running.Go(func() { serve(conn) })
		}
	})
	t.Cleanup(func() { _ = ln.Close(); running.Wait() })
	return link.Address{HostPort: ln.Addr().String()}
}

// plugIn makes an instrument appear under a name, as a USB adapter does.
func plugIn(t *testing.T, name string, s script) link.Address {
	master, path, err := pseudoterminal.Open()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(0, err)
	_ = os.Remove(name)
	must(0, os.Symlink(path, name))
	var running sync.WaitGroup
	running.Go(func() { s.serve(master) })
	t.Cleanup(func() { _ = master.Close(); running.Wait() })
	return must(link.Parse("serial://" + name + "?baud=9600"))
}

func connect(t *testing.T, address link.Address, options scpi.Options) *scpi.Client {
	c := scpi.NewClient(address, options)
	t.Cleanup(func() { _ = c.Close() })
	if got, err := c.Identify(t.Context()); got != identity {
		t.Fatalf("identity %q, %v", got, err)
	}
	return c
}

// onBothLinks runs a test over TCP and over a pseudo-terminal, and then checks that the client is still in step.
func onBothLinks(t *testing.T, s script, test func(t *testing.T, c *scpi.Client)) {
	t.Parallel()
	for _, name := range []string{"tcp", "serial"} {
		t.Run(name, func(t *testing.T) {
			address := listen(t, s.serve)
			if name == "serial" {
				address = plugIn(t, filepath.Join(t.TempDir(), "port"), s)
			}
			c := connect(t, address, scpi.Options{})
			test(t, c)
			c.Options.Timeout = 0
			wantInStep(t, c)
		})
	}
}

func wantInStep(t *testing.T, c *scpi.Client) {
	t.Helper()
	if got, err := c.Query(t.Context(), "NEXT?"); got != "1000" {
		t.Errorf("the next reply is %q, %v", got, err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
