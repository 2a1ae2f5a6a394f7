package durable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rfgate/internal/durable"
	"rfgate/internal/testkit"
	_ "rfgate/internal/testkit/seeded"
)

// The example of docs/formats.md.
const literalState = `{"version":1,"crc32":2157214587,"state":{"n":42}}`

type state struct {
	N    uint64 `json:"n"`
	Text string `json:"text,omitempty"`
}

func statePath(t testing.TB) string { return filepath.Join(t.TempDir(), "state.json") }

func load(t testing.TB, path string, text []byte) (s state, err error) {
	testkit.Must(t, os.WriteFile(path, text, 0o600))
	err = durable.Load(path, 1, &s)
	return s, err
}

func TestStateBytes(t *testing.T) {
	path := statePath(t)
	testkit.Must(t, durable.Save(path, 1, state{N: 42}))
	if text, err := os.ReadFile(path); err != nil || string(text) != literalState+"\n" {
		t.Errorf("saved as %q, %v", text, err)
	}
	for _, ending := range []string{"\n", "\r\n", ""} {
		if got, err := load(t, path, []byte(literalState+ending)); err != nil || got.N != 42 {
			t.Errorf("ending in %q: %+v, %v", ending, got, err)
		}
	}
}

func TestAnyStateComesBackExact(t *testing.T) {
	path := statePath(t)
	rapid.Check(t, func(t *rapid.T) {
		want, got := state{rapid.Uint64().Draw(t, "n"), rapid.String().Draw(t, "text")}, state{}
		if err := errors.Join(durable.Save(path, 1, want), durable.Load(path, 1, &got)); err != nil || got != want {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
	})
}

func TestEveryDamageIsAnError(t *testing.T) {
	path := statePath(t)
	for at := range len(literalState) {
		if _, err := load(t, path, []byte(literalState[:at])); !errors.Is(err, durable.ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", at, err)
		}
		for _, flip := range []byte{1, 2, 4, 8, 16, 32, 64, 128, 255} {
			text := []byte(literalState)
			text[at] ^= flip
			got, err := load(t, path, text)
			// The letter case of the envelope's own keys carries nothing, so it costs no credential.
			harmless := err == nil && got == state{N: 42} && strings.EqualFold(string(text), literalState)
			if !harmless && !errors.Is(err, durable.ErrDamaged) {
				t.Errorf("%q: %+v, %v", text, got, err)
			}
		}
	}
}

func TestAbsentOlderAndNewerFiles(t *testing.T) {
	path, got := statePath(t), state{}
	if err := durable.Load(path, 1, &got); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent: %v", err)
	}
	testkit.Must(t, durable.Save(path, 2, state{N: 7}))
	if err := durable.Load(path, 1, &got); !errors.Is(err, durable.ErrNewer) || got.N != 0 {
		t.Errorf("newer: %+v, %v", got, err)
	}
	if err := durable.Load(path, 3, &got); err != nil || got.N != 7 {
		t.Errorf("older: %+v, %v", got, err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(literalState))
	path := statePath(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, err := load(t, path, text); !errors.Is(err, durable.ErrDamaged) && got != (state{N: 42}) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	})
}
