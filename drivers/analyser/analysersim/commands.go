package analysersim

import (
	"fmt"
	"math"
	"strconv"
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
	settingCount
)

var presets [settingCount]string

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

var commands = []command{
	{header: header("*OPC"), ask: constant("1"), set: func(*instrument, string) {}},
	{header: header("*WAI"), set: func(*instrument, string) {}},
	{header: header("*IDN"), ask: func(in *instrument, _ string) string { return in.identity }},
	{header: header("*CLS"), set: func(in *instrument, _ string) { in.errors = nil }},
	{header: header("*RST"), set: func(in *instrument, _ string) { in.preset() }},
	{header: header(":SYSTem:ERRor[:NEXT]"), ask: (*instrument).nextError},
	{header: header(":INITiate[:IMMediate]"), set: func(in *instrument, _ string) { in.startSweep() }},
	{header: header(":ABORt"), set: func(in *instrument, _ string) { in.sweeping = false }},
	{header: header(":TRACe[:DATA]"), ask: (*instrument).traceData},

	frequency("STARt", func(in *instrument) float64 { return in.startHz },
		func(in *instrument, hz float64) { in.startHz, in.stopHz = hz, max(hz, in.stopHz) }),
	frequency("STOP", func(in *instrument) float64 { return in.stopHz },
		func(in *instrument, hz float64) { in.startHz, in.stopHz = min(hz, in.startHz), hz }),
	frequency("CENTer", (*instrument).centreHz,
		func(in *instrument, hz float64) { in.centreOn(hz, in.stopHz-in.startHz) }),
	frequency("SPAN", func(in *instrument) float64 { return in.stopHz - in.startHz },
		func(in *instrument, hz float64) { in.centreOn(in.centreHz(), hz) }),

	{
		header: header("[:SENSe]:SWEep:POINts"), advanced: true,
		ask: func(in *instrument, _ string) string { return "+" + strconv.Itoa(in.sweepPoints) },
		set: func(in *instrument, argument string) {
			if points, ok := in.number(argument, float64(in.minPoints), float64(in.maxPoints)); ok {
				in.setPoints(int(points))
			}
		},
	},
	{header: header("[:SENSe]:SWEep:TIME"), ask: func(in *instrument, _ string) string { return scientific(in.sweepTime.Seconds()) }},
	{
		header: header("[:SENSe](:BANDwidth|:BWIDth)[:RESolution]"),
		ask:    func(in *instrument, _ string) string { return scientific(in.rbw()) },
		set: func(in *instrument, argument string) {
			if hz, ok := in.number(argument, narrowestRBWHz, widestRBWHz); ok {
				in.rbwHz, in.words[autoRBW] = hz, "0"
			}
		},
	},

	choice(":INITiate:CONTinuous", false, continuous, on, off),
	choice(":FORMat[:TRACe][:DATA]", false, format, "ASCii|ASCii,8", "REAL,32", "REAL,64"),
	choice(":FORMat:BORDer", true, byteOrder, "NORMal", "SWAPped"),
	choice(":UNIT:POWer", false, unit, "DBM", "DBUV", "DBMV"),
	choice("[:SENSe]:DETector[:FUNCtion|:TRACe[1]]", false, detector, "NORMal", "POSitive", "NEGative", "SAMPle", "AVERage", "RMS", "QPEak"),
	choice("[:SENSe](:BANDwidth|:BWIDth)[:RESolution]:AUTO", false, autoRBW, on, off),
	choice(":TRACe[1](:TYPE|:MODE)", false, traceType, "WRITe", "MAXHold"),
	choice("[:SENSe]:AVERage[:STATe]", false, averaging, off),
	choice("[:SENSe]:AVERage:TYPE", true, averageType, "LOG", "RMS", "SCALar"),
	choice("[:SENSe]:SWEep:TIME:AUTO", true, autoSweepTime, on),
	choice(":TRACe[1]:UPDate[:STATe]", true, traceUpdate, on, off),
	choice(":INSTrument[:SELect]", true, mode, "SA"),
}
