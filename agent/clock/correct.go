package clock

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

const (
	stateVersion = 1
	estimateFile = "clock.json"
	// maxBoots is how many boots' corrections are kept for frames still in the queue.
	maxBoots = 2000
	// giveUpAhead spares a sync of the disk for every batch while there is no time to be had.
	giveUpAhead = 30 * time.Second
)

// The corrections are kept twice: with other times, frames that are sent again would make other rows.
var correctionFiles = []string{"corrections.json", "corrections-copy.json"}

type savedEstimate struct {
	Boot     uint64   `json:"boot"`
	Estimate estimate `json:"estimate"`
}

// corrections settle the times of unsynced frames. What they say of a frame never changes.
type corrections struct {
	Boots []bootCorrection `json:"boots"`
	// unsaved means that the disk has not taken the last change.
	unsaved bool
}

type bootCorrection struct {
	Boot uint64 `json:"boot"`
	// Frames up to this uptime keep their times, since they may have left with them.
	KeptUpTo time.Duration `json:"kept_up_to_ns"`
	// FirstSync corrects the others.
	FirstSync *estimate `json:"first_sync,omitempty"`
}

func (cs *corrections) of(boot uint64) *bootCorrection {
	for i := len(cs.Boots) - 1; i >= 0; i-- {
		if cs.Boots[i].Boot == boot {
			return &cs.Boots[i]
		}
	}
	return nil
}

func (c *Clock) load() error {
	for _, name := range correctionFiles {
		err := durable.Load(filepath.Join(c.options.Dir, name), stateVersion, &c.corrections)
		if err == nil {
			break
		} else if errors.Is(err, durable.ErrNewer) || errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if own := c.corrections.of(c.boot); own != nil && own.FirstSync != nil {
		saved := savedEstimate{Boot: c.boot, Estimate: *own.FirstSync}
		if durable.Load(filepath.Join(c.options.Dir, estimateFile), stateVersion, &saved) != nil || saved.Boot != c.boot {
			saved.Estimate = *own.FirstSync
		}
		c.estimate.Store(&saved.Estimate)
	}
	return nil
}

func (c *Clock) saveEstimate(e *estimate) {
	_ = durable.Save(filepath.Join(c.options.Dir, estimateFile), stateVersion, savedEstimate{c.boot, *e}) // the first sync stands in for it
}

// change alters this boot's correction, and saves it before any frame can depend on it.
func (c *Clock) change(alter func(*bootCorrection)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cs := &c.corrections
	if cs.of(c.boot) == nil {
		cs.Boots = append(slices.Delete(cs.Boots, 0, max(len(cs.Boots)+1-maxBoots, 0)), bootCorrection{Boot: c.boot})
	}
	alter(cs.of(c.boot))
	c.saveCorrections()
}

// saveCorrections fails only with the disk. Frames are then delivered all the same, as most are in memory only.
func (c *Clock) saveCorrections() {
	c.corrections.unsaved = false
	for _, name := range correctionFiles {
		if durable.Save(filepath.Join(c.options.Dir, name), stateVersion, c.corrections) != nil {
			c.corrections.unsaved = true
		}
	}
}

func (c *Clock) retrySave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.corrections.unsaved {
		c.saveCorrections()
	}
}

func (c *Clock) noteFirstSync(e *estimate) { c.change(func(b *bootCorrection) { b.FirstSync = e }) }

// GiveUp lets the unsynced frames so far keep their times for good, unless the clock is synced by now.
func (c *Clock) GiveUp() { c.keepUpTo(c.host.Uptime() + giveUpAhead) }

// GiveUpOn is GiveUp for these frames and the next few only.
func (c *Clock) GiveUpOn(frames []frame.Frame) {
	var latest time.Duration
	for _, f := range frames {
		if stamp, _ := f.Stamp(); stamp.Clock.Boot == c.boot {
			latest = max(latest, stamp.Clock.Uptime)
		}
	}
	c.keepUpTo(latest + time.Second)
}

func (c *Clock) keepUpTo(uptime time.Duration) {
	if c.Synced() {
		return
	}
	c.change(func(b *bootCorrection) {
		if b.FirstSync == nil {
			b.KeptUpTo = max(b.KeptUpTo, uptime)
		}
	})
}

// Correct gives frames their final times, in place, and returns how many have
// one. It stops at the first that must wait for a sync, or for GiveUp.
func (c *Clock) Correct(frames []frame.Frame) (final int) {
	for i, f := range frames {
		stamp, err := f.Stamp()
		if err != nil || stamp.Clock.Boot == 0 {
			continue
		}
		firstSync, waits := c.correctionFor(stamp.Clock)
		if waits {
			return i
		} else if firstSync != nil {
			frames[i] = corrected(f, stamp, firstSync)
		}
	}
	return len(frames)
}

func (c *Clock) correctionFor(taken frame.Clock) (firstSync *estimate, waits bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.corrections.of(taken.Boot)
	if b == nil {
		b = &bootCorrection{KeptUpTo: -1}
	}
	if taken.Uptime <= b.KeptUpTo {
		return nil, false
	}
	// Nothing can ever correct the frames of an earlier boot that saw no sync.
	return b.FirstSync, b.FirstSync == nil && taken.Boot == c.boot
}

func corrected(f frame.Frame, stamp frame.Stamp, firstSync *estimate) frame.Frame {
	was, uptime := time.UnixMilli(f.UnixMilli), stamp.Clock.Uptime
	var now time.Time
	now, stamp.Clock = firstSync.at(uptime)
	f.UnixMilli = now.UnixMilli()
	var content frame.Content
	if f.Type != frame.TypeGap || content.Decode(f) != nil || content.Gap == nil {
		return f.Restamped(stamp)
	}
	// A gap's own times were read from the same wrong clock, if they fall within this boot.
	for _, t := range []*time.Time{&content.Gap.From, &content.Gap.To} {
		if ago := was.Sub(*t); ago > -time.Second && ago <= uptime {
			*t = now.Add(-ago)
		}
	}
	content.Stamp = stamp
	f.Data, _ = content.Append(nil, &f.Meta.Settings) // it has just been decoded
	return f
}
