package stats_test

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
	"rfgate/internal/stats"
	_ "rfgate/internal/testkit/seeded"
)

type rawSweep struct {
	at     int64
	values []int16
	// gap is the observed time since the sweep before, or -1.
	gap int64
}

var watchedBin1 = []stats.Channel{{Name: "guard", FrequencyHz: 100_001_000}, {Name: "elsewhere", FrequencyHz: 1e6}}

func TestAgainstRecomputation(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		options := fixed(0)
		options.Threshold.Rule = stats.ThresholdRule(rapid.IntRange(0, 2).Draw(rt, "rule"))
		options.Watched, options.UploadEvery = watchedBin1, 7*time.Second
		plain, disturbed := newBench(t, options), newBench(t, options)
		raw, at := map[int][]rawSweep{}, start+day-window
		steps := rapid.SampledFrom([]int64{0, 1, 1000, 1000, 1000, 1050, 9000, 50_000, window})
		level := rapid.SampledFrom([]int16{levels.Missing, -1234, -1, 0, 1, 77, 2500})
		for range rapid.IntRange(1, 120).Draw(rt, "sweeps") {
			at += steps.Draw(rt, "step")
			points := rapid.SampledFrom([]int{30, 30, 3}).Draw(rt, "points")
			values := rapid.SliceOfN(level, points, points).Draw(rt, "levels")
			switch rapid.IntRange(0, 9).Draw(rt, "disturbance") {
			case 4:
				disturbed.restart()
			case 5, 6:
				disturbed.Advance(at)
			}
			plain.sweep(plain.band(points), at, values...)
			disturbed.sweep(disturbed.band(points), at, values...)
			raw[points] = append(raw[points], rawSweep{at, values, observedGap(raw[points], at)})
		}
		for _, dataType := range []frame.DataType{frame.TypeData, frame.TypeMaxHold, frame.TypeOccupancy, frame.TypeWatched, frame.TypeDistribution} {
			want, got := plain.rows(dataType), disturbed.rows(dataType)
			for _, rows := range [][]frame.Frame{want, got} {
				slices.SortFunc(rows, func(a, b frame.Frame) int { return cmp.Compare(a.ID.Sequence, b.ID.Sequence) })
			}
			if !reflect.DeepEqual(got, want) {
				rt.Fatalf("snapshots or Advance changed the frames of type %d", dataType)
			}
			covered := 0
			for _, f := range got {
				covered += disturbed.recompute(f, raw[f.Meta.Settings.Points])
			}
			plain.near("sweeps in rows", float64(covered), float64(plain.sequence), 0)
		}
		if t.Failed() {
			rt.FailNow()
		}
	})
}

func observedGap(before []rawSweep, at int64) int64 {
	n := len(before)
	if n == 0 {
		return -1
	}
	var usual int64
	if n > 1 {
		usual = before[n-1].at - before[n-2].at
	}
	if n > 2 {
		usual = min(usual, before[n-2].at-before[n-3].at)
	}
	if gap := at - before[n-1].at; gap <= 10_000 || gap <= min(4*usual, 60*minute) {
		return gap
	}
	return -1
}

func within(sweeps []rawSweep, from, length int64) []rawSweep {
	return slices.DeleteFunc(slices.Clone(sweeps), func(s rawSweep) bool { return s.at < from || s.at >= from+length })
}

func present(sweeps []rawSweep, bin int) (values []int16) {
	for _, s := range sweeps {
		if s.values[bin] != levels.Missing {
			values = append(values, s.values[bin])
		}
	}
	return values
}

// recompute checks a row against the raw sweeps, and returns how many lie in its period.
func (b *bench) recompute(f frame.Frame, sweeps []rawSweep) int {
	length := map[frame.DataType]int64{frame.TypeData: 7000, frame.TypeMaxHold: minute, frame.TypeDistribution: day}[f.Type]
	length = cmp.Or(length, window)
	b.near("misalignment", float64(f.UnixMilli%length), 0, 0)
	sweeps = within(sweeps, f.UnixMilli, length)
	switch f.Type {
	case frame.TypeOccupancy:
		o, err := stats.DecodeOccupancy(f)
		b.must(err)
		b.near("first", float64(o.First), float64(sweeps[0].at), 0)
		b.near("last", float64(o.Last), float64(sweeps[len(sweeps)-1].at), 0)
		for bin, figure := range o.Bins {
			b.checkFigure(figure, present(sweeps, bin))
			b.checkMillis(figure, sweeps, bin)
		}
	case frame.TypeWatched:
		w, err := stats.DecodeWatched(f)
		b.must(err)
		if !slices.Equal(w.Channels, watchedBin1[:1]) || len(w.Minutes) == 0 {
			b.Fatalf("watched %+v", w)
		}
		for _, m := range w.Minutes {
			b.checkFigure(m.Figures[0], present(within(sweeps, m.UnixMilli, minute), 1))
		}
	case frame.TypeDistribution:
		d, err := stats.DecodeDistribution(f)
		b.must(err)
		var twice stats.Distribution
		b.must(cmp.Or(twice.Add(d), twice.Add(d)))
		for bin, h := range twice.Histograms {
			for _, v := range present(sweeps, bin) {
				h.Counts[int(math.Floor(float64(v)/100))-h.LowestDB] -= 2
			}
			if slices.ContainsFunc(h.Counts, func(n int64) bool { return n != 0 }) {
				b.Errorf("the histogram is off by %v", h.Counts)
			}
		}
	default:
		var content frame.Content
		b.must(content.Decode(f))
		for bin, v := range content.Levels {
			b.near("max-hold", float64(v), float64(slices.Max(append(present(sweeps, bin), levels.Missing))), 0)
		}
	}
	return len(sweeps)
}

func (b *bench) checkFigure(f stats.Figure, values []int16) {
	if b.near("observed", float64(f.Observed), float64(len(values)), 0); len(values) == 0 {
		return
	}
	var sum, busy float64
	for _, v := range values {
		if sum += float64(v); v > 0 {
			busy++
		}
	}
	low, mean, high := f.LevelsDB()
	b.near("minimum", low, float64(slices.Min(values))/100, 0)
	b.near("mean", mean, sum/100/float64(len(values)), 0.0501)
	b.near("maximum", high, float64(slices.Max(values))/100, 0)
	if b.options.Threshold.Rule == stats.Fixed {
		b.near("busy", float64(f.Busy), busy, 0)
	}
}

func (b *bench) checkMillis(f stats.Figure, sweeps []rawSweep, bin int) {
	weights := make([]float64, len(sweeps))
	total, shortest, longest := 0.0, math.Inf(1), 0.0
	for i, s := range sweeps {
		if gap := float64(s.gap); gap >= 0 {
			weights[i] += gap / 2
			weights[max(i-1, 0)] += gap / 2
			total, shortest, longest = total+gap, min(shortest, gap), max(longest, gap)
		}
	}
	var observed, busy float64
	for i, s := range sweeps {
		if longest*10 <= shortest*11 {
			weights[i] = total / float64(len(sweeps))
		}
		if s.values[bin] != levels.Missing {
			observed += weights[i]
		}
		if s.values[bin] > 0 {
			busy += weights[i]
		}
	}
	rounding := float64(len(sweeps)) / 2
	b.near("observed ms", float64(f.ObservedMillis), observed, rounding)
	if b.options.Threshold.Rule == stats.Fixed {
		b.near("busy ms", float64(f.BusyMillis), busy, rounding)
	}
}

func fuzzBench(t testing.TB) *bench {
	b := newBench(t, stats.Options{Watched: watchedBin1, Plan: stats.Plan{Name: "p", Channels: watchedBin1}})
	for i := range int64(3) {
		b.sweep(b.band(4), start+i*i*1000, 0, 2000*int16(i), levels.Missing, 5)
	}
	return b
}

func FuzzDecode(f *testing.F) {
	b := fuzzBench(f)
	meta := b.sum().Meta
	for _, row := range b.emitted {
		var content frame.Content
		b.must(content.Decode(row))
		f.Add(content.Statistics)
	}
	f.Fuzz(func(t *testing.T, statistics []byte) {
		row := newBench(t, stats.Options{}).frame(meta, start, frame.Content{Statistics: statistics})
		row.Type = frame.TypeOccupancy
		if o, err := stats.DecodeOccupancy(row); err == nil {
			if share := o.Band().Occupancy(); share < 0 || share > 1 {
				t.Errorf("occupancy %v", share)
			}
		}
		row.Type = frame.TypeWatched
		_, _ = stats.DecodeWatched(row)
		row.Type = frame.TypeDistribution
		_, _ = stats.DecodeDistribution(row)
	})
}

func FuzzUnmarshalBinary(f *testing.F) {
	snapshot, err := fuzzBench(f).MarshalBinary()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(snapshot[:len(snapshot)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		b := fuzzBench(t)
		sealed := binary.BigEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
		_ = b.UnmarshalBinary(sealed)
		if sealed[0]++; b.UnmarshalBinary(sealed) == nil {
			t.Error("a damaged snapshot was taken")
		}
		b.sweep(b.band(4), start+5000, 1, 2, 3, 4)
		if len(b.rows(frame.TypeOccupancy)) == 0 {
			t.Error("no row")
		}
	})
}
