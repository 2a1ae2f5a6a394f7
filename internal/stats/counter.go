package stats

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// A task may alternate between settings. Beyond these limits, the series that it
// used longest ago is ended, which costs partial rows and loses no count.
const (
	seriesAlwaysKept = 8
	maxSeries        = 256
	maxSeriesPoints  = 1 << 16
)

// Counter makes the statistics of one station's tasks. It is for one goroutine.
type Counter struct {
	options func(frame.Summary) Options
	emit    func(frame.Frame)
	// tasks holds each task's series, the one last used first.
	tasks   map[string][]*series
	content frame.Content
	scratch scratch
}

// NewCounter returns an empty Counter. It calls options for every frame, so that
// must be cheap, and must not change slices that it has returned. Emitted frames
// belong to emit, which must not call the Counter.
func NewCounter(options func(frame.Summary) Options, emit func(frame.Frame)) *Counter {
	return &Counter{options: options, emit: emit, tasks: map[string][]*series{}}
}

// Add counts a frame. Frames come in the order measured. It keeps none of f.Data,
// and ignores what has no levels, is not frame.TypeData, or is a max-hold already.
// After an error, the frame is not counted and the Counter is still good.
func (c *Counter) Add(f frame.Frame) error { return c.AddKnown(f, nil) }

// AddKnown is Add for a caller that may still have the levels that it coded, which spares decoding them.
func (c *Counter) AddKnown(f frame.Frame, known []int16) error {
	if f.Type != frame.TypeData || f.Meta == nil || f.Meta.Settings.MaxHoldSeconds != 0 {
		return nil
	}
	if f.Meta.Settings.Points == 0 && levelReading(f.Meta) < 0 {
		return nil
	}
	if err := c.add(f, known); err != nil {
		return fmt.Errorf("statistics of task %q: %w", f.Meta.Summary.Task, err)
	}
	return nil
}

func (c *Counter) add(f frame.Frame, values []int16) (err error) {
	if f.UnixMilli < 0 || f.UnixMilli > frame.MaxUnixMilli {
		return f.Check()
	}
	if values != nil {
		c.content.Stamp, err = f.Stamp()
	} else if err = c.content.Decode(f); err == nil {
		values = Levels(f.Meta, &c.content)
	}
	if err != nil || len(values) == 0 {
		return err
	}
	s, err := c.seriesOf(f.Meta)
	if err == nil {
		s.add(sweep{id: f.ID, at: f.UnixMilli, clock: c.content.Clock, levels: values})
	}
	return err
}

func (c *Counter) seriesOf(meta *frame.Meta) (*series, error) {
	task, options := meta.Summary.Task, c.options(meta.Summary)
	list := c.tasks[task]
	at := slices.IndexFunc(list, func(s *series) bool {
		return s.source == meta ||
			bytes.Equal(s.source.SettingsJSON, meta.SettingsJSON) && bytes.Equal(s.source.SummaryJSON, meta.SummaryJSON)
	})
	if at >= 0 && list[at].Options.equal(&options) {
		s := list[at]
		copy(list[1:], list[:at])
		list[0], s.source, s.Options = s, meta, options
		return s, nil
	}
	s, err := newSeries(c, meta, options)
	if err != nil {
		return nil, err
	}
	if at >= 0 {
		list[at].advance(never)
		list = slices.Delete(list, at, at+1)
	}
	list = slices.Insert(list, 0, s)
	for points, i := 0, 0; i < len(list); i++ {
		if points += list[i].meta.Settings.Points; i >= maxSeries || i >= seriesAlwaysKept && points > maxSeriesPoints {
			advanceAll(list[i:], never)
			list = slices.Delete(list, i, len(list))
		}
	}
	c.tasks[task] = list
	return s, nil
}

// Advance says that no earlier frame is expected, and emits every minute, window
// and day that ended by then.
func (c *Counter) Advance(unixMilli int64) {
	for _, task := range c.taskNames() {
		advanceAll(c.tasks[task], unixMilli)
	}
}

// Stop emits all that is pending for the tasks that have stopped, and forgets them.
func (c *Counter) Stop(stopped func(task string) bool) {
	for _, task := range c.taskNames() {
		if stopped(task) {
			advanceAll(c.tasks[task], never)
			delete(c.tasks, task)
		}
	}
}

func (c *Counter) taskNames() []string { return slices.Sorted(maps.Keys(c.tasks)) }

func advanceAll(list []*series, unixMilli int64) {
	for _, s := range list {
		s.advance(unixMilli)
	}
}

// levelReading returns which reading stands for a sweep of one bin, or -1.
func levelReading(meta *frame.Meta) int {
	function, found := meta.Summary.Function, -1
	if meta.Settings.Points > 0 || function != frame.FixedFrequency && function != frame.FixedDirection {
		return found
	}
	for i, r := range meta.Settings.Readings {
		if (r.Name == "level" || r.Name == "field_strength") && (found < 0 || r.Unit == string(meta.Settings.Unit)) {
			found = i
		}
	}
	return found
}

// Levels returns the levels that are counted in a content. A fixed frequency's reading becomes its one level.
func Levels(meta *frame.Meta, c *frame.Content) []int16 {
	if reading := levelReading(meta); reading >= 0 && len(c.Readings) > 0 {
		c.Levels = append(c.Levels[:0], levels.FromDB(float64(c.Readings[reading])))
	}
	return c.Levels
}

// LevelUnit is the unit of the levels that are counted in frames with this Meta.
func LevelUnit(meta *frame.Meta) frame.Unit {
	if reading := levelReading(meta); reading >= 0 {
		return cmp.Or(frame.Unit(meta.Settings.Readings[reading].Unit), meta.Settings.Unit, frame.DBUncalibrated)
	}
	return meta.Settings.Unit
}
