package stats

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"rfgate/internal/frame"
)

// The periods of the statistics, which are aligned to UTC.
const (
	// Window is the period of occupancy and of watched frequencies.
	Window = 15 * time.Minute

	minuteMillis  = 60_000
	windowMinutes = int(Window / time.Minute)
	windowMillis  = int64(Window / time.Millisecond)
	dayMillis     = 24 * 60 * minuteMillis
	never         = math.MaxInt64
)

type sweep struct {
	id     frame.ID
	at     int64
	clock  frame.Clock
	levels []int16
}

// period is what every row has. It is open while it has sweeps.
type period struct {
	ID                 frame.ID
	Start, First, Last int64
	Sweeps             int64
	Clock              frame.Clock
}

func (p *period) add(s sweep, length int64) {
	if p.Sweeps == 0 {
		*p = period{ID: s.id, Start: s.at - s.at%length, First: s.at, Last: s.at, Clock: frame.Clock{Source: s.clock.Source}}
	}
	p.First, p.Last, p.Clock = min(p.First, s.at), max(p.Last, s.at), worse(p.Clock, s.clock)
	p.Sweeps++
}

func (p *period) endedBy(at, length int64) bool { return p.Sweeps > 0 && at >= p.Start+length }

func (p *period) excludes(at, length int64) bool {
	return p.Sweeps > 0 && (at < p.Start || at >= p.Start+length)
}

func worse(a, b frame.Clock) frame.Clock {
	// Sources grow worse with their number, but for unsynced, 0, which wraps round to the worst.
	return frame.Clock{Source: max(a.Source-1, b.Source-1) + 1, Uncertainty: max(a.Uncertainty, b.Uncertainty)}
}

// hold is a max-hold in the making.
type hold struct {
	Period period
	Levels []int16
}

// holder says what a hold becomes.
type holder struct {
	dataType frame.DataType
	millis   int64
	meta     *frame.Meta
}

// state is all of a series that a snapshot holds.
type state struct {
	Options   Options
	Holds     [2]hold
	Window    window
	Histogram histogram
}

// series counts the sweeps of one task that were measured alike.
type series struct {
	state
	counter *Counter
	// meta is the source, with an axis of one point in place of a reading.
	source, meta  *frame.Meta
	holders       []holder
	axis          axis
	zones         []zone
	plan, watched channelSet
	// blockSweeps and pastSweeps bound Window.Sweeps.
	blockSweeps, pastSweeps int
	hasWideZone             bool
}

func newSeries(c *Counter, source *frame.Meta, options Options) (s *series, err error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s = &series{state: state{Options: options}, counter: c, source: source, meta: source}
	settings := source.Settings
	if reading := levelReading(source); reading >= 0 {
		settings.Unit = LevelUnit(source)
		settings.Points, settings.FrequenciesHz, settings.Readings = 1, []float64{settings.FrequencyHz}, nil
		settings.StartHz, settings.StopHz = settings.FrequencyHz, settings.FrequencyHz
		if s.meta, err = frame.NewMeta(source.Summary, settings); err != nil {
			return nil, err
		}
	}
	if settings.Points == 0 {
		return nil, errDamaged
	}
	for _, h := range []holder{{frame.TypeMaxHold, minuteMillis, nil}, {frame.TypeData, options.UploadEvery.Milliseconds(), nil}} {
		if h.millis == 0 {
			continue
		}
		settings.MaxHoldSeconds = float64(h.millis) / 1000
		if h.meta, err = frame.NewMeta(source.Summary, settings); err != nil {
			return nil, err
		}
		s.holders = append(s.holders, h)
	}
	if s.axis, err = newAxis(&settings); err != nil {
		return nil, err
	}
	if s.plan, err = s.axis.resolve(options.Plan); err != nil {
		return nil, err
	}
	if s.watched, err = s.axis.resolve(Plan{Channels: options.Watched}); err != nil {
		return nil, fmt.Errorf("watched: %w", err)
	}
	s.prepareWindow()
	return s, nil
}

func (s *series) add(sw sweep) {
	for i, h := range s.holders {
		held := &s.Holds[i]
		if held.Period.excludes(sw.at, h.millis) {
			s.endHold(i)
		}
		if held.Period.Sweeps == 0 {
			held.Levels = append(held.Levels[:0], sw.levels...)
		}
		highest := held.Levels[:len(sw.levels)]
		for bin, v := range sw.levels {
			if v > highest[bin] { // seldom, and Missing is the lowest of all
				highest[bin] = v
			}
		}
		held.Period.add(sw, h.millis)
	}
	sw.levels = s.addToWindow(sw)
	s.addToHistogram(sw)
}

func (s *series) advance(at int64) {
	for i, h := range s.holders {
		if s.Holds[i].Period.endedBy(at, h.millis) {
			s.endHold(i)
		}
	}
	if s.Window.Period.endedBy(at, windowMillis) {
		s.endWindow()
	}
	if s.Histogram.Period.endedBy(at, dayMillis) {
		s.endHistogram()
	}
}

func (s *series) endHold(i int) {
	held, h := &s.Holds[i], s.holders[i]
	content := frame.Content{Levels: held.Levels}
	if h.dataType == frame.TypeMaxHold {
		content.Statistics = held.Period.header()
	}
	s.emit(h.dataType, h.meta, &held.Period, content)
	held.Period, held.Levels = period{}, held.Levels[:0]
}

func (s *series) emit(dataType frame.DataType, meta *frame.Meta, p *period, content frame.Content) {
	content.Clock = p.Clock
	// The limits on bins, channels and counts keep every row within a frame, so this cannot fail.
	data, _ := content.Append(nil, &meta.Settings)
	hash := sha256.Sum256(binary.BigEndian.AppendUint64([]byte{byte(dataType)}, p.ID.Origin))
	id := frame.ID{Origin: binary.BigEndian.Uint64(hash[:]), Sequence: p.ID.Sequence}
	s.counter.emit(frame.Frame{ID: id, Type: dataType, UnixMilli: p.Start, Meta: meta, Data: data})
}
