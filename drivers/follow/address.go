package follow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"rfgate/drivers/source/files"
)

// place is a file or a folder, or with a pattern some of a folder's files.
type place struct{ path, pattern string }

var windowsPath = regexp.MustCompile(`^/?[A-Za-z]:[\\/]|^\\\\`)

// parseAddress takes what follows file:// as a path, just as it was typed.
func parseAddress(address, baseDir string) (p place, err error) {
	_, path, _ := strings.Cut(strings.TrimSpace(address), ":")
	path = strings.TrimPrefix(path, "//")
	switch {
	case path == "":
		return p, errors.New("the address names no file or folder; write it like file:///var/lib/recordings")
	case strings.IndexAny(path, "~$%") == 0:
		return p, errors.New("~ and variables are not expanded; write the full path")
	case windowsPath.MatchString(path) && runtime.GOOS != "windows":
		return p, errors.New("it is a Windows path; name a file or folder of this system, like file:///var/lib/recordings")
	case windowsPath.MatchString(path):
		path = strings.TrimPrefix(path, "/")
	case !filepath.IsAbs(path):
		path = filepath.Join(baseDir, path)
	}
	if p.path, err = filepath.Abs(path); err != nil || !strings.ContainsAny(p.path, "*?") {
		return p, err
	}
	p.path, p.pattern = filepath.Dir(p.path), filepath.Base(p.path)
	if _, err := filepath.Match(p.pattern, ""); err != nil || strings.ContainsAny(p.path, "*?") {
		return p, errors.New("only the file's name can be a pattern, as in file:///var/lib/sdr/*.csv")
	}
	return p, nil
}

func (p place) String() string { return filepath.Join(p.path, p.pattern) }

// listed is a file as it was when its folder was listed.
type listed struct {
	fs.FileInfo
	// key puts it in order.
	path, key string
}

// list returns the ordinary files, in natural order.
func (p place) list() (found []listed, err error) {
	info, err := os.Stat(p.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", p.path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.Mode().IsRegular() && p.pattern == "":
		return []listed{{info, p.path, ""}}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a folder nor an ordinary file", p.path)
	}
	entries, err := os.ReadDir(p.path)
	for _, entry := range entries {
		matches, _ := filepath.Match(strings.ToLower(cmp.Or(p.pattern, "*")), strings.ToLower(entry.Name()))
		if !matches || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// Not entry.Info, which on Windows lags behind a file that is being written.
		path := filepath.Join(p.path, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, listed{info, path, files.NaturalKey(entry.Name())})
		}
	}
	slices.SortStableFunc(found, func(a, b listed) int { return strings.Compare(a.key, b.key) })
	return found, err
}
