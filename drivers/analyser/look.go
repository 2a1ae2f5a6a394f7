package analyser

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// modeTime allows for an instrument that loads a program to change its mode.
	modeTime = 60 * time.Second
	// modePoll spaces the questions meanwhile.
	modePoll = 250 * time.Millisecond
)

func (in *instrument) adopt(p *Profile) {
	own := *p // learn fits it to this instrument
	in.profile, in.queries = &own, nil
	options := &in.client.Options
	options.SkipBlankLines, options.NoErrorQueue, options.BareBlockIsEmpty = p.SkipBlankLines, p.NoErrorQueue, p.BareBlockIsEmpty
	options.CommandGap = time.Duration(p.CommandGapMs) * time.Millisecond
}

// look reads every setting that we change or rely on, and changes none. In another
// of the instrument's modes, it gives only the mode.
func (in *instrument) look(ctx context.Context) (state, error) {
	if header := headerOf(in.profile.Mode); header != "" {
		reply, err := in.client.Probe(ctx, header+"?")
		if mode := (state{header + "?": normal(reply)}); err != nil || !in.profile.inMode(mode) {
			return mode, err
		}
	}
	if in.queries == nil {
		return in.learn(ctx)
	}
	return in.ask(ctx, in.queries)
}

// learn finds which of the profile's queries this instrument answers, and does without the others if it can.
func (in *instrument) learn(ctx context.Context) (state, error) {
	p, h := in.profile, &in.profile.Headers
	needed := []string{h.Start, h.Stop, h.RBW, h.Unit, h.Continuous}
	for _, command := range p.Setup {
		if valueOf(command) != "" {
			needed = append(needed, headerOf(command))
		}
	}
	headers := slices.Concat(needed, p.plainHeaders(), []string{headerOf(p.Mode)})
	for _, c := range p.couplings() {
		headers = append(headers, c.value, c.auto)
	}
	for query := range p.Expect {
		headers = append(headers, headerOf(query))
	}
	now := state{}
	for i, header := range headers {
		if header == "" || slices.Index(headers, header) < i {
			continue
		}
		reply, err := in.client.Probe(ctx, header+"?")
		switch {
		case err != nil:
			return nil, err
		case reply != "":
			now[header+"?"] = normal(reply)
		case i < len(needed):
			return nil, refusal("the analyser does not answer "+header+"?", nil, in.profileRemedy())
		}
	}
	for _, header := range []*string{&h.Points, &h.Detector, &h.DetectorAuto, &h.RBWAuto, &h.Attenuation, &h.AttenuationAuto, &h.SweepTime, &h.SweepTimeAuto} {
		if now[*header+"?"] == "" {
			*header = ""
		}
	}
	in.queries = slices.Sorted(maps.Keys(now))
	return now, nil
}

// switchMode sends a command that selects a mode, and waits until the instrument shows it.
func (in *instrument) switchMode(ctx context.Context, command string) error {
	if err := in.client.Send(ctx, "*CLS"); err != nil {
		return err
	}
	const remedy = "choose the mode on the instrument"
	if err := in.require(ctx, command, remedy); err != nil {
		return err
	}
	query := headerOf(command) + "?"
	for giveUp := time.Now().Add(modeTime); time.Now().Before(giveUp); {
		if now, err := in.ask(ctx, []string{query}); err != nil || now.gives(query, valueOf(command)) {
			return err
		}
		if err := pause(ctx, modePoll); err != nil {
			return err
		}
	}
	return refusal("the instrument does not take "+command, nil, remedy)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
