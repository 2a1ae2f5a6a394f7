package eb200_test

import (
	"strings"
	"testing"

	"rfgate/drivers/eb200"
	"rfgate/drivers/eb200/eb200sim"
	"rfgate/drivers/registry"
)

func (r *rig) closeAnew() {
	r.Helper()
	receiver, err := registry.New(r.endpoint)
	r.must(err)
	r.must(receiver.Close())
}

func TestCloseAloneFinishesAfterACrash(t *testing.T) {
	for _, model := range []string{"eb200", "eb500"} {
		t.Run(model, func(t *testing.T) {
			r := start(t, &eb200sim.Server{Model: model}, "")
			found, first := r.sim.Snapshot(), r.open()
			r.one(first, listed)
			eb200.Crash(first, func(command string) { r.sim.Operate(command) })
			r.closeAnew()
			r.isAs(found)

			r.endpoint.Trace = func(_ bool, data []byte) { t.Errorf("nothing is owed, yet the link carries %q", data) }
			r.closeAnew()
			r.must(r.open().Close())
		})
	}
}

func TestCloseAfterACrashLeavesAnOperatorsChange(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	first := r.open()
	r.one(first, fixed)
	eb200.Crash(first, func(string) {})
	r.sim.Operate("FREQ 102000000")
	left := r.sim.Snapshot()
	r.closeAnew()
	r.isAs(left)
}

func TestARetriedCloseLeavesAnOperatorsChange(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	receiver := r.open()
	r.one(receiver, fixed)
	r.stop()
	r.fails(receiver.Close(), nil, "could not put")
	r.serve(&eb200sim.Server{}, strings.TrimPrefix(r.endpoint.Address, "scpi://"))
	r.sim.Operate("FREQ 102000000")
	left := r.sim.Snapshot()
	r.must(receiver.Close())
	r.isAs(left)
}

func TestALoginWithAQuestionMarkIsNotShown(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	r.endpoint.Address = "scpi://u:secret?@127.0.0.1"
	_, err := eb200.New(r.endpoint)
	if r.fails(err, nil, "login"); strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}
