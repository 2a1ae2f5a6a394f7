package rmtp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	// maxUnusableRun is how many data packets in a row may make no sense before the
	// fault is taken to be lasting, and a new connection the better hope.
	maxUnusableRun = 100
	// channelStopTimeout is for all of a task's channels together. RSTOP ends any that are left.
	channelStopTimeout = time.Second
)

// measurement is a session that runs a function.
type measurement struct {
	*session
	request request
	feed    *feed
	out     *outbox

	// granted says that the server took the function line, and intact that it has not ended the measurement.
	granted, intact bool
	// stale is set from an ALTER until its description header. What is measured meanwhile is the last task's.
	stale       bool
	unusableRun int
}

// start sets a request up on a new connection.
func (r *receiver) start(ctx context.Context, request request, out *outbox) (*measurement, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	m := &measurement{session: s, request: request, out: out}
	m.feed = newFeed(request, func(taken *drivers.Measurement) error { return m.out.put(taken) }, r.login, r.log)
	s.take = m.dispatch

	identity := request.identity()
	lastRefusal, retry := r.refusals[identity]
	out.holding = retry
	if err = m.setUp(); err == nil {
		delete(r.refusals, identity)
		if err = out.release(); err == nil {
			return m, nil
		}
	}
	err = m.fail(err)
	if errors.Is(err, drivers.ErrBusy) || errors.Is(err, drivers.ErrRefused) {
		r.refusals[identity] = err.Error()
	}
	// The very same refusal is not emitted again, or a held receiver would fill the store.
	if err.Error() != lastRefusal {
		_ = out.release() // Measure finds its error
	}
	m.stop()
	return nil, err
}

func (m *measurement) setUp() error {
	if err := m.command(m.request.functionLine, m.firstRemedy("function")); err != nil {
		return err
	}
	m.granted = true
	if err := m.command("RMTP:PARAM:"+joinPairs(m.request.pairs), "check the task against what the receiver can do"); err != nil {
		return err
	}
	if err := m.await(m.feed.main.isDescribed, m.silenceTimeout); err != nil {
		return err
	}
	// One at a time, because only its place tells whose a type 7 packet is.
	for _, c := range m.request.channels {
		channel := m.feed.startChannel(c)
		if err := m.command("RMTP:WBCIF:"+c.wireName+":START:"+c.parameters, "check this entry of channels against what the receiver can do"); err != nil {
			return err
		}
		if err := m.await(channel.isDescribed, m.replyTimeout); err != nil {
			return fmt.Errorf("no description of the channel %q: %w", c.name, err)
		}
	}
	return m.askForAudio()
}

func (m *measurement) askForAudio() error {
	if !m.request.audio && !slices.ContainsFunc(m.request.channels, func(c channelRequest) bool { return c.audio }) {
		return nil
	}
	err := m.command("RMTP:AUDIO:ON", "remove audio if the receiver has none")
	// RMTP leaves open whether a channel's audio must be asked for.
	if !m.request.audio && (errors.Is(err, drivers.ErrRefused) || errors.Is(err, errSilent)) {
		m.log.Warn("the RMTP server does not take AUDIO:ON, so channels have audio only if it sends it unasked", "error", err)
		return nil
	}
	return err
}

// await takes packets until done says so.
func (m *measurement) await(done func() bool, timeout time.Duration) error {
	m.link.expect(timeout)
	for !done() {
		if _, err := m.step(); err != nil {
			return err
		}
	}
	return nil
}

// stream returns only with an error.
func (m *measurement) stream() error {
	m.link.expect(m.silenceTimeout)
	m.intact = true
	for {
		kind, err := m.step()
		if err != nil {
			m.intact = m.intact && m.out.err != nil
			return m.fail(err)
		}
		if kind == frame.TypeData && m.unusableRun == 0 {
			m.link.progress()
		}
	}
}

// step takes one packet when no reply is due.
func (m *measurement) step() (frame.DataType, error) {
	if err := m.link.ctx.Err(); err != nil {
		return 0, err
	}
	p, err := m.in.next(false)
	if errors.Is(err, errSilent) && m.unusableRun > 0 {
		return 0, m.unusable()
	} else if err != nil {
		return 0, fmt.Errorf("%w; check the receiver and its link", err)
	}
	var ended error
	if p.kind == frame.TypeResult {
		if ended = m.heed(parseResult(m.login.text(p.payload))); ended != nil {
			m.intact = false
			_ = m.feed.main.flush() // it came before the result, and Measure finds its error
		}
	}
	if err := m.dispatch(p); err != nil {
		return 0, err
	}
	return p.kind, ended
}

// fail emits what there is of a sweep, unless the context cut it short.
func (m *measurement) fail(err error) error {
	if m.link.ctx.Err() == nil {
		_ = m.feed.main.flush() // Measure finds its error
	}
	return err
}

func (m *measurement) dispatch(p packet) error {
	if m.stale && isMeasured(p.kind) {
		return nil
	}
	err := m.feed.take(p)
	switch {
	case errors.Is(err, errUnusable):
		m.in.reject(p)
		err = nil
		if p.kind == frame.TypeData {
			if m.unusableRun++; m.unusableRun >= maxUnusableRun {
				err = m.unusable()
			}
		}
	case p.kind == frame.TypeData:
		m.unusableRun = 0
	}
	m.countSkipped()
	return err
}

func (m *measurement) unusable() error {
	return fmt.Errorf("%d data frames in a row fit no description header; check that the server speaks the 2008 edition of RMTP and not a vendor's dialect", m.unusableRun)
}

// stop ends the channels, the measurement and the connection.
func (m *measurement) stop() {
	defer m.close()
	if !m.granted {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), channelStopTimeout)
	defer cancel()
	m.link.watch(ctx)
	m.take = nil
	for _, channel := range m.feed.channels {
		if channel.id == 0 {
			continue
		}
		if _, err := m.ask("RMTP:WBCIF:"+channel.wireName+":STOP", channelStopTimeout*checksPerTimeout); err != nil {
			break
		}
	}
	ctx, cancel = context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	m.link.watch(ctx)
	_ = m.link.conn.SetDeadline(time.Now().Add(stopTimeout))
	if tcp, ok := m.link.conn.(*net.TCPConn); ok && m.link.send("RMTP:RSTOP") == nil && tcp.CloseWrite() == nil {
		// Closing with bytes unread resets the connection, which can cost the server the RSTOP.
		_, _ = io.Copy(io.Discard, &m.link)
	}
}
