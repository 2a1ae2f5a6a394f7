package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

const (
	pauseFile    = "pause.json"
	pauseVersion = 1
	// MaxPause keeps a slip of the finger from silencing a receiver for years.
	MaxPause = 31 * 24 * time.Hour
)

// receiverDir is a receiver's own folder. A name may hold anything, so its hash stands for it.
func receiverDir(dataDir, name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(dataDir, "receivers", fmt.Sprintf("%x", digest[:8]))
}

// pause leaves a receiver to an operator for a time. It outlasts a restart.
type pause struct {
	dir string
	now func() time.Time
	// changed wakes the runner.
	changed chan struct{}

	mu    sync.Mutex
	state pauseState
	// deadline is the end on the process's own clock, which nothing corrects. It is zero unless paused.
	deadline time.Time
	// waiting are told how the release went, once the runner has let go of the receiver.
	waiting []chan<- error
}

type pauseState struct {
	// Length stands for the start, since the station's time may be corrected meanwhile.
	Length time.Duration `json:"length_ns"`
	Until  time.Time     `json:"until"`
}

func loadPause(dir string, now func() time.Time) *pause {
	p := &pause{dir: dir, now: now, changed: make(chan struct{}, 1)}
	if durable.Load(filepath.Join(dir, pauseFile), pauseVersion, &p.state) == nil {
		// A station that boots with a dead clock must not stay paused for decades.
		p.deadline = time.Now().Add(min(p.state.Until.Sub(now()), p.state.Length))
	}
	return p
}

// set pauses for so long from now, or with 0 resumes. It returns once the receiver is free, or could not be put back.
func (p *pause) set(ctx context.Context, length time.Duration) error {
	p.mu.Lock()
	if p.deadline.IsZero() {
		if length == 0 {
			p.mu.Unlock()
			return nil
		}
		p.state.Length, p.deadline = 0, time.Now()
	}
	p.state.Length += length - time.Until(p.deadline)
	p.state.Until, p.deadline = p.now().Add(length), time.Now().Add(length)
	if durable.MkdirAll(p.dir) == nil {
		_ = durable.Save(filepath.Join(p.dir, pauseFile), pauseVersion, p.state) // it holds in this run all the same
	}
	released := make(chan error, 1)
	p.waiting = append(p.waiting, released)
	p.mu.Unlock()
	p.wake()
	if length == 0 {
		return nil
	}
	select {
	case err := <-released:
		if err != nil {
			return fmt.Errorf("the pause is set, but the receiver may not be as it was found; check its link and its settings: %w", err)
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the pause is set, but the receiver has not been released yet: %w", ctx.Err())
	}
}

func (p *pause) wake() { signal(p.changed) }

func (p *pause) requested() bool { return !p.until().IsZero() }

// until is zero unless the receiver is paused.
func (p *pause) until() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if left := time.Until(p.deadline); left > 0 {
		return p.now().Add(left).UTC()
	}
	return time.Time{}
}

// check reports whether the receiver is paused. When a pause has ended, it returns its gap, once.
func (p *pause) check() (paused bool, ended *frame.Gap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := time.Until(p.deadline)
	if p.deadline.IsZero() || left > 0 {
		return left > 0, nil
	}
	p.deadline = time.Time{}
	p.signalReleased(nil)
	_ = os.Remove(filepath.Join(p.dir, pauseFile))
	end := p.now().Add(left)
	return false, &frame.Gap{From: end.Add(-p.state.Length), To: end, What: whatMeasurements, Reason: statePaused, Detail: "the receiver was paused for an operator"}
}

// awaited reports whether someone waits to hear of the release.
func (p *pause) awaited() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting) > 0
}

// idle is how the runner waits after it has let go of the receiver, or failed to with releaseErr.
func (p *pause) idle(ctx context.Context, wait time.Duration, releaseErr error) {
	p.mu.Lock()
	if left := time.Until(p.deadline); left > 0 {
		wait = min(wait, left)
		p.signalReleased(releaseErr)
	}
	p.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-p.changed:
	case <-time.After(wait):
	}
}

func (p *pause) signalReleased(err error) {
	for _, released := range p.waiting {
		released <- err
	}
	p.waiting = nil
}
