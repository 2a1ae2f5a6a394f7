package analyser_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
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
	t.Parallel()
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

func TestUnitIsTheInstrumentsIfFramesHaveIt(t *testing.T) {
	t.Parallel()
	for leftAt, want := range map[string]frame.Unit{"DBUV": frame.DBMicrovolt, "DBMV": frame.DBMilliwatt} {
		b := newBench(t, "keysight-x", "UNIT:POW "+leftAt)
		if got := must(take(t, b.open(), fscan(88e6+0.4, 103e6+0.4, 25e3), 1))[0].Setup; got.Unit != want || got.StartHz != 88e6 {
			t.Errorf("%s: got %+v", leftAt, got)
		}
	}
}

func TestCheckNamesEveryKeyItCannotHonour(t *testing.T) {
	t.Parallel()
	r := open(t, "scpi://127.0.0.1:1")
	keys := map[string]string{
		"FrequencyHz": "frequency", "SpanHz": "span", "FrequenciesHz": "frequencies", "IFBWHz": "ifbw", "DFBWHz": "dfbw",
		"Polarization": "polarization", "Demodulation": "demodulation", "SquelchDB": "squelch", "Integration": "integration",
		"DFMode": "df_mode", "Audio": "audio", "Modulation": "modulation", "Channels": "channels",
	}
	honoured := strings.Fields("Function Station Center Priority StartHz StopHz StepHz RBWHz Detector AttenuationDB")
	for _, field := range reflect.VisibleFields(reflect.TypeFor[drivers.Task]()) {
		if slices.Contains(honoured, field.Name) {
			continue
		}
		task := fm
		value := reflect.ValueOf(&task).Elem().FieldByIndex(field.Index).Addr().Interface()
		for _, text := range []string{`1`, `"x"`, `true`, `[null]`} {
			if json.Unmarshal([]byte(text), value) == nil {
				break
			}
		}
		if err := r.Check(task); err == nil || !strings.Contains(err.Error(), "no "+keys[field.Name]+";") {
			t.Errorf("%s: got %v", field.Name, err)
		}
	}
}

func TestRoundedPartsBecomeSegments(t *testing.T) {
	t.Parallel()
	r := open(t, overTCP(t, &analysersim.Server{Source: &ramp{}, MaxPoints: 200}))
	axis := must(take(t, r, fscan(118e6, 121.33e6, 25e3/3), 1))[0].Setup.Axis()
	if len(axis) != 2 || axis[1].StartHz != 119666667 || math.Abs(axis[0].StopHz()-119658333) > 1e-3 {
		t.Errorf("got %+v", axis)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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

func TestFailedTriggerNeverRepeatsATrace(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
	for _, model := range []string{"keysight-x", "siglent-ssa"} {
		got := must(take(t, open(t, overTCP(t, &analysersim.Server{Source: &overloaded{}, Model: model})), fm, 1))[0].Levels[:3]
		if !slices.Equal(got, []int16{-dBmBelowDBuV, levels.Missing, -dBmBelowDBuV}) {
			t.Errorf("%s: got %v", model, got)
		}
	}
}

func TestEarlyOperationCompleteGivesNoOldTrace(t *testing.T) {
	t.Parallel()
	server := &analysersim.Server{Source: &ramp{}, Model: "siglent-ssa", HastyOPC: true, SweepTime: 800 * time.Millisecond}
	if got := must(take(t, open(t, overTCP(t, server)), fscan(88e6, 108e6, 0), 1))[0].Levels[0]; got != rampLevel(88e6, 1)-dBmBelowDBuV {
		t.Errorf("the level is %d", got)
	}
}
