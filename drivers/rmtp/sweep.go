package rmtp

import (
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// clockTick is above the 15.6 ms by which a Windows server's clock may jump between two packets.
const clockTick = 20 * time.Millisecond

// assembler joins the packets of a sweep.
//
// RMTP does not number its sweeps. An index that goes back begins a new one, but
// when one sweep's tail and the next one's head are lost together the index may
// go on, and only the packets' times can tell. Where a loss is evident and the
// times leave doubt, the sweep is split: two halves are true, and a mixture is not.
type assembler struct {
	emit           drivers.Emit
	sweep, emitted drivers.Measurement
	// filled is the index after the last bin received, and 0 between sweeps.
	filled int
	// head are the bins of the sweep's first packet, which no later one changes.
	head []int16
	// lastPacket is the time of the packet that brought that bin.
	lastPacket time.Time
	rhythm     rhythm
	// sparse says that a sweep may leave bins out, as MSCAN's may.
	sparse bool
}

// rhythm is what the server's times have shown since the last change of settings.
type rhythm struct {
	lastHead time.Time
	// shortest is the least time from the head of one sweep to the next, once known.
	known    bool
	shortest time.Duration
	// stampsPackets means that the time has moved within a sweep.
	stampsPackets bool
}

func (r *rhythm) head(at time.Time) {
	if !at.IsZero() && !r.lastHead.IsZero() && !at.Before(r.lastHead) {
		if period := at.Sub(r.lastHead); !r.known || period < r.shortest {
			r.shortest = period
		}
		r.known = true
	}
	r.lastHead = at
}

// begin ends any sweep in progress, and gives those that follow a new setup.
func (a *assembler) begin(setup *drivers.Setup, bearings bool) error {
	err := a.flush()
	a.sweep.Type, a.sweep.Setup, a.rhythm = frame.TypeData, setup, rhythm{}
	a.sweep.Levels, a.sparse = resize(a.sweep.Levels, setup.Points), len(setup.FrequenciesHz) > 0
	if bearings {
		a.sweep.Bearings, a.sweep.Qualities = resize(a.sweep.Bearings, setup.Points), resize(a.sweep.Qualities, setup.Points)
	}
	return err
}

func resize(values []int16, n int) []int16 { return slices.Grow(values[:0], n)[:n] }

// binBytes is the size of a level, with its bearing and quality if the sweep has them.
func (a *assembler) binBytes() int {
	if a.sweep.Bearings != nil {
		return 6
	}
	return 2
}

// add takes a packet's bins, which lie within the sweep from index first.
func (a *assembler) add(p packet, first int, values []byte) error {
	if a.filled > 0 {
		if a.continues(p, first) {
			a.rhythm.stampsPackets = a.rhythm.stampsPackets || !p.time.Equal(a.lastPacket)
		} else if err := a.flush(); err != nil {
			return err
		}
	}
	if a.filled == 0 {
		a.sweep.Stamp = p.stamp()
	}
	if first == 0 {
		a.rhythm.head(p.time)
	} else if a.filled == 0 {
		a.rhythm.lastHead = time.Time{} // or the next period would count two sweeps
	}
	a.missUpTo(first)
	end := first + a.store(first, values)
	if a.filled == 0 {
		a.head = a.sweep.Levels[first:end]
	}
	a.filled, a.lastPacket = end, p.time
	if a.filled == len(a.sweep.Levels) {
		return a.flush()
	}
	return nil
}

func (a *assembler) store(first int, values []byte) (bins int) {
	if a.sweep.Bearings == nil {
		readLevels(a.sweep.Levels[first:first+len(values)/2], values)
		return len(values) / 2
	}
	for ; len(values) > 0; values, bins = values[a.binBytes():], bins+1 {
		a.sweep.Levels[first+bins] = int16(le.Uint16(values))
		// RMTP calls the bearing a short, but that would end at 327.67 degrees.
		a.sweep.Bearings[first+bins] = frame.Bearing(float64(le.Uint16(values[2:])) / 100)
		a.sweep.Qualities[first+bins] = int16(le.Uint16(values[4:]))
	}
	return bins
}

func readLevels(bins []int16, values []byte) {
	for ; len(bins) >= 4 && len(values) >= 8; bins, values = bins[4:], values[8:] {
		four := le.Uint64(values) // which the compiler moves as one
		bins[0], bins[1], bins[2], bins[3] = int16(four), int16(four>>16), int16(four>>32), int16(four>>48)
	}
	for i := range bins {
		bins[i] = int16(le.Uint16(values[2*i:]))
	}
}

// continues reports whether a packet belongs to the sweep in progress.
func (a *assembler) continues(p packet, first int) bool {
	timed := !p.time.IsZero() && !a.lastPacket.IsZero()
	pause := p.time.Sub(a.lastPacket).Abs()
	// To hide the same index of the next sweep, garbage must be as long as a sweep.
	lossIsEvident := first > a.filled || p.skipped >= 2*int64(len(a.sweep.Levels))
	switch {
	case first < a.filled:
		return false
	case a.sparse && first > a.filled && p.skipped == 0:
		// A gap is no loss here, so only the time of a whole pass parts two of them.
		return !timed || !a.rhythm.known || pause < max(clockTick, a.rhythm.shortest)
	case !lossIsEvident:
		// A pause alone is only a stall, unless this server gives a whole sweep one time.
		return !timed || !a.rhythm.known || a.rhythm.stampsPackets || pause < max(clockTick, a.rhythm.shortest/2)
	case !a.rhythm.known:
		return timed && pause == 0
	}
	// A later bin of a later sweep is at least a period away; a quarter is left for jitter.
	return timed && (pause == 0 || a.rhythm.stampsPackets) && pause < a.rhythm.shortest/4*3
}

func (a *assembler) flush() error {
	if a.filled == 0 {
		return nil
	}
	a.missUpTo(len(a.sweep.Levels))
	a.filled = 0
	// The copy keeps what emit sets, such as the clock, out of the next sweep.
	a.emitted = a.sweep
	return a.emit(&a.emitted)
}

func (a *assembler) missUpTo(end int) {
	for i := a.filled; i < end; i++ {
		a.sweep.Levels[i] = levels.Missing
		if a.sweep.Bearings != nil {
			a.sweep.Bearings[i], a.sweep.Qualities[i] = levels.Missing, levels.Missing
		}
	}
}
