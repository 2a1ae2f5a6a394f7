package hbase

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// repeatAfter is how long the libraries' further complaints stay out of the log.
const repeatAfter = time.Minute

// libraryLog takes what gohbase, and ZooKeeper's client through it, write to
// logrus's global logger: a line for every retry, with no sign of whose it is.
// The latest explains a timeout, and a few go to the open stores' debug logs.
var libraryLog = &logHook{stores: map[*Store]struct{}{}}

type logHook struct {
	install sync.Once

	mu       sync.Mutex
	stores   map[*Store]struct{}
	latest   string
	latestAt time.Time
	loggedAt time.Time
}

func (h *logHook) add(s *Store) {
	h.install.Do(func() {
		logrus.SetOutput(io.Discard)
		logrus.AddHook(h)
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stores[s] = struct{}{}
}

func (h *logHook) remove(s *Store) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.stores, s)
}

func (h *logHook) Levels() []logrus.Level { return logrus.AllLevels[:logrus.WarnLevel+1] }

func (h *logHook) Fire(e *logrus.Entry) error {
	line := e.Message
	if err, ok := e.Data["err"].(error); ok {
		line += ": " + withoutStack(err).Error()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest, h.latestAt = line, e.Time
	for s := range h.stores {
		if e.Level <= logrus.FatalLevel {
			s.log.Error("the HBase client cannot go on", "cause", line)
		} else if e.Time.Sub(h.loggedAt) >= repeatAfter {
			s.log.Debug("the HBase client is retrying", "cause", line)
		}
	}
	if e.Time.Sub(h.loggedAt) >= repeatAfter {
		h.loggedAt = e.Time
	}
	return nil
}

// explain adds to err the libraries' latest complaint, if it is recent.
func (h *logHook) explain(err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.latestAt) > answerTimeout {
		return err
	}
	return fmt.Errorf("%w (%s)", err, h.latest)
}
