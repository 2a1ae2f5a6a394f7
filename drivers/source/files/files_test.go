package files_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/source"
	"rfgate/drivers/source/files"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// log notes what a source hands over, and the position after each.
type log struct {
	resumed          bool
	parts, positions []string
	why              error
}

func (l *log) Began(resumed bool) { l.resumed = resumed }

func (l *log) Note(string) {}

func (l *log) PutFrames([]frame.Frame) error { return nil }

func (l *log) Skip(where string, why error) error {
	l.parts, l.why = append(l.parts, filepath.Base(where)), why
	return nil
}

func (l *log) Put(r *source.Record) error {
	if r.Time.Second() == 3 {
		return source.Bad(errors.New("unwanted"))
	}
	l.parts = append(l.parts, fmt.Sprint(r.Time.Unix(), r.Sequence))
	return nil
}

func (l *log) Reached(_ float64, position func() string) error {
	l.positions = append(l.positions, position())
	return nil
}

func write(t *testing.T, path string, minute int) {
	var text []byte
	for second := range 5 {
		text = fmt.Appendf(text, "2026-05-01, 08:%02d:%02d, 100000000, 100020000, 10000.00, 4, -50.10, -51.20, -51.20\n", minute, second)
	}
	testkit.Must(t, os.WriteFile(path, text, 0o600))
}

func read(t *testing.T, dir, position string) *log {
	recordings, err := files.Open([]string{dir}, source.Options{Zone: time.UTC})
	testkit.Must(t, err)
	l := &log{}
	testkit.Must(t, recordings.Read(t.Context(), position, l))
	return l
}

func TestEveryPositionResumesWithTheRest(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "b.csv"), 1)
	write(t, filepath.Join(dir, "c.csv"), 2)
	write(t, filepath.Join(dir, ".c.csv.swp"), 3)
	testkit.Must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	whole := read(t, dir, "")
	if len(whole.parts) != 10 || whole.parts[3] != "b.csv, line 4" {
		t.Fatalf("got %q", whole.parts)
	}
	for i, position := range whole.positions {
		if rest := read(t, dir, position); !rest.resumed || !slices.Equal(rest.parts, whole.parts[i+1:]) {
			t.Errorf("after part %d come %q", i, rest.parts)
		}
	}

	write(t, filepath.Join(dir, "a.csv"), 0)
	for _, position := range []string{whole.positions[7], "-1 0 00", "nonsense"} {
		if again := read(t, dir, position); again.resumed || len(again.parts) != 15 {
			t.Errorf("%q no longer holds, but only %q were read", position, again.parts)
		}
	}
}

func TestACutArchiveGivesWhatItHoldsAndSaysSo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv.gz")
	write(t, path, 1)
	plain, err := os.ReadFile(path)
	testkit.Must(t, err)
	var cut bytes.Buffer
	zipper := gzip.NewWriter(&cut)
	_, err = zipper.Write(plain)
	testkit.Must(t, errors.Join(err, zipper.Flush(), os.WriteFile(path, cut.Bytes(), 0o600)))
	if l := read(t, path, ""); len(l.parts) != 6 || !strings.Contains(l.why.Error(), "cut short") {
		t.Errorf("got %q and %v", l.parts, l.why)
	}
}

func TestNaturalOrder(t *testing.T) {
	names := []string{"a", "x-0.dat", "X-1.dat", "x-02.dat.gz", "x-10.dat", "x-10b", "y9/z", "y10/a"}
	if !slices.IsSortedFunc(names, func(a, b string) int { return strings.Compare(files.NaturalKey(a), files.NaturalKey(b)) }) {
		t.Errorf("%q are not in order", names)
	}
}
