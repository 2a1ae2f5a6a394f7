// Package profile loads what sets one model of instrument apart from another:
// the TOML files that come with a driver, and those that a technician adds.
package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	version = 1
	// maxFileBytes is some fifty times a long profile.
	maxFileBytes = 64 << 10
)

// Drivers are those that have profiles. A profile that names none is for the first.
var Drivers = []string{"analyser", "eb200"}

// Head is what every profile has. A driver's profile type embeds it.
type Head struct {
	Version int    `toml:"version"`
	Driver  string `toml:"driver"`
	Name    string `toml:"name"`
	// Match is a regular expression for the reply to *IDN?, in any letter case.
	// Without one, the profile is used only by name.
	Match string `toml:"match"`
	// BasedOn names a profile that comes with rfgate, whose other keys this one inherits.
	BasedOn string `toml:"based_on"`
}

// Set is one driver's profiles, the technician's first.
type Set[T any] []entry[T]

type entry[T any] struct {
	name    string
	match   *regexp.Regexp
	profile *T
}

// Named returns the profile with a name, in any letter case, or nil.
func (s Set[T]) Named(name string) *T {
	return s.first(func(e entry[T]) bool { return strings.EqualFold(e.name, strings.TrimSpace(name)) })
}

// Matching returns the profile for an instrument's reply to *IDN?, or nil.
func (s Set[T]) Matching(identity string) *T {
	return s.first(func(e entry[T]) bool { return e.match != nil && e.match.MatchString(identity) })
}

func (s Set[T]) first(wanted func(entry[T]) bool) *T {
	if i := slices.IndexFunc(s, wanted); i >= 0 {
		return s[i].profile
	}
	return nil
}

// Names returns the profiles' names, sorted.
func (s Set[T]) Names() (names []string) {
	for _, e := range s {
		names = append(names, e.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Load reads a driver's profiles: the .toml files anywhere in shipped, and those in
// dir, which may be empty or absent. T must embed Head. Check sees each, and may complete it.
func Load[T any](shipped fs.FS, dir, driver string, check func(*T) error) (Set[T], error) {
	bases, err := readFiles(shipped, "")
	if err != nil {
		return nil, err
	}
	var own []file
	if dir != "" {
		if own, err = readFiles(os.DirFS(dir), dir); err != nil {
			return nil, err
		}
	}
	var set Set[T]
	for _, f := range slices.Concat(own, bases) {
		if f.Driver != driver {
			continue
		}
		e := entry[T]{name: f.Name, profile: new(T)}
		if err := f.decodeOnto(e.profile, bases); err != nil {
			return nil, err
		}
		if err := check(e.profile); err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		if f.Match == "" && strings.EqualFold(f.Name, f.BasedOn) { // it stands in for its base
			f.Match = bases[named(bases, f.BasedOn)].Match
		}
		if f.Match != "" {
			if e.match, err = regexp.Compile("(?i)" + f.Match); err != nil {
				return nil, fmt.Errorf("%s: match: %w", f.path, err)
			}
		}
		set = append(set, e)
	}
	return set, nil
}

type file struct {
	Head
	path string
	text []byte
}

func named(files []file, name string) int {
	return slices.IndexFunc(files, func(f file) bool { return strings.EqualFold(f.Name, name) })
}

func readFiles(folder fs.FS, dir string) (files []file, err error) {
	err = fs.WalkDir(folder, ".", func(name string, item fs.DirEntry, err error) error {
		f := file{path: filepath.Join(dir, name)}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", f.path, err)
		case item.IsDir() && name != "." && dir != "":
			return fs.SkipDir
		case item.IsDir() || !strings.EqualFold(filepath.Ext(name), ".toml") || strings.HasPrefix(item.Name(), "."):
			return nil
		}
		if info, err := fs.Stat(folder, name); err == nil && info.Size() > maxFileBytes {
			return fmt.Errorf("%s: a profile has at most %d bytes; move this file elsewhere", f.path, maxFileBytes)
		}
		if f.text, err = fs.ReadFile(folder, name); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
		if err := f.readHead(); err != nil {
			return err
		}
		if twin := named(files, f.Name); twin >= 0 {
			return fmt.Errorf("%s: %s is also named %q; give each its own name", f.path, files[twin].path, f.Name)
		}
		files = append(files, f)
		return nil
	})
	return files, err
}

func (f *file) readHead() (err error) {
	if f.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), f.text); err != nil {
		return fmt.Errorf("%s: %w; save it as UTF-8", f.path, err)
	}
	if err := toml.Unmarshal(f.text, &f.Head); err != nil {
		return f.explain(err)
	}
	f.Driver = cmp.Or(strings.ToLower(f.Driver), Drivers[0])
	switch {
	case f.Version != version:
		return fmt.Errorf("%s: this rfgate reads profiles that begin with version = %d", f.path, version)
	case f.Name == "":
		return fmt.Errorf("%s: name is missing; add it", f.path)
	case !slices.Contains(Drivers, f.Driver):
		return fmt.Errorf("%s: there is no driver %q; use one of %v", f.path, f.Driver, Drivers)
	}
	return nil
}

// decodeOnto decodes the file's bases, and then the file. Tables are merged, and lists replaced.
func (f file) decodeOnto(profile any, bases []file) error {
	if f.BasedOn != "" {
		i := named(bases, f.BasedOn)
		if i < 0 || bases[i].Driver != f.Driver {
			return fmt.Errorf("%s: the driver %s comes with no profile %q; correct based_on, or set driver to one of %v", f.path, f.Driver, f.BasedOn, Drivers)
		}
		if err := bases[i].decodeOnto(profile, bases); err != nil {
			return err
		}
	}
	return f.explain(toml.NewDecoder(bytes.NewReader(f.text)).DisallowUnknownFields().Decode(profile))
}

var wrongType = regexp.MustCompile(`cannot (decode|store) .*`)

func (f file) explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: %q is not a key of a profile; correct or remove it", f.path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		cause := wrongType.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "the value is of the wrong kind; text needs quotes, and a number none")
		return fmt.Errorf("%s:%d: %s", f.path, line, cause)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}
