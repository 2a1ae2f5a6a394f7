// Package rmtp drives receivers that speak RMTP 01.01, in its 2008 edition.
//
// A session holds the conversation, a reader cuts the server's bytes into
// packets, and a feed makes measurements of them, with a track for the function
// and for each of its channels.
package rmtp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"rfgate/drivers"
)

const (
	defaultPort = "5150"
	// replyTimeout covers a server that has to wake and tune its receiver before it answers.
	replyTimeout = 30 * time.Second
	// silenceTimeout covers a slow scan that is sent only once it is whole.
	silenceTimeout = 5 * time.Minute
	// stopTimeout is short because some servers never answer RSTOP, and closing stops them too.
	stopTimeout = 200 * time.Millisecond
	// promptTimeout is for what needs no waking: an ALTER, or a query's data after its result.
	promptTimeout = 4 * time.Second
)

type receiver struct {
	address string
	login   login
	log     *slog.Logger

	trace   func(sent bool, data []byte)
	skipped func(bytes int)

	replyTimeout, silenceTimeout, promptTimeout time.Duration

	// kept is the last measurement, if it still runs and the next may ALTER it.
	kept *measurement
	// ignoresAlter spares a server's every later task the wait for an answer that will not come.
	ignoresAlter bool
	// refusals has the last refusal of each request that has not run since.
	refusals map[string]string
}

// New returns the receiver at rmtp://HOST[:PORT]. It is a drivers.Driver.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	r, err := newReceiver(endpoint)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func newReceiver(endpoint drivers.Endpoint) (*receiver, error) {
	address, err := parseAddress(endpoint.Address)
	if err != nil {
		return nil, err
	}
	login, err := newLogin(endpoint.User, endpoint.Password)
	if err != nil {
		return nil, err
	}
	return &receiver{
		address: address, login: login, log: endpoint.Log, trace: endpoint.Trace, skipped: endpoint.Skipped,
		replyTimeout: replyTimeout, silenceTimeout: silenceTimeout, promptTimeout: promptTimeout, refusals: map[string]string{},
	}, nil
}

// parseAddress never quotes the address, in case a password was typed into it.
func parseAddress(address string) (string, error) {
	if strings.Contains(address, "@") {
		return "", errors.New("the address holds a login; write rmtp://HOST[:PORT], and set user and password by themselves")
	}
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "rmtp" || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" ||
		strings.Contains(u.Hostname(), ":") && !strings.HasPrefix(u.Host, "[") {
		return "", errors.New("the address is not rmtp://HOST[:PORT]; write it like rmtp://192.0.2.5:5150 or rmtp://[2001:db8::5]")
	}
	port := u.Port()
	if port == "" {
		port = defaultPort
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", fmt.Errorf("the address's port is not within 1 to 65535; most servers use %s", defaultPort)
	}
	return net.JoinHostPort(u.Hostname(), port), nil
}

// Check implements drivers.Receiver.
func (*receiver) Check(task drivers.Task) error {
	_, err := newRequest(task)
	return err
}

// Measure implements drivers.Receiver.
func (r *receiver) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	request, err := newRequest(task)
	if err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	out := &outbox{emit: emit}
	err = r.measure(ctx, request, out)
	if out.err != nil {
		return out.err
	}
	return r.failure(ctx, err)
}

func (r *receiver) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w", r.address, err)
}

func (r *receiver) measure(ctx context.Context, request request, out *outbox) error {
	m, err := r.alterKept(ctx, request, out)
	if m == nil && err == nil {
		m, err = r.start(ctx, request, out)
	}
	if err != nil {
		return err
	}
	err = m.stream()
	if out.err != nil && m.intact && request.alters && !r.ignoresAlter && ctx.Err() == nil {
		m.link.watch(context.Background())
		r.kept = m
	} else {
		m.stop()
	}
	return err
}

// Close implements drivers.Receiver.
func (r *receiver) Close() error {
	if r.kept != nil {
		r.kept.stop()
		r.kept = nil
	}
	return nil
}
