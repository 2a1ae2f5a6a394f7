package analyser_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"rfgate/drivers/registry"
)

func TestCloseAloneFinishesAfterACrash(t *testing.T) {
	for name, meanwhile := range map[string]string{"left alone": "", "an operator since": "FREQ:STAR 90MHz;:INIT:CONT ON"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "keysight-x", theirs)
			want := b.panel(showAll)
			must(take(t, b.open(), fm, 1))
			if meanwhile != "" {
				b.panel(meanwhile)
				want = b.panel(showAll)
			}
			must(0, must(registry.New(b.endpoint)).Close())
			b.want(want)

			b.endpoint.Trace = func(_ bool, data []byte) { t.Errorf("nothing is owed, yet the link carries %q", data) }
			must(0, must(registry.New(b.endpoint)).Close())
			must(0, b.open().Close())
		})
	}
}

func TestAnInterruptedCloseLeavesAnOperatorsChange(t *testing.T) {
	b := newBench(t, "rs-fsv", theirs)
	path := filepath.Join(b.endpoint.StateDir, "analyser.json")
	var last []byte
	b.endpoint.Trace = func(bool, []byte) {
		if record, err := os.ReadFile(path); err == nil {
			last = record
		}
	}
	r := b.open()
	must(take(t, r, fm, 1))
	if must(0, r.Close()); !bytes.Contains(last, []byte("changing_hz")) {
		t.Fatalf("the last record is %s", last)
	}
	must(0, os.WriteFile(path, last, 0o600))
	b.panel("DET SAMP")
	must(0, b.open().Close())
	if got := b.panel("DET?"); got != "SAMP" {
		t.Errorf("the detector is %s", got)
	}
}
