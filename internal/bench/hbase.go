package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store/hbase"
)

const (
	// weighedSweeps stay below the size at which a region splits, which would leave files twice.
	weighedSweeps = 60_000
	// uplinkBatchBytes is about an uplink's batch on a fast link.
	uplinkBatchBytes = 1 << 20
	// A center with a few stations that catch up, and one with enough of them to fill a region.
	fewSenders, manySenders = 4, 16
	spreadTables            = 4
)

// writer puts sweeps into tables that exist.
type writer struct {
	senders, batch int
	// sender returns what writes a batch, given its first sweep's number.
	sender func(number int) func(first int) error
	close  func()
}

type openWriter func(ctx context.Context, prefix string, r recording) (writer, error)

// hbase compares our write path with the plain writer, and finds what one table's live region takes.
func (b *bench) hbase(ctx context.Context) error {
	if b.HBase == "" {
		return nil
	}
	c, err := newCluster(b.HBase)
	if err != nil {
		return err
	}
	r := b.recordings[0]
	writers := []openWriter{c.ours(fewSenders, 1, true), c.plain, c.ours(manySenders, 1, false), c.ours(manySenders, spreadTables, false)}
	var bytes [2]float64
	for i := range bytes {
		if _, bytes[i], err = c.run(ctx, writers[i], r, weighedSweeps, time.Hour); err != nil {
			return err
		}
	}
	rates := make([][]float64, len(writers))
	for run := -1; run < b.Runs; run++ { // the first round warms the JVM
		for i, open := range writers {
			rate, _, err := c.run(ctx, open, r, math.MaxInt32, b.Length)
			if err != nil {
				return err
			} else if run >= 0 {
				rates[i] = append(rates[i], rate)
			}
		}
	}
	b.row("Sweeps a second into HBase", median(rates[0]), median(rates[1]), "plain writer", atLeast(2))
	b.row("Bytes stored a sweep, after a flush", bytes[0], bytes[1], "plain writer", atMost(0.5))
	for i, name := range []string{"one table", fmt.Sprint(spreadTables, " tables")} {
		rate := median(rates[2+i])
		fmt.Fprintf(b.table, "Coded sweeps a second into %s\t%s (%s MB/s)\t\t\t\t\n", name, figure(rate), figure(rate*bytes[0]/1e6))
	}
	return nil
}

// run writes until either limit, and returns sweeps a second and bytes a sweep.
func (c *cluster) run(ctx context.Context, open openWriter, r recording, sweeps int64, length time.Duration) (rate, bytes float64, _ error) {
	prefix := freshPrefix()
	w, err := open(ctx, prefix, r)
	if err != nil {
		return 0, 0, err
	}
	var sent atomic.Int64
	sends := make([]func(int) error, w.senders)
	each := func(more func(round int) bool) error {
		var group errgroup.Group
		for _, send := range sends {
			group.Go(func() (err error) {
				for round := 0; err == nil && more(round); round++ {
					err = send(int(sent.Add(int64(w.batch))) - w.batch)
				}
				return err
			})
		}
		return group.Wait()
	}
	for i := range sends {
		sends[i] = w.sender(i)
	}
	// The first round, which connects and creates our tables, is not timed.
	err = each(func(round int) bool { return round == 0 })
	if began, before := time.Now(), sent.Load(); err == nil {
		err = each(func(int) bool { return sent.Load() < sweeps && time.Since(began) < length })
		rate = float64(sent.Load()-before) / time.Since(began).Seconds()
	}
	w.close()
	stored, dropErr := c.drop(ctx, prefix)
	return rate, float64(stored) / float64(sent.Load()), errors.Join(err, dropErr)
}

// ours is the write path of a center, each sender being a station. Without coding, it repeats one coded batch under new keys.
func (c *cluster) ours(senders, tables int, coding bool) openWriter {
	return func(ctx context.Context, prefix string, r recording) (writer, error) {
		s, err := hbase.Open(c.url+"?prefix="+prefix, slog.New(slog.DiscardHandler))
		if err != nil {
			return writer{}, err
		}
		a, settings := archive.New(s), sweptAxis(r)
		one, err := (&frame.Content{Levels: r.sweep(0)}).Append(nil, &settings)
		if err == nil && tables > 1 {
			err = a.SetTables(ctx, tables)
		}
		w := writer{senders: senders, batch: uplinkBatchBytes/(len(one)+1) + 1, close: func() { _ = a.Close() }}
		w.sender = func(station int) func(int) error {
			meta, err := frame.NewMeta(sweptBy(station), settings)
			frames, origin := make([]frame.Frame, w.batch), frame.NewOrigin()
			return func(first int) error {
				for i := 0; i < len(frames) && err == nil; i++ {
					f, n := &frames[i], first+i
					f.Meta, f.UnixMilli, f.ID = meta, sweepTime(n), frame.ID{Origin: origin, Sequence: uint64(n)}
					if coding || f.Data == nil {
						content := frame.Content{Levels: r.sweep(n)}
						f.Data, err = content.Append(f.Data[:0], &settings)
					}
				}
				if err != nil {
					return err
				}
				refused, err := a.Write(ctx, frames)
				if len(refused) > 0 {
					return errors.New(refused[0].Reason)
				}
				return err
			}
		}
		return w, err
	}
}

// sweptBy, sweptAxis and sweepTime are what both writers store beside the levels.
func sweptBy(station int) frame.Summary {
	return frame.Summary{
		Station: fmt.Sprint(51010001 + station), Task: "fm", Function: frame.FrequencyScan, Device: "EB500", Antenna: "HE010",
		Service: "broadcast", OrderingCenter: "5100", ControllingCenter: "5101", Priority: 5,
	}
}

func sweptAxis(r recording) frame.Settings {
	const startHz, stepHz = 88e6, 12.5e3
	return frame.Settings{
		Unit: "dBuV", Points: r.points, StartHz: startHz, StopHz: startHz + stepHz*float64(r.points-1), StepHz: stepHz,
		IFBWHz: stepHz, Detector: "avg", Polarization: "V",
	}
}

func sweepTime(n int) int64 { return 1_800_000_000_000 + 10*int64(n) }
