package analyser

import (
	"fmt"
	"math"
	"slices"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// highestHz is above any analyser, even with an external mixer.
	highestHz = 2e12
	// maxAttenuationDB is above any analyser's input attenuator.
	maxAttenuationDB = 120
)

func (r *receiver) Check(task drivers.Task) error {
	if task.Function != frame.FrequencyScan {
		return fmt.Errorf("a swept analyser cannot do %q; use function FSCAN with start, stop and step, or a monitoring receiver", task.Function)
	}
	if err := checkKeys(task); err != nil {
		return err
	}
	switch db := task.AttenuationDB; {
	case !(task.StartHz >= 0 && task.StartHz < task.StopHz && task.StopHz <= highestHz):
		return fmt.Errorf("start is %s Hz and stop is %s Hz; give a start below the stop, and a stop of at most %g GHz", decimal(task.StartHz), decimal(task.StopHz), highestHz/1e9)
	case !(task.StepHz >= 0 && task.StepHz <= task.StopHz-task.StartHz):
		return fmt.Errorf("a step of %s Hz does not fit between start and stop; give a smaller one", decimal(task.StepHz))
	case gridPoints(task) > levels.MaxPoints:
		return fmt.Errorf("the sweep has %.0f points, and the limit is %d; widen the step or split the task", gridPoints(task), levels.MaxPoints)
	case !(task.RBWHz >= 0 && task.RBWHz <= highestHz):
		return fmt.Errorf("rbw cannot be %s Hz; give a bandwidth, or remove it", decimal(task.RBWHz))
	case task.Detector != "" && !slices.Contains(detectorNames, task.Detector):
		return fmt.Errorf("%q is not a detector; use one of %v", task.Detector, detectorNames)
	case db != nil && !(*db >= 0 && *db <= maxAttenuationDB):
		return fmt.Errorf("attenuation cannot be %s dB; give 0 to %d dB, or remove it", decimal(*db), maxAttenuationDB)
	case r.named != nil:
		return r.named.suits(task)
	}
	return nil
}

// checkKeys refuses what no swept analyser can honour.
func checkKeys(task drivers.Task) error {
	const useRange, useReceiver = "give start and stop instead", "remove it, or use a monitoring receiver"
	for _, key := range []struct {
		given        bool
		name, remedy string
	}{
		{task.FrequencyHz != 0, "frequency", useRange},
		{task.SpanHz != 0, "span", useRange},
		{len(task.FrequenciesHz) > 0, "frequencies", useRange},
		{task.IFBWHz != 0, "ifbw", "give rbw instead"},
		{task.DFBWHz != 0, "dfbw", useReceiver},
		{task.Polarization != "", "polarization", "remove it, and note it in the antenna's name"},
		{task.Demodulation != "", "demodulation", useReceiver},
		{task.SquelchDB != nil, "squelch", useReceiver},
		{task.Integration != 0, "integration", "remove it; a narrower rbw gives each point more time"},
		{task.DFMode != "", "df_mode", useReceiver},
		{task.Audio, "audio", useReceiver},
		{task.Modulation, "modulation", useReceiver},
		{len(task.Channels) > 0, "channels", useReceiver},
	} {
		if key.given {
			return fmt.Errorf("a swept analyser takes no %s; %s", key.name, key.remedy)
		}
	}
	return nil
}

// suits says why this model cannot run a task that others can.
func (p *Profile) suits(task drivers.Task) error {
	switch {
	case task.Detector != "" && (p.Headers.Detector == "" || p.Detectors[task.Detector] == ""):
		return fmt.Errorf("this analyser has no %s detector under the profile %s; choose another detector, or remove it", task.Detector, p.Name)
	case task.AttenuationDB != nil && p.Headers.Attenuation == "":
		return fmt.Errorf("the profile %s cannot set this analyser's attenuation; remove attenuation, and set it on the instrument", p.Name)
	}
	return nil
}

// gridPoints counts the task's points, or gives 0 if it leaves the step to the instrument.
func gridPoints(task drivers.Task) float64 {
	if task.StepHz == 0 {
		return 0
	}
	const rounding = 1e-6 // keeps a stop that lies on the grid
	return math.Floor((task.StopHz-task.StartHz)/task.StepHz+rounding) + 1
}
