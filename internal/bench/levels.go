package main

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"rfgate/internal/frame/levels"
)

// levels compares the codec with zstd at its default level, each on every sweep by itself.
func (b *bench) levels(context.Context) error {
	const targetSpeed = 100 // million points a second
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		return err
	}
	for _, r := range b.recordings {
		var coded [][]byte
		var ours, theirs int
		var bytes []byte
		var values []int16
		for n := range r.sweeps() {
			coded = append(coded, levels.Append(nil, r.sweep(n)))
			if values, err = levels.Decode(values, coded[n]); err != nil || !slices.Equal(values, r.sweep(n)) {
				return errors.Join(errors.New("a sweep does not come back as it was"), err)
			}
			bytes, _ = binary.Append(bytes[:0], binary.LittleEndian, r.sweep(n))
			ours, theirs = ours+len(coded[n]), theirs+len(encoder.EncodeAll(bytes, nil))
		}
		b.row("Bits a point, "+r.name, 8*float64(ours)/float64(len(r.levels)), 8*float64(theirs)/float64(len(r.levels)), "zstd", atMost(0.5))
		b.row("  encoded, million points a second", b.speed(r, func(n int) { bytes = levels.Append(bytes[:0], r.sweep(n)) }), targetSpeed, "target", atLeast(1))
		b.row("  decoded", b.speed(r, func(n int) { values, _ = levels.Decode(values, coded[n]) }), targetSpeed, "target", atLeast(1))
	}
	return encoder.Close()
}

func (b *bench) speed(r recording, each func(sweep int)) float64 {
	var speeds []float64
	for range b.Runs {
		began, points := time.Now(), 0
		for ; time.Since(began) < b.Length/10; points += len(r.levels) {
			for n := range r.sweeps() {
				each(n)
			}
		}
		speeds = append(speeds, float64(points)/1e6/time.Since(began).Seconds())
	}
	return median(speeds)
}
