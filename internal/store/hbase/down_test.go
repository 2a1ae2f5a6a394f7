package hbase_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/internal/store"
	"rfgate/internal/store/hbase"
	"rfgate/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(settled{m}) }

// settled gives gohbase's goroutines time to wake from a back-off and see that their client is closed.
type settled struct{ *testing.M }

func (m settled) Run() int {
	defer func() { _ = settle() }() // goleak reports what is left
	return m.M.Run()
}

func settle(options ...goleak.Option) (err error) {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); {
		if err = goleak.Find(options...); err == nil {
			break
		}
	}
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a store, and a function that gives its log so far.
func open(t testing.TB, url string) (*hbase.Store, func() string) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	s, err := hbase.Open(url, slog.New(slog.NewTextHandler(file, nil)))
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(s.Close(), file.Close())) })
	return s, func() string {
		log, err := os.ReadFile(file.Name())
		must(t, err)
		return string(log)
	}
}

// listen serves each connection to a loopback port, and closes it afterwards.
func listen(t *testing.T, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func TestUnreachableIsAnErrorAndPilesNothingUp(t *testing.T) {
	address := listen(t, func(net.Conn) {})
	before := goleak.IgnoreCurrent()
	s, log := open(t, "hbase://"+address)
	s.SetTimeout(20 * time.Millisecond)
	rows := storetest.Rows(0, 1, 10)
	for range 10 {
		_, getErr := storetest.Collect(s.Get(t.Context(), storetest.Table, storetest.Keys(rows)))
		_, scanErr := storetest.Collect(s.Scan(t.Context(), storetest.Table, store.Range{}))
		for _, err := range []error{s.Put(t.Context(), rows), getErr, scanErr} {
			if err == nil || !strings.Contains(err.Error(), address) || errors.Is(err, store.ErrUnstorable) {
				t.Fatalf("got %v, want an error that names %s", err, address)
			}
		}
	}
	must(t, settle(before)) // with the store still open
	if got := log(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "does not answer") {
		t.Errorf("want one line in the log, got:\n%s", got)
	}
}

func TestCallersDeadlineAndCloseEndACall(t *testing.T) {
	address := listen(t, func(net.Conn) {})
	s, _ := open(t, "hbase://"+address)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var waiting sync.WaitGroup
	rows := storetest.Rows(0, 3, store.MaxCellBytes)
	for range 4 { // more than may be in flight
		waiting.Go(func() {
			if err := s.Put(t.Context(), rows); err == nil || !strings.Contains(err.Error(), "closed") {
				t.Errorf("got %v, want closed", err)
			}
		})
	}
	if err := s.Put(ctx, rows); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), address) {
		t.Errorf("got %v, want a deadline that names %s", err, address)
	}
	must(t, s.Close())
	waiting.Wait()
}
