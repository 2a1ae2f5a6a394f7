package scene

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"

	"rfgate/internal/frame"
)

// Recording plays recorded sweeps in order, going on where the last connection stopped.
type Recording struct {
	samples []byte
	points  int
	loop    bool

	mu sync.Mutex
	at int
}

var shapeInName = regexp.MustCompile(`(?i)_\d+x(\d+)\.i16$`)

// OpenRecording reads a file of little-endian int16 hundredths of a dB, one sweep
// after another. With points 0, the name must end like _1500x1601.i16: 1,500
// sweeps of 1,601 points.
func OpenRecording(path string, points int, loop bool) (*Recording, error) {
	samples, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if match := shapeInName.FindStringSubmatch(path); points == 0 && match != nil {
		points, _ = strconv.Atoi(match[1])
	}
	if points <= 0 {
		return nil, fmt.Errorf("%s: its name does not tell the points in a sweep; give --points", path)
	}
	if points > len(samples)/2 || len(samples)%(2*points) != 0 {
		return nil, fmt.Errorf("%s: its %d bytes are not whole sweeps of %d points; check --points", path, len(samples), points)
	}
	return &Recording{samples: samples, points: points, loop: loop}, nil
}

// Points implements Source: a recording has its own.
func (r *Recording) Points(int) int { return r.points }

// Sweep implements Source.
func (r *Recording) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at == len(r.samples) {
		if !r.loop {
			return false
		}
		r.at = 0
	}
	sweep := r.samples[r.at : r.at+2*r.points]
	for i := range values {
		values[i] = int16(binary.LittleEndian.Uint16(sweep[2*i:]))
	}
	r.at += len(sweep)
	return true
}
