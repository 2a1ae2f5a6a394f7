package analyser_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
)

const (
	theirs  = "FREQ:STAR 430MHz;STOP 440MHz;:BAND 10kHz"
	showAll = "FREQ:STAR?;STOP?;:BAND?;:BAND:AUTO?;:INIT:CONT?;:POW:ATT?;:POW:ATT:AUTO?;:FORM?"
)

func (b *bench) want(settings string) {
	b.t.Helper()
	if got := b.panel(showAll); got != settings {
		b.t.Errorf("the instrument has %s, want %s", got, settings)
	}
}

func (b *bench) wantBusy(r drivers.Receiver) error {
	b.t.Helper()
	taken, err := take(b.t, r, fm, 1)
	if len(taken) != 0 || !errors.Is(err, drivers.ErrBusy) {
		b.t.Fatalf("got %d measurements, %v", len(taken), err)
	}
	return err
}

// measureAround has something happen after the first sweep, and returns how Measure ends.
func (b *bench) measureAround(r drivers.Receiver, happen func()) error {
	emitted := 0
	return r.Measure(b.t.Context(), fm, func(*drivers.Measurement) error {
		if emitted++; emitted > 1 {
			return errEnough
		}
		happen()
		return nil
	})
}

func TestOperatorsChangeDiscardsTheSweep(t *testing.T) {
	t.Parallel()
	for model, commands := range map[string][]string{
		"keysight-x":   {"FREQ:STAR 90MHz", "UNIT:POW DBUV", "FORM:BORD SWAP", "FORM ASC", "SWE:POIN 2001", "TRAC:TYPE MAXH", "POW:ATT 20", "INIT:CONT ON", "*RST"},
		"rigol-dsa":    {"FREQ:STAR 90MHz", "BAND 1kHz"},
		"anritsu-ms27": {"FREQ:CENT 1GHz"},
	} {
		for _, command := range commands {
			t.Run(model+"/"+command, func(t *testing.T) {
				t.Parallel()
				b := newBench(t, model, theirs)
				r := b.open()
				var left string
				if err := b.measureAround(r, func() {
					b.panel(command)
					left = b.panel("FREQ:STAR?;STOP?;:BAND?;:BAND:AUTO?") + ";1;" + b.panel("POW:ATT?;:POW:ATT:AUTO?;:FORM?")
				}); !errors.Is(err, drivers.ErrBusy) {
					t.Fatalf("got %v", err)
				}
				if err := b.wantBusy(r); timeLeft(err) < time.Minute {
					t.Errorf("the yield is short: %v", err)
				}
				must(0, r.Close())
				b.want(left)
			})
		}
	}
}

func TestYieldOnlyReadsAndEndsWhenLeftAlone(t *testing.T) {
	t.Parallel()
	b := newBench(t, "keysight-x", "")
	var sent strings.Builder
	b.endpoint.YieldFor, b.endpoint.Trace = time.Second, func(out bool, data []byte) {
		if out {
			sent.Write(data)
		}
	}
	r := b.open()
	must(take(t, r, fm, 1))
	b.panel("FREQ:STAR 90MHz") // between two calls
	_ = b.wantBusy(r)
	sent.Reset()
	time.Sleep(b.endpoint.YieldFor)
	b.panel(theirs)
	left := b.panel(showAll)
	_ = b.wantBusy(r)
	if lines := sent.String(); strings.Count(lines, "?\n") != strings.Count(lines, "\n") || lines == "" {
		t.Errorf("while yielding, it sent %q", lines)
	}
	time.Sleep(b.endpoint.YieldFor)
	must(take(t, r, fm, 1))
	must(0, r.Close())
	b.want(left)
}

func TestSettingsComeBack(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(b *bench, r drivers.Receiver) drivers.Receiver{
		"after another task": func(b *bench, r drivers.Receiver) drivers.Receiver {
			if got := must(take(b.t, r, fscan(1e9, 1.1e9, 0), 1))[0].Setup.Other["attenuation_db"]; got != "7" {
				b.t.Errorf("the next task has %s dB", got)
			}
			return r
		},
		"after a refusal": func(b *bench, r drivers.Receiver) drivers.Receiver {
			if _, err := take(b.t, r, fscan(5e9, 6e9, 0), 1); !errors.Is(err, drivers.ErrRefused) {
				b.t.Errorf("got %v", err)
			}
			return r
		},
		"after a lost link": func(b *bench, r drivers.Receiver) drivers.Receiver {
			if err := b.measureAround(r, b.Disconnect); errors.Is(err, errEnough) || errors.Is(err, drivers.ErrBusy) {
				b.t.Errorf("got %v", err)
			}
			return r
		},
		"after a link lost while idle": func(b *bench, r drivers.Receiver) drivers.Receiver {
			b.Disconnect()
			return r
		},
		"after a crash": func(b *bench, _ drivers.Receiver) drivers.Receiver {
			r := b.open()
			must(take(b.t, r, fm, 1))
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, "rigol-dsa", theirs+";:POW:ATT 7;:INIT:CONT OFF")
			before, r, task := b.panel(showAll), b.open(), fm
			task.AttenuationDB = new(25.0)
			must(take(t, r, task, 1))
			must(0, then(b, r).Close())
			for giveUp := time.Now().Add(10 * time.Second); b.Remote(); {
				if time.Now().After(giveUp) {
					t.Fatal("the front panel stays locked")
				}
				time.Sleep(time.Millisecond)
			}
			b.want(before)
			if files := must(os.ReadDir(b.endpoint.StateDir)); len(files) > 0 {
				t.Errorf("%v is left", files)
			}
		})
	}
}

// A process may die after any exchange, and the next must still know the settings for its own.
func TestCrashAfterEveryExchange(t *testing.T) {
	t.Parallel()
	b := newBench(t, "keysight-n934x", theirs)
	before, path := b.panel(showAll), filepath.Join(b.endpoint.StateDir, "analyser.json")
	crashes := map[[2]string]bool{}
	b.endpoint.Trace = func(sent bool, _ []byte) {
		if record, err := os.ReadFile(path); err == nil && !sent {
			var settings string
			for header := range strings.FieldsSeq("FREQ:STAR FREQ:STOP BAND BAND:AUTO INIT:CONT DET:TRAC1") {
				settings += ":" + header + " " + b.panel(header+"?") + ";"
			}
			crashes[[2]string{string(record), settings}] = true
		}
	}
	r := b.open()
	must(take(t, r, fm, 1))
	must(0, r.Close())
	if b.endpoint.Trace = nil; len(crashes) < 5 {
		t.Fatalf("only %d states", len(crashes))
	}
	for crash := range crashes {
		must(0, os.WriteFile(path, []byte(crash[0]), 0o600))
		b.panel(crash[1])
		r := b.open()
		must(take(t, r, fm, 1))
		must(0, r.Close())
		b.want(before)
	}
}

func TestOperatorAfterACrashIsNotOverruled(t *testing.T) {
	b := newBench(t, "keysight-x", theirs)
	must(take(t, b.open(), fm, 1))
	b.panel("FREQ:STAR 90MHz")
	for range 2 { // the yield outlives a process too
		r := b.open()
		_ = b.wantBusy(r)
		must(0, r.Close())
	}
	if got := b.panel("FREQ:STAR?;:INIT:CONT?"); got != "+9.000000000000E+07;1" {
		t.Errorf("the instrument has %s", got)
	}
}

func TestCloseLeavesAnOperatorsChange(t *testing.T) {
	b := newBench(t, "rs-fsv", theirs)
	r := b.open()
	must(take(t, r, fm, 1))
	b.panel("DET SAMP")
	must(0, r.Close())
	if got := b.panel("DET?;:FREQ:STAR?;:INIT:CONT?"); got != "SAMP;+8.800000000000E+07;1" {
		t.Errorf("the instrument has %s", got)
	}
}

func TestAnotherModeComesBack(t *testing.T) {
	b := newBench(t, "keysight-fieldfox", theirs)
	before := b.panel(showAll)
	b.panel(`INST "NA"`)
	r := b.open()
	must(take(t, r, fm, 1))
	must(0, r.Close())
	if got := b.panel(`INST?;:INST "SA"`); got != `"NA"` {
		t.Errorf("the mode is %s", got)
	}
	b.want(before)
}

func TestPowerCycleIsNoOperator(t *testing.T) {
	b := newBench(t, "keysight-x", "")
	presets, r := b.panel(showAll), b.open()
	if err := b.measureAround(r, b.PowerCycle); errors.Is(err, drivers.ErrBusy) {
		t.Error(err)
	}
	must(take(t, r, fm, 1))
	must(0, r.Close())
	b.want(presets)
}

func TestPowerCycleWithoutAStatusRegisterCostsLittle(t *testing.T) {
	t.Parallel()
	b := newBench(t, "anritsu-ms27", "")
	r := b.open()
	_ = b.measureAround(r, b.PowerCycle)
	_ = b.wantBusy(r)
	if err := b.wantBusy(r); timeLeft(err) > time.Minute {
		t.Error(err)
	}
	b.panel(theirs)
	if err := b.wantBusy(r); timeLeft(err) < time.Minute {
		t.Errorf("after a further change: %v", err)
	}
}

func timeLeft(err error) time.Duration {
	_, left, _ := strings.Cut(err.Error(), "another ")
	return must(time.ParseDuration(left))
}

func TestDamagedRecordDoesNotStopMeasuring(t *testing.T) {
	b := newBench(t, "keysight-x", theirs)
	must(0, os.MkdirAll(b.endpoint.StateDir, 0o700))
	must(0, os.WriteFile(filepath.Join(b.endpoint.StateDir, "analyser.json"), []byte("{"), 0o600))
	before, r := b.panel(showAll), b.open()
	must(take(t, r, fm, 1))
	must(0, r.Close())
	b.want(before)
}
