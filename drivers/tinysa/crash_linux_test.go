package tinysa_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/registry"
	"rfgate/drivers/tinysa"
)

func TestSettingsComeBackAfterACrash(t *testing.T) {
	for name, meanwhile := range map[string][]string{"left alone": nil, "used meanwhile": {"resume", "rbw 300", "attenuate 3"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, false)
			r.endpoint.StateDir = t.TempDir()
			r.sim.Do("rbw 10")
			r.sim.Do("attenuate 7")
			want, first, task := r.panel(), r.receiver(), band
			task.RBWHz, task.AttenuationDB = 100e3, new(20.0)
			good(t, first, task)
			tinysa.Crash(first)
			for _, command := range meanwhile {
				r.sim.Do(command)
				want = r.panel()
			}
			second := r.receiver()
			if got := good(t, second, band).Setup.Other["attenuation_db"]; got == "20" {
				t.Error("a task inherited the attenuation of the one that crashed")
			}
			must(t, second.Close())
			if got := r.panel(); got != want {
				t.Errorf("the panel has %q, want %q", got, want)
			}
		})
	}
}

func TestOperatorKeepsTheInstrumentOverARestartOfTheAgent(t *testing.T) {
	r := newRig(t, false)
	r.endpoint.StateDir, r.endpoint.YieldFor = t.TempDir(), time.Hour
	r.sim.Touch()
	for range 2 {
		receiver := r.receiver()
		if _, err := once(t.Context(), receiver, band); !errors.Is(err, drivers.ErrBusy) {
			t.Fatalf("got %v, want it busy", err)
		}
		must(t, receiver.Close())
	}
	r.endpoint.YieldFor = 0
	good(t, r.receiver(), band)
}

func TestCloseAloneFinishesAfterACrash(t *testing.T) {
	for name, meanwhile := range map[string]string{"left alone": "", "changed while paused": "rbw 300", "set sweeping": "resume"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, false)
			r.endpoint.StateDir = t.TempDir()
			r.sim.Do("rbw 10")
			r.sim.Do("attenuate 7")
			want, first, task := r.panel(), r.receiver(), band
			task.RBWHz, task.AttenuationDB = 100e3, new(20.0)
			good(t, first, task)
			tinysa.Crash(first)
			if meanwhile != "" {
				r.sim.Do(meanwhile)
				want = strings.Replace(r.panel(), "Paused", "Resumed", 1)
			}
			for range 2 {
				second, err := registry.New(r.endpoint)
				must(t, err)
				must(t, second.Close())
				r.endpoint.Trace = func(_ bool, data []byte) { t.Errorf("nothing is owed, yet the link carries %q", data) }
			}
			if got := r.panel(); got != want {
				t.Errorf("the panel has %q, want %q", got, want)
			}
		})
	}
}
