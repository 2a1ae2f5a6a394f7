package uplink

import "time"

const (
	// batchTime is how long a batch should take. Live frames wait behind at most
	// that, and it is all that a reset wastes.
	batchTime = 2 * time.Second
	// The smallest batch is about one sweep. The largest keeps HBase's pipeline full.
	minBatchBytes, firstBatchBytes, maxBatchBytes = 1 << 10, 8 << 10, 1 << 20
	// patience is what a batch gets on top of four times its expected time.
	patience = 15 * time.Second
	// maxPatienceDoublings lets a store that needs minutes still answer.
	maxPatienceDoublings = 4
)

// pace fits batches to the link.
type pace struct {
	batchBytes int
	timeouts   int
}

// deadline is how long to wait for a batch's receipt before taking the connection for dead.
func (p *pace) deadline(bytes int) time.Duration {
	expected := batchTime * time.Duration(bytes) / time.Duration(p.batchBytes)
	return patience<<min(p.timeouts, maxPatienceDoublings) + 4*expected
}

func (p *pace) succeeded(bytes int, took time.Duration) {
	if took < patience {
		p.timeouts = 0
	}
	fitting := float64(bytes) * batchTime.Seconds() / max(took.Seconds(), 1e-3)
	// A small batch that was quick says nothing about how much more the link would carry.
	if took > batchTime || bytes >= p.batchBytes/2 {
		p.batchBytes = int(max(min(fitting, 2*float64(max(p.batchBytes, bytes)), maxBatchBytes), minBatchBytes))
	}
}

func (p *pace) failed(timedOut bool) {
	if timedOut {
		p.timeouts++
	}
	p.batchBytes = max(p.batchBytes/4, minBatchBytes)
}
