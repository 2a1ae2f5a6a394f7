package backup_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rfgate/internal/center/backup"
	"rfgate/internal/testkit"
)

func write(out io.Writer) error {
	w := backup.NewWriter(out)
	return errors.Join(w.Piece("a", []byte("one")), w.Piece("b", []byte("two")), w.File("empty", strings.NewReader("")), w.Finish())
}

func sample(t testing.TB) []byte {
	var whole bytes.Buffer
	testkit.Must(t, write(&whole))
	return whole.Bytes()
}

func check(data []byte) error {
	return backup.Read(bytes.NewReader(data), func(string, []byte) error { return nil })
}

func TestEveryChangeIsRefused(t *testing.T) {
	whole := sample(t)
	testkit.Must(t, check(whole))
	const head, piece = 8, 1 + 1 + 4 + 3 + 4
	changed := [][]byte{
		append(slices.Clone(whole), 0),
		slices.Concat(whole[:head], whole[head+piece:]),
		slices.Concat(whole[:head], whole[head+piece:head+2*piece], whole[head:head+piece], whole[head+2*piece:]),
	}
	for at := range whole {
		changed = append(changed, whole[:at])
		for bit := range 8 {
			changed = append(changed, slices.Concat(whole[:at], []byte{whole[at] ^ 1<<bit}, whole[at+1:]))
		}
	}
	for _, data := range changed {
		if check(data) == nil {
			t.Errorf("took %q", data)
		}
	}
}

func TestSaveKeepsTheLastBackupUnlessTheNewIsWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "center.bak")
	_, err := backup.Save(path, write)
	testkit.Must(t, err)
	if _, err := backup.Save(path, func(out io.Writer) error { _, err := out.Write(sample(t)[:20]); return err }); !errors.Is(err, backup.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	kept, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); len(files) != 1 || !bytes.Equal(kept, sample(t)) {
		t.Errorf("left %v", files)
	}
	testkit.Must(t, os.WriteFile(path, []byte("someone's notes"), 0o600))
	if _, err := backup.Save(path, write); err == nil {
		t.Error("replaced a file that is no backup")
	}
}

// What is read as whole must be exactly what the writer makes of its pieces.
func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again bytes.Buffer
		w := backup.NewWriter(&again)
		if backup.Read(bytes.NewReader(data), w.Piece) == nil && w.Finish() == nil && !bytes.HasPrefix(data, again.Bytes()[:again.Len()-8]) {
			t.Errorf("%q became %q", data, again.Bytes())
		}
	})
}
