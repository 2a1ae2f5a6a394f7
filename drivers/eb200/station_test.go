package eb200_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/eb200"
	"rfgate/drivers/eb200/eb200sim"
	"rfgate/drivers/registry"
	"rfgate/internal/frame"
)

func TestRestartedReceiverIsNoOperator(t *testing.T) {
	for _, model := range []string{"eb200", "eb500"} {
		for _, closes := range []bool{false, true} {
			t.Run(fmt.Sprint(model, " closes ", closes), func(t *testing.T) {
				r := start(t, &eb200sim.Server{Model: model}, "")
				r.endpoint.YieldFor = time.Hour
				receiver, err := registry.New(r.endpoint) // detecting it again must not clear the report
				r.must(err)
				defer receiver.Close()
				found := r.sim.Snapshot()
				r.one(receiver, listed)
				r.stop()
				r.fails(r.measure(receiver, listed, ignore), nil, "127.0.0.1")
				r.serve(&eb200sim.Server{Model: model}, strings.TrimPrefix(r.endpoint.Address, "scpi://"))
				if closes {
					r.must(receiver.Close())
				}
				if m := r.one(receiver, listed); r.missing(m) > 0 {
					t.Error("levels are missing")
				}
				r.sim.Operate("DET RMS")
				r.sim.Operate("MSC:DWEL 3")
				r.fails(r.measure(receiver, listed, ignore), drivers.ErrBusy, "someone")
				if slots := strings.Count(r.sim.Snapshot(), "slot"); slots != strings.Count(found, "slot") {
					t.Errorf("%d slots are left", slots)
				}
			})
		}
	}
}

func TestOperatorKeepsTheReceiverOverARestartOfTheAgent(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	r.endpoint.YieldFor = time.Hour
	first := r.open()
	r.one(first, fixed)
	r.sim.Operate("FREQ 102000000")
	r.must(first.Close())
	left, second := r.sim.Snapshot(), r.open()
	r.fails(r.measure(second, fixed, func(*drivers.Measurement) error { return errDone }), drivers.ErrBusy, "resuming")
	r.must(second.Close())
	r.isAs(left)
	r.endpoint.YieldFor = 0
	r.one(r.open(), fixed)
}

func TestTwoReceiversOnOneStationKeepTheirStreamsApart(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "pr100"}, "")
	other := &rig{T: t, endpoint: r.endpoint}
	other.endpoint.Address, other.endpoint.StateDir = other.serve(&eb200sim.Server{Model: "pr100"}, "127.0.0.1:0"), t.TempDir()
	shifted := wide
	shifted.StartHz, shifted.StopHz = 118e6, 138e6
	second := other.open()
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	streaming := make(chan struct{})
	began := sync.OnceFunc(func() { close(streaming) })
	running.Go(func() {
		defer began()
		if err := second.Measure(ctx, shifted, func(*drivers.Measurement) error { began(); return nil }); ctx.Err() == nil {
			t.Error(err)
		}
	})
	<-streaming
	for _, m := range r.take(r.open(), wide, frame.TypeData, 10) {
		if r.missing(m) == len(m.Levels) || m.Setup.StartHz != wide.StartHz {
			t.Errorf("got %+v", m.Setup)
		}
	}
}

func TestFixedUDPPort(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	taken, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	_, port, _ := net.SplitHostPort(taken.LocalAddr().String())
	r.endpoint.Address += "?udp_port=" + port
	found, receiver := r.sim.Snapshot(), r.open()
	r.fails(r.measure(receiver, wide, ignore), nil, port)
	r.must(taken.Close())
	r.fails(r.measure(receiver, wide, func(m *drivers.Measurement) error {
		if m.Type != frame.TypeData {
			return nil
		}
		if slots := r.sim.Operate("TRAC:UDP?"); !strings.Contains(slots, port) {
			t.Errorf("the slots are %q", slots)
		}
		return errDone
	}), errDone, "")
	r.must(receiver.Close())
	r.isAs(found)
}

func TestVISAAddressAndTrace(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	r.endpoint.Address = "TCPIP0::" + strings.Replace(strings.TrimPrefix(r.endpoint.Address, "scpi://"), ":", "::", 1) + "::SOCKET"
	var mu sync.Mutex
	traced := map[bool]string{}
	r.endpoint.Trace = func(sent bool, data []byte) {
		mu.Lock()
		defer mu.Unlock()
		traced[sent] += string(data)
	}
	receiver := r.open()
	r.one(receiver, wide)
	r.must(receiver.Close())
	if !strings.Contains(traced[true], "*IDN?") || !strings.Contains(traced[false], "ROHDE") || !strings.Contains(traced[false], "\x00\x0e\xb2\x00") {
		t.Errorf("sent %.80q, received %.80q", traced[true], traced[false])
	}
}

func TestDamagedJournalIsSetAside(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	first := r.open()
	r.one(first, fixed)
	eb200.Crash(first, func(string) {})
	journals, _ := filepath.Glob(filepath.Join(r.endpoint.StateDir, "*.json"))
	r.must(os.Truncate(journals[0], 40))
	left, second := r.sim.Snapshot(), r.open()
	r.one(second, wide)
	r.must(second.Close())
	r.isAs(left)
	_, err := os.Stat(journals[0] + ".damaged")
	r.must(err)
}

func TestCrashesInARowUseUpNoTCPSlots(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	found := r.sim.Snapshot()
	for range 4 {
		receiver := r.open()
		r.one(receiver, fixed)
		eb200.Crash(receiver, func(command string) { r.sim.Operate(command) })
	}
	last := r.open()
	r.one(last, fixed)
	r.must(last.Close())
	r.isAs(found)
}

func TestSettingsAfterACrash(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile string
		owed      bool
	}{"half way to the next task": {"FREQ 101700000", true}, "an operator since": {"FREQ 102000000", false}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, &eb200sim.Server{}, "")
			want, first := r.sim.Snapshot(), r.open()
			r.one(first, fixed)
			r.one(first, drivers.Task{Function: frame.FixedFrequency, FrequencyHz: 121.5e6, Demodulation: "AM", IFBWHz: 9e3})
			eb200.Crash(first, func(string) {})
			if r.sim.Operate(c.meanwhile); !c.owed {
				want = r.sim.Snapshot()
			}
			second := r.open()
			r.one(second, fixed)
			r.must(second.Close())
			r.isAs(want)
		})
	}
}

func TestFailingDiskStopsOnlyTheBorrowingOfMemories(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "eb200"}, "")
	r.endpoint.StateDir = filepath.Join(t.TempDir(), "state")
	if err := os.Symlink("gone", r.endpoint.StateDir); err != nil {
		t.Skip(err)
	}
	found, receiver := r.sim.Snapshot(), r.open()
	r.fails(r.measure(receiver, listed, ignore), nil, "cannot note")
	r.one(receiver, wide)
	r.must(receiver.Close())
	r.isAs(found)
}
