package profile_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"rfgate/drivers/profile"
)

type model struct {
	profile.Head
	Points   int               `toml:"points"`
	Setup    []string          `toml:"setup"`
	Commands map[string]string `toml:"commands"`
}

var shipped = fstest.MapFS{"profiles/acme.toml": {Data: []byte(`version = 1
name = "acme"
match = "^ACME,"
points = 601
setup = ["a", "b"]
[commands]
start = "STAR"
stop = "STOP"
`)}}

func load(t testing.TB, text string) (profile.Set[model], error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mine.TOML"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return profile.Load(shipped, dir, "analyser", func(m *model) error {
		if m.Points < 2 {
			return errors.New("too few points")
		}
		return nil
	})
}

const derived = "\ufeffversion = 1\r\nname = 'acme-2'\r\nmatch = '^acme,two'\r\nbased_on = 'ACME'\r\nsetup = ['c']\r\n[commands]\r\nstop = 'END'\r\n"

func TestATechniciansProfileInheritsAndGoesFirst(t *testing.T) {
	set, err := load(t, derived)
	if err != nil {
		t.Fatal(err)
	}
	m := set.Matching("ACME,TWO,1")
	if m != set.Named("Acme-2") || m.Points != 601 || !reflect.DeepEqual(m.Setup, []string{"c"}) || !reflect.DeepEqual(m.Commands, map[string]string{"start": "STAR", "stop": "END"}) {
		t.Errorf("%+v", m)
	}
	if base := set.Matching("ACME,ONE"); base.Commands["stop"] != "STOP" || set.Matching("other") != nil {
		t.Errorf("%+v", base)
	}
}

func TestAProfileWithItsBasesNameReplacesIt(t *testing.T) {
	set, err := load(t, "version = 1\nname = 'acme'\nbased_on = 'acme'\npoints = 9")
	if err != nil || set.Matching("ACME,ONE").Points != 9 || len(set.Names()) != 1 {
		t.Error(set, err)
	}
}

func TestMistakesNameTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                                         "version = 1",
		"version = 1":                              "name is missing",
		"version = 1\nname = x":                    "mine.TOML:2: ",
		"version = 1\nname = 'x'\npionts = 5":      `mine.TOML:3: "pionts"`,
		"version = 1\nname = 'x'\npoints = '5'":    "mine.TOML:3: the value is of the wrong kind",
		"version = 1\nname = 'x'":                  "too few points",
		"version = 1\nname = 'x'\ndriver = 'y'":    `no driver "y"`,
		"version = 1\nname = 'x'\nbased_on='y'":    `no profile "y"`,
		"version=1\nname='x'\npoints=2\nmatch='('": "match: ",
		strings.Repeat("#", 1<<17):                 "at most",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mine.TOML") {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(derived)
	f.Fuzz(func(t *testing.T, text string) {
		if set, err := load(t, text); err == nil && set.Named("acme") == nil {
			t.Error("the shipped profile is gone")
		}
	})
}
