package stats

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"slices"

	"rfgate/internal/frame"
)

// snapshotVersion must rise whenever the meaning of a field of state changes.
const snapshotVersion = 1

type savedSeries struct {
	SummaryJSON, SettingsJSON []byte
	State                     *state
}

// MarshalBinary returns the whole state: a version, a gob, and a CRC-32 of both.
func (c *Counter) MarshalBinary() ([]byte, error) {
	var saved []savedSeries
	for _, task := range c.taskNames() {
		for _, s := range c.tasks[task] {
			saved = append(saved, savedSeries{s.source.SummaryJSON, s.source.SettingsJSON, &s.state})
		}
	}
	out := bytes.NewBuffer([]byte{snapshotVersion})
	if err := gob.NewEncoder(out).Encode(saved); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

// UnmarshalBinary replaces the state of a Counter from NewCounter, and emits nothing.
// After an error, the state is as it was.
func (c *Counter) UnmarshalBinary(data []byte) error {
	end := len(data) - crc32.Size
	if end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return fmt.Errorf("%w: the snapshot fails its checksum", errDamaged)
	}
	if data[0] != snapshotVersion {
		return fmt.Errorf("%w: a statistics snapshot of version %d", frame.ErrVersion, data[0])
	}
	var saved []savedSeries
	if err := gob.NewDecoder(bytes.NewReader(data[1:end])).Decode(&saved); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	tasks := map[string][]*series{}
	for _, one := range saved {
		s, err := c.restore(one)
		if err != nil {
			return fmt.Errorf("statistics snapshot: %w", err)
		}
		tasks[s.source.Summary.Task] = append(tasks[s.source.Summary.Task], s)
	}
	c.tasks = tasks
	return nil
}

func (c *Counter) restore(saved savedSeries) (*series, error) {
	meta, err := frame.ParseMeta(saved.SummaryJSON, saved.SettingsJSON)
	if err != nil {
		return nil, err
	}
	if saved.State == nil {
		return nil, errDamaged
	}
	s, err := newSeries(c, meta, saved.State.Options)
	if err != nil {
		return nil, err
	}
	if s.state = *saved.State; !s.consistent() {
		return nil, errDamaged
	}
	return s, nil
}

// consistent reports whether a restored state fits its axis and options.
func (s *series) consistent() bool {
	w, bins := &s.Window, len(s.axis.bins)
	good := w.Past >= 0 && w.Past <= s.pastSweeps && len(w.Weights) <= s.blockSweeps &&
		int64(len(w.Sweeps)) == int64(w.Past+len(w.Weights))*int64(bins) &&
		len(w.Minutes) == len(w.Weights) && (len(w.Weights) > 0) == (w.Period.Sweeps > 0) &&
		!slices.ContainsFunc(w.Minutes, func(m uint8) bool { return int(m) >= windowMinutes }) &&
		len(w.Thresholds) == bins && len(w.Noise) == len(s.zones) && w.Period.valid() && s.Histogram.Period.valid() &&
		w.Bins.fits(bins) && w.Channels.fits(len(s.plan.channels))
	for i := range w.Watched {
		good = good && w.Watched[i].fits(len(s.watched.channels))
	}
	for _, held := range s.Holds {
		good = good && held.Period.valid() && (held.Period.Sweeps == 0 || len(held.Levels) == s.meta.Settings.Points)
	}
	count, _ := s.axis.histograms()
	for _, class := range &s.Histogram.Classes {
		good = good && (len(class) == 0 || len(class) == count)
	}
	return good
}

func (p *period) valid() bool {
	return p.Sweeps >= 0 && p.Sweeps < never/2 && p.Start >= 0 && p.Start <= frame.MaxUnixMilli
}

func (t *tally) fits(length int) bool {
	return t.Sweeps == 0 && len(t.Slots) == 0 || t.Sweeps > 0 && t.Sweeps <= maxRowCount && len(t.Slots) == length
}
