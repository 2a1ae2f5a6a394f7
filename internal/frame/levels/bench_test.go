package levels_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// BenchmarkCodec runs on simulated sweeps, and on the recordings in the folder RFGATE_SWEEPS if that is set.
func BenchmarkCodec(b *testing.B) {
	benchmark(b, "simulated", scene.NewAir(1))
	if dir := os.Getenv("RFGATE_SWEEPS"); dir != "" {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.i16"))
		for _, path := range paths {
			recording, err := scene.OpenRecording(path, 0, false)
			if err != nil {
				b.Fatal(err)
			}
			benchmark(b, filepath.Base(path), recording)
		}
	}
}

func benchmark(b *testing.B, name string, source scene.Source) {
	axis := frame.Segment{StartHz: 88e6, StepHz: 12.5e3, Points: source.Points(1601)}
	var sweeps [][]int16
	var coded [][]byte
	size := 0
	values := make([]int16, axis.Points)
	for len(sweeps) < 5000 && source.Sweep(values, axis, time.Unix(int64(len(sweeps)), 0)) {
		sweeps, coded = append(sweeps, slices.Clone(values)), append(coded, roundTrip(b, values))
		size += len(coded[len(coded)-1])
	}
	run := func(name string, each func(sweep int)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				each(i % len(sweeps))
			}
			b.ReportMetric(float64(b.N)*float64(axis.Points)/b.Elapsed().Seconds()/1e6, "Mpoints/s")
			b.ReportMetric(8*float64(size)/float64(len(sweeps)*axis.Points), "bits/point")
		})
	}
	var buffer []byte
	run(name+"/encode", func(sweep int) { buffer = levels.Append(buffer[:0], sweeps[sweep]) })
	run(name+"/decode", func(sweep int) { values, _ = levels.Decode(values, coded[sweep]) })
}
