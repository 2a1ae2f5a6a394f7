package eb200sim

import (
	"maps"
	"slices"
)

// generation decides the commands, and the lengths of the stream's headers.
type generation int

const (
	miniport generation = iota // EB200, ESMB
	portable                   // PR100, EM100
	rack                       // EB500, DDF255
	current                    // EM200, PR200
)

type model struct {
	name, firmware, options string
	generation              generation
	highestHz               float64
	memories                int
	// scanHeaderBytes is the length of the wideband scan's optional header.
	scanHeaderBytes int
}

var models = map[string]model{
	"eb200":  {"EB200", "V02.80-4052.4654.00", "SU,0,DS,0,FS,0", miniport, 3e9, 1000, 22},
	"esmb":   {"ESMB", "V01.71-4056.6480.00", "SU,0,DS,0,0,0", miniport, 3e9, 1000, 20},
	"pr100":  {"PR100", "V04.10", "PS,0,RC,0,FS,GPS", portable, 7.5e9, 1024, 20},
	"em100":  {"EM100", "V04.10", "PS,0,RC,0,0,0", portable, 7.5e9, 1024, 32},
	"eb500":  {"EB500", "V04.50-4072.8710.00", "PS,IM,0,DF,FS,GPS", rack, 6e9, 10000, 52},
	"ddf255": {"DDF255", "V04.50", "PS,IM,0,DF,0,GPS", rack, 26.5e9, 10000, 52},
	"em200":  {"EM200", "V06.81", "PS,0,0,DF,FS,GPS", current, 8e9, 10000, 100},
	"pr200":  {"PR200", "V06.81", "PS,0,0,DF,FS,GPS", current, 8e9, 10000, 100},
}

// Models returns the names that Server.Model takes.
func Models() []string { return slices.Sorted(maps.Keys(models)) }

// setting is a value that can be set and asked for: one of words, or a number
// from low to high, which is rounded up to one of steps if there are any.
type setting struct {
	value     string
	words     []string
	low, high float64
	steps     []float64
}

func oneOf(words ...string) *setting { return &setting{value: words[0], words: words} }

func between(value string, low, high float64, words ...string) *setting {
	return &setting{value: value, low: low, high: high, words: words}
}

func stepped(value string, steps ...float64) *setting {
	return &setting{value: value, low: steps[0], high: steps[len(steps)-1], steps: steps}
}

// settings gives a receiver as it is switched on.
func (m model) settings(has func(option string) bool) map[string]*setting {
	frequency := func(value string) *setting { return between(value, 9e3, m.highestHz) }
	count := func() *setting { return between("1", 1, 1000, "INF") }
	s := map[string]*setting{
		"FREQ:MODE": oneOf("CW", "SWE", "MSC"), "FREQ": frequency("98500000"),
		"BAND":     stepped("120000", 150, 300, 600, 1500, 2400, 6e3, 9e3, 15e3, 30e3, 50e3, 120e3, 150e3),
		"DEM":      oneOf("FM", "AM", "PULS", "CW", "LSB", "USB", "IQ"),
		"DET":      oneOf("PAV", "POS", "FAST", "RMS"),
		"OUTP:SQU": oneOf("0", "1"), "OUTP:SQU:THR": between("10", -30, 110), "INP:ATT:AUTO": oneOf("1", "0"),
		"MEAS:TIME": between("DEF", 0.0005, 900, "DEF"), "MEAS:MODE": oneOf("CONT", "PER"), "SENS:FUNC:CONC": oneOf("0", "1"),
		"FREQ:STAR": frequency("20000000"), "FREQ:STOP": frequency("30000000"), "SWE:STEP": between("10000", 1, 1e9),
		"SWE:COUN": count(), "SWE:DWEL": between("0.5", 0, 60, "INF"), "SWE:HOLD:TIME": between("0", 0, 60), "SWE:DIR": oneOf("UP", "DOWN"),
		"MSC:COUN": count(), "MSC:DWEL": between("0.5", 0, 60, "INF"), "MSC:HOLD:TIME": between("0", 0, 60),
		"FREQ:SPAN":          stepped("1000000", 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6, 2e6, 5e6, 1e7, 2e7, 4e7),
		"CALC:IFP:AVER:TYPE": oneOf("OFF", "MIN", "MAX", "SCAL"), "SYST:AUD:REM:MODE": between("0", 0, 13),
	}
	scan, option := "PSC", "PS"
	if m.generation == miniport {
		scan, option = "DSC", "DS"
	} else {
		s["PSC:STEP"] = stepped("100000", 125, 250, 500, 625, 1250, 2500, 3125, 5000, 6250, 8333, 1e4, 12500, 2e4, 25e3, 5e4, 1e5, 2e5, 5e5, 1e6, 2e6)
	}
	if has(option) {
		s["FREQ:MODE"].words = append(s["FREQ:MODE"].words, scan)
		s["FREQ:"+scan+":STAR"], s["FREQ:"+scan+":STOP"], s[scan+":COUN"] = frequency("20000000"), frequency("30000000"), count()
	}
	if has("GPS") {
		s["SYST:GPS:DATA:AUTO"] = oneOf("0", "1")
	}
	if m.generation < rack {
		s["INP:ATT:STAT"] = oneOf("0", "1")
		return s
	}
	s["DEM"].words = append(s["DEM"].words, "PM")
	s["INP:ATT"], s["FREQ:DEM"], s["SYST:COMM:LAN:PING"] = between("0", 0, 40), frequency("98500000"), oneOf("1", "0")
	s["CALC:IFP:STEP"], s["CALC:IFP:STEP:AUTO"] = stepped("1250", 125, 250, 625, 1250, 2500, 5000, 12500, 25e3, 5e4), oneOf("1", "0")
	if has("DF") {
		s["MEAS:APPL"], s["MEAS:DF:MODE"] = oneOf("RX", "DF"), oneOf("CONT", "NORM", "GATE")
		s["MEAS:DF:THR"], s["MEAS:DF:TIME"] = between("0", -30, 130), between("0.5", 0.001, 10)
		s["BAND:DF:RES"], s["BAND:DF:RES:AUTO"] = stepped("12500", 1250, 2500, 5000, 12500, 25e3, 5e4, 1e5), oneOf("1", "0")
	}
	return s
}
