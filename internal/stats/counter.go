package stats

import "rfgate/internal/frame"

// Counter makes the statistics of one station. So far it only checks its input.
type Counter struct {
	options func(frame.Summary) Options
	emit    func(frame.Frame)
}

// NewCounter returns an empty Counter.
func NewCounter(options func(frame.Summary) Options, emit func(frame.Frame)) *Counter {
	return &Counter{options: options, emit: emit}
}

// Add counts a frame.
func (c *Counter) Add(f frame.Frame) error { return c.options(f.Meta.Summary).Check() }

// Advance emits what ended by then.
func (c *Counter) Advance(int64) {}

// Stop emits what is pending for stopped tasks.
func (c *Counter) Stop(func(task string) bool) {}

// MarshalBinary returns the whole state.
func (c *Counter) MarshalBinary() ([]byte, error) { return nil, nil }

// UnmarshalBinary restores it.
func (c *Counter) UnmarshalBinary([]byte) error { return nil }
