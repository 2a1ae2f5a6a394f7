package hbase

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"google.golang.org/protobuf/proto"
)

const (
	// slowestLink, in bytes a second, is 64 kbit/s. A put gets the time that it needs at this rate.
	slowestLink = 8000
	// zooKeeperTimeout bounds how long a look-up outlives the call that wanted it.
	zooKeeperTimeout = 10 * time.Second
	// never turns off gohbase's read timeout, which knows nothing of a call's size.
	never = 24 * time.Hour

	metaTable = "hbase:meta"
)

var errNoAnswer = errors.New("no answer in time; check that HBase is up, and that this machine reaches ZooKeeper and the region servers by their names")

// session is one gohbase client. It is replaced when a call runs out of time,
// since a client can stay bound to a dead server, and its back-off has no cap.
type session struct {
	gohbase.RPCClient
	life  context.Context
	close func()
	// lateSince is when a caller's own deadline first passed with no answer since.
	lateSince atomic.Pointer[time.Time]
}

func (s *Store) clientOptions() []gohbase.Option {
	return []gohbase.Option{
		gohbase.ZookeeperRoot(s.address.root),
		gohbase.ZookeeperTimeout(zooKeeperTimeout),
		gohbase.RegionReadTimeout(never),
		gohbase.RpcQueueSize(1), // its own gathering has no limit in bytes
	}
}

func (s *Store) currentSession() (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	if s.session != nil && s.session.life.Err() == nil {
		return s.session, nil
	}
	client := gohbase.NewClient(s.address.quorum, s.clientOptions()...)
	rpc := client.(gohbase.RPCClient)

	// A closed client looks for hbase:meta for ever, unless that region is marked
	// dead. Only a call can reveal the region, and one that is cancelled will do.
	cancelled, cancel := context.WithCancel(s.life)
	cancel()
	probe, err := hrpc.NewGetStr(cancelled, metaTable, "")
	if err != nil {
		return nil, err
	}
	_, _ = rpc.SendRPC(probe)

	life, end := context.WithCancelCause(s.life)
	s.session = &session{RPCClient: rpc, life: life, close: sync.OnceFunc(func() {
		end(errNoAnswer)
		probe.Region().MarkDead()
		client.Close()
	})}
	return s.session, nil
}

// exchange is a few calls in a row, under one deadline.
type exchange struct {
	ctx     context.Context // for making the calls
	session *session
	// sending is called as a request goes out, and extends the deadline once.
	sending func()
}

func (x exchange) send(call hrpc.Call) (proto.Message, error) { return x.session.SendRPC(call) }

// exchange runs talk, which sends size bytes, and gives up if HBase does not
// answer. talk may outlive the call, so it must use no memory of the caller's.
func (s *Store) exchange(ctx context.Context, size int64, talk func(exchange) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	session, err := s.currentSession()
	if err != nil {
		return err
	}
	callCtx, cancel := context.WithCancel(session.life)
	defer cancel()

	// gohbase writes to a socket with no deadline; only closing it ends the wait.
	done := make(chan error, 1)
	go func() {
		watchdog := time.AfterFunc(s.timeout, session.close)
		defer watchdog.Stop()
		// Calls share the link, so each waits for all the bytes ahead of it too.
		sending := sync.OnceFunc(func() {
			watchdog.Reset(s.timeout + time.Duration(s.sending.Load()/slowestLink)*time.Second)
		})
		s.sending.Add(size)
		defer s.sending.Add(-size)
		done <- talk(exchange{callCtx, session, sending})
	}()

	select {
	case err = <-done:
		if err == nil || session.life.Err() == nil {
			session.lateSince.Store(nil)
			if s.silent.Swap(false) {
				s.log.Info("HBase answers again")
			}
			return err
		}
	case <-session.life.Done():
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			return ctx.Err()
		}
		// Callers that are less patient than the watchdog must get a new client too.
		if now := time.Now(); !session.lateSince.CompareAndSwap(nil, &now) {
			if since := session.lateSince.Load(); since != nil && now.Sub(*since) > s.timeout {
				session.close()
			}
		}
		return gaveUp(ctx)
	}
	if s.life.Err() != nil {
		return errClosed
	}
	err = libraryLog.explain(errNoAnswer)
	if !s.silent.Swap(true) {
		s.log.Warn("HBase does not answer", "err", err)
	}
	return err
}

// gaveUp is the error of a call whose context ended first.
func gaveUp(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return libraryLog.explain(ctx.Err())
	}
	return ctx.Err()
}
