package rmtpsim

import (
	"fmt"
	"sync"
	"time"
)

// hangUpGrace is the time for a holder's hang-up to be noticed before another is refused.
const hangUpGrace = 150 * time.Millisecond

// claim is a client's request for the receiver.
type claim struct {
	function, center string
	priority         int
	// ended is closed when the claim no longer holds the receiver. by, if set then, pre-empted it.
	ended chan struct{}
	by    *claim
}

func (c *claim) refusal() string {
	return fmt.Sprintf("REFUSE;CID:%s;PRI:%d;FUNC:%s", c.center, c.priority, c.function)
}

// arbiter gives the receiver to one connection at a time.
type arbiter struct {
	mu     sync.Mutex
	holder *claim
}

// contest returns the holder that keeps c out, if there is one. If not, and take is
// set, c becomes the holder.
func (a *arbiter) contest(c *claim, take bool) *claim {
	holder := a.try(c, take)
	if holder == nil {
		return nil
	}
	select {
	case <-holder.ended:
	case <-time.After(hangUpGrace):
	}
	return a.try(c, take)
}

func (a *arbiter) try(c *claim, take bool) *claim {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.holder != nil && a.holder.priority >= c.priority {
		return a.holder
	}
	if take {
		a.handTo(c)
	}
	return nil
}

func (a *arbiter) release(c *claim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.holder == c {
		a.handTo(nil)
	}
}

func (a *arbiter) handTo(next *claim) {
	if a.holder != nil {
		a.holder.by = next
		close(a.holder.ended)
	}
	a.holder = next
}
