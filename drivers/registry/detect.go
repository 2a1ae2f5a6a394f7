package registry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/eb200"
	"rfgate/drivers/link"
	"rfgate/drivers/scpi"
	"rfgate/drivers/tinysa"
)

// scpiPorts are tried in turn when an address names none: most makers', R&S receivers' and Rigol's, and Anritsu's.
var scpiPorts = []string{"5025", "5555", "9001"}

// findTime bounds the detection that Close may need, so that a pause or a stop does not wait long for a dead link.
const findTime = 10 * time.Second

// detected is a receiver whose driver is chosen once the instrument has answered.
type detected struct {
	endpoint drivers.Endpoint
	// candidates are the drivers that take the address. They only check tasks.
	candidates map[*family]drivers.Receiver
	// opened keeps each driver that was chosen, and with it what it must still put back.
	opened  map[found]drivers.Receiver
	current drivers.Receiver
	// doubted means that the instrument may have been swapped.
	doubted bool
}

type found struct {
	family  *family
	address string
}

// Check passes a task that any of the instruments that may be there can run.
func (d *detected) Check(task drivers.Task) error {
	var reasons []string
	for _, f := range []*family{analysers, monitors} { // a tinySA runs nothing that an analyser cannot
		if candidate := d.candidates[f]; candidate != nil {
			err := candidate.Check(task)
			if err == nil {
				return nil
			}
			reasons = append(reasons, fmt.Sprintf("if it is %s: %v", f.name, err))
		}
	}
	return errors.New(strings.Join(reasons, "; and "))
}

func (d *detected) Measure(ctx context.Context, task drivers.Task, emit drivers.Emit) error {
	if d.current == nil || d.doubted {
		if err := d.choose(ctx); err != nil {
			return err
		}
	}
	var emitErr error
	err := d.current.Measure(ctx, task, func(m *drivers.Measurement) error {
		emitErr = emit(m)
		return emitErr
	})
	d.doubted = emitErr == nil && ctx.Err() == nil && !errors.Is(err, drivers.ErrBusy)
	return err
}

func (d *detected) Close() error {
	if d.current == nil {
		if !slices.ContainsFunc(families, func(f *family) bool { return f.owed(d.endpoint.StateDir) }) {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), findTime)
		defer cancel()
		if err := d.choose(ctx); err != nil {
			return fmt.Errorf("put back what an earlier run changed: %w", err)
		}
	}
	return d.current.Close()
}

func (d *detected) choose(ctx context.Context) error {
	if d.current != nil {
		_ = d.current.Close() // a serial port, and some instruments, take one client at a time
	}
	var failure error
	for _, address := range withPorts(d.endpoint.Address) {
		endpoint := d.endpoint
		endpoint.Address = address
		f, err := identify(ctx, endpoint)
		if err != nil {
			failure = errors.Join(failure, err)
			continue
		}
		if d.opened[found{f, address}] == nil {
			if d.opened[found{f, address}], err = f.new(endpoint); err != nil {
				return fmt.Errorf("%w: it is %s: %w", drivers.ErrRefused, f.name, err)
			}
		}
		d.current, d.doubted = d.opened[found{f, address}], false
		return nil
	}
	return failure
}

func withPorts(address string) (addresses []string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "scpi" || u.Port() != "" {
		return []string{address}
	}
	host := u.Host
	for _, port := range scpiPorts {
		u.Host = host + ":" + port
		addresses = append(addresses, u.String())
	}
	return addresses
}

func identify(ctx context.Context, endpoint drivers.Endpoint) (*family, error) {
	text := endpoint.Address
	if strings.HasPrefix(strings.ToLower(text), "scpi:") {
		text, _, _ = strings.Cut(text, "?") // the parameters are a driver's
	}
	address, err := link.Parse(text)
	if err != nil {
		return nil, err
	}
	if address.Serial() {
		if is, err := tinysa.Detect(ctx, endpoint); is || err != nil {
			return tinySAs, err
		}
	}
	client := scpi.NewClient(address, scpi.Options{Trace: endpoint.Trace})
	defer client.Close()
	identity, err := client.Identify(ctx)
	if err == nil && eb200.Recognises(endpoint, identity) {
		return monitors, nil
	}
	return analysers, err
}
