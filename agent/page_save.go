package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rfgate/agent/config"
	"rfgate/drivers/link"
	"rfgate/internal/probe"
)

type saveRequest struct {
	config.Edit
	// Version is that of the file which the form was filled from.
	Version string `json:"version"`
}

// occupy waits for any other test or save.
func (p *page) occupy(ctx context.Context) (done func(), err error) {
	select {
	case p.busy <- struct{}{}:
		return func() { <-p.busy }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *page) save(ctx context.Context, request saveRequest) (any, error) {
	done, err := p.occupy(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	was, err := p.readValid()
	if err != nil {
		return nil, err
	} else if p.versionOf(was) != request.Version {
		return nil, config.ErrChanged
	}
	edits := byAddress(request.Edit)
	if len(edits) > 1 {
		return nil, config.KeyMistake{Key: "address", Text: "the address does not say what answers there; test it to find out, or begin it with rmtp:// or scpi://"}
	}
	local, err := p.edited(was, edits[0])
	if err == nil {
		err = p.checkOneName(ctx, edits[0])
	}
	if err == nil {
		err = config.Replace(p.config.Path, was, local.Text)
	}
	if err != nil {
		return nil, err
	}
	p.log.Info("station.toml was changed on the technician's page", request.Table, request.Subject(), "removed", request.Remove)
	if _, err := p.live.Reload(); err != nil {
		return nil, fmt.Errorf("it was saved, but not applied: %w", err)
	}
	return nil, nil
}

// checkOneName refuses a second receiver for one instrument, as each would take the other for an operator. An RMTP server shares its devices by itself.
func (p *page) checkOneName(ctx context.Context, edit config.Edit) error {
	address, _ := edit.Value("address")
	if _, err := link.Parse(address); err == nil {
		for _, r := range p.current().Receivers {
			if r.Name != edit.Subject() && probe.SameInstrument(ctx, address, r.Endpoint.Address) {
				return config.KeyMistake{Key: "address", Text: fmt.Sprintf("that instrument is already the receiver %q; add tasks to that one", r.Name)}
			}
		}
	}
	return nil
}

// byAddress returns an edit for each thing that its address may mean.
func byAddress(edit config.Edit) (edits []config.Edit) {
	typed, _ := edit.Value("address")
	if typed == "" {
		return []config.Edit{edit}
	}
	i := slices.IndexFunc(edit.Settings, func(s config.KeyValue) bool { return s.Key == "address" })
	for _, address := range probe.Addresses(typed) {
		edit.Settings = slices.Clone(edit.Settings)
		edit.Settings[i].Value = address
		edits = append(edits, edit)
	}
	return edits
}

// edited returns what station.toml would be after an edit, if that is right by itself and under the push in force.
func (p *page) edited(was []byte, edit config.Edit) (*config.Config, error) {
	text, err := edit.Apply(was)
	if err != nil {
		return nil, err
	}
	local, err := config.Parse(p.config.Path, text, checks)
	if mistakes, is := errors.AsType[config.Mistakes](err); is {
		return nil, keyMistakes(edit.Blame(text, mistakes))
	}
	p.live.mu.Lock()
	defer p.live.mu.Unlock()
	next, unfit := p.live.kept.configure(local)
	wasUnfit := p.inForce.Load().unfit != nil
	if unfit != nil && !wasUnfit {
		return nil, fmt.Errorf("the center's push would no longer fit, and its tasks would stop; have it changed there first: %w", unfit)
	}
	_, moved := edit.Value("address")
	for _, r := range next.Receivers {
		// While the push did not fit, any address may have been typed here.
		if (wasUnfit || moved && r.Name == edit.Subject()) && p.isPushed(next, r.Name, "password") && !p.isPushed(next, r.Name, "address") {
			return nil, config.KeyMistake{Key: "address", Text: fmt.Sprintf("the center has pushed the password of %q, which goes to no address typed here; make this change in station.toml, or push it", r.Name)}
		}
	}
	return local, nil
}

func (p *page) isPushed(cfg *config.Config, receiver, key string) bool {
	return slices.ContainsFunc(cfg.Sources, func(s config.Source) bool {
		return s.Table == config.ReceiverTable && s.Name == receiver && s.Key == key && s.File != p.config.Path
	})
}
