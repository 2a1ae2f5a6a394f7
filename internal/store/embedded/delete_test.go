package embedded_test

import (
	"os"
	"path/filepath"
	"testing"

	"rfgate/internal/store/embedded"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func TestDeletedSpaceIsUsedAgain(t *testing.T) {
	const rowsKept, rounds = 2000, 12
	path := filepath.Join(t.TempDir(), "store.db")
	s, err := embedded.Open(path)
	testkit.Must(t, err)
	defer s.Close()
	var sizes []int64
	for round := range rounds {
		cutoff := storetest.Instant()
		storetest.Put(t, s, storetest.Rows((round+1)*rowsKept, (round+2)*rowsKept, 1400))
		testkit.Must(t, s.Delete(t.Context(), storetest.Table, storetest.Keys(storetest.Rows(round*rowsKept, (round+1)*rowsKept, 0)), cutoff))
		info, err := os.Stat(path)
		testkit.Must(t, err)
		sizes = append(sizes, info.Size())
	}
	if sizes[rounds-1] != sizes[2] {
		t.Errorf("the file went on growing: %v", sizes)
	}
}
