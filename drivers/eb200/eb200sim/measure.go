package eb200sim

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"rfgate/internal/frame"
)

// What the simulated receiver finds, beside its source's levels.
const (
	OffsetHz        = -120
	AntennaFactorDB = 12
	QualityPercent  = 87.5
	ToneHz          = 1000
	ToneAmplitude   = 8000
)

const (
	noValue          = 32766
	endMarker        = 2000
	panoramaPoints   = 801
	maxPanoramaItems = 8001
	defaultItems     = 800
	maxAudioFrames   = 1000
)

// Bearing gives the direction, in degrees, from which a frequency comes.
func Bearing(hz float64) float64 { return float64(int64(math.Round(hz/1e3))%3600) / 10 }

func low(hz float64) uint32  { return uint32(uint64(math.Round(hz))) }
func high(hz float64) uint32 { return uint32(uint64(math.Round(hz)) >> 32) }

// levels gives tenths of a dBµV, or nil once the source has ended. A recording of another length is cut or repeated.
func (s *Server) levels(startHz, stepHz float64, points int, now time.Time) []int16 {
	taken := make([]int16, s.source.Points(points))
	if !s.source.Sweep(taken, frame.Segment{StartHz: startHz, StepHz: stepHz, Points: len(taken)}, now) {
		return nil
	}
	tenths := make([]int16, points)
	for i := range tenths {
		if tenths[i] = noValue; taken[i%len(taken)] != math.MinInt16 {
			tenths[i] = min(endMarker-1, int16(math.Round(float64(taken[i%len(taken)])/10)))
		}
	}
	return tenths
}

// listened reports whether anyone wants a tag, so that a recording is not played to nobody.
func (s *Server) listened(tag string) bool {
	return slices.ContainsFunc(s.slots, func(t *slot) bool { return slices.Contains(t.tags, tag) && t.flags&bitHeader != 0 })
}

// measure takes one sweep or reading.
func (s *Server) measure(now time.Time) (packets []packet) {
	mode := s.value("FREQ:MODE")
	if mode == "CW" {
		for tag, take := range map[string]func(time.Time) []packet{"CW": s.reading, "IFP": s.panorama, "DFP": s.bearings, "AUD": s.audio} {
			if s.listened(tag) {
				packets = append(packets, take(now)...)
			}
		}
		return packets
	}
	tag := map[string]string{"SWE": "FSC", "MSC": "MSC", "PSC": "PSC", "DSC": "DSC"}[mode]
	if !s.scanning || !s.listened(tag) {
		return nil
	}
	s.cycles++
	s.scanning = s.value(mode+":COUN") == "INF" || float64(s.cycles) < s.number(mode+":COUN")
	if mode == "PSC" || mode == "DSC" {
		return s.widebandScan(tag, now)
	}
	return s.tunedScan(tag, now)
}

func (s *Server) reading(now time.Time) []packet {
	hz := s.number("FREQ")
	level := s.levels(hz, 0, 1, now)
	if level == nil {
		return nil
	}
	offset, strength := int32(9999999), int16(noValue)
	if slices.Contains(s.functions, "FREQ:OFFS") {
		offset = OffsetHz
	}
	if slices.Contains(s.functions, "FSTR") && level[0] != noValue {
		strength = level[0] + 10*AntennaFactorDB
	}
	return []packet{{
		tag: "CW", items: 1, headerBytes: [...]int{4, 8, 26, 26}[s.model.generation],
		header: map[int]any{0: low(hz), 4: high(hz), 8: now.UnixNano()},
		arrays: map[uint32]any{bitLevel: level, bitOffset: []int32{offset}, bitStrength: []int16{strength}},
	}}
}

func (s *Server) panoramaBit() uint32 {
	if s.model.generation == current {
		return bitPanorama
	}
	return bitLevel
}

// spanPoints counts the bins of a span whose step may be set by hand.
func (s *Server) spanPoints(step string) int {
	if s.value(step+":AUTO") == "0" {
		return min(max(2, int(s.number("FREQ:SPAN")/s.number(step))+1), maxPanoramaItems)
	}
	return min(max(2, s.source.Points(panoramaPoints)), maxPanoramaItems)
}

func (s *Server) panorama(now time.Time) []packet {
	hz, span, points := s.number("FREQ"), s.number("FREQ:SPAN"), s.spanPoints("CALC:IFP:STEP")
	levels := s.levels(hz-span/2, span/float64(points-1), points, now)
	if levels == nil {
		return nil
	}
	return []packet{{
		tag: "IFP", items: points, headerBytes: [...]int{16, 20, 60, 60}[s.model.generation],
		header: map[int]any{0: low(hz), 4: low(span), 16: high(hz), 32: now.UnixNano()},
		arrays: map[uint32]any{s.panoramaBit(): levels},
	}}
}

func (s *Server) bearings(now time.Time) []packet {
	if s.value("MEAS:APPL") != "DF" {
		return nil
	}
	hz, span, points := s.number("FREQ"), s.number("FREQ:SPAN"), s.spanPoints("BAND:DF:RES")
	step := span / float64(points-1)
	levels := s.levels(hz-span/2, step, points, now)
	if levels == nil {
		return nil
	}
	azimuths, qualities := make([]int16, points), make([]int16, points)
	for i, level := range levels {
		azimuths[i], qualities[i] = int16(math.Round(10*Bearing(hz-span/2+float64(i)*step))), 10*QualityPercent
		if s.value("MEAS:DF:MODE") != "CONT" && float64(level) < 10*s.number("MEAS:DF:THR") {
			azimuths[i], qualities[i] = noValue, noValue
		}
	}
	return []packet{{
		tag: "DFP", items: points, headerBytes: [...]int{rack: 114, current: 132}[s.model.generation],
		header: map[int]any{
			0: low(hz), 4: high(hz), 8: low(span), 20: low(step), 24: low(step), 32: int32(1), 56: now.UnixNano(),
			104: levels[points/2], 106: azimuths[points/2], 108: qualities[points/2],
		},
		arrays: map[uint32]any{bitDFLevel: levels, bitAzimuth: azimuths, bitQuality: qualities},
	}}
}

// audio plays a tone for the time since the last call. Only the 16-bit modes are simulated.
func (s *Server) audio(now time.Time) (packets []packet) {
	mode, hz := int(s.number("SYST:AUD:REM:MODE")), s.number("FREQ")
	if mode == 0 || mode > 12 || (mode-1)%4 > 1 {
		return nil
	}
	rate, channels := 32000>>((mode-1)/4), 2-(mode-1)%4
	frames := int(min(now.Sub(s.playedAt), s.interval()+time.Second/10).Seconds() * float64(rate))
	for s.playedAt = now; frames > 0; frames -= maxAudioFrames {
		var samples []int16
		for range min(frames, maxAudioFrames) {
			s.played = (s.played + 1) % rate
			sample := int16(math.Round(ToneAmplitude * math.Sin(2*math.Pi*ToneHz*float64(s.played)/float64(rate))))
			samples = append(samples, sample, sample)[:len(samples)+channels]
		}
		packets = append(packets, packet{
			tag: "AUD", items: len(samples) / channels, headerBytes: [...]int{0, 28, 42, 42}[s.model.generation],
			header: map[int]any{0: int16(mode), 2: int16(2 * channels), 4: low(hz), 8: low(s.number("BAND")), 22: high(hz), 32: now.UnixNano()},
			arrays: map[uint32]any{bitAudio: samples},
		})
	}
	return packets
}

func (s *Server) itemsPerPacket() int { return min(cmp.Or(s.PacketItems, defaultItems), 4000) }

func (s *Server) widebandScan(tag string, now time.Time) (packets []packet) {
	start, stop, step := s.scanRange()
	// A stop that is off the grid gets one bin beyond it.
	levels := s.levels(start, step, int(math.Ceil((stop-start)/step-1e-3))+1, now)
	if levels == nil {
		return nil
	}
	first := 0
	for part := range slices.Chunk(append(levels, endMarker), s.itemsPerPacket()) {
		header := map[int]any{0: low(start), 4: low(stop), 8: low(step)}
		if tag == "PSC" {
			header[12], header[16], header[24], header[40] = high(start), high(stop), now.UnixNano(), uint64(start+float64(first)*step)
		}
		packets = append(packets, packet{tag, len(part), header, s.model.scanHeaderBytes, map[uint32]any{s.panoramaBit(): part}})
		first += len(part)
	}
	return packets
}

func (s *Server) activeMemories() []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.memories)), func(number int) bool { return s.memories[number][9] != "1" })
}

func (s *Server) tunedScan(tag string, now time.Time) (packets []packet) {
	var levels, channels []int16
	var lows, highs []uint32
	visit := func(channel int, hz float64) {
		channels, lows, highs = append(channels, int16(channel)), append(lows, low(hz)), append(highs, high(hz))
	}
	if tag == "FSC" {
		start, stop, step := s.scanRange()
		levels = s.levels(start, step, int((stop-start)/step)+1, now)
		for i := range levels {
			visit(i, start+float64(i)*step)
		}
	} else {
		for _, number := range s.activeMemories() {
			m := s.memories[number]
			hz, _ := strconv.ParseFloat(m[0], 64) // it was checked when it was stored
			levels = append(levels, s.levels(hz, 0, 1, now)...)
			visit(number, hz)
			s.settings["DEM"].value, s.settings["BAND"].value = m[2], m[3]
		}
	}
	if len(levels) == 0 || len(levels) != len(lows) {
		return nil
	}
	// The receiver's frequency is wherever the scan has got to.
	at := s.cycles % len(lows)
	s.settings["FREQ"].value = strconv.FormatUint(uint64(highs[at])<<32|uint64(lows[at]), 10)
	levels = append(levels, endMarker)
	visit(0, 0)
	for i := 0; i < len(levels); i += s.itemsPerPacket() {
		end := min(len(levels), i+s.itemsPerPacket())
		packets = append(packets, packet{tag, end - i, map[int]any{0: int16(1001), 6: int16(1)}, 10, map[uint32]any{
			bitLevel: levels[i:end], bitChannel: channels[i:end], bitLow: lows[i:end], bitHigh: highs[i:end],
		}})
	}
	return packets
}
