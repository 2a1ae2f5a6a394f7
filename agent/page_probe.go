package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/internal/grid"
	"rfgate/internal/probe"
)

const (
	// testTime is enough for a slow serial line to bring one sweep.
	testTime = 2 * time.Minute
	// testColumns are about the pixels of the form's chart.
	testColumns = 1024
)

type testRequest struct {
	config.Edit
	// Start, Stop and Step are the sweep, as typed.
	Start, Stop, Step string
}

type testResult struct {
	Address  string     `json:"address"`
	Device   string     `json:"device"`
	Function string     `json:"function"`
	Points   int        `json:"points"`
	Grid     *grid.Grid `json:"grid"`
}

// test takes one sweep from a receiver as an edit would leave it, and writes nothing.
func (p *page) test(ctx context.Context, request testRequest) (any, error) {
	task, err := p.testTask(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, testTime, errors.New("no sweep came within 2 minutes; try a narrower range"))
	defer cancel()
	done, err := p.occupy(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	was, err := p.readValid()
	if err != nil {
		return nil, err
	}
	var endpoints []drivers.Endpoint
	var failures keyMistakes
	for _, edit := range byAddress(request.Edit) {
		if endpoint, err := p.endpointOf(was, edit); err != nil {
			failures = append(failures, mistakesOf(err)...)
		} else if err := p.checkUnused(ctx, endpoint.Address); err != nil {
			return nil, err
		} else {
			endpoints = append(endpoints, endpoint)
		}
	}
	for _, endpoint := range endpoints {
		result, err := p.sweepWhileUnused(ctx, endpoint, task)
		if err == nil {
			view := &liveView{watchRequest: watchRequest{Columns: testColumns}}
			view.paint(&result.Setup.Settings, result.Setup.Unit, result.Levels, p.recorder.now())
			return testResult{endpoint.Address, result.Setup.Device, string(result.Task.Function), len(result.Levels), view.take()}, nil
		}
		failures = append(failures, config.KeyMistake{Text: fmt.Sprintf("%s: %v", endpoint.Address, err)})
	}
	return nil, slices.Compact(failures)
}

// testTask reads the sweep as station.toml's own would be read.
func (p *page) testTask(request testRequest) (drivers.Task, error) {
	edit := config.Edit{Table: config.TaskTable, Settings: []config.KeyValue{
		{Key: "name", Value: "test"}, {Key: "function", Value: "FSCAN"}, {Key: "start", Value: request.Start}, {Key: "stop", Value: request.Stop}, {Key: "step", Value: request.Step},
	}}
	text, err := edit.Apply([]byte("station = 's'\nreceiver = [{name = 'r', address = 'a'}]"))
	if err != nil {
		return drivers.Task{}, err
	}
	cfg, err := config.Parse(p.config.Path, text, config.Checks{})
	if mistakes, is := errors.AsType[config.Mistakes](err); is {
		return drivers.Task{}, keyMistakes(edit.Blame(text, mistakes))
	}
	task := cfg.Tasks[0].Parts[0]
	task.Function, task.Station, task.Center = "", p.config.Station, p.config.Center
	return task, nil
}

func (p *page) endpointOf(was []byte, edit config.Edit) (drivers.Endpoint, error) {
	local, err := p.edited(was, edit)
	if err != nil {
		return drivers.Endpoint{}, err
	}
	for _, r := range local.Receivers {
		if edit.Table == config.ReceiverTable && r.Name == edit.Subject() {
			r.Endpoint.Log = p.log.With("testing", r.Endpoint.Address)
			return r.Endpoint, nil
		}
	}
	return drivers.Endpoint{}, errors.New("only a receiver can be tested")
}

// checkUnused refuses an instrument that has tasks, or was left to an operator.
func (p *page) checkUnused(ctx context.Context, address string) error {
	for _, r := range p.inForce.Load().runners {
		s := r.status()
		switch paused := !s.PausedUntil.IsZero(); {
		case !paused && len(s.Tasks) == 0 || !probe.SameInstrument(ctx, address, s.Address):
		case paused:
			return fmt.Errorf("this is receiver %q, which is paused for an operator, and a test would disturb them; resume it when they are done", s.Name)
		default:
			return fmt.Errorf("this is receiver %q, and a test would disturb its tasks; their state and live spectrum show how it is doing", s.Name)
		}
	}
	return nil
}

// sweepWhileUnused gives way if a push, a reload or a pause claims the instrument meanwhile.
func (p *page) sweepWhileUnused(ctx context.Context, endpoint drivers.Endpoint, task drivers.Task) (probe.Result, error) {
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer end(nil)
	watching.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(trialLookInterval):
				if err := p.checkUnused(ctx, endpoint.Address); err != nil {
					end(err)
				}
			}
		}
	})
	result, err := probe.Sweep(ctx, endpoint, task)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}
