package analyser_test

import (
	"errors"
	"testing"

	"rfgate/drivers"
	"rfgate/drivers/analyser/analysersim"
)

// BenchmarkSweep includes the simulator's work, over loopback.
func BenchmarkSweep(b *testing.B) {
	for _, model := range analysersim.Models() {
		b.Run(model, func(b *testing.B) {
			r := open(b, overTCP(b, &analysersim.Server{Source: &ramp{}, Model: model}))
			b.ReportAllocs()
			err := r.Measure(b.Context(), fscan(88e6, 103e6, 25e3), func(*drivers.Measurement) error {
				if !b.Loop() {
					return errEnough
				}
				return nil
			})
			if !errors.Is(err, errEnough) {
				b.Fatal(err)
			}
		})
	}
}
