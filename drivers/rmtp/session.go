package rmtp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// session is one connection, which serves one measurement or query.
type session struct {
	*receiver
	link link
	in   *reader
	// take, if set, is given each packet that comes while a reply is due, and then the reply.
	take func(packet) error

	// toldSkipped and loggedSkipped are the counts of skipped bytes that were last passed on.
	toldSkipped, loggedSkipped int64
	lastWarning                string
}

// open connects, reads the greeting and logs in.
func (r *receiver) open(ctx context.Context) (*session, error) {
	conn, err := (&net.Dialer{Timeout: r.replyTimeout}).DialContext(ctx, "tcp", r.address)
	if err != nil {
		return nil, fmt.Errorf("%w; check the address, and that the RMTP server is running", err)
	}
	s := &session{receiver: r, link: link{conn: conn, trace: tracer{show: r.trace, login: r.login}}}
	s.in = newReader(&s.link)
	s.link.watch(ctx)
	if err = s.readGreeting(); err == nil && r.login.line != "" {
		err = s.logIn()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	s.link.unwatch()
	_ = s.link.conn.Close()
	s.link.trace.flush()
	s.countSkipped()
	if s.in.skipped > s.loggedSkipped {
		s.logSkipped()
	}
}

func (s *session) countSkipped() {
	if s.in.skipped == s.toldSkipped {
		return
	}
	if s.skipped != nil {
		s.skipped(int(s.in.skipped - s.toldSkipped))
	}
	s.toldSkipped = s.in.skipped
	// At each doubling, so that a bad link cannot flood the log.
	if s.in.skipped > 2*s.loggedSkipped {
		s.logSkipped()
	}
}

func (s *session) logSkipped() {
	s.log.Warn("skipped bytes that are not valid RMTP", "bytes", s.in.skipped)
	s.loggedSkipped = s.in.skipped
}

func (s *session) readGreeting() error {
	s.link.expect(s.replyTimeout)
	line, err := s.in.line()
	if errors.Is(err, drivers.ErrRefused) {
		return err
	} else if err != nil {
		return fmt.Errorf("no greeting: %w; check that this is the port of a server for RMTP 01.01, 2008 edition", err)
	}
	greeting := decodeText(line)
	switch _, version, isRMTP := strings.Cut(canonical(greeting), "RMTP:VERSION:"); {
	case !isRMTP:
		return fmt.Errorf("%w: the greeting %s is not RMTP's; check the address and port", drivers.ErrRefused, s.login.quote(greeting))
	case version != "01.01":
		return dialectError("version " + s.login.quote(version))
	}
	return nil
}

func (s *session) logIn() error {
	reply, err := s.ask(s.login.line, s.replyTimeout)
	switch status := canonical(reply); {
	case errors.Is(err, drivers.ErrRefused):
		return err
	case err != nil:
		return fmt.Errorf("no answer to the login: %w; check user and password, or remove them if the server has no login", err)
	case strings.HasPrefix(status, "RMTP:VERIF:+OK"), parseResult(reply).status == statusSuccess:
		return nil
	case strings.HasPrefix(status, "RMTP:VERIF:"):
		return fmt.Errorf("%w the login; check user and password", drivers.ErrRefused)
	}
	return fmt.Errorf("%w the login with %s; check user and password, or remove them if the server has no login",
		drivers.ErrRefused, s.login.quote(reply))
}

// ask sends a line and returns its reply. Replies name no request, so only one is ever due.
func (s *session) ask(line string, timeout time.Duration) (string, error) {
	s.link.expect(timeout)
	if err := s.link.send(line); err != nil {
		return "", err
	}
	for {
		p, err := s.in.next(true)
		if err == nil && s.take != nil {
			err = s.take(p)
		}
		if err != nil {
			return "", err
		}
		if p.kind == frame.TypeResult {
			return s.login.text(p.payload), nil
		}
	}
}

// command sends a line that the server must accept.
func (s *session) command(line, remedy string) error {
	reply, err := s.ask(line, s.replyTimeout)
	if len(line) > maxQuotedRunes {
		line = line[:maxQuotedRunes] + "..."
	}
	if errors.Is(err, drivers.ErrRefused) {
		return err
	} else if err != nil {
		return fmt.Errorf("no answer to %s: %w; %s", line, err, remedy)
	}
	switch r := parseResult(reply); r.status {
	case statusSuccess, statusWarning, statusRefuse:
		return s.heed(r)
	case statusFailure:
		reply = r.info
	}
	return fmt.Errorf("%w %s with %s; %s", drivers.ErrRefused, line, s.login.quote(reply), remedy)
}

// firstRemedy is for a connection's first command, which is where a missing login shows.
func (s *session) firstRemedy(what string) string {
	remedy := "check the station id, and that the server has this " + what
	if s.login.line == "" {
		remedy += "; if the server wants a login, set user and password"
	}
	return remedy
}

// heed acts on a result, whether or not it was asked for.
func (s *session) heed(r result) error {
	switch {
	case r.status == statusWarning:
		if r.info != s.lastWarning {
			s.log.Warn("the RMTP server warns", "info", s.login.quote(r.info))
		}
		s.lastWarning = r.info
	case r.status == statusRefuse, r.status == statusFailure && r.holder != "":
		return fmt.Errorf("%w: %s (%s); wait, or raise the task's priority", drivers.ErrBusy, heldBy(r), s.login.quote(r.info))
	case r.status == statusFailure && r.channel != "":
		return fmt.Errorf("the server gave up the channel %s with %s; check the receiver", plain(r.channel), s.login.quote(r.info))
	case r.status == statusFailure:
		return fmt.Errorf("the server gave up the measurement with %s; check the receiver", s.login.quote(r.info))
	}
	return nil
}

func heldBy(r result) string {
	held := "held by a center that the server does not name"
	if r.holder != "" {
		held = "held by center " + plain(r.holder)
	}
	if r.priority != "" {
		held += " at priority " + plain(r.priority)
	}
	if r.running != "" {
		held += " for " + plain(r.running)
	}
	return held
}

// plain shows a field as its user typed it, in quotes only if it needs them.
func plain(field string) string {
	field = unescape(field)
	if quoted := fmt.Sprintf("%.*q", maxQuotedRunes, field); quoted != `"`+field+`"` {
		return quoted
	}
	return field
}
