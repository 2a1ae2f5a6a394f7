package levels_test

import (
	"encoding/hex"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	_ "rfgate/internal/testkit/seeded"
)

const missing = levels.Missing

type failer interface {
	Fatalf(format string, args ...any)
}

func roundTrip(t failer, values []int16) []byte {
	coded := levels.Append(nil, values)
	got, err := levels.Decode(nil, coded)
	if err != nil || !slices.Equal(got, values) {
		t.Fatalf("%v came back as %v, %v", values, got, err)
	}
	if len(coded) > 2*len(values)+5 {
		t.Fatalf("%d values grew to %d bytes", len(values), len(coded))
	}
	return coded
}

// The bytes are those of docs/formats.md, and must decode alike for ever.
func TestLiteralBytes(t *testing.T) {
	for name, c := range map[string]struct {
		hex    string
		values []int16
	}{
		"plain":       {"0300d2046aff7017", []int16{1234, -150, 6000}},
		"all equal":   {"040100d00f00", []int16{1000, 1000, 1000, 1000}},
		"all missing": {"0301030000", []int16{missing, missing, missing}},
		"rice":        {"0a01020300e80732031315930090c601", []int16{500, 550, 500, missing, missing, 450, 600, 3000, 550, 500}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := hex.EncodeToString(roundTrip(t, c.values)); got != c.hex {
				t.Errorf("coded as %s, want %s", got, c.hex)
			}
		})
	}
}

func TestAnySweepComesBackExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]int{1, 2, 10, 50, 100, 30000}).Draw(t, "step")
		base, spread := rapid.Int16().Draw(t, "base"), rapid.SampledFrom([]int{0, 1, 20, 70000}).Draw(t, "spread")
		value := rapid.Custom(func(t *rapid.T) int16 {
			switch rapid.IntRange(0, 40).Draw(t, "kind") {
			case 39:
				return missing
			case 40:
				return base + int16(step*rapid.IntRange(0, 70000).Draw(t, "spike"))
			}
			return base + int16(step*rapid.IntRange(0, spread).Draw(t, "steps"))
		})
		length := rapid.IntRange(0, 400).Draw(t, "length")
		roundTrip(t, rapid.SliceOfN(value, length, length).Draw(t, "values"))
	})
}

func TestLargestSweepComesBackExact(t *testing.T) {
	values := make([]int16, levels.MaxPoints)
	for i := range values {
		values[i] = int16(i % 7 * 50)
	}
	got, err := levels.Decode(nil, levels.Append(nil, values))
	if err != nil || !slices.Equal(got, values) {
		t.Fatal("the values differ:", err)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	coded := roundTrip(t, simulated(300))
	for end := range coded {
		if _, err := levels.Decode(nil, coded[:end]); err == nil {
			t.Errorf("%d of %d bytes decoded", end, len(coded))
		}
	}
}

func TestHalfDecibelSweepTakesUnderSixBitsAPoint(t *testing.T) {
	if bits := 8 * float64(len(roundTrip(t, simulated(1601)))) / 1601; bits > 6 {
		t.Errorf("%.2f bits a point", bits)
	}
}

func TestFromDB(t *testing.T) {
	for db, want := range map[float64]int16{
		12.34: 1234, -1.5: -150, -78.625: -7863, 327.67: 32767, -327.67: -32767,
		327.68: missing, -327.68: missing, 9.91e37: missing, math.Inf(-1): missing, math.NaN(): missing,
	} {
		if got := levels.FromDB(db); got != want {
			t.Errorf("FromDB(%v) = %d, want %d", db, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(levels.Append(nil, simulated(100)))
	f.Add(levels.Append(nil, []int16{500, 550, 500, missing, missing, 450, 600, 3000, 550, 500}))
	f.Fuzz(func(t *testing.T, coded []byte) {
		if count, _ := levels.Count(coded); count > 1<<16 {
			t.Skip("valid, but slow to compare")
		}
		if values, err := levels.Decode(nil, coded); err == nil {
			roundTrip(t, values)
		}
	})
}

func simulated(points int) []int16 {
	values := make([]int16, points)
	scene.NewAir(1).Sweep(values, frame.Segment{StartHz: 88e6, StepHz: 12.5e3, Points: points}, time.Unix(0, 0))
	return values
}
