package agent

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/fnv"
	"time"

	"rfgate/drivers/follow"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

const (
	// recordedLateness is how long a task's files must be quiet before the station's time closes its periods.
	recordedLateness = time.Minute
	// followedStateVersion begins a state that holds rules and followed tasks. It is above any version of a Counter's own.
	followedStateVersion = 0x81
)

// followedCount is the statistics of one task on files. Its frames may be days late, so the
// station's time says little about its periods, and after a crash the last ones come again.
type followedCount struct {
	counter *stats.Counter
	// recent are the keys of the last frames, oldest first, and seen is the same as a set.
	recent []uint64
	seen   map[uint64]bool
	added  time.Time
	// closed means that periods were closed since the checkpoint.
	closed bool
}

func isRecorded(f frame.Frame) bool {
	stamp, err := f.Stamp()
	return err == nil && stamp.Clock.Source == frame.ClockRecorded
}

func (c *counting) followedOf(task string) *followedCount {
	if c.followed[task] == nil {
		c.followed[task] = &followedCount{counter: c.newCounter(), seen: map[uint64]bool{}, added: time.Now()}
	}
	return c.followed[task]
}

// add counts a frame, unless it is a repeat.
func (fc *followedCount) add(f frame.Frame) error {
	var identity [24]byte
	for i, part := range [...]uint64{f.ID.Origin, f.ID.Sequence, uint64(f.UnixMilli)} {
		binary.BigEndian.PutUint64(identity[8*i:], part)
	}
	hash := fnv.New64a()
	_, _ = hash.Write(identity[:])
	key := hash.Sum64()
	if fc.added = time.Now(); fc.seen[key] {
		return nil
	}
	fc.remember(key)
	// A row of statistics is named after its first sweep, and equal sweeps have equal ids, whatever their times.
	f.ID.Sequence = key
	return fc.counter.Add(f)
}

func (fc *followedCount) remember(key uint64) {
	if len(fc.recent) == follow.MaxRepeated {
		delete(fc.seen, fc.recent[0])
		fc.recent = fc.recent[1:]
	}
	fc.recent, fc.seen[key] = append(fc.recent, key), true
}

// closeFollowed closes the periods of the tasks that were removed, or whose files are quiet.
func (c *counting) closeFollowed() {
	for task, fc := range c.followed {
		before := c.newBytes
		if c.hasEnded(task) {
			fc.counter.Stop(func(string) bool { return true })
		} else if time.Since(fc.added) >= recordedLateness {
			fc.counter.Advance(c.recorder.now().Add(-recordedLateness).UnixMilli())
		}
		fc.closed = fc.closed || c.newBytes > before
	}
}

type savedCounts struct {
	Live     []byte
	Followed map[string]savedFollowed
	Rules    *rules
}

type savedFollowed struct {
	Counter []byte
	Recent  []uint64
}

func (c *counting) marshal() ([]byte, error) {
	live, err := c.counter.MarshalBinary()
	if err != nil {
		return nil, err
	}
	saved := savedCounts{Live: live, Followed: map[string]savedFollowed{}, Rules: &c.rules}
	for task, fc := range c.followed {
		state, err := fc.counter.MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Followed[task] = savedFollowed{state, fc.recent}
	}
	out := bytes.NewBuffer([]byte{followedStateVersion})
	err = gob.NewEncoder(out).Encode(saved)
	return out.Bytes(), err
}

func (c *counting) unmarshal(state []byte) error {
	saved := savedCounts{Live: state}
	if rest, is := bytes.CutPrefix(state, []byte{followedStateVersion}); is {
		saved.Live = nil
		if err := gob.NewDecoder(bytes.NewReader(rest)).Decode(&saved); err != nil {
			return err
		}
	}
	if saved.Rules != nil {
		c.rules = *saved.Rules
	}
	err := c.counter.UnmarshalBinary(saved.Live)
	for task, one := range saved.Followed {
		fc := c.followedOf(task)
		for _, key := range one.Recent {
			fc.remember(key)
		}
		err = errors.Join(err, fc.counter.UnmarshalBinary(one.Counter))
	}
	return err
}
