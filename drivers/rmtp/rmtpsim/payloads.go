package rmtpsim

import (
	"cmp"
	"math"
	"time"
)

// What the simulated receiver finds of any signal, beyond its level.
const (
	offsetKHz    = 0.25
	deviationKHz = 37.5
	quality      = 90
	// dfLossDB is by how much the direction finder's level is below the receiver's.
	dfLossDB = 2
	// invalid stands for the elevation and compass that a fixed station lacks.
	invalid = 999
)

// modulationCodes follow the demodulator.
var modulationCodes = map[string]uint16{"": 1, "fm": 1, "am": 10, "lsb": 11, "usb": 11, "ssb": 11}

// azimuthOf gives each whole megahertz its own direction.
func azimuthOf(hz float64) float64 { return math.Mod(math.Round(hz/1e6)*4, 360) }

func (s *Server) description(t *task) []byte {
	b, strength := []byte{1}, [2]string{"level", "dBμV"}
	if s.FieldStrength {
		b, strength = []byte{0}, [2]string{"fieldstrength", "dBμV/m"}
	}
	switch t.function {
	case "FIXFQ":
		items := [][2]string{strength, {"freqoffset", "kHz"}, {"freqdev", "kHz"}}
		b = wire.AppendUint16(appendHz(b, t.frequencies[0]), uint16(len(items)))
		for _, item := range items {
			b = appendPadded(appendFloats(appendPadded(b, item[0], 16), 0), s.encode(item[1]), 10)
		}
		return b
	case "FIXDF":
		return appendHz(b, t.frequencies[0])
	case "IF_FQ", "IF_DF":
		return appendHz(b, t.frequencies[0], t.hz["span"], t.hz["ifbw"])
	case channelFunction:
		name := s.encode(t.name)
		return append(append(appendHz(append(b, t.id), t.frequencies[0], t.hz["span"], t.hz["ifbw"]), byte(len(name))), name...)
	case "MSCAN":
		return appendHz(wire.AppendUint16(b, uint16(len(t.frequencies))), t.frequencies...)
	case "FSCAN":
		const segments = 1
		b = appendHz(wire.AppendUint16(b, segments), t.axis.StartHz, t.axis.StopHz(), t.axis.StepHz)
	default:
		b = appendHz(append(b, widebandID), t.axis.StartHz, t.axis.StepHz)
	}
	return wire.AppendUint32(b, uint32(t.axis.Points))
}

// draw takes a measurement from the source, and reports whether there was one.
// For MSCAN the values end with the level of each listed frequency.
func (s *Server) draw(t *task, at time.Time) bool {
	if t.values == nil {
		t.values = make([]int16, t.axis.Points+len(t.frequencies))
	}
	if s.Azimuth != nil {
		t.azimuth = s.Azimuth(at)
	} else if len(t.frequencies) > 0 {
		t.azimuth = azimuthOf(t.frequencies[0])
	}
	spectrum, axis := t.values[:t.axis.Points], t.axis
	for i, hz := range t.frequencies {
		axis.StartHz = hz - axis.StepHz*float64(axis.Points-1)/2
		if !s.Source.Sweep(spectrum, axis, at) {
			return false
		}
		t.values[axis.Points+i] = spectrum[axis.Points/2]
	}
	return len(t.frequencies) > 0 || s.Source.Sweep(spectrum, axis, at)
}

// centre is the level at the last frequency drawn.
func (t *task) centre() int16 { return t.values[len(t.values)-1] }

// packing says how many entries a measurement has, and how many go in a frame.
func (s *Server) packing(t *task) (entries, perFrame int) {
	entryBytes := 2
	switch t.function {
	case "FSCAN", "WB_FQ":
		entries = t.axis.Points
	case "WB_DF":
		entries, entryBytes = t.axis.Points, 6
	default:
		entries, entryBytes = len(t.frequencies), 6
	}
	const prefixBytes = 9
	most := (maxPayloadBytes - prefixBytes) / entryBytes
	if s.Quirks.WholeSweeps {
		return entries, most
	}
	return entries, min(most, cmp.Or(s.PacketPoints, defaultPacketPoints*2/entryBytes))
}

// appendData appends the payload that holds the entries from first up to end.
func (t *task) appendData(b []byte, first, end int) []byte {
	level, spectrum := float64(t.centre())/100, t.values[:t.axis.Points]
	switch t.function {
	case "FIXFQ":
		var modulation uint16
		if t.used["modulation"] == "yes" {
			modulation = cmp.Or(modulationCodes[t.used["demodmode"]], invalid)
		}
		return appendFloats(wire.AppendUint16(appendHz(b, t.frequencies[0]), modulation), level, offsetKHz, deviationKHz)
	case "FIXDF":
		return t.appendBearing(appendFloats(b, level))
	case "IF_DF":
		return t.appendBearing(appendLevels(t.appendIFPrefix(b), spectrum))
	case channelFunction:
		b = append(b, t.id)
		fallthrough
	case "IF_FQ":
		return appendLevels(appendHz(t.appendIFPrefix(b), t.frequencies[0]), spectrum)
	case "MSCAN":
		b = wire.AppendUint32(b, uint32(end-first))
		for i := first; i < end; i++ {
			b = wire.AppendUint16(wire.AppendUint32(b, uint32(i)), uint16(t.values[len(spectrum)+i]))
		}
		return b
	case "WB_FQ", "WB_DF":
		b = append(b, widebandID)
	}
	b = wire.AppendUint32(wire.AppendUint32(b, uint32(end-first)), uint32(first))
	if t.function != "WB_DF" {
		return appendLevels(b, spectrum[first:end])
	}
	for i := first; i < end; i++ {
		azimuth := azimuthOf(t.axis.StartHz + float64(i)*t.axis.StepHz)
		b = wire.AppendUint16(wire.AppendUint16(wire.AppendUint16(b, uint16(spectrum[i])), uint16(azimuth*100)), quality*100)
	}
	return b
}

func (t *task) appendIFPrefix(b []byte) []byte {
	return wire.AppendUint32(wire.AppendUint16(b, uint16(t.centre())), uint32(t.axis.Points))
}

func (t *task) appendBearing(b []byte) []byte {
	return appendFloats(b, float64(t.centre())/100-dfLossDB, quality, t.azimuth, invalid, invalid)
}
