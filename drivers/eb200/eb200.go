// Package eb200 drives Rohde & Schwarz monitoring receivers: SCPI sets them up, and
// their data comes in the EB200 stream, over UDP or TCP.
package eb200

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/profile"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
)

const (
	// stopTime bounds freeing the slot as a task ends. If that fails, the next call does it.
	stopTime = 2 * time.Second
	// restoreTime bounds putting things back, with memoryWriteTime more for each memory, as an EB200 needs.
	restoreTime     = 8 * time.Second
	memoryWriteTime = 300 * time.Millisecond
)

// New is the drivers.Driver for these receivers.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	address, err := parseAddress(endpoint.Address)
	if err != nil {
		return nil, err
	}
	if endpoint.User != "" || endpoint.Password != "" {
		return nil, errors.New("this receiver has no login; remove user and password")
	}
	r := &receiver{address: address}
	r.Client = scpi.NewClient(address.link, scpi.Options{Trace: endpoint.Trace, KeepStatus: true})
	if endpoint.Trace == nil {
		endpoint.Trace = func(bool, []byte) {}
	}
	if endpoint.Skipped == nil {
		endpoint.Skipped = func(int) {}
	}
	r.endpoint = endpoint
	if r.models, err = loadModels(endpoint.ProfileDir); err != nil {
		return nil, err
	}
	if endpoint.Model == "" {
		return r, nil
	}
	if r.named = r.models.Named(endpoint.Model); r.named == nil {
		return nil, fmt.Errorf("%q is not a model; use one of %v, or remove model to have it detected", endpoint.Model, r.models.Names())
	}
	if _, err := r.transport(r.named); err != nil {
		return nil, err
	}
	return r, nil
}

type receiver struct {
	instrument
	endpoint drivers.Endpoint
	address  address
	models   profile.Set[model]
	// named is the model that the endpoint asks for, if any.
	named *model

	// These belong to the receiver that last answered.
	identity  string
	model     *model
	options   []string
	journal   *journal
	bareSetup *drivers.Setup

	// inUse means that Close has something to do.
	inUse bool
	// closeFailed means that the receiver has been left to others with something still owed.
	closeFailed bool
	// ours are the settings as the last task left them, or nil if that is not known.
	ours       state
	yield      drivers.Yield
	stream     *stream
	registered bool
	// memoryScan describes the scan that the borrowed memories hold.
	memoryScan string
	position   *frame.Position
	locatedAt  time.Time
}

func (r *receiver) transport(m *model) (string, error) {
	transport := cmp.Or(r.address.transport, m.Streams[0])
	if !slices.Contains(m.Streams, transport) {
		return "", fmt.Errorf("model %s has no %s stream; remove stream and udp_port from the address", m.Name, transport)
	}
	return transport, nil
}

func (r *receiver) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	if err := r.Check(task); err != nil {
		return fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	now, err := r.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
		defer cancel()
		_ = r.stopStream(ctx) // the slot stays noted as registered
	}()
	d, err := r.setUp(ctx, task, now)
	if err != nil {
		return err
	}
	if err := r.emitPosition(ctx, emit); err != nil {
		return err
	}
	return r.listen(ctx, d, emit)
}

// takeTurn clears up after earlier runs, and returns the settings unless an operator has the receiver.
func (r *receiver) takeTurn(ctx context.Context) (state, error) {
	if err := r.identify(ctx); err != nil {
		return nil, err
	}
	now, err := r.review(ctx)
	if err != nil {
		return nil, err
	}
	// After a crash, what was found is put back only if the receiver is still as we left it.
	if !r.inUse && !r.journal.explains(now) {
		r.journal.forgetSettings()
	}
	r.inUse, r.closeFailed = true, false
	if change := r.ours.changeTo(now); change != "" {
		return nil, r.giveWay(ctx, change)
	}
	if err := r.stopStream(ctx); err != nil {
		return nil, err
	}
	if err := r.freeOldSlots(ctx); err != nil {
		return nil, err
	}
	if r.memoryScan == "" {
		if err := r.giveBackMemories(ctx); err != nil {
			return nil, err
		}
	}
	if !r.journal.Yielding {
		return now, nil
	}
	if err := r.yield.Observe(now.fingerprint(), r.endpoint.YieldFor); err != nil {
		return nil, err
	}
	r.journal.Yielding = false
	r.journal.note()
	return now, nil
}

// review reads the settings after a time in which they were not watched. What a restart changed is no operator's doing.
func (r *receiver) review(ctx context.Context) (state, error) {
	status, err := r.ask(ctx, "*ESR?")
	if err != nil {
		return nil, err
	}
	if register, _ := scpi.ParseNumber(status[0]); scpi.HasBit(register, scpi.PowerOnBit) && r.inUse {
		r.endpoint.Log.Info("the receiver was restarted")
		r.ours, r.memoryScan = nil, ""
	}
	// Without *CLS, the queue may hold complaints that are not about our commands.
	if _, err := r.Errors(ctx); err != nil {
		return nil, err
	}
	return r.read(ctx)
}

func (r *receiver) identify(ctx context.Context) error {
	identity, err := r.Identify(ctx)
	if err != nil || identity == r.identity {
		return err
	}
	m := cmp.Or(r.named, r.models.Matching(identity))
	if m == nil {
		return fmt.Errorf("%w: no profile matches %q; set model to the nearest of %v", drivers.ErrRefused, identity, r.models.Names())
	}
	r.Options.CommandGap = time.Duration(m.CommandGapMs) * time.Millisecond
	options, err := r.Query(ctx, "*OPT?")
	if err != nil {
		return err
	}
	r.closeStream()
	journal, err := openJournal(r.endpoint.StateDir, identity, r.endpoint.Log)
	if err != nil {
		return err
	}
	r.identity, r.model, r.journal, r.bareSetup = identity, m, journal, &drivers.Setup{Device: identity}
	r.options = slices.DeleteFunc(strings.FieldsFunc(options, func(c rune) bool { return strings.ContainsRune(`," `, c) }), func(o string) bool { return o == "0" })
	r.known, r.ours, r.inUse, r.memoryScan = nil, nil, false, ""
	r.endpoint.Log.Info("found a monitoring receiver", "identity", identity, "profile", m.Name, "options", r.options)
	return nil
}
