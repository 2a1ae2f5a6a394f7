package analysersim

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// setting names a part of the state that is a word.
type setting int

const (
	mode setting = iota
	continuous
	format
	byteOrder
	unit
	detector
	averageType
	averaging
	traceType
	traceUpdate
	autoRBW
	autoSweepTime
	autoDetector
	autoAttenuation
	sweepCount
	settingCount
)

const on, off = "1|ON", "0|OFF"

func scientific(number float64) string { return fmt.Sprintf("%+.12E", number) }

func constant(reply string) func(*instrument, string) string {
	return func(*instrument, string) string { return reply }
}

// frequency makes a command for one way to give the range.
func frequency(form string, get func(in *instrument) float64, set func(in *instrument, hz float64)) command {
	return command{
		header: header("[:SENSe]:FREQuency:" + form),
		ask:    func(in *instrument, _ string) string { return scientific(get(in)) },
		set: func(in *instrument, argument string) {
			if hz, ok := in.number(argument, in.lowestHz, in.highestHz); ok {
				set(in, math.Round(hz))
			}
		},
	}
}

// common commands are the same on every model.
var common = []command{
	{header: header("*WAI"), set: func(*instrument, string) {}},
	{header: header("*IDN"), ask: func(in *instrument, _ string) string { return in.identity }},
	{header: header("*CLS"), set: func(in *instrument, _ string) { in.errors, in.events = nil, 0 }},
	{header: header("*RST"), set: func(in *instrument, _ string) { in.preset() }},

	frequency("STARt", func(in *instrument) float64 { return in.startHz },
		func(in *instrument, hz float64) { in.startHz, in.stopHz = hz, max(hz, in.stopHz) }),
	frequency("STOP", func(in *instrument) float64 { return in.stopHz },
		func(in *instrument, hz float64) { in.startHz, in.stopHz = min(hz, in.startHz), hz }),
	frequency("CENTer", (*instrument).centreHz,
		func(in *instrument, hz float64) { in.centreOn(hz, in.stopHz-in.startHz) }),
	frequency("SPAN", func(in *instrument) float64 { return in.stopHz - in.startHz },
		func(in *instrument, hz float64) { in.centreOn(in.centreHz(), hz) }),
	{
		header: header("[:SENSe](:BANDwidth|:BWIDth)[:RESolution]"),
		ask:    func(in *instrument, _ string) string { return scientific(in.rbw()) },
		set: func(in *instrument, argument string) {
			if hz, ok := in.number(argument, narrowestRBWHz, widestRBWHz); ok {
				in.rbwHz, in.words[autoRBW] = hz, "0"
			}
		},
	},
	choice("[:SENSe](:BANDwidth|:BWIDth)[:RESolution]:AUTO", autoRBW, on, off),
	also(choice(":INITiate:CONTinuous", continuous, on, off), abort.set),
}

// ieee488 is what all but the Anritsu models have.
var ieee488 = []command{
	{header: header("*OPC"), ask: constant("1"), set: func(*instrument, string) {}},
	{header: header("*ESR"), ask: func(in *instrument, _ string) string {
		defer func() { in.events = 0 }()
		return strconv.Itoa(in.events)
	}},
	{header: header(":SYSTem:ERRor[:NEXT]"), ask: (*instrument).nextError},
	sweepTime("[:SENSe]:SWEep:TIME"),
	choice("[:SENSe]:SWEep:TIME:AUTO", autoSweepTime, on),
}

var (
	abort = command{header: header(":ABORt"), set: func(in *instrument, _ string) { in.sweeping = false }}

	sweepComplete = command{header: header(":STATus:OPERation"), ask: func(in *instrument, _ string) string {
		if in.sweeping {
			return "0"
		}
		return "256"
	}}
)

func trigger(form string) command {
	return command{header: header(form), set: func(in *instrument, _ string) { in.startSweep() }}
}

func local(form string) command {
	return command{header: header(form), set: func(in *instrument, _ string) { in.remote = false }}
}

func sweepTime(form string) command {
	return command{header: header(form), ask: func(in *instrument, _ string) string { return scientific(in.sweepTime.Seconds()) }}
}

func traceQuery(form, argumentForm string) command {
	wanted := header(argumentForm)
	return command{header: header(form), ask: func(in *instrument, argument string) string {
		if !wanted.MatchString(argument) {
			in.complain(-224, "Illegal parameter value")
			return ""
		}
		return in.traceData()
	}}
}

func points(form string) command {
	return command{
		header: header(form),
		ask:    func(in *instrument, _ string) string { return "+" + strconv.Itoa(in.sweepPoints) },
		set: func(in *instrument, argument string) {
			if points, ok := in.number(argument, float64(in.minPoints), float64(in.maxPoints)); ok {
				in.setPoints(int(points))
			}
		},
	}
}

func attenuation(form string) []command {
	return []command{choice(form+":AUTO", autoAttenuation, on, off), {
		header: header(form),
		ask: func(in *instrument, _ string) string {
			if in.words[autoAttenuation] == "1" {
				return scientific(autoAttenuationDB)
			}
			return scientific(in.attenuationDB)
		},
		set: func(in *instrument, argument string) {
			if db, ok := in.number(argument, 0, mostAttenuationDB); ok {
				in.attenuationDB, in.words[autoAttenuation] = math.Round(db/in.attenuationStepDB)*in.attenuationStepDB, "0"
			}
		},
	}}
}

// detectors makes the choice of detector, which ends the automatic one.
func detectors(form string, words ...string) command {
	c := also(choice(form, detector, words...), func(in *instrument, _ string) { in.words[autoDetector] = "0" })
	c.ask = func(in *instrument, _ string) string {
		if in.words[autoDetector] == "1" {
			return c.preset
		}
		return in.words[detector]
	}
	return c
}

// also gives a command a side effect.
func also(c command, effect func(*instrument, string)) command {
	set := c.set
	c.set = func(in *instrument, argument string) {
		set(in, argument)
		effect(in, argument)
	}
	return c
}

// quoted makes a choice take and give a string, and no bare word.
func quoted(c command) command {
	bare := c
	c.ask = func(in *instrument, _ string) string { return strconv.Quote(bare.ask(in, "")) }
	c.set = func(in *instrument, argument string) {
		if !strings.ContainsAny(argument, `"'`) {
			argument = ""
		}
		bare.set(in, argument)
	}
	return c
}
