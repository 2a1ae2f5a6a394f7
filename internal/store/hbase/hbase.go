// Package hbase is the store on Apache HBase. gohbase finds the regions and
// carries the calls; batching, paging and deadlines are done here, since its own
// can lose rows or wait for ever. docs/hbase.md gives the reasons.
package hbase

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"rfgate/internal/store"
)

// answerTimeout is how long HBase has for a call, apart from the time that its
// bytes need. It outlasts the move or split of a region.
const answerTimeout = 30 * time.Second

var errClosed = errors.New("the store is closed")

// Store is a store.Store.
type Store struct {
	address address
	log     *slog.Logger
	timeout time.Duration

	life context.Context // ends with Close
	end  context.CancelCauseFunc

	putBudget *semaphore.Weighted // of maxBytesInFlight
	sending   atomic.Int64        // bytes of puts that await an answer
	lines     sync.Map            // of *line, by table
	creating  singleflight.Group  // by table
	silent    atomic.Bool         // whether the log last said that HBase does not answer

	mu      sync.Mutex
	session *session // nil until first needed
}

var _ store.Store = (*Store)(nil)

// Open parses hbase://ZK[:PORT][,ZK[:PORT]...][/ROOT][?prefix=NAME_]. It does not
// connect, so that a station starts while HBase is down.
func Open(url string, log *slog.Logger) (*Store, error) {
	a, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	s := &Store{
		address:   a,
		log:       log.With("hbase", a.String()),
		timeout:   answerTimeout,
		putBudget: semaphore.NewWeighted(maxBytesInFlight),
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	libraryLog.add(s)
	return s, nil
}

// Close fails the calls in progress.
func (s *Store) Close() error {
	s.end(errClosed)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		s.session.close()
	}
	libraryLog.remove(s)
	return nil
}

func (s *Store) named(action, table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s %s%s: %w", s.address, action, s.address.prefix, table, withoutStack(err))
}

// withoutStack cuts a Java exception down to its message.
func withoutStack(err error) error {
	if message, _, cut := strings.Cut(err.Error(), "\n\tat "); cut {
		return errors.New(strings.ReplaceAll(message, "\n", " "))
	}
	return err
}
