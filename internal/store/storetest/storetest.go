// Package storetest holds the test suite of the store contract, and gives other
// packages' tests a store of each kind.
package storetest

import (
	"crypto/rand"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rfgate/internal/store"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/hbase"
)

// Each runs test on an empty embedded store and, under the build tag hbase, on HBase too.
func Each(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, Embedded(t)) })
	if WithHBase {
		t.Run("hbase", func(t *testing.T) { test(t, HBase(t)) })
	}
}

// Embedded returns an empty embedded store, which is closed when the test ends.
func Embedded(t testing.TB) store.Store {
	t.Helper()
	s, err := embedded.Open(filepath.Join(t.TempDir(), "store.db"))
	return closeLater(t, s, err)
}

// HBase returns an empty store on the real HBase, which is closed when the test ends.
func HBase(t testing.TB) store.Store {
	t.Helper()
	s, err := hbase.Open(HBaseURL(t), slog.New(slog.DiscardHandler))
	return closeLater(t, s, err)
}

func closeLater(t testing.TB, s store.Store, err error) store.Store {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// HBaseURL returns the real HBase's URL with a table prefix that nothing else uses.
func HBaseURL(t testing.TB) string {
	t.Helper()
	return fmt.Sprintf("%s?prefix=t%.10s_", env(t, "RFGATE_TEST_HBASE"), rand.Text())
}

// KillHBase ends the real HBase with SIGKILL. It starts again, on its data, when
// restart is called or else when the test ends. No other test may be using it.
func KillHBase(t testing.TB) (restart func()) {
	t.Helper()
	control := func(verb string) {
		if out, err := exec.Command(env(t, "RFGATE_TEST_HBASE_CONTROL"), verb).CombinedOutput(); err != nil {
			t.Fatalf("%s HBase: %v\n%s", verb, err, out)
		}
	}
	control("kill")
	down := true
	restart = func() {
		if down {
			down = false
			control("start")
		}
	}
	t.Cleanup(restart)
	return restart
}

func env(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run this test with `make test-hbase`, or under `packaging/hbase/hbase.sh with`", name)
	}
	return value
}

// Collect returns the rows of a Get or Scan up to its error, if any.
func Collect(rows iter.Seq2[store.Row, error]) (all []store.Row, _ error) {
	for row, err := range rows {
		if err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, nil
}
