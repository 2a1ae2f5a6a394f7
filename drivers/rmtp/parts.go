package rmtp

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"rfgate/drivers/source"
)

var (
	partName = regexp.MustCompile(`(?i)^(.*)-(\d{1,9})\.dat(\.gz)?$`)
	// standardStem is a station's id, a date and a serial number.
	standardStem = regexp.MustCompile(`^([0-9A-Za-z]{8})20\d\d[01]\d[0-3]\d\d\d$`)
)

// part is one file of a recording. Its stem is empty if its name does not say so.
type part struct {
	path, stem string
	number     int
	zipped     bool
}

func partOf(path string) part {
	match := partName.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return part{}
	}
	number, _ := strconv.Atoi(match[2])
	return part{path: path, stem: match[1], number: number, zipped: match[3] != ""}
}

// begin returns the state in which the earlier parts leave a reading. Descriptions, a sweep in
// progress and the numbering all come from them, so they are read again, unless that was just done.
func (p part) begin(zone *time.Location) (*recording, error) {
	siblings := p.siblings()
	if r := siblings[p.number-1].resume(zone); r != nil {
		return r, nil
	}
	r := &recording{sink: discard{}, clock: source.WallClock{Zone: zone}, noHeader: missingHeader("")}
	if p.stem != "" {
		r.noHeader = missingHeader(p.stem + "-0.dat, in the same folder")
	}
	if match := standardStem.FindStringSubmatch(p.stem); match != nil {
		r.record.Station = match[1]
	}
	for _, number := range slices.Sorted(maps.Keys(siblings)) {
		if number >= p.number {
			break
		}
		if err := siblings[number].replay(r); err != nil {
			return nil, fmt.Errorf("%s, which comes before it: %w", filepath.Base(siblings[number].path), err)
		}
		if _, follows := siblings[number+1]; !follows && r.decoder != nil {
			_ = r.decoder.Flush() // into the discard
		}
	}
	return r, nil
}

func (p part) replay(r *recording) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	in := io.Reader(file)
	if p.zipped {
		if in, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	_, err = r.read(in)
	return err
}

type discard struct{}

func (discard) Put(*source.Record) error { return nil }
func (discard) Skip(string, error) error { return nil }

// maxLeft is above the recordings that are read at one time.
const maxLeft = 32

// left holds readings at the end of a part, for the next. Without it the time for a folder would grow as the square of its parts.
var left = struct {
	sync.Mutex
	readings map[ending]*recording
}{readings: map[ending]*recording{}}

type ending struct {
	path           string
	zone           *time.Location
	size, modified int64
}

func (p part) ending(zone *time.Location) (ending, bool) {
	info, err := os.Stat(p.path)
	if err != nil {
		return ending{}, false
	}
	return ending{filepath.Clean(p.path), zone, info.Size(), info.ModTime().UnixNano()}, true
}

func (p part) leave(r *recording, size int64) {
	key, exists := p.ending(r.clock.Zone)
	if !exists || !p.zipped && key.size != size {
		return
	}
	left.Lock()
	defer left.Unlock()
	if len(left.readings) >= maxLeft {
		clear(left.readings)
	}
	r.sink, left.readings[key] = discard{}, r
}

func (p part) resume(zone *time.Location) *recording {
	key, _ := p.ending(zone)
	left.Lock()
	defer left.Unlock()
	r := left.readings[key]
	delete(left.readings, key)
	return r
}
