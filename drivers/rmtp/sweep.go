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
	// lastPacket is the time of the packet that brought that bin.
	lastPacket time.Time
	rhythm     rhythm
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
func (a *assembler) begin(setup *drivers.Setup) error {
	err := a.flush()
	a.sweep.Type, a.sweep.Setup, a.rhythm = frame.TypeData, setup, rhythm{}
	a.sweep.Levels = slices.Grow(a.sweep.Levels[:0], setup.Points)[:setup.Points]
	return err
}

// add takes a packet's levels, which lie within the sweep from index first.
func (a *assembler) add(p packet, first int, values []byte) error {
	if a.filled > 0 {
		if a.continues(p, first) {
			a.rhythm.stampsPackets = a.rhythm.stampsPackets || !p.time.Equal(a.lastPacket)
		} else if err := a.flush(); err != nil {
			return err
		}
	}
	if a.filled == 0 {
		a.sweep.Stamp = frame.Stamp{DeviceTime: p.time, DeviceTimeIsLocal: !p.time.IsZero()}
	}
	if first == 0 {
		a.rhythm.head(p.time)
	} else if a.filled == 0 {
		a.rhythm.lastHead = time.Time{} // or the next period would count two sweeps
	}
	markMissing(a.sweep.Levels[a.filled:first])
	bins := a.sweep.Levels[first : first+len(values)/2]
	for i := range bins {
		bins[i] = int16(le.Uint16(values[2*i:]))
	}
	a.filled, a.lastPacket = first+len(bins), p.time
	if a.filled == len(a.sweep.Levels) {
		return a.flush()
	}
	return nil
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
	markMissing(a.sweep.Levels[a.filled:])
	a.filled = 0
	// The copy keeps what emit sets, such as the clock, out of the next sweep.
	a.emitted = a.sweep
	return a.emit(&a.emitted)
}

func markMissing(bins []int16) {
	for i := range bins {
		bins[i] = levels.Missing
	}
}
