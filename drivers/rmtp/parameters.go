package rmtp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame/levels"
)

const (
	// maxHz is the top of the radio spectrum.
	maxHz = 3e12
	// hzTolerance forgives the rounding in a product such as 88.0125 * 1e6.
	hzTolerance = 1e-3
	// maxDB is beyond any attenuator or signal.
	maxDB = 200
	// maxListed is as many frequencies as fit the one frame that describes an MSCAN.
	maxListed = (maxPayloadBytes - listDescriptionBytes) / 8
)

// word pairs rfgate's name for a choice with RMTP's.
type word struct{ ours, theirs string }

// Where one of ours has several spellings, the first is sent.
var (
	detectors     = []word{{"peak", "peak"}, {"average", "avg"}, {"rms", "rms"}, {"sample", "fast"}, {"quasi-peak", "qbk"}, {"peak", "peek"}}
	polarizations = []word{{"horizontal", "horizontal"}, {"vertical", "vertical"}, {"circular", "circle"}}
	dfModes       = []word{{"normal", "normal"}, {"continuous", "continue"}, {"gate", "gate"}}
	demodulations = []word{{"FM", "FM"}, {"AM", "AM"}, {"PM", "PM"}, {"LSB", "LSB"}, {"USB", "USB"}, {"SSB", "SSB"}, {"CW", "CW"}}
)

type frequencyUnit struct {
	name string
	hz   float64
}

var (
	kilohertz = frequencyUnit{"kHz", 1e3}
	megahertz = frequencyUnit{"MHz", 1e6}
)

// pair is one parameter in RMTP's words.
type pair struct{ key, value string }

func joinPairs(pairs []pair) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = p.key + "=" + p.value
	}
	return strings.Join(texts, ",")
}

// parameters turns a task into pairs and keeps the first mistake. Zero values are
// left out. A name is a key of station.toml, and a key is RMTP's.
type parameters struct {
	function
	// of names the function in errors.
	of    string
	pairs []pair
	err   error
}

func parametersOf(of string, f function, task drivers.Task) ([]pair, error) {
	p := parameters{function: f, of: of}
	// First, because some servers read these three only if a comma follows.
	p.add("polarization", p.choice("polarization", task.Polarization, polarizations))
	p.add("dfmode", p.choice("df_mode", task.DFMode, dfModes))
	p.add("integrationtime", p.milliseconds("integration", task.Integration))

	p.add("frequency", p.frequency("frequency", task.FrequencyHz, megahertz))
	p.add("frequency", p.list(task.FrequenciesHz))
	p.add("span", p.frequency("span", task.SpanHz, kilohertz))
	p.band(task)
	p.add("ifbw", forEach(task.FrequenciesHz, p.frequency("ifbw", task.IFBWHz, kilohertz)))
	p.add("rbw", p.frequency("rbw", task.RBWHz, kilohertz))
	p.add("dfbw", p.frequency("dfbw", task.DFBWHz, kilohertz))
	p.add("detector", p.choice("detector", task.Detector, detectors))
	p.add("demodmode", forEach(task.FrequenciesHz, p.choice("demodulation", task.Demodulation, demodulations)))
	p.add("rfattenuation", p.decibels("attenuation", task.AttenuationDB, 0, "dB"))
	p.add("squelchthreshold", p.decibels("squelch", task.SquelchDB, -maxDB, "dBuV"))
	if p.has("modulation", task.Modulation) {
		p.add("modulation", "yes")
	}
	p.has("audio", task.Audio)
	p.has("channels", len(task.Channels) > 0)
	return p.pairs, p.err
}

func (p *parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parameters) add(key, value string) {
	if value != "" {
		p.pairs = append(p.pairs, pair{key, value})
	}
}

var examples = map[string]string{
	"frequency": `"97.1 MHz"`, "frequencies": `["97.1 MHz", "101.7 MHz"]`, "start": `"88 MHz"`, "stop": `"108 MHz"`,
}

// has reports whether a name is given, and fails if it must be or must not be.
func (p *parameters) has(name string, given bool) bool {
	all := slices.Concat(p.needs, p.takes)
	switch {
	case !given && slices.Contains(p.needs, name):
		p.fail("%s needs %s; add it, like %s = %s", p.of, name, name, examples[name])
	case given && !slices.Contains(all, name):
		p.fail("RMTP's %s has no %s; %s (it takes %s)", p.of, name, cmp.Or(p.instead[name], "remove it"), strings.Join(all, ", "))
	}
	return given
}

func (p *parameters) choice(name, value string, words []word) string {
	if !p.has(name, value != "") {
		return ""
	}
	var choices []string
	for _, w := range words {
		if w.ours == value {
			return w.theirs
		}
		if !slices.Contains(choices, w.ours) {
			choices = append(choices, w.ours)
		}
	}
	p.fail("RMTP has no %s %q; use one of %s", name, value, strings.Join(choices, ", "))
	return ""
}

func (p *parameters) frequency(name string, hz float64, unit frequencyUnit) string {
	if !p.has(name, hz != 0) {
		return ""
	}
	return p.inUnit(name, hz, unit)
}

// inUnit writes hz in the one unit that RMTP gives the key, since some servers ignore the suffix.
func (p *parameters) inUnit(name string, hz float64, unit frequencyUnit) string {
	whole := math.Round(hz)
	switch {
	case !(whole >= 1 && whole <= maxHz):
		p.fail("%s is %g Hz; use 1 Hz to %g GHz", name, hz, maxHz/1e9)
	case math.Abs(hz-whole) > hzTolerance:
		p.fail("%s is %.3f Hz, and RMTP counts whole hertz; use %.0f Hz", name, hz, whole)
	}
	// With at most 13 digits, the shortest decimal of the quotient is the exact one.
	return strconv.FormatFloat(whole/unit.hz, 'f', -1, 64) + unit.name
}

func (p *parameters) band(task drivers.Task) {
	step := cmp.Or(task.StepHz, p.defaultStepHz)
	p.add("startfreq", p.frequency("start", task.StartHz, megahertz))
	p.add("stopfreq", p.frequency("stop", task.StopHz, megahertz))
	p.add("step", p.frequency("step", step, kilohertz))
	if task.StopHz < task.StartHz {
		p.fail("stop is below start; swap them")
	}
	if points := math.Floor((task.StopHz-task.StartHz)/step) + 1; step > 0 && points > levels.MaxPoints {
		p.fail("the sweep has %.0f points, and the limit is %d; widen the step, or split the task", points, levels.MaxPoints)
	}
}

func (p *parameters) list(frequencies []float64) string {
	if !p.has("frequencies", len(frequencies) > 0) {
		return ""
	}
	if len(frequencies) > maxListed {
		p.fail("frequencies has %d entries, and RMTP can describe %d; split the task", len(frequencies), maxListed)
		return ""
	}
	items, seen := make([]string, len(frequencies)), map[string]bool{}
	for i, hz := range frequencies {
		if items[i] = p.inUnit("one of frequencies", hz, megahertz); seen[items[i]] {
			p.fail("frequencies has %s twice; remove one", items[i])
		}
		seen[items[i]] = true
	}
	return strings.Join(items, ";")
}

// forEach gives a value once for each listed frequency, as MSCAN wants it.
func forEach(frequencies []float64, value string) string {
	if value == "" || len(frequencies) == 0 {
		return value
	}
	return strings.Repeat(value+";", len(frequencies)-1) + value
}

func (p *parameters) decibels(name string, db *float64, least float64, unit string) string {
	if !p.has(name, db != nil) {
		return ""
	}
	if !(*db >= least && *db <= maxDB) {
		p.fail("%s is %g %s; use %g to %d", name, *db, unit, least, maxDB)
	}
	return strconv.FormatFloat(*db, 'f', -1, 64) + unit
}

func (p *parameters) milliseconds(name string, d time.Duration) string {
	if !p.has(name, d != 0) {
		return ""
	}
	if d < 0 || d%time.Millisecond != 0 {
		p.fail("%s is %v, and RMTP counts whole milliseconds; use 1ms or a multiple", name, d)
	}
	return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
}
