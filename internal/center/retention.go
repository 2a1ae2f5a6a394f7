package center

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
)

// expiryInterval is short beside the shortest retention, a day.
const expiryInterval = time.Hour

// expirer runs the passes that delete expired frames.
type expirer struct {
	mu       sync.Mutex      // held while the retention changes
	life     context.Context // the center's
	stop     func()          // ends the passes, and waits for that
	expiries map[archive.Class]*archive.Expiry
	problem  atomic.Pointer[string]
}

// expire starts carrying out the retention, and returns the function that stops that.
func (c *Center) expire(ctx context.Context) (stop func()) {
	e := &c.expirer
	life, end := context.WithCancel(ctx)
	e.life = life
	e.expiries = map[archive.Class]*archive.Expiry{archive.Raw: c.archive.Expiry(archive.Raw), archive.Statistics: c.archive.Expiry(archive.Statistics)}
	c.startPasses()
	return func() {
		end()
		e.mu.Lock()
		defer e.mu.Unlock()
		e.stop()
	}
}

func (c *Center) startPasses() {
	ctx, cancel := context.WithCancel(c.expirer.life)
	var running sync.WaitGroup
	c.expirer.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() {
		for ctx.Err() == nil {
			var err error
			for class, expiry := range c.expirer.expiries {
				if classErr := c.expireClass(ctx, class, expiry); err == nil {
					err = classErr
				}
			}
			if ctx.Err() == nil {
				c.noteExpiry(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(expiryInterval):
			}
		}
	})
}

// expireClass reads the retention each time, since another center may share the store.
func (c *Center) expireClass(ctx context.Context, class archive.Class, expiry *archive.Expiry) error {
	retention, _, err := c.archive.Retention(ctx)
	days := retention.Of(class)
	if err != nil || days == archive.Forever {
		return err
	}
	now, err := c.archive.Now(ctx)
	if err != nil {
		return err
	}
	expired, err := expiry.Pass(ctx, now, time.Duration(days)*24*time.Hour)
	if expired.Frames > 0 {
		c.log.Info("deleted expired frames", "class", class.String(), "retention", days.String(), "frames", expired.Frames)
	}
	if expired.Unreadable > 0 {
		c.log.Warn("index rows are damaged or from a newer rfgate; their frames do not expire", "rows", expired.Unreadable)
	}
	return err
}

func (c *Center) noteExpiry(err error) {
	var problem *string
	if err != nil {
		text := err.Error()
		problem = &text
	}
	switch was := c.expirer.problem.Swap(problem); {
	case problem != nil && was == nil:
		c.log.Warn("cannot carry out the retention; trying again every hour", "error", err)
	case problem == nil && was != nil:
		c.log.Info("carrying out the retention again")
	}
}

func (c *Center) showRetention(_ http.ResponseWriter, r *http.Request) (any, error) {
	retention, _, err := c.archive.Retention(r.Context())
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read the retention: %v", err)
	}
	reply := retentionReply(retention)
	if problem := c.expirer.problem.Load(); problem != nil {
		reply.Problem = *problem
	}
	return reply, nil
}

func retentionReply(r archive.Retention) api.Retention {
	return api.Retention{Raw: r.Raw.String(), Statistics: r.Statistics.String()}
}

func (c *Center) setRetention(w http.ResponseWriter, r *http.Request) (any, error) {
	var change api.RetentionChange
	if err := readMessage(w, r, &change); err != nil {
		return nil, err
	}
	var retention archive.Retention
	if err := applyChange(&retention, change); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v; nothing has changed", err)
	}
	c.expirer.mu.Lock()
	defer c.expirer.mu.Unlock()
	// A pass in progress must not go on deleting by a retention that has been lengthened.
	c.expirer.stop()
	defer c.startPasses()

	var err error
	if change.Raw == nil || change.Statistics == nil {
		retention, _, err = c.archive.Retention(r.Context())
		err = errors.Join(err, applyChange(&retention, change))
	}
	if err == nil {
		err = c.archive.SetRetention(r.Context(), retention)
	}
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot set the retention: %v", err)
	}
	reply := retentionReply(retention)
	c.log.Info("the retention was set", "raw", reply.Raw, "statistics", reply.Statistics, "from", r.RemoteAddr)
	return reply, nil
}

func applyChange(r *archive.Retention, change api.RetentionChange) (err error) {
	if change.Raw == nil && change.Statistics == nil {
		return errors.New("the request names neither raw nor statistics")
	}
	if change.Raw != nil {
		if r.Raw, err = archive.ParseDays(*change.Raw); err != nil {
			return fmt.Errorf("raw: %w", err)
		}
	}
	if change.Statistics != nil {
		if r.Statistics, err = archive.ParseDays(*change.Statistics); err != nil {
			return fmt.Errorf("statistics: %w", err)
		}
	}
	return nil
}
