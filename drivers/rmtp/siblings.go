package rmtp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// largeFolder is the number of files from which a listing is kept. Each part asks for one, so
	// the time for a folder would otherwise grow as the square of its files.
	largeFolder = 64
	// listingLife is how many times its own cost a listing is kept for. Not every disk dates a folder's changes.
	listingLife = 20
)

// listing is a folder's parts, by their stem in lower case and their number.
type listing struct {
	folder            string
	modified, expires time.Time
	parts             map[string]map[int]part
}

var lastListing struct {
	sync.Mutex
	listing
}

// siblings are the parts of its recording that lie beside it, by number. The map is shared.
func (p part) siblings() map[int]part {
	folder, stem := filepath.Dir(p.path), strings.ToLower(p.stem)
	info, err := os.Stat(folder)
	if p.stem == "" || err != nil {
		return nil // a missing header is reported
	}
	lastListing.Lock()
	defer lastListing.Unlock()
	l := &lastListing.listing
	if l.folder != folder || !l.modified.Equal(info.ModTime()) || !time.Now().Before(l.expires) || p.isNewerThan(l.parts[stem]) {
		*l = listParts(folder, info.ModTime())
	}
	return l.parts[stem]
}

// isNewerThan reports whether a listing lacks this part, or a next one that is there now. A folder's time may be too coarse to tell.
func (p part) isNewerThan(listed map[int]part) bool {
	if _, has := listed[p.number]; !has {
		return true
	} else if _, has := listed[p.number+1]; has {
		return false
	}
	number, extension, _ := strings.Cut(filepath.Base(p.path)[len(p.stem)+1:], ".")
	next := part{path: filepath.Join(filepath.Dir(p.path), fmt.Sprintf("%s-%0*d.%s", p.stem, len(number), p.number+1, extension))}
	return next.holdsAnything()
}

func listParts(folder string, modified time.Time) listing {
	began, l := time.Now(), listing{folder: folder, modified: modified, parts: map[string]map[int]part{}}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		p := partOf(filepath.Join(folder, entry.Name()))
		stem := strings.ToLower(p.stem)
		if l.parts[stem] == nil {
			l.parts[stem] = map[int]part{}
		}
		if _, taken := l.parts[stem][p.number]; !taken {
			l.parts[stem][p.number] = p
		}
	}
	if len(entries) >= largeFolder {
		l.expires = time.Now().Add(listingLife * time.Since(began))
	}
	return l
}
