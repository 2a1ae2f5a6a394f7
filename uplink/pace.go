package uplink

import "time"

const (
	// batchTime is how long a batch should take on top of the link's latency. Live
	// frames wait behind at most that, and it is all that a reset wastes.
	batchTime = 2 * time.Second
	// The smallest batch is about one sweep. Raising the largest helps a store that syncs, but adds to the heap of a draining agent.
	minBatchBytes, firstBatchBytes, maxBatchBytes = 1 << 10, 8 << 10, 1 << 20
	// patience is what a batch gets on top of four times its expected time.
	patience = 15 * time.Second
	// slowestLink, in bytes a second, and mostPatience bound a deadline that has been doubling.
	slowestLink, mostPatience = 500, 2 * time.Minute
)

// pace fits batches to the link.
type pace struct {
	batchBytes int
	// latency is what a receipt takes however small the batch. Smaller batches would not shorten it.
	latency        time.Duration
	bytesPerSecond float64
	timeouts       int
}

func newPace() pace {
	return pace{batchBytes: firstBatchBytes, bytesPerSecond: firstBatchBytes / batchTime.Seconds()}
}

// deadline is how long to wait for a batch's receipt before taking the connection for dead.
func (p *pace) deadline(bytes int) time.Duration {
	const enoughDoublings = 10
	seconds := (patience + 2*p.latency).Seconds() + 4*float64(bytes)/p.bytesPerSecond
	seconds = min(seconds*float64(int(1)<<min(p.timeouts, enoughDoublings)), mostPatience.Seconds()+float64(bytes)/slowestLink)
	return time.Duration(seconds * float64(time.Second))
}

func (p *pace) succeeded(bytes, frames int, took time.Duration) {
	seconds := max(took.Seconds(), 1e-3)
	p.timeouts, p.bytesPerSecond = 0, float64(bytes)/seconds
	if took < p.latency {
		p.latency = took
	} else if frames == 1 || bytes <= 2*minBatchBytes {
		p.latency += (took - p.latency) / 4 // slowly, as this one may have included a handshake
	}
	target := batchTime + p.latency
	// A small batch that was quick says nothing about how much more the link would carry.
	if took > target || bytes >= p.batchBytes/2 {
		fitting := p.bytesPerSecond * target.Seconds()
		if took > target { // a batch overshoots by up to a frame, which must not hold the size up
			fitting *= min(1, float64(p.batchBytes)/float64(bytes))
		}
		p.batchBytes = int(max(min(fitting, 2*float64(max(p.batchBytes, bytes)), maxBatchBytes), minBatchBytes))
	}
}

func (p *pace) failed(timedOut bool) {
	if timedOut {
		p.timeouts++
	}
	p.batchBytes = max(p.batchBytes/4, minBatchBytes)
}
