package rmtpsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// highestHz is the top of the simulated receiver's range.
	highestHz = 110e9
	// ifPoints is the size of an IF spectrum, which includes both edges of its span.
	ifPoints = 401
	// maxIFPoints leaves room in one frame for what comes with an IF spectrum.
	maxIFPoints = MaxPacketPoints - 16
	// maxListed is as many frequencies as fit MSCAN's description.
	maxListed = (maxPayloadBytes - 3) / 8

	channelFunction = "WBCIF"
	narrowbandKeys  = "frequency ifbw detector demodmode squelchthreshold rfattenuation polarization"
)

var (
	// bandwidthsHz are the receiver's IF filters, and spansHz its IF spans. A request is rounded up to one.
	bandwidthsHz = []float64{150, 300, 600, 1500, 2400, 6e3, 9e3, 12e3, 15e3, 30e3, 50e3, 120e3, 150e3, 250e3, 300e3, 500e3, 1e6, 2e6, 5e6, 10e6, 20e6}
	spansHz      = []float64{1e3, 2e3, 5e3, 10e3, 20e3, 50e3, 100e3, 200e3, 500e3, 1e6, 2e6, 5e6, 10e6, 20e6, 40e6, 80e6}

	keysOf = map[string][]string{
		"FIXFQ":         strings.Fields(narrowbandKeys + " modulation"),
		"IF_FQ":         strings.Fields(narrowbandKeys + " span"),
		"FIXDF":         strings.Fields(narrowbandKeys + " integrationtime dfmode dfbw"),
		"IF_DF":         strings.Fields(narrowbandKeys + " span integrationtime dfmode dfbw"),
		"MSCAN":         strings.Fields("frequency ifbw demodmode polarization"),
		"FSCAN":         strings.Fields("startfreq stopfreq step ifbw detector polarization"),
		"WB_FQ":         strings.Fields("startfreq stopfreq rbw polarization"),
		"WB_DF":         strings.Fields("startfreq stopfreq rbw polarization integrationtime dfmode"),
		channelFunction: strings.Fields(narrowbandKeys + " span"),
	}
	defaults = map[string]string{"detector": "avg", "polarization": "vertical", "span": "200", "rbw": "25"}

	usualUnits = map[string]string{
		"frequency": "MHz", "startfreq": "MHz", "stopfreq": "MHz", "step": "kHz", "ifbw": "kHz", "span": "kHz", "rbw": "kHz", "dfbw": "kHz",
	}
	unitsHz    = map[string]float64{"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
	roundedTo  = map[string][]float64{"ifbw": bandwidthsHz, "span": spansHz}
	otherUnits = map[string]string{"squelchthreshold": "dBμV", "rfattenuation": "dB", "integrationtime": "ms"}
	choices    = map[string][]string{
		"detector":         {"peak", "avg", "fast", "rms", "qbk"},
		"polarization":     {"horizontal", "vertical", "circle"},
		"demodmode":        {"fm", "am", "pm", "lsb", "usb", "ssb", "cw"},
		"dfmode":           {"normal", "continue", "gate"},
		"modulation":       {"yes", "no"},
		"squelchthreshold": {"off"},
		"rfattenuation":    {"off"},
	}
	needComma = []string{"polarization", "dfmode", "integrationtime"}
)

// task is an accepted function or channel.
type task struct {
	function string
	// id and name are a channel's.
	id   byte
	name string
	// given is what the client asked, used what the receiver made of it, and hz the numbers of the frequencies among that.
	given, used map[string]string
	hz          map[string]float64
	frequencies []float64
	squelch     float64
	// axis is what is drawn from the source: a sweep, or the surroundings of a frequency.
	axis   frame.Segment
	values []int16
	// azimuth is that of a fixed frequency in the last measurement.
	azimuth float64
	// report is the text of the device parameters.
	report string
}

func (t *task) isWideband() bool { return strings.HasPrefix(t.function, "WB_") }

// newTask reads parameters on top of those given before.
func (s *Server) newTask(function string, before map[string]string, line, arguments string) (*task, error) {
	t := &task{function: function, given: map[string]string{}, used: map[string]string{}, hz: map[string]float64{}, squelch: math.Inf(-1)}
	maps.Copy(t.given, before)
	pairs := strings.Split(strings.ToLower(strings.ReplaceAll(arguments, " ", "")), ",")
	for i, pair := range pairs {
		switch key, value, _ := strings.Cut(pair, "="); {
		case pair == "", s.Quirks.NeedsComma && i == len(pairs)-1 && slices.Contains(needComma, key):
		case slices.Contains(keysOf[function], key):
			t.given[key] = value
		default:
			return nil, fmt.Errorf("%s is not a parameter of %s", pair, function)
		}
	}
	for _, key := range keysOf[function] {
		if err := s.use(t, key, cmp.Or(t.given[key], defaults[key])); err != nil {
			return nil, err
		}
	}
	if err := s.setAxis(t); err != nil {
		return nil, err
	}
	t.report = "DEVICE=" + cmp.Or(s.Device, "rfgate RMTP simulator") + ",ANTENNA=" + cmp.Or(s.Antenna, "simulated")
	for _, key := range keysOf[function] {
		// A list that would be cut short is left out.
		if value := t.used[key]; value != "" && len(value) < maxTextBytes/4 {
			t.report += "," + key + "=" + value
		}
	}
	if s.Quirks.EchoParameters {
		t.report = strings.ToUpper(line)
	}
	return t, nil
}

func (s *Server) use(t *task, key, value string) (err error) {
	items := []string{value}
	if t.function == "MSCAN" {
		items = strings.Split(value, ";")
	}
	for i, item := range items {
		switch {
		case item == "", slices.Contains(choices[key], item):
		case usualUnits[key] != "":
			if t.hz[key], err = s.parseHz(key, item); err != nil {
				return err
			}
			if items[i] = inUsualUnit(key, t.hz[key]); key == "frequency" {
				t.frequencies = append(t.frequencies, t.hz[key])
			}
		default:
			digits := strings.TrimRight(item, "dbμuvms")
			number, err := strconv.ParseFloat(digits, 64)
			if otherUnits[key] == "" || err != nil {
				return fmt.Errorf("%s cannot be %s", key, item)
			}
			if items[i] = digits + otherUnits[key]; key == "squelchthreshold" {
				t.squelch = number
			}
		}
	}
	t.used[key] = strings.Join(items, ";")
	return nil
}

func (s *Server) parseHz(key, text string) (float64, error) {
	digits := strings.TrimRight(text, "gmkhz")
	unit := text[len(digits):]
	if unit == "" || s.Quirks.IgnoreUnits {
		unit = strings.ToLower(usualUnits[key])
	}
	number, err := strconv.ParseFloat(digits, 64)
	hz := math.Round(number * unitsHz[unit])
	if err != nil || !(hz >= 1 && hz <= highestHz) {
		return 0, fmt.Errorf("%s=%s is not within 1 Hz to %g GHz", key, text, highestHz/1e9)
	}
	if steps := roundedTo[key]; steps != nil {
		if hz > slices.Max(steps) {
			return 0, fmt.Errorf("%s is wider than the receiver's widest", key)
		}
		hz = roundUp(hz, steps)
	}
	return hz, nil
}

func roundUp(hz float64, steps []float64) float64 {
	at, _ := slices.BinarySearch(steps, hz)
	return steps[min(at, len(steps)-1)]
}

func inUsualUnit(key string, hz float64) string {
	return strconv.FormatFloat(hz/unitsHz[strings.ToLower(usualUnits[key])], 'f', -1, 64) + usualUnits[key]
}

func (s *Server) setAxis(t *task) error {
	const usualIFBWHz = 120e3
	t.hz["ifbw"] = cmp.Or(t.hz["ifbw"], roundUp(cmp.Or(t.hz["step"], usualIFBWHz), bandwidthsHz))
	t.used["ifbw"] = cmp.Or(t.used["ifbw"], inUsualUnit("ifbw", t.hz["ifbw"]))
	if t.function == "FSCAN" || t.isWideband() {
		return s.setBand(t)
	}
	switch n := len(t.frequencies); {
	case n == 0 || n > maxListed:
		return fmt.Errorf("%s needs a frequency, and takes at most %d", t.function, maxListed)
	case len(slices.Compact(slices.Sorted(slices.Values(t.frequencies)))) < n:
		return errors.New("a frequency is listed twice")
	}
	t.axis = frame.Segment{StepHz: t.hz["ifbw"], Points: s.Source.Points(1)}
	if span := t.hz["span"]; span > 0 {
		if t.axis.Points = s.Source.Points(ifPoints); t.axis.Points > maxIFPoints {
			return errors.New("the source's sweeps do not fit the one frame of an IF spectrum")
		}
		t.axis.StepHz = span / float64(max(t.axis.Points-1, 1))
	}
	return nil
}

func (s *Server) setBand(t *task) error {
	start, stop, step := t.hz["startfreq"], t.hz["stopfreq"], cmp.Or(t.hz["step"], t.hz["rbw"])
	if start == 0 || step == 0 || stop < start {
		return errors.New("a band needs startfreq, a stopfreq that is not below it, and in FSCAN a step")
	}
	asked := math.Floor((stop-start)/step) + 1
	if asked > levels.MaxPoints {
		return fmt.Errorf("a sweep has at most %d points", levels.MaxPoints)
	}
	t.axis = frame.Segment{StartHz: start, StepHz: step, Points: s.Source.Points(int(asked))}
	t.used["stopfreq"] = inUsualUnit("stopfreq", t.axis.StopHz())
	return nil
}
