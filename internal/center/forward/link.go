package forward

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/durable"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

const (
	stateFile    = "link.json"
	stateVersion = 1
	// maxMissedStations are named in a problem.
	maxMissedStations = 20

	missedDropped = "frames_dropped"
	missedRefused = "frames_refused"
)

// state is what a link keeps beside its queue and credential. Its maps and slices are replaced, never changed.
type state struct {
	Name          string              `json:"name"`
	Center        centerID            `json:"center"`
	Raw           bool                `json:"raw"`
	Stations      api.StationPatterns `json:"stations"`
	MaxQueueBytes int64               `json:"max_queue_bytes"`
	// Missed is by the problem's name.
	Missed map[string]missed `json:"missed,omitempty"`
	Resend *resend           `json:"resend,omitempty"`
}

// period is Unix milliseconds, with both ends included.
type period struct {
	From int64 `json:"from_ms"`
	To   int64 `json:"to_ms"`
}

func (p period) union(other period) period {
	return period{min(p.From, other.From), max(p.To, other.To)}
}

func (p period) String() string {
	return time.UnixMilli(p.From).UTC().Format(time.RFC3339) + " to " + time.UnixMilli(p.To).UTC().Format(time.RFC3339)
}

// missed is frames that the store has, and that the other center did not get.
type missed struct {
	period
	Frames   uint64   `json:"frames"`
	Why      string   `json:"why"`
	Stations []string `json:"stations,omitempty"`
}

func (s *state) miss(problem string, m missed) {
	if earlier, found := s.Missed[problem]; found {
		m.period, m.Frames, m.Stations = m.union(earlier.period), m.Frames+earlier.Frames, slices.Concat(m.Stations, earlier.Stations)
	}
	m.Stations = slices.Compact(slices.Sorted(slices.Values(m.Stations)))
	m.Stations = m.Stations[:min(len(m.Stations), maxMissedStations)]
	all := map[string]missed{}
	maps.Copy(all, s.Missed)
	all[problem], s.Missed = m, all
}

func (s *state) apply(r api.LinkRequest) {
	if r.Raw != nil {
		s.Raw = *r.Raw
	}
	if len(r.Stations) > 0 {
		s.Stations = r.Stations
	}
	if r.MaxQueueBytes > 0 {
		s.MaxQueueBytes = r.MaxQueueBytes
	}
}

func (s *state) sendsType(t frame.DataType) bool {
	return s.Raw || !t.FromReceiver() || t == frame.TypePosition
}

type link struct {
	links     *Links
	name, dir string
	log       *slog.Logger
	queue     *buffer.Queue
	target    *target
	uplink    *uplink.Uplink
	stop      context.CancelFunc
	running   sync.WaitGroup
	// closed is set once no enqueue is under way.
	closed bool

	mu        sync.Mutex
	state     state
	resendErr error
}

func (ls *Links) openLink(saved state) (*link, error) {
	l := &link{links: ls, name: saved.Name, dir: filepath.Join(ls.dir, folderOf(saved.Name)), log: ls.log.With("link", saved.Name), state: saved, stop: func() {}}
	lossMeta, err := frame.NewMeta(frame.Summary{Station: saved.Name}, frame.Settings{})
	if err != nil {
		return nil, err
	}
	l.queue, err = buffer.Open(filepath.Join(l.dir, "queue"), buffer.Options{
		MaxBytes: saved.MaxQueueBytes, Log: l.log, GapFrame: func(gap frame.Gap) frame.Frame { return l.noteDropped(gap, lossMeta) },
	})
	if err != nil {
		return nil, err
	}
	l.target = &target{link: l}
	l.uplink = uplink.New(l.queue, l.target, 0, l.log)
	return l, nil
}

func (l *link) start() {
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() { l.uplink.Run(ctx) })
	l.running.Go(func() { l.runResends(ctx) })
}

func (l *link) close() error {
	l.stop()
	l.running.Wait()
	l.closed = true
	return errors.Join(l.target.Close(), l.queue.Close())
}

func (l *link) current() state {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// change holds in memory even if it cannot be saved, so that a loss on a full disk is still shown.
func (l *link) change(change func(*state)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
	return durable.Save(filepath.Join(l.dir, stateFile), stateVersion, l.state)
}

// enqueue syncs those items that the other center is to get, and has not had.
func (l *link) enqueue(items []item) error {
	if l.closed {
		return errors.New("the center is stopping")
	}
	s := l.current()
	var sealed []frame.Frame
	var bytes []byte
	for i, it := range items {
		if !s.sendsType(it.Type) || it.path.has(s.Center) || !s.Stations.Cover(it.Meta.Summary.Station) {
			continue
		}
		if sealed == nil {
			size := 0
			for _, rest := range items[i:] {
				size += rest.sealedSize()
			}
			sealed, bytes = make([]frame.Frame, 0, len(items)-i), make([]byte, 0, size)
		}
		it.Frame, bytes = it.seal(bytes, l.links.self)
		sealed = append(sealed, it.Frame)
	}
	if len(sealed) == 0 {
		return nil
	}
	return l.queue.AddSynced(sealed)
}

// noteDropped keeps a loss of the queue's for a resend, and returns the frame that tells the other center.
func (l *link) noteDropped(gap frame.Gap, meta *frame.Meta) frame.Frame {
	m := missed{period: period{gap.From.UnixMilli(), gap.To.UnixMilli()}, Frames: gap.Frames, Why: gap.Detail}
	_ = l.change(func(s *state) { // the next change saves it again
		s.miss(missedDropped, m)
		m = s.Missed[missedDropped]
	})
	notice := item{kind: kindLoss, Frame: frame.Frame{Type: frame.TypeGap, UnixMilli: m.To, Meta: meta, Data: []byte(m.String())}}
	sealed, _ := notice.seal(nil, l.links.self)
	return sealed
}

func (m missed) String() string {
	text := fmt.Sprintf("%d frames from %v", m.Frames, m.period)
	if len(m.Stations) > 0 {
		text += fmt.Sprintf(", of stations %q", m.Stations)
	}
	return text + ": " + m.Why
}
