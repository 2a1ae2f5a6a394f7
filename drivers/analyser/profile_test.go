package analyser_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/analyser"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/internal/frame"
)

// families gives, in each model's own words, an operator's settings and what shows the rest.
var families = map[string]struct{ set, ask string }{
	"keysight-x":        {"TRAC:TYPE MAXH;:UNIT:POW DBMV;:SWE:POIN 301", "DET:TRAC1?;:DET:TRAC1:AUTO?;:AVER:TYPE?;:FORM?"},
	"keysight-fieldfox": {"TRAC:TYPE MAXH;:AMPL:UNIT DBMV;:FORM REAL,32", "DET:FUNC?;:SWE:POIN?;:AVER:TYPE?"},
	"keysight-n934x":    {"TRAC:MODE MAXH;:UNIT:POW DBUV;:AVER:TRAC1 ON;:FORM REAL", "DET:TRAC1?;:AVER:TYPE?"},
	"rs-fsv":            {"DISP:TRAC:MODE MAXH;:SWE:COUN 10;:DET SAMP;:INP:ATT 30", "SWE:POIN?;:FORM?;:DET:AUTO?"},
	"rs-fph":            {"DISP:TRAC:MODE MAXH;:UNIT:POW DBUV;:FORM REAL,32", "DET?;:DET:AUTO?;:INP:ATT?;:INP:ATT:AUTO?"},
	"rigol-dsa":         {"TRAC1:MODE MAXH;:UNIT:POW DBUV;:FORM REAL;:POW:ATT 3", "DET?"},
	"rigol-rsa":         {"TRAC1:TYPE MAXH;:FORM:BORD SWAP;:TRAC1:UPD:STAT OFF", "DET:TRAC1?;:SWE:POIN?;:FORM?"},
	"siglent-ssa":       {"TRAC1:MODE MAXH;:UNIT:POW DBUV;:FORM REAL", "DET:TRAC1?;:AVER:TYPE?"},
	"anritsu-ms27":      {"AVER:TYPE MAX;:UNIT:POW DBUV", "DET?;:FORM?"},
	"anritsu-ms2710x":   {"TRAC1:TYPE MAX;:UNIT:POW DBUV;:FORM REAL,32", "DET?;:DISP:POIN?"},
	"generic":           {"TRAC:MODE MAXH;:UNIT:POW DBUV;:AVER ON", "DET?"},
}

func TestEveryProfileHasASimulator(t *testing.T) {
	if got := must(analyser.Models("")); !slices.Equal(got, analysersim.Models()) || len(got) != len(families) {
		t.Errorf("profiles %v, simulators %v", got, analysersim.Models())
	}
}

func TestEveryProfileMeasuresAndRestores(t *testing.T) {
	t.Parallel()
	for model, family := range families {
		for linkName, over := range map[string]func(testing.TB, *analysersim.Server) string{"tcp": overTCP, "serial": overSerial} {
			t.Run(model+"/"+linkName, func(t *testing.T) {
				t.Parallel()
				source := &ramp{}
				server := &analysersim.Server{Source: source, Model: model, SweepTime: 2 * time.Millisecond}
				server.Panel(t.Context(), "FREQ:STAR 430MHz;STOP 440MHz;:"+family.set)
				ask := "FREQ:STAR?;STOP?;:BAND?;:BAND:AUTO?;:POW:ATT?;:POW:ATT:AUTO?;:INIT:CONT?;:" + family.ask
				for command := range strings.SplitSeq(family.set, ";") {
					ask += ";:" + strings.TrimPrefix(strings.Fields(command)[0], ":") + "?"
				}
				before := server.Panel(t.Context(), ask)

				var log bytes.Buffer
				r := must(analyser.New(drivers.Endpoint{Address: over(t, server), Log: slog.New(slog.NewTextHandler(&log, nil))}))
				defer r.Close()
				task := fm
				task.RBWHz, task.Detector, task.AttenuationDB = 25e3, "rms", new(19.8)
				m := must(take(t, r, task, 1))[0]
				got := m.Setup
				if !strings.Contains(log.String(), "profile="+model+"\n") {
					t.Errorf("detected: %s", &log)
				}
				if got.StartHz != 88e6 || got.StopHz != 108e6 || got.Points != 801 || got.RBWHz != 30e3 || got.Detector != "rms" ||
					got.Unit != frame.DBMilliwatt || got.Other["attenuation_db"] != "20" || len(got.Other) != 1 {
					t.Fatalf("setup %+v", got)
				}
				last := int(source.sweeps.Load())
				for i, level := range m.Levels {
					if hz := got.FrequencyOf(i); level+dBmBelowDBuV != rampLevel(hz, last) && level+dBmBelowDBuV != rampLevel(hz, last-1) {
						t.Fatalf("point %d is %d after %d sweeps", i, level, last)
					}
				}
				must(0, r.Close())
				if after := server.Panel(t.Context(), ask); after != before {
					t.Errorf("%s\nwas %s\nis  %s", ask, before, after)
				}
			})
		}
	}
}

const ownHead = "version = 1\nname = 'mine'\nbased_on = 'generic'\n"

func writeProfile(dir, text string) string {
	must(0, os.WriteFile(filepath.Join(dir, "mine.toml"), []byte(text), 0o600))
	return dir
}

func TestTechniciansProfile(t *testing.T) {
	t.Parallel()
	b := newBench(t, "generic", "TRAC:MODE WRIT")
	writeProfile(b.endpoint.ProfileDir, ownHead+"match = 'basic analyser'\ntry = ['NO:SUCH 1', 'TRAC:MODE VIEW']\n[headers]\npoints = ''\nattenuation = 'NO:ATT'\n[detectors]\npeak = 'NORM'")
	r := b.open()
	got := must(take(t, r, fm, 1))[0].Setup
	if got.Detector != "peak" || b.panel("DET?") != "NORM" || got.Other["TRAC:MODE"] != "WRIT" || !slices.Contains(must(analyser.Models(b.endpoint.ProfileDir)), "mine") {
		t.Errorf("got %+v", got)
	}
	task := fm
	task.AttenuationDB = new(10.0)
	if _, err := take(t, r, task, 1); !errors.Is(err, drivers.ErrRefused) || !strings.Contains(err.Error(), "remove attenuation") {
		t.Errorf("an attenuator that does not answer: %v", err)
	}
}

func TestShortTraceIsAnError(t *testing.T) {
	b := newBench(t, "keysight-x", "")
	writeProfile(b.endpoint.ProfileDir, "version = 1\nname = 'keysight-x'\nbased_on = 'keysight-x'\nformat = 'real64-big-endian'")
	taken, err := take(t, b.open(), fscan(88e6, 88.075e6, 25e3), 1)
	if len(taken) != 0 || err == nil || !strings.Contains(err.Error(), "2 points, where 4 were due") {
		t.Errorf("got %d measurements, %v", len(taken), err)
	}
}

var mistakes = map[string]string{
	`mine.toml:4: "mach" is not a key`: "mach = 'x'",
	"headers.unit is missing":          "headers.unit = ''",
	"needs max_points":                 "headers.points = 'SWE:POIN'",
	`"real32" is not a format`:         "format = 'real32'",
	"is not one command":               "try = ['A 1;B 2']",
	"a question mark":                  "expect.FORM = ['ASC']",
}

func TestProfileMistakes(t *testing.T) {
	for want, text := range mistakes {
		if _, err := analyser.Models(writeProfile(t.TempDir(), ownHead+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzProfile(f *testing.F) {
	for _, text := range mistakes {
		f.Add(ownHead + text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if names, err := analyser.Models(writeProfile(dir, text)); err != nil && !strings.Contains(err.Error(), "mine.toml") || err == nil && len(names) < len(families) {
			t.Errorf("got %v, %v", names, err)
		}
	})
}
