package units_test

import (
	"testing"

	"rfgate/internal/units"
)

func TestSizesAndRates(t *testing.T) {
	for text, want := range map[string]int64{"20 GB": 20e9, "500mb": 500e6, "1,5G": 1.5e9, "2 MiB": 2 << 20, "7 B": 7, "20": 0, "1,000 MB": 0, "-1 GB": 0, "99999999 TB": 0} {
		if got, err := units.ParseBytes(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]float64{"64 kbit/s": 8000, "1Mbps": 125e3, "8 kB/s": 8000, "64 Kb/s": 8000, "9600 BIT/S": 1200, "64": 0, "64 k": 0} {
		if got, err := units.ParseRate(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func FuzzSizesAndRates(f *testing.F) {
	f.Add("1.5 GiB")
	f.Add("64 kbit/s")
	f.Fuzz(func(t *testing.T, text string) {
		bytes, sizeErr := units.ParseBytes(text)
		rate, rateErr := units.ParseRate(text)
		if bytes < 0 || !(rate >= 0) || sizeErr == nil && rateErr == nil {
			t.Errorf("%q is %d bytes, and %v a second", text, bytes, rate)
		}
	})
}
