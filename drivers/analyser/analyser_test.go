package analyser_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/analyser"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

var fm = fscan(88e6, 108e6, 25e3)

func TestLevelsEqualTheSource(t *testing.T) {
	for name, test := range map[string]struct {
		model     string
		maxPoints int
		task      drivers.Task
		want      frame.Segment
		// each is the length of one of the instrument's sweeps.
		each int
	}{
		"one sweep":               {"keysight-x", 0, fm, frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 801}, 801},
		"stop off the grid":       {"keysight-x", 0, fscan(88e6, 88.11e6, 25e3), frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 5}, 5},
		"no step":                 {"keysight-x", 0, fscan(88e6, 108e6, 0), frame.Segment{StartHz: 88e6, StepHz: 20e3, Points: 1001}, 1001},
		"above the profile":       {"keysight-x", 0, fscan(20e6, 3e9, 25e3), frame.Segment{StartHz: 20e6, StepHz: 25e3, Points: 119201}, 39734},
		"points clamped":          {"keysight-x", 250, fm, frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 801}, 201},
		"fixed points, too few":   {"generic", 0, fm, frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 801}, 601},
		"fixed points, to spare":  {"generic", 0, fscan(88e6, 94e6, 25e3), frame.Segment{StartHz: 88e6, StepHz: 10e3, Points: 601}, 601},
		"one point more than fit": {"generic", 800, fm, frame.Segment{StartHz: 88e6, StepHz: 25e3, Points: 801}, 800},
	} {
		for linkName, over := range map[string]func(testing.TB, *analysersim.Server) string{"tcp": overTCP, "serial": overSerial} {
			t.Run(name+"/"+linkName, func(t *testing.T) {
				t.Parallel()
				r := open(t, over(t, &analysersim.Server{Source: &ramp{}, Model: test.model, MaxPoints: test.maxPoints, SweepTime: 2 * time.Millisecond}))
				taken := must(take(t, r, test.task, 2))
				must(0, r.Close())
				taken = append(taken, must(take(t, r, test.task, 1))...)
				setup := taken[0].Setup
				if !slices.Equal(setup.Axis(), []frame.Segment{test.want}) || setup.Unit != frame.DBMilliwatt || setup.Detector != "peak" || taken[1].Setup != setup {
					t.Fatalf("setup %+v", setup)
				}
				parts := (test.want.Points + test.each - 1) / test.each
				for n, m := range taken {
					for i, level := range m.Levels {
						if want := rampLevel(test.want.StartHz+float64(i)*test.want.StepHz, 1+n*parts+i/test.each) - dBmBelowDBuV; level != want {
							t.Fatalf("measurement %d, point %d: got %d, want %d", n, i, level, want)
						}
					}
				}
			})
		}
	}
}

func TestSettingsAreWhatTheInstrumentUsed(t *testing.T) {
	for _, model := range analysersim.Models() {
		address := overTCP(t, &analysersim.Server{Source: &ramp{}, Model: model})
		r := open(t, address)
		for _, test := range []struct {
			leftAt, detector string
			unit             frame.Unit
		}{{"UNIT:POW DBUV", "rms", frame.DBMicrovolt}, {"UNIT:POW DBMV", "average", frame.DBMilliwatt}} {
			operate(t, address, test.leftAt, "TRAC:MODE MAXH")
			task := fscan(88e6+0.4, 103e6+0.4, 25e3)
			task.RBWHz, task.Detector = 25e3, test.detector
			if got := must(take(t, r, task, 1))[0].Setup; got.RBWHz != 30e3 || got.Detector != test.detector || got.Unit != test.unit || got.StartHz != 88e6 || !strings.Contains(got.Device, "SIMULATED") {
				t.Errorf("%s: got %+v", model, got)
			}
		}
	}
}

func TestRoundedPartsBecomeSegments(t *testing.T) {
	r := open(t, overTCP(t, &analysersim.Server{Source: &ramp{}, MaxPoints: 200}))
	axis := must(take(t, r, fscan(118e6, 121.33e6, 25e3/3), 1))[0].Setup.Axis()
	if len(axis) != 2 || axis[1].StartHz != 119666667 || math.Abs(axis[0].StopHz()-119658333) > 1e-3 {
		t.Errorf("got %+v", axis)
	}
}

func TestRefusals(t *testing.T) {
	wide := fm
	wide.RBWHz = 50e6
	for want, task := range map[string]drivers.Task{
		`Hz (it says -222 "Data out of range;value clipped to limit"); keep start and stop within its range`: fscan(3e9, 3.3e9, 100e3),
		"took 3200000000 to 3200000000 Hz": fscan(5e9, 6e9, 10e6),
		"choose an rbw":                    wide,
		"use function FSCAN":               {Function: frame.FixedDirection},
		"give a start below the stop":      fscan(2e6, math.NaN(), 1),
		"widen the step":                   fscan(1e6, 3e9, 1),
	} {
		source := &ramp{}
		_, err := take(t, open(t, overTCP(t, &analysersim.Server{Source: source, Model: "generic"})), task, 1)
		if !errors.Is(err, drivers.ErrRefused) || !strings.Contains(err.Error(), want) || source.sweeps.Load() != 0 {
			t.Errorf("got %v after %d sweeps, want %q", err, source.sweeps.Load(), want)
		}
	}
}

func TestNamedModel(t *testing.T) {
	e := endpoint(overTCP(t, &analysersim.Server{Model: "generic"}))
	e.Model = "hp"
	if _, err := analyser.New(e); err == nil || !strings.Contains(err.Error(), "keysight-x") {
		t.Errorf("unknown model: %v", err)
	}
	e.Model = "Keysight-X"
	r := must(analyser.New(e))
	defer r.Close()
	if _, err := take(t, r, fm, 1); !errors.Is(err, drivers.ErrRefused) || !strings.Contains(err.Error(), "name another model") {
		t.Errorf("wrong model: %v", err)
	}
}

func TestOperatorsChangeDiscardsTheSweep(t *testing.T) {
	for _, command := range []string{"FREQ:STAR 90MHz", "UNIT:POW DBUV", "FORM:BORD SWAP", "FORM ASC", "SWE:POIN 2001", "TRAC:TYPE MAXH", "*RST"} {
		address := overTCP(t, &analysersim.Server{Source: &ramp{}})
		r, emitted := open(t, address), 0
		err := r.Measure(t.Context(), fm, func(*drivers.Measurement) error {
			if emitted++; emitted > 1 {
				return errEnough
			}
			operate(t, address, command)
			return nil
		})
		if !errors.Is(err, drivers.ErrBusy) {
			t.Errorf("%s: got %v", command, err)
		}
		must(take(t, r, fm, 1))
	}
}

func TestFailedTriggerNeverRepeatsATrace(t *testing.T) {
	source := &ramp{before: func(sweep int) bool { return sweep <= 3 }}
	taken, err := take(t, open(t, overTCP(t, &analysersim.Server{Source: source, Model: "generic"})), fm, 9)
	if len(taken) != 2 || err == nil || !strings.Contains(err.Error(), "-213") {
		t.Fatalf("got %d measurements, %v", len(taken), err)
	}
	if last := taken[1].Levels; slices.Index(last, levels.Missing) != 601 || slices.Max(last[601:]) != levels.Missing {
		t.Errorf("the part that was not measured is %v", last[601:])
	}
}

func TestCancelledSweepIsNotEmitted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	source := &ramp{before: func(sweep int) bool {
		if sweep == 2 {
			cancel()
		}
		return true
	}}
	r := open(t, overSerial(t, &analysersim.Server{Source: source, Model: "generic", SweepTime: 200 * time.Millisecond}))
	if err := r.Measure(ctx, fm, func(*drivers.Measurement) error { return errEnough }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got := must(take(t, r, fm, 1))[0].Levels[0]; got != rampLevel(88e6, 3)-dBmBelowDBuV {
		t.Errorf("the next level is %d", got)
	}
}

type overloaded struct{ ramp }

func (*overloaded) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	clear(values)
	values[1] = levels.Missing
	return true
}

func TestNoValueIsMissing(t *testing.T) {
	for _, model := range analysersim.Models() {
		got := must(take(t, open(t, overTCP(t, &analysersim.Server{Source: &overloaded{}, Model: model})), fm, 1))[0].Levels[:3]
		if !slices.Equal(got, []int16{-dBmBelowDBuV, levels.Missing, -dBmBelowDBuV}) {
			t.Errorf("%s: got %v", model, got)
		}
	}
}
