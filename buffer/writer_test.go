package buffer

import (
	"os"
	"testing"
)

// meanwhile runs something in place of letting go of a lock.
type meanwhile func()

func (meanwhile) Lock()     {}
func (m meanwhile) Unlock() { m() }

func TestADamagedReadBesideACommitHoldsNothingUp(t *testing.T) {
	w, err := createWriter(t.TempDir(), "raw", 0)
	if err != nil {
		t.Fatal(err)
	}
	one := func(position uint64) records {
		return records{{span: span{position, position + 1}, batch: []byte("x")}}
	}
	if err := w.commit(one(0), meanwhile(func() {})); err != nil {
		t.Fatal(err)
	}
	found := make(chan bool)
	if err := os.Truncate(w.path, 0); err != nil {
		t.Skip("this system does not truncate a mapped file")
	}
	second := &transaction{records: one(1), done: make(chan struct{})}
	w.committing = second
	go func() {
		_, ok := w.get(0)
		w.close("raw")
		found <- ok
	}()
	second.size, second.err = w.write(second.records)
	close(second.done)
	if <-found || second.err == nil {
		t.Errorf("an emptied file gave a record, or took one: %v", second.err)
	}
}
