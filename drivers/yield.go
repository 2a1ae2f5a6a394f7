package drivers

import (
	"fmt"
	"time"
)

// Yield keeps a driver off an instrument that an operator has taken over. The zero value is not yielding.
type Yield struct {
	active  bool
	state   string
	changed time.Time
}

// Begin starts yielding, and returns the error for Measure. What is the change that was seen.
func (y *Yield) Begin(what string) error {
	*y = Yield{active: true, changed: time.Now()}
	return fmt.Errorf("%w: someone is using the instrument (%s); waiting until it is left alone", ErrBusy, what)
}

// Active reports whether the instrument is the operator's. If so, a driver only
// reads its settings, and restores none.
func (y *Yield) Active() bool { return y.active }

// Observe takes the instrument's settings, in any fixed form. It returns an
// ErrBusy until they have stayed the same for the quiet time, and then ends the yield.
func (y *Yield) Observe(state string, quiet time.Duration) error {
	if state != y.state {
		y.state, y.changed = state, time.Now()
	}
	if left := quiet - time.Since(y.changed); left > 0 {
		return fmt.Errorf("%w: someone is using the instrument; resuming if it is left alone for another %s", ErrBusy, left.Round(time.Second))
	}
	y.active = false
	return nil
}
