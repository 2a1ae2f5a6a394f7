package eb200

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// highestHz is above any of these receivers, even with a microwave converter.
	highestHz = 1e12
	// maxIntegration is the longest measuring time that the receivers offer.
	maxIntegration = 900 * time.Second
	// maxDB bounds attenuation and squelch, far outside what any model takes.
	maxDB = 200
	// maxSidebandHz is the widest IF bandwidth that goes with LSB, USB and CW.
	maxSidebandHz = 9e3
)

// keys are, for each function, those of station.toml that it needs and those that it can also honour.
var keys = map[frame.Function]struct{ needed, optional string }{
	frame.FixedFrequency:    {"frequency", "ifbw detector demodulation attenuation squelch integration audio"},
	frame.IFSpectrum:        {"frequency", "span step ifbw detector demodulation attenuation squelch integration audio"},
	frame.FrequencyScan:     {"start stop step", "ifbw detector demodulation attenuation integration"},
	frame.MemoryScan:        {"frequencies", "ifbw detector demodulation attenuation integration"},
	frame.WidebandSpectrum:  {"start stop", "step rbw attenuation integration"},
	frame.FixedDirection:    {"frequency", "dfbw ifbw demodulation attenuation squelch integration df_mode audio"},
	frame.IFDirection:       {"frequency", "span dfbw ifbw demodulation attenuation squelch integration df_mode audio"},
	frame.WidebandDirection: {"start stop", "step dfbw attenuation squelch integration df_mode"},
}

// The task's words, and the receiver's.
var (
	detectors         = map[string]string{"peak": "POS", "average": "PAV", "sample": "FAST", "rms": "RMS"}
	panoramaDetectors = map[string]string{"peak": "MAX", "average": "SCAL", "sample": "OFF"}
	dfModes           = map[string]string{"normal": "NORM", "continuous": "CONT", "gate": "GATE"}
	demodulations     = map[string]string{"FM": "FM", "AM": "AM", "PM": "PM", "LSB": "LSB", "USB": "USB", "CW": "CW"}
)

func isSideband(demodulation string) bool {
	return demodulation == "LSB" || demodulation == "USB" || demodulation == "CW"
}

func isDF(f frame.Function) bool {
	return f == frame.FixedDirection || f == frame.IFDirection || f == frame.WidebandDirection
}

func detectorsOf(f frame.Function) map[string]string {
	if f == frame.IFSpectrum {
		return panoramaDetectors
	}
	return detectors
}

func hertzKeys(t drivers.Task) map[string]float64 {
	return map[string]float64{
		"frequency": t.FrequencyHz, "span": t.SpanHz, "start": t.StartHz, "stop": t.StopHz, "step": t.StepHz,
		"ifbw": t.IFBWHz, "rbw": t.RBWHz, "dfbw": t.DFBWHz,
	}
}

func (r *receiver) Check(task drivers.Task) error {
	if err := cmp.Or(checkKeys(task), checkNumbers(task), checkWords(task)); err != nil || r.named == nil {
		return err
	}
	return r.named.checkTask(task)
}

func checkKeys(t drivers.Task) error {
	rule, known := keys[t.Function]
	if !known {
		return fmt.Errorf("%q is not a function; use one of %v", t.Function, frame.Functions)
	}
	given := map[string]bool{
		"frequencies": len(t.FrequenciesHz) > 0, "detector": t.Detector != "", "polarization": t.Polarization != "",
		"demodulation": t.Demodulation != "", "attenuation": t.AttenuationDB != nil, "squelch": t.SquelchDB != nil,
		"integration": t.Integration != 0, "df_mode": t.DFMode != "", "audio": t.Audio, "modulation": t.Modulation, "channels": len(t.Channels) > 0,
	}
	for key, hz := range hertzKeys(t) {
		given[key] = hz != 0
	}
	for key := range strings.FieldsSeq(rule.needed) {
		if !given[key] {
			return fmt.Errorf("%s needs %s; add it to the task", t.Function, key)
		}
	}
	taken := strings.Fields(rule.needed + " " + rule.optional)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(taken, key) {
			return fmt.Errorf("this receiver cannot honour %s in %s; remove it (%s takes %s)", key, t.Function, t.Function, strings.Join(taken, ", "))
		}
	}
	return nil
}

func isFrequency(hz float64) bool { return hz >= 1 && hz <= highestHz }

func checkNumbers(t drivers.Task) error {
	hertz := hertzKeys(t)
	for _, key := range slices.Sorted(maps.Keys(hertz)) {
		if hz := hertz[key]; hz != 0 && !isFrequency(hz) {
			return fmt.Errorf("%s cannot be %g Hz; give it with its unit, like \"25 kHz\"", key, hz)
		}
	}
	sorted := slices.Sorted(slices.Values(t.FrequenciesHz))
	for i, hz := range sorted {
		if !isFrequency(hz) || i > 0 && math.Round(hz) == math.Round(sorted[i-1]) {
			return fmt.Errorf("frequencies cannot hold %g Hz; list each frequency once, with its unit", hz)
		}
	}
	step := cmp.Or(t.StepHz, t.RBWHz, t.DFBWHz)
	switch ranged := t.StopHz != 0; {
	case ranged && t.StartHz >= t.StopHz:
		return fmt.Errorf("start is %s Hz and stop is %s Hz; give a start below the stop", decimal(t.StartHz), decimal(t.StopHz))
	case ranged && step > t.StopHz-t.StartHz:
		return fmt.Errorf("a step of %s Hz does not fit between start and stop; give a smaller one", decimal(step))
	case ranged && step > 0 && gridPoints(t.StartHz, t.StopHz, step) > levels.MaxPoints:
		return fmt.Errorf("the sweep has more than %d points; widen the step or split the task", levels.MaxPoints)
	case t.RBWHz != 0 && t.RBWHz != step:
		return errors.New("a panorama scan's rbw is its step; remove rbw")
	case t.DFBWHz != 0 && t.DFBWHz != step:
		return errors.New("a DF panorama's dfbw is its step; remove dfbw")
	case t.Integration < 0 || t.Integration > maxIntegration:
		return fmt.Errorf("integration cannot be %s; give at most %s", t.Integration, maxIntegration)
	case t.AttenuationDB != nil && !(*t.AttenuationDB >= 0 && *t.AttenuationDB <= maxDB):
		return fmt.Errorf("attenuation cannot be %g dB; give 0 or what the receiver offers", *t.AttenuationDB)
	case t.SquelchDB != nil && !(math.Abs(*t.SquelchDB) <= maxDB):
		return fmt.Errorf("squelch cannot be %g dBuV; give a level that the receiver can measure", *t.SquelchDB)
	case isSideband(t.Demodulation) && t.IFBWHz > maxSidebandHz:
		return fmt.Errorf("demodulation %s needs a narrow ifbw; give at most 9 kHz", t.Demodulation)
	}
	return nil
}

func checkWords(t drivers.Task) error {
	check := func(key, word string, words map[string]string) error {
		if word != "" && words[word] == "" {
			return fmt.Errorf("this receiver has no %s %q in %s; use one of %v", key, word, t.Function, slices.Sorted(maps.Keys(words)))
		}
		return nil
	}
	return cmp.Or(check("detector", t.Detector, detectorsOf(t.Function)), check("demodulation", t.Demodulation, demodulations), check("df_mode", t.DFMode, dfModes))
}

// checkTask says what a model cannot do, whatever its options.
func (m *model) checkTask(t drivers.Task) error {
	switch {
	case m.needs(t.Function) == absent:
		return fmt.Errorf("model %s cannot do %s; choose another function or receiver", m.Name, t.Function)
	case len(t.FrequenciesHz) > m.Memories:
		return fmt.Errorf("model %s has %d memories for %d frequencies; split the task", m.Name, m.Memories, len(t.FrequenciesHz))
	case t.AttenuationDB != nil && m.AttenuatorDB != 0 && *t.AttenuationDB != 0 && *t.AttenuationDB != m.AttenuatorDB:
		return fmt.Errorf("model %s has one attenuator; give an attenuation of 0 or %g dB", m.Name, m.AttenuatorDB)
	case t.Function == frame.WidebandDirection && m.dfSpan(t.StopHz-t.StartHz) == 0:
		return fmt.Errorf("model %s takes bearings over at most %s Hz at once; bring start and stop closer, or split the task", m.Name, decimal(slices.Max(m.DFSpansHz)))
	case t.Function == frame.WidebandSpectrum && m.Scan == digiScan && t.RBWHz != 0:
		return fmt.Errorf("model %s scans with a bandwidth of twice the step; remove rbw, and give step", m.Name)
	}
	return nil
}
