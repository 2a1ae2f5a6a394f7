package follow

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"rfgate/internal/durable"
)

const (
	positionFile    = "followed.json"
	positionVersion = 1
	// markBytes of a file's start hold a time and levels, and so tell it from any other.
	markBytes = 4096
	// maxGone is how many files are remembered that are no longer there, in case they return under another name.
	maxGone = 256
)

// position is how far each file has been read.
type position struct {
	Files []*progress `json:"files"`
	// Reading is the file where any repeats begin.
	Reading string `json:"reading"`

	// index is nil until a claim needs it. Without it the time for a folder would grow as the square of its files.
	index *index
}

// index finds files. It may also hold names and marks that they no longer have.
type index struct {
	names map[string]bool
	marks map[mark][]*progress
	// lengths are those of the marks, rising.
	lengths []int
	added   int
}

func (x *index) add(p *progress) {
	if x == nil {
		return
	}
	x.added++
	p.order = x.added
	x.names[p.Name], x.marks[p.mark] = true, append(x.marks[p.mark], p)
	if at, has := slices.BinarySearch(x.lengths, p.Bytes); !has {
		x.lengths = slices.Insert(x.lengths, at, p.Bytes)
	}
}

// beginning returns the files whose mark is a start of head.
func (x *index) beginning(head []byte) (found []*progress) {
	digest, hashed := sha256.New(), 0
	for _, length := range x.lengths {
		if length < 0 || length > len(head) {
			continue
		}
		digest.Write(head[hashed:length])
		hashed = length
		m := mark{length, hex.EncodeToString(digest.Sum(nil))}
		for _, p := range x.marks[m] {
			if p.mark == m {
				found = append(found, p)
			}
		}
	}
	return found
}

// progress is one file's. Formats cannot begin in the middle, so it counts records and not bytes.
type progress struct {
	// Name is empty once another file has taken it.
	Name string `json:"name"`
	mark
	Records int64 `json:"records"`
	// Latest is the latest time in those records, in Unix milliseconds.
	Latest int64 `json:"latest"`
	// Finished is the file as it was when it had been read to its end.
	Finished version `json:"finished,omitzero"`
	// EndedAt is the length, unzipped, at which what only the end brings out was sent.
	EndedAt int64 `json:"ended_at,omitempty"`
	// Alongside says that it has grown although a later file exists.
	Alongside bool `json:"alongside,omitempty"`
	// order is higher for a file that was claimed later.
	order int
}

// mark knows a file by its start, whatever it is renamed to or zipped into.
type mark struct {
	Bytes  int    `json:"head_bytes"`
	SHA256 string `json:"head_sha256"`
}

func markOf(head []byte) mark {
	head = head[:min(len(head), markBytes)]
	digest := sha256.Sum256(head)
	return mark{len(head), hex.EncodeToString(digest[:])}
}

type version struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified_ns"`
}

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

// covers reports whether a file's nth record has been read. The time tells where a file lost its end, and then grew again.
func (p *progress) covers(n int64, at time.Time) bool {
	return n <= p.Records && at.UnixMilli() <= p.Latest
}

// claim returns the progress of the file that now has this name and start.
func (p *position) claim(name string, head []byte) *progress {
	if p.index == nil {
		p.index = &index{names: map[string]bool{}, marks: map[mark][]*progress{}}
		for _, known := range p.Files {
			p.index.add(known)
		}
	}
	claimed, alike := &progress{}, p.index.beginning(head)
	for _, known := range alike {
		if known.Records > claimed.Records || known.Records == claimed.Records && known.order >= claimed.order {
			*claimed = *known
		}
	}
	if p.index.names[name] {
		p.Files = slices.DeleteFunc(p.Files, func(known *progress) bool {
			if known.Name != name {
				return false
			}
			known.Name = ""
			if !slices.Contains(alike, known) {
				return false
			}
			known.mark = mark{} // which the index then finds under no start
			return true
		})
	}
	claimed.Name, claimed.mark = name, markOf(head)
	p.Files = append(p.Files, claimed)
	p.index.add(claimed)
	return claimed
}

// forgetGone bounds the files that are no longer there. If none is, their disk may only be away.
func (p *position) forgetGone(present func(name string) bool) {
	p.index = nil
	gone := 0
	for _, known := range p.Files {
		if !present(known.Name) {
			gone++
		}
	}
	if gone < len(p.Files) {
		p.Files = slices.DeleteFunc(p.Files, func(known *progress) bool {
			if present(known.Name) {
				return false
			}
			gone--
			return gone >= maxGone
		})
	}
}

func (p *position) load(dir string) error {
	if dir == "" {
		return nil
	}
	if err := durable.Load(filepath.Join(dir, positionFile), positionVersion, p); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *position) save(dir string) error {
	if dir == "" {
		return nil
	}
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	return durable.Save(filepath.Join(dir, positionFile), positionVersion, p)
}
