package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"
)

// usualBatch makes requests of about 800 kB from the usual sweeps. Larger ones are no faster.
const usualBatch = 256

// contest is the runs of both relays on one load.
type contest struct {
	ours []outcome
	peer map[setting][]outcome
}

// contest runs them in turn, so that whatever else the machine does hits both.
func (b *bench) contest(ctx context.Context, l load, settings ...setting) (contest, error) {
	c := contest{peer: map[setting][]outcome{}}
	tell := func(who any, o outcome) {
		fmt.Fprintf(os.Stderr, "%6d points, %-22s %8.0f/s %8.2f µs %9.1f bytes %4.0f MB\n", l.points, who, o.perSecond(), o.cpuMicros(), o.bytesPerSweep(), o.residentMB)
	}
	for range b.Runs {
		o, err := b.throughAgent(ctx, l)
		if err != nil {
			return c, err
		}
		tell("rfgate", o)
		c.ours = append(c.ours, o)
		for _, s := range settings {
			if o, err = b.throughCollector(ctx, l, s); err != nil {
				return c, err
			}
			tell(s, o)
			c.peer[s] = append(c.peer[s], o)
		}
	}
	return c, nil
}

// compare adds a row with the peer's best setting.
func (b *bench) compare(c contest, measure string, of func(outcome) float64, t target) {
	medianOf := func(runs []outcome) float64 {
		var values []float64
		for _, o := range runs {
			values = append(values, of(o))
		}
		return median(values)
	}
	var best setting
	for i, s := range slices.Collect(maps.Keys(c.peer)) {
		if i == 0 || medianOf(c.peer[s]) > medianOf(c.peer[best]) == t.atLeast {
			best = s
		}
	}
	b.row(measure, medianOf(c.ours), medianOf(c.peer[best]), best.String(), t)
}

func (b *bench) relay(ctx context.Context) error {
	l, plain := load{recording: b.recordings[0], length: b.Length}, setting{"none", usualBatch}
	c, err := b.contest(ctx, l, plain, setting{"zstd", usualBatch}, setting{"gzip", usualBatch}, setting{"snappy", usualBatch}, setting{"lz4", usualBatch})
	if err != nil {
		return err
	}
	b.compare(c, fmt.Sprintf("Sweeps a second, %d points", l.points), outcome.perSecond, atLeast(2))
	b.compare(c, "Bits a point on the wire", func(o outcome) float64 { return 8 * o.bytesPerSweep() / float64(l.points) }, atMost(0.7))
	delete(c.peer, plain)
	b.compare(c, "CPU a sweep, µs", outcome.cpuMicros, atMost(0.5))
	// Snappy and LZ4 leave noise nearly as large as it was.
	maps.DeleteFunc(c.peer, func(s setting, _ []outcome) bool { return s.compression != "zstd" })
	b.compare(c, "  against zstd", outcome.cpuMicros, atMost(0.5))
	return nil
}

func (b *bench) shapes(ctx context.Context) error {
	for _, points := range []int{64, 100_000, 1} {
		l, measure := load{recording: b.recordings[0].cut(points), length: b.Length}, fmt.Sprintf("Sweeps a second, %d points", points)
		bytes := 2 * points
		if l.readings = points == 1; l.readings {
			measure, bytes = "FIXFQ readings a second", readingBytes
		}
		// The peer gets requests of the usual number of sweeps, and of the usual size.
		asLarge := max(1, usualBatch*2*usualPoints/bytes)
		settings := []setting{{"none", asLarge}, {"zstd", asLarge}}
		if asLarge > usualBatch {
			settings = append(settings, setting{"none", usualBatch})
		}
		c, err := b.contest(ctx, l, settings...)
		if err != nil {
			return err
		}
		if b.compare(c, measure, outcome.perSecond, atLeast(2)); asLarge > usualBatch {
			maps.DeleteFunc(c.peer, func(s setting, _ []outcome) bool { return s.batch != usualBatch })
			b.compare(c, "  against the usual request", outcome.perSecond, atLeast(2))
		}
	}
	return nil
}

func (b *bench) memory(ctx context.Context) error {
	// Long enough for both heaps to have settled.
	l := load{recording: b.recordings[0], every: 100 * time.Millisecond, length: 7 * b.Length}
	c, err := b.contest(ctx, l, setting{"none", 1})
	if err == nil {
		b.compare(c, "RSS at 10 sweeps a second, MB", func(o outcome) float64 { return o.residentMB }, atMost(0.5))
		b.compare(c, "  without mapped files", func(o outcome) float64 { return o.ownMB }, atMost(0.5))
	}
	return err
}

// sizes shows what a station needs of its link, and of its disk in an outage.
func (b *bench) sizes(ctx context.Context) error {
	for _, perSecond := range []float64{1, 10} {
		// Over a minute, so that a max-hold and a report are in it.
		o, err := b.throughAgent(ctx, load{recording: b.recordings[0], every: time.Duration(float64(time.Second) / perSecond), length: 25 * b.Length})
		if err != nil {
			return err
		}
		queued := float64(o.queueBytes) / float64(o.sweeps) * perSecond * (24 * time.Hour).Seconds()
		fmt.Fprintf(b.table, "At %g a second: link, kbit/s\t%s\t\t\t\t\n", perSecond, figure(8*o.bytesPerSweep()*perSecond/1000))
		fmt.Fprintf(b.table, "  queue, MB a day\t%s\t\t\t\t\n", figure(queued/1e6))
	}
	return nil
}
