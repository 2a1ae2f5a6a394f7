package rmtp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// maxUnusableRun is how many data packets in a row may make no sense before the
// fault is taken to be lasting, and a new connection the better hope.
const maxUnusableRun = 100

// decoder makes measurements of one function's packets.
type decoder interface {
	// report takes what a type 7 packet said.
	report(drivers.Setup) error
	// describe takes a type 6 payload.
	describe(payload []byte) error
	// data takes a type 0 packet, and returns errUnusable if it makes no sense.
	data(packet) error
	// flush emits what there is of an unfinished measurement.
	flush() error
}

var errUnusable = errors.New("unusable data")

// session is one connection, which serves one measurement or query.
type session struct {
	*receiver
	link        link
	in          *reader
	stopWatch   func() bool
	interrupted chan struct{}

	// decoder is set once the server has granted a function.
	decoder     decoder
	unusableRun int
	// loggedSkipped is the count of skipped bytes that was last logged.
	loggedSkipped int64
	lastWarning   string
}

// open connects, reads the greeting and logs in.
func (r *receiver) open(ctx context.Context) (*session, error) {
	conn, err := (&net.Dialer{Timeout: r.replyTimeout}).DialContext(ctx, "tcp", r.address)
	if err != nil {
		return nil, fmt.Errorf("%w; check the address, and that the RMTP server is running", err)
	}
	s := &session{receiver: r, link: link{ctx: ctx, conn: conn}, interrupted: make(chan struct{})}
	s.in = newReader(&s.link)
	s.stopWatch = context.AfterFunc(ctx, func() {
		s.link.interrupt()
		close(s.interrupted)
	})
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
	if !s.stopWatch() {
		<-s.interrupted
	}
	if s.decoder != nil {
		_ = s.link.conn.SetDeadline(time.Now().Add(stopTimeout))
		if tcp, ok := s.link.conn.(*net.TCPConn); ok && s.link.send("RMTP:RSTOP") == nil && tcp.CloseWrite() == nil {
			// Closing with bytes unread resets the connection, which can cost the server the RSTOP.
			_, _ = io.Copy(io.Discard, tcp)
		}
	}
	_ = s.link.conn.Close()
	if s.in.skipped > s.loggedSkipped {
		s.logSkipped()
	}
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
	reply, err := s.ask(s.login.line)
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
func (s *session) ask(line string) (string, error) {
	s.link.expect(s.replyTimeout)
	if err := s.link.send(line); err != nil {
		return "", err
	}
	for {
		p, err := s.in.next(true)
		if err != nil {
			return "", err
		}
		if p.kind == frame.TypeResult {
			return decodeText(p.payload), nil
		}
		if err := s.dispatch(p); err != nil {
			return "", err
		}
	}
}

// command sends a line that the server must accept.
func (s *session) command(line, remedy string) error {
	reply, err := s.ask(line)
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

// heed acts on a result, whether or not it was asked for.
func (s *session) heed(r result) error {
	switch r.status {
	case statusWarning:
		if r.info != s.lastWarning {
			s.log.Warn("the RMTP server warns", "info", s.login.quote(r.info))
		}
		s.lastWarning = r.info
	case statusRefuse:
		held := "held by another user"
		if r.holder != "" {
			held = fmt.Sprintf("held by center %s at priority %s for %s", s.login.quote(r.holder), s.login.quote(r.priority), s.login.quote(r.running))
		}
		return fmt.Errorf("%w: %s (%s); wait, or raise the task's priority", drivers.ErrBusy, held, s.login.quote(r.info))
	case statusFailure:
		return fmt.Errorf("the server gave up the measurement with %s; check the receiver", s.login.quote(r.info))
	}
	return nil
}

// measure returns only with an error.
func (s *session) measure(request request, emit drivers.Emit) error {
	remedy := "check the station id, and that the receiver has this function"
	if s.login.line == "" {
		remedy += "; if the server wants a login, set user and password"
	}
	if err := s.command(request.functionLine, remedy); err != nil {
		return err
	}
	s.decoder = request.newDecoder(emit, s.log)
	err := s.command(request.parameterLine, "check the task against what the receiver can do")
	if err == nil {
		err = s.stream()
	}
	if s.link.ctx.Err() != nil {
		return err
	}
	return errors.Join(err, s.decoder.flush())
}

func (s *session) stream() error {
	s.link.expect(s.silenceTimeout)
	for s.link.ctx.Err() == nil {
		p, err := s.in.next(false)
		if err != nil {
			return fmt.Errorf("%w; check the receiver and its link", err)
		}
		if err := s.dispatch(p); err != nil {
			return err
		}
		// At each doubling, so that a bad link cannot flood the log.
		if s.in.skipped > 2*s.loggedSkipped {
			s.logSkipped()
		}
	}
	return s.link.ctx.Err()
}

func (s *session) logSkipped() {
	s.log.Warn("skipped bytes that are not valid RMTP", "bytes", s.in.skipped)
	s.loggedSkipped = s.in.skipped
}

func (s *session) dispatch(p packet) error {
	if s.decoder == nil {
		return nil
	}
	switch p.kind {
	case frame.TypeData:
		return s.data(p)
	case frame.TypeDescription:
		return s.decoder.describe(p.payload)
	case frame.TypeDeviceParameters:
		return s.decoder.report(parseDeviceParameters(decodeText(p.payload)))
	case frame.TypeResult:
		return s.heed(parseResult(decodeText(p.payload)))
	}
	return nil
}

func (s *session) data(p packet) error {
	err := s.decoder.data(p)
	if !errors.Is(err, errUnusable) {
		s.link.progress()
		s.unusableRun = 0
		return err
	}
	s.in.reject(p)
	if s.unusableRun++; s.unusableRun >= maxUnusableRun {
		return fmt.Errorf("%d data frames in a row fit no description header; check that the server speaks the 2008 edition of RMTP and not a vendor's dialect", s.unusableRun)
	}
	return nil
}
