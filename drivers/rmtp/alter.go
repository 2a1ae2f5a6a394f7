package rmtp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// alterKept turns the kept measurement into the one requested. If that cannot be,
// it stops it and returns nil, with an error only if Measure is to end.
func (r *receiver) alterKept(ctx context.Context, next request, out *outbox) (*measurement, error) {
	m := r.kept
	if m == nil || !m.request.altersTo(next) {
		return nil, r.Close()
	}
	r.kept, m.out = nil, out
	m.link.watch(ctx)
	// Held, so that a server or task that fails every ALTER does not fill the store.
	out.holding = true
	err := m.alter(next)
	if err == nil {
		if err = out.release(); err == nil {
			return m, nil
		}
		m.stop()
		return nil, err
	}
	out.holding, out.held = false, nil
	m.stop()
	if r.ignoresAlter = errors.Is(err, errSilent); r.ignoresAlter {
		r.log.Info("the RMTP server ignores ALTER, so each task gets a new connection")
	}
	return nil, ctx.Err()
}

func (m *measurement) alter(next request) error {
	m.stale = true
	reply, err := m.ask("RMTP:ALTER:"+joinPairs(next.pairs), m.promptTimeout)
	if err != nil {
		return err
	}
	// After a warning too, only a new connection's device parameters would tell what is in force.
	if parseResult(reply).status != statusSuccess {
		return fmt.Errorf("ALTER got %s", m.login.quote(reply))
	}
	// Headers that came before the reply were the last task's.
	m.out.held = slices.DeleteFunc(m.out.held, func(held drivers.Measurement) bool {
		return held.Type == frame.TypeDescription || held.Type == frame.TypeDeviceParameters
	})
	m.feed.main.reset(stillTrue(m.feed.main.reported, m.request.pairs, next.pairs))
	if err := m.await(m.feed.main.isDescribed, m.promptTimeout); err != nil {
		return err
	}
	m.request, m.stale, m.unusableRun = next, false, 0
	return nil
}

// stillTrue is what is known of the device parameters after an ALTER, which need
// not be followed by new ones. A server may round a number or change its antenna
// without a word, so those are forgotten; a choice that it accepted is in force.
func stillTrue(reported map[string]string, before, after []pair) map[string]string {
	if slices.Equal(before, after) {
		return reported
	}
	isChoice := func(key string) bool {
		return slices.Contains([]string{"detector", "polarization", "demodmode", "dfmode"}, key)
	}
	known := map[string]string{}
	maps.Copy(known, reported)
	maps.DeleteFunc(known, func(key, _ string) bool { return key != "device" && !isChoice(key) })
	for i, p := range after {
		if value, has := reported[p.key]; has && p == before[i] {
			known[p.key] = value
		} else if isChoice(p.key) {
			known[p.key] = p.value
		}
	}
	return known
}
