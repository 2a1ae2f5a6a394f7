package tinysa_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/link"
	"rfgate/drivers/tinysa"
	"rfgate/drivers/tinysa/tinysasim"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

func bothModels(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("basic", func(t *testing.T) { test(t, newRig(t, false)) })
	t.Run("ultra", func(t *testing.T) { test(t, newRig(t, true)) })
}

func TestSweepsTheTasksGridAndReportsWhatWasUsed(t *testing.T) {
	bothModels(t, func(t *testing.T, r *rig) {
		r.sim.Do("zero 150")
		receiver, task := r.receiver(), band
		task.RBWHz, task.AttenuationDB = 9e3, new(12.0)
		s := good(t, receiver, task).Setup
		if s.StartHz != 88e6 || s.StopHz != 108e6 || s.Points != 801 || s.RBWHz != 10e3 || s.Other["attenuation_db"] != "12" {
			t.Errorf("got %+v", s)
		}
		if auto := good(t, receiver, band).Setup; auto.RBWHz != 100e3 || auto.Other["attenuation_db"] != "0" {
			t.Errorf("with no rbw or attenuation, got %+v", auto)
		}
		if good(t, receiver, task).Setup != s || r.skipped != 0 {
			t.Errorf("the setup is not shared, or bytes were skipped: %d", r.skipped)
		}
		task.StepHz = 0
		if points := good(t, receiver, task).Setup.Points; points != 450 {
			t.Errorf("with no step, got %d points", points)
		}
	})
}

func TestClosePutsSettingsBack(t *testing.T) {
	for _, rbw := range []string{"rbw auto", "rbw 30"} {
		bothModels(t, func(t *testing.T, r *rig) {
			untouched := &rig{sim: &tinysasim.Server{Ultra: r.sim.Ultra}}
			do := func(line string) { r.sim.Do(line); untouched.sim.Do(line) }
			do("sweep 1000000 200000000")
			do("attenuate 7")
			do(rbw)
			receiver, task := r.receiver(), band
			task.RBWHz, task.AttenuationDB = 3e3, new(20.0)
			good(t, receiver, task)
			must(t, receiver.Close())
			for range 2 {
				if got, want := r.panel(), untouched.panel(); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
				do("sweep 1000000 1100000") // only an automatic bandwidth follows
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		ultra       bool
		stop, rbw   float64
		panel, want string
	}{
		"above the basic model": {false, 400e6, 0, "", "0 to 350 MHz"},
		"above the Ultra":       {true, 6e9, 0, "", "0 to 5340 MHz"},
		"an Ultra's bandwidth":  {false, 108e6, 850e3, "", "2..600"},
		"a generator":           {true, 108e6, 0, "mode low output", "generator"},
	} {
		t.Run(name, func(t *testing.T) {
			r, task := newRig(t, c.ultra), band
			r.sim.Do(c.panel)
			before := r.panel()
			task.StopHz, task.RBWHz = c.stop, c.rbw
			if _, err := once(t.Context(), r.receiver(), task); !errors.Is(err, drivers.ErrRefused) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			if r.panel() != before {
				t.Errorf("left %q", r.panel())
			}
		})
	}
}

func TestCheck(t *testing.T) {
	receiver := newRig(t, true).receiver()
	must(t, receiver.Check(band))
	for want, change := range map[string]func(*drivers.Task){
		"FSCAN":        func(k *drivers.Task) { k.Function = "FIXFQ" },
		"no ifbw":      func(k *drivers.Task) { k.IFBWHz = 1e3 },
		"no detector":  func(k *drivers.Task) { k.Detector = "peak" },
		"no squelch":   func(k *drivers.Task) { k.SquelchDB = new(0.0) },
		"whole hertz":  func(k *drivers.Task) { k.StepHz = 8333.33 },
		"below the":    func(k *drivers.Task) { k.StopHz = math.NaN() },
		"does not fit": func(k *drivers.Task) { k.StepHz = -1 },
		"the limit":    func(k *drivers.Task) { k.StepHz = 1 },
		"rbw cannot":   func(k *drivers.Task) { k.RBWHz = 1e6 },
		"0 to 31":      func(k *drivers.Task) { k.AttenuationDB = new(2.5) },
	} {
		task := band
		change(&task)
		if err := receiver.Check(task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestYieldsToAnOperator(t *testing.T) {
	for name, act := range map[string]func(*tinysasim.Server){
		"touch": (*tinysasim.Server).Touch,
		"range": func(s *tinysasim.Server) { s.Do("sweep 1000000 2000000") },
		"rbw":   func(s *tinysasim.Server) { s.Do("rbw 3") },
	} {
		t.Run(name, func(t *testing.T) {
			bothModels(t, func(t *testing.T, r *rig) {
				r.endpoint.YieldFor = time.Hour
				receiver := r.receiver()
				good(t, receiver, band)
				act(r.sim)
				for range 2 {
					if m, err := once(t.Context(), receiver, band); m != nil || !errors.Is(err, drivers.ErrBusy) {
						t.Fatalf("got %v, %v", m, err)
					}
				}
				theirs := r.panel()
				must(t, receiver.Close())
				if r.panel() != theirs || !strings.Contains(theirs, "Resumed") {
					t.Errorf("%q became %q", theirs, r.panel())
				}
			})
		})
	}
}

func TestResumesWhenLeftAlone(t *testing.T) {
	r := newRig(t, true)
	r.endpoint.YieldFor = 20 * time.Millisecond
	receiver := r.receiver()
	r.sim.Touch()
	if _, err := once(t.Context(), receiver, band); !errors.Is(err, drivers.ErrBusy) {
		t.Fatal(err)
	}
	time.Sleep(r.endpoint.YieldFor)
	good(t, receiver, band)
}

func TestRecoversFromALateScan(t *testing.T) {
	r := newRig(t, true)
	receiver, task, late := r.receiver(), band, make(chan struct{})
	tinysa.SetTimeout(receiver, time.Second)
	task.StopHz = 93e6
	r.fault.Store(new(func(w io.Writer, p []byte) {
		_, _ = w.Write(p[:32])
		<-late
		_, _ = w.Write(p[32:])
	}))
	m, err := once(t.Context(), receiver, task)
	close(late)
	if !errors.Is(err, link.ErrTimeout) || m == nil || slices.Index(m.Levels, levels.Missing) != 10 || m.Setup.RBWHz != 0 {
		t.Fatalf("got %v, %v", m, err)
	}
	good(t, receiver, band)
}

func TestCountsAGarbledScan(t *testing.T) {
	r := newRig(t, false)
	receiver := r.receiver()
	r.fault.Store(new(func(w io.Writer, p []byte) { _, _ = w.Write(slices.Concat(p[:32], p[33:])) }))
	if m, err := once(t.Context(), receiver, band); m != nil || err == nil || r.skipped == 0 {
		t.Fatalf("got %v, %v, with %d bytes skipped", m, err, r.skipped)
	}
	good(t, receiver, band)
}

func TestUnplugAndCancelInASweep(t *testing.T) {
	for _, unplug := range []bool{true, false} {
		r := newRig(t, true)
		r.unplug()
		r.sim.SweepTime = 100 * time.Millisecond
		r.plug()
		before, scans := r.panel(), 0
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.endpoint.Trace = func(sent bool, data []byte) {
			if !sent || !bytes.HasPrefix(data, []byte("scanraw")) {
				return
			}
			if scans++; scans == 2 && unplug {
				r.unplug()
			} else if scans == 2 {
				cancel()
			}
		}
		receiver, task := r.receiver(), band
		task.RBWHz = 100e3
		m, err := once(ctx, receiver, task)
		if unplug {
			if !errors.Is(err, link.ErrUnplugged) || m == nil || m.Levels[0] == levels.Missing || m.Levels[800] != levels.Missing {
				t.Fatalf("got %v, %v", m, err)
			}
			r.plug()
		} else if m != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, %v", m, err)
		}
		good(t, receiver, task)
		must(t, receiver.Close())
		if r.panel() != before {
			t.Errorf("left %q", r.panel())
		}
	}
}

// listen serves one connection, and returns its endpoint.
func listen(t *testing.T, serve func(net.Conn)) drivers.Endpoint {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	endpoint := newRig(t, false).endpoint
	endpoint.Address = "scpi://" + listener.Addr().String()
	return endpoint
}

func TestSerialServer(t *testing.T) {
	sim := &tinysasim.Server{Source: ramp{}, Ultra: true}
	receiver, err := tinysa.New(listen(t, func(conn net.Conn) { _ = sim.ServeStream(t.Context(), conn) }))
	must(t, err)
	good(t, receiver, drivers.Task{Function: frame.FrequencyScan, StartHz: 5e9, StopHz: 5340e6, StepHz: 1e6})
	must(t, receiver.Close())
}

func TestDetect(t *testing.T) {
	bothModels(t, func(t *testing.T, r *rig) {
		if found, err := tinysa.Detect(t.Context(), r.endpoint); !found || err != nil {
			t.Fatalf("got %v, %v", found, err)
		}
		good(t, r.receiver(), band)
	})
	heard := make(chan []byte, 1)
	found, err := tinysa.Detect(t.Context(), listen(t, func(conn net.Conn) {
		all, _ := io.ReadAll(conn)
		heard <- all
	}))
	if sent := string(<-heard); found || err != nil || sent != "\r\n" {
		t.Errorf("a silent instrument was sent %q, and gave %v, %v", sent, found, err)
	}
}
