package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/drivers/analyser"
	"rfgate/drivers/eb200"
	"rfgate/drivers/scene"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// instrument is a simulator's command line, and the functions to run on it.
type instrument struct {
	name      string
	sim       []string
	functions []frame.Function
	// wideband are the keys, which differ by protocol, that make WB_FQ and WB_DF fine enough.
	wideband string
}

func instruments(t *testing.T) []instrument {
	const tcp = "--listen=127.0.0.1:0"
	scan := []frame.Function{frame.FrequencyScan}
	all := []instrument{
		{"rmtp", []string{"rmtp", tcp}, frame.Functions, "rbw = '25 kHz'"},
		{"tinysa", []string{"tinysa"}, scan, ""},
		{"tinysa-ultra", []string{"tinysa", "--ultra"}, scan, ""},
	}
	analysers, err := analyser.Models("")
	testkit.Must(t, err)
	for _, model := range analysers {
		all = append(all, instrument{model, []string{"scpi", "--model", model, tcp}, scan, ""}, instrument{model + " on serial", []string{"scpi", "--model", model, "--pty"}, scan, ""})
	}
	monitors, err := eb200.Models("")
	testkit.Must(t, err)
	for _, model := range monitors {
		functions := frame.Functions
		if slices.Contains([]string{"eb200", "esmb", "em100", "pr100"}, model) {
			functions = slices.DeleteFunc(slices.Clone(functions), frame.Function.FindsDirection)
		}
		all = append(all, instrument{model, []string{"eb200", "--model", model, tcp}, functions, ""})
	}
	return all
}

// strongestCarrier finds, in the simulators' default spectrum, what every instrument should find there.
func strongestCarrier() (hz, dBuV float64) {
	axis := frame.Segment{StartHz: 90e6, StepHz: 100e3, Points: 160}
	values := make([]int16, axis.Points)
	scene.NewAir(1).Sweep(values, axis, time.Now())
	peak := slices.Max(values)
	return axis.StartHz + float64(slices.Index(values, peak))*axis.StepHz, float64(peak) / 100
}

func (in instrument) config(address string, carrierHz float64) string {
	text := fmt.Sprintf("[[receiver]]\nname = 'rx1'\naddress = %q\n", address)
	for _, function := range in.functions {
		text += fmt.Sprintf("[[task]]\nname = '%s'\nfunction = '%[1]s'\ninterval = '1d'\n", function)
		switch function {
		case frame.FrequencyScan:
			text += "start = '88 MHz'\nstop = '108 MHz'\nstep = '50 kHz'\n"
		case frame.WidebandSpectrum, frame.WidebandDirection:
			text += fmt.Sprintf("start = %.0f\nstop = %.0f\n%s\n", carrierHz-0.7e6, carrierHz+0.3e6, in.wideband)
		case frame.MemoryScan:
			text += fmt.Sprintf("frequencies = ['87 MHz', %.0f, '200 MHz']\n", carrierHz)
		case frame.FixedFrequency:
			text += fmt.Sprintf("frequency = %.0f\naudio = true\nduration = '1s'\n", carrierHz)
		default:
			text += fmt.Sprintf("frequency = %.0f\n", carrierHz)
		}
	}
	return text
}

// levelAt returns a line's level in dBµV nearest to a frequency, and that bin.
func levelAt(t *testing.T, line centertest.Line, hz float64) (dBuV float64, bin int) {
	t.Helper()
	if level := line.Readings["level"]; level != nil && len(line.Levels) == 0 && line.FrequencyHz == hz {
		return *level, 0
	}
	settings := frame.Settings{Points: len(line.Levels), StartHz: line.StartHz, StepHz: line.StepHz, Segments: line.Segments, FrequenciesHz: line.FrequenciesHz}
	for i := range line.Levels {
		if math.Abs(settings.FrequencyOf(i)-hz) < math.Abs(settings.FrequencyOf(bin)-hz) {
			bin = i
		}
	}
	if len(line.Levels) == 0 || slices.Contains(line.Levels, nil) || math.Abs(settings.FrequencyOf(bin)-hz) > 25e3 {
		t.Fatalf("%s has no level at %v Hz: %+v", line.Function, hz, line)
	}
	return *line.Levels[bin] + map[string]float64{"dBm": 107}[line.Unit], bin
}

// Whatever the protocol, a carrier comes out at its frequency and its level.
func TestEveryFunctionOfEveryInstrument(t *testing.T) {
	c := newCenter(t, "embedded")
	carrierHz, carrierDB := strongestCarrier()
	for _, in := range instruments(t) {
		t.Run(in.name, func(t *testing.T) {
			t.Parallel()
			sim := start(t, append([]string{"rfgate", "sim"}, append(in.sim, "--rate", "20")...)...)
			s := newStation(t, in.name, in.config(sim.line(), carrierHz))
			s.join(c)
			s.start()
			s.until("every task has run", func(status agent.Status) bool {
				for _, task := range status.Receivers[0].Tasks {
					if task.State == "refused" {
						t.Fatal(task.Name, task.Error)
					} else if task.Measurements == 0 || task.State != "waiting" {
						return false
					}
				}
				return true
			})
			s.drain()
			lines := c.frames(s.id)
			for _, function := range in.functions {
				line := lines[slices.IndexFunc(lines, func(l centertest.Line) bool { return l.Function == string(function) })]
				level, bin := levelAt(t, line, carrierHz)
				if math.Abs(level-carrierDB) > 8 || line.Device == "" {
					t.Errorf("%s: %q measured %v dBµV, not about %v", function, line.Device, level, carrierDB)
				}
				bearing := line.Readings["azimuth"]
				if len(line.Bearings) > 0 {
					bearing = line.Bearings[bin]
				}
				if function.FindsDirection() != (bearing != nil && *bearing >= 0 && *bearing <= 360) {
					t.Errorf("%s: bearing %v", function, bearing)
				}
			}
			if len(in.functions) > 1 && len(c.frames(s.id, "--type", "audio")[0].Audio) == 0 {
				t.Error("no audio")
			}
		})
	}
}

func TestEveryRMTPDataTypeIsStored(t *testing.T) {
	sim := start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "20", "--position", "30.5,104.25")
	c, s := route{}.install(t, fmt.Sprintf(`
[[receiver]]
name = "rx1"
address = %q
[[task]]
name = "listen"
function = "FIXFQ"
frequency = "97.1 MHz"
audio = true
[[task]]
name = "air"
function = "WB_FQ"
start = "118 MHz"
stop = "120 MHz"
channels = [{name = "塔台", frequency = "118.1 MHz", audio = true}]
`, sim.line()))
	s.start()
	testkit.Eventually(t, "every type has come", func() bool {
		var types []int
		for _, line := range c.frames(s.id, "--type", "0,2,3,4,6,7,8") {
			types = append(types, line.DataType)
		}
		return len(slices.Compact(slices.Sorted(slices.Values(types)))) == 7
	})
}

func TestFromAnAddressToARunningStation(t *testing.T) {
	dir := t.TempDir()
	config, trace := filepath.Join(dir, "station.toml"), filepath.Join(dir, "trace.txt")
	run(t, "rfgate", "init", "--station", `north "1"`, "--config", config)
	wantFailure(t, "exists", "rfgate", "init", "--config", config)
	template, err := os.ReadFile(config)
	testkit.Must(t, err)
	wantOutput := func(output string, words ...string) {
		t.Helper()
		for _, word := range words {
			if !strings.Contains(output, word) {
				t.Errorf("no %q in:\n%s", word, output)
			}
		}
	}
	wantOutput(run(t, "rfgate", "check", "--config", config), `station north "1"`, "nothing is measured")

	var uncommented []string
	for line := range strings.Lines(string(template)) {
		if strings.HasPrefix(line, "# [") || strings.Contains(line[:min(len(line), 16)], " = ") {
			uncommented = append(uncommented, strings.TrimPrefix(line, "# "))
		}
	}
	testkit.Must(t, os.WriteFile(config, []byte(strings.Join(uncommented, "")), 0o600))
	wantOutput(run(t, "rfgate", "check", "--config", config), "tasks: 2")

	carrierHz, _ := strongestCarrier()
	for _, flags := range [][]string{{"scpi", "--listen=127.0.0.1:0"}, {"scpi", "--pty"}, {"eb200", "--listen=127.0.0.1:0"}, {"tinysa"}, {"rmtp", "--listen=127.0.0.1:0"}} {
		address := start(t, append([]string{"rfgate", "sim"}, append(flags, "--rate", "50")...)...).line()
		_, bare, _ := strings.Cut(address, "://")
		output := run(t, "rfgate", "probe", bare, "--start", fmt.Sprint(carrierHz-300e3), "--stop", fmt.Sprint(carrierHz+300e3), "--step", "50k")
		wantOutput(output, "Found ", "█", "the highest is", address)
		_, lines, _ := strings.Cut(output, "For station.toml:\n")
		testkit.Must(t, os.WriteFile(config, append(slices.Clone(template), lines...), 0o600))
		wantOutput(run(t, "rfgate", "check", "--config", config), "tasks: 1")
	}

	address := start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--user", "op", "--password", "s3cret!", "--position", "30.5,104.25").line()
	wantFailure(t, "login", "rfgate", "probe", address, "--user", "op", "--password", "wrong")
	output := run(t, "rfgate", "probe", address, "--user", "op", "--password", "s3cret!", "--trace", trace)
	conversation, err := os.ReadFile(trace)
	testkit.Must(t, err)
	if wantOutput(string(conversation), "RMTP:VERIF", "RMTP:PARAM"); strings.Contains(string(conversation)+output, "s3cret") {
		t.Error("the password was written")
	}
	for query, answer := range map[string]string{"gpsla": `"latitude":30.5`, "QSTAT": `"51010001"`, "DTIME": `"receiver`, "FTIME": `"monitoring`} {
		wantOutput(run(t, "rfgate", "query", query, address, "--station", "51010001", "--user", "op", "--password", "s3cret!"), answer)
	}
	wantFailure(t, "scpi://127.0.0.1:5025", "rfgate", "probe", "TCPIP0::127.0.0.1::INSTR")
	wantOutput(run(t, "rfgate", "ports"), "\n")
}

func TestATechniciansProfileNeedsNoRebuild(t *testing.T) {
	sim := start(t, "rfgate", "sim", "scpi", "--listen=127.0.0.1:0", "--model", "generic", "--rate", "20")
	s := newStation(t, "s1", strings.Replace(fmTask(sim.line()), "[[task]]", "model = 'ours'\n[[task]]", 1))
	wantFailure(t, `no model "ours"`, "rfgate", "check", "--config", s.config)
	testkit.Must(t, os.Mkdir(filepath.Join(s.dir, "profiles"), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(s.dir, "profiles", "ours.toml"), []byte("version = 1\nname = 'ours'\nbased_on = 'generic'\n"), 0o600))
	s.start()
	s.until("it measures", func(status agent.Status) bool { return status.Accepted > 2 })
}

func TestPauseReleasesTheReceiverAndLeavesAGap(t *testing.T) {
	address := start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--rate", "20").line()
	c, s := route{}.install(t, fmTask(address))
	s.start()
	s.until("it measures", func(status agent.Status) bool { return status.Delivered > 5 })
	wantFailure(t, "held by center", "rfgate", "probe", address)
	wantFailure(t, `it has ["rx1"]`, "rfgate", "pause", "rx2", "--config", s.config)
	run(t, "rfgate", "pause", "rx1", "--for", "2h", "--config", s.config)
	run(t, "rfgate", "probe", address)
	run(t, "rfgate", "pause", "rx1", "--for", "1s", "--config", s.config)
	var gaps []centertest.Line
	testkit.Eventually(t, "the gap is reported", func() bool { gaps = c.frames(s.id, "--type", "gap"); return len(gaps) > 0 })
	gap := gaps[0].Gap
	testkit.Eventually(t, "it resumes by itself", func() bool { return len(c.frames(s.id, "--from", gap.To.Format(time.RFC3339Nano))) > 0 })
	during := c.frames(s.id, "--from", gap.From.Add(50*time.Millisecond).Format(time.RFC3339Nano), "--to", gap.To.Format(time.RFC3339Nano))
	if gap.Reason != "paused" || gap.To.Sub(gap.From) < time.Second || len(during) > 1 {
		t.Errorf("%+v holds %d frames", gap, len(during))
	}
}
