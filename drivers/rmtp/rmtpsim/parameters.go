package rmtpsim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// highestHz is the top of the simulated receiver's range.
const highestHz = 110e9

var (
	// bandwidthsHz are the receiver's IF filters. A request is rounded up to one.
	bandwidthsHz = []float64{150, 300, 600, 1500, 2400, 6e3, 9e3, 12e3, 15e3, 30e3, 50e3, 120e3, 150e3, 250e3, 300e3, 500e3, 1e6, 2e6, 5e6, 10e6, 20e6}

	usualUnits = map[string]string{"startfreq": "mhz", "stopfreq": "mhz", "step": "khz", "ifbw": "khz"}
	unitsHz    = map[string]float64{"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
	choices    = map[string][]string{
		"detector":     {"peak", "avg", "fast", "rms", "qbk"},
		"polarization": {"horizontal", "vertical", "circle"},
	}
)

// scan is an accepted FSCAN.
type scan struct {
	axis frame.Segment
	// report is the text of the device parameters.
	report string
}

func (s *Server) parseScan(arguments string) (scan, error) {
	hz, chosen, err := s.parseParameters(arguments)
	if err != nil {
		return scan{}, err
	}
	start, stop, step := hz["startfreq"], hz["stopfreq"], hz["step"]
	if start == 0 || step == 0 || stop < start {
		return scan{}, errors.New("FSCAN needs startfreq, a stopfreq that is not below it, and step")
	}
	asked := math.Floor((stop-start)/step) + 1
	if asked > levels.MaxPoints {
		return scan{}, fmt.Errorf("a scan has at most %d points", levels.MaxPoints)
	}
	filter, _ := slices.BinarySearch(bandwidthsHz, cmp.Or(hz["ifbw"], min(step, slices.Max(bandwidthsHz))))
	if filter == len(bandwidthsHz) {
		return scan{}, errors.New("ifbw is wider than the widest filter")
	}
	axis := frame.Segment{StartHz: start, StepHz: step, Points: s.Source.Points(int(asked))}
	decimal := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	return scan{axis: axis, report: fmt.Sprintf("DEVICE=%s,ANTENNA=%s,startfreq=%sMHz,stopfreq=%sMHz,step=%skHz,ifbw=%skHz,detector=%s,polarization=%s",
		cmp.Or(s.Device, "rfgate RMTP simulator"), cmp.Or(s.Antenna, "simulated"),
		decimal(start/1e6), decimal(axis.StopHz()/1e6), decimal(step/1e3), decimal(bandwidthsHz[filter]/1e3),
		cmp.Or(chosen["detector"], "avg"), cmp.Or(chosen["polarization"], "vertical"))}, nil
}

func (s *Server) parseParameters(arguments string) (hz map[string]float64, chosen map[string]string, err error) {
	hz, chosen = map[string]float64{}, map[string]string{}
	pairs := strings.Split(strings.ToLower(strings.ReplaceAll(arguments, " ", "")), ",")
	for i, pair := range pairs {
		switch key, value, _ := strings.Cut(pair, "="); {
		case pair == "", key == "polarization" && s.Quirks.NeedsComma && i == len(pairs)-1:
		case usualUnits[key] != "":
			digits := strings.TrimRight(value, "gmkhz")
			unit := value[len(digits):]
			if unit == "" || s.Quirks.IgnoreUnits {
				unit = usualUnits[key]
			}
			number, err := strconv.ParseFloat(digits, 64)
			if hz[key] = math.Round(number * unitsHz[unit]); err != nil || !(hz[key] >= 1 && hz[key] <= highestHz) {
				return nil, nil, fmt.Errorf("%s is not within 1 Hz to %g GHz", pair, highestHz/1e9)
			}
		case slices.Contains(choices[key], value):
			chosen[key] = value
		default:
			return nil, nil, fmt.Errorf("%s is not a parameter of FSCAN", pair)
		}
	}
	return hz, chosen, nil
}
