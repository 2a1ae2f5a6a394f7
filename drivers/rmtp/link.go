package rmtp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// checksPerTimeout is how often the link looks for progress, which sets how late it notices none.
const checksPerTimeout = 8

// link is a connection whose reads end when the context does, or when the server
// has sent nothing of use for too long. It looks only when a standing deadline
// passes, so that a packet costs no timer call.
type link struct {
	ctx   context.Context
	conn  net.Conn
	trace tracer
	// unwatch stops watching the context.
	unwatch func()

	timeout time.Duration
	// idleChecks counts the deadlines that have passed since the last progress.
	idleChecks int
}

var errSilent = errors.New("the server is connected but sent nothing of use")

// watch puts the link under a context, in place of the one before.
func (l *link) watch(ctx context.Context) {
	if l.unwatch != nil {
		l.unwatch()
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		l.interrupt()
		close(interrupted)
	})
	l.ctx, l.unwatch = ctx, func() {
		if !stop() {
			<-interrupted
		}
	}
}

// expect allows the server this long, from now and from each later progress.
func (l *link) expect(timeout time.Duration) {
	l.timeout, l.idleChecks = timeout, 0
	l.arm()
}

func (l *link) progress() { l.idleChecks = 0 }

func (l *link) arm() { _ = l.conn.SetDeadline(time.Now().Add(l.timeout / checksPerTimeout)) }

// interrupt wakes a read or write, once the context has ended.
func (l *link) interrupt() { _ = l.conn.SetDeadline(time.Unix(1, 0)) }

func (l *link) Read(p []byte) (int, error) {
	// The context is looked at after arming, which may have undone an interrupt.
	for l.ctx.Err() == nil {
		n, err := l.conn.Read(p)
		l.trace.received(p[:n])
		switch {
		case err == nil:
			return n, nil
		case errors.Is(err, io.EOF):
			return n, errors.New("the server closed the connection")
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return n, err
		}
		if l.idleChecks++; l.idleChecks > checksPerTimeout {
			return 0, fmt.Errorf("%w for %v", errSilent, l.timeout)
		}
		l.arm()
	}
	return 0, l.ctx.Err()
}

// send writes a line in one piece, because some servers take each read for a command.
func (l *link) send(line string) error {
	l.trace.sent(line)
	_, err := io.WriteString(l.conn, line+"\n")
	return err
}
