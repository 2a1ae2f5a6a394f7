package eb200

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers/scpi"
)

const (
	setApplication = "MEAS:APPL"
	setMode        = "FREQ:MODE"
	setFrequency   = "FREQ"
	setDemodHz     = "FREQ:DEM"
	setBandwidth   = "BAND"
	setDemod       = "DEM"
	setDetector    = "DET"
	setAttenuation = "INP:ATT"
	setAttenuator  = "INP:ATT:STAT"
	setSquelch     = "OUTP:SQU"
	setThreshold   = "OUTP:SQU:THR"
	setTime        = "MEAS:TIME"
	setConcurrent  = "SENS:FUNC:CONC"
	setFunctions   = "SENS:FUNC"
	setSpan        = "FREQ:SPAN"
	setPanStep     = "CALC:IFP:STEP"
	setPanAverage  = "CALC:IFP:AVER:TYPE"
	setDFMode      = "MEAS:DF:MODE"
	setDFThreshold = "MEAS:DF:THR"
	setDFTime      = "MEAS:DF:TIME"
	setDFBandwidth = "BAND:DF:RES"
	setAudio       = "SYST:AUD:REM:MODE"
	setGPS         = "SYST:GPS:DATA:AUTO"
	setPing        = "SYST:COMM:LAN:PING"
	auto           = ":AUTO"
)

// headers are all the settings that the driver may change, in the order in which it changes them.
var headers = []string{
	setApplication, setMode, setFrequency, setDemodHz, setBandwidth, setDemod, setDetector,
	setAttenuation, setAttenuator, setAttenuation + auto, setSquelch, setThreshold,
	setTime, "MEAS:MODE", setConcurrent, setFunctions, setSpan, setPanStep, setPanStep + auto, setPanAverage,
	"FREQ:STAR", "FREQ:STOP", "SWE:STEP", "SWE:COUN", "SWE:DWEL", "SWE:HOLD:TIME", "SWE:DIR",
	"MSC:COUN", "MSC:DWEL", "MSC:HOLD:TIME", "MSC:DIR",
	"FREQ:PSC:STAR", "FREQ:PSC:STOP", "PSC:STEP", "PSC:COUN", "FREQ:DSC:STAR", "FREQ:DSC:STOP", "DSC:COUN",
	setDFMode, setDFThreshold, setDFTime, setDFBandwidth, setDFBandwidth + auto, setAudio, setGPS, setPing,
}

const (
	// queriesPerLine keeps a line under 256 bytes, for the input buffers of old models.
	queriesPerLine = 10
	// maxTuningPasses is one more than the longest chain of settings that wait for each other: mode, application, span, DF bandwidth.
	maxTuningPasses = 5
)

// state holds settings by their header, in the receiver's words.
type state map[string]string

// number is NaN for a setting that is absent or a word.
func (s state) number(header string) float64 {
	if number, err := scpi.ParseNumber(s[header]); err == nil {
		return number
	}
	return math.NaN()
}

func (s state) is(header, value string) bool { return same(s[header], value) }

// steady leaves out what the receiver changes by itself.
func (s state) steady() state {
	steady := maps.Clone(s)
	moving := func(headers ...string) {
		for _, header := range headers {
			delete(steady, header)
		}
	}
	if !s.is(setMode, "CW") {
		moving(setFrequency, setDemodHz)
	}
	if s.is(setMode, "MSC") {
		moving(setBandwidth, setDemod, setAttenuation, setAttenuator, setAttenuation+auto, setSquelch, setThreshold)
	}
	for _, header := range []string{setAttenuation, setPanStep, setDFBandwidth} {
		if s.is(header+auto, "1") {
			moving(header)
		}
	}
	if s.is(setAttenuation+auto, "1") {
		moving(setAttenuator)
	}
	return steady
}

// changeTo describes the first steady setting that differs, or is empty.
func (s state) changeTo(now state) string {
	if maps.Equal(s, now) {
		return ""
	}
	s, now = s.steady(), now.steady()
	for _, header := range headers {
		if was, known := s[header]; known && now[header] != "" && !now.is(header, was) {
			return fmt.Sprintf("%s went from %.40s to %.40s", header, was, now[header])
		}
	}
	return ""
}

func (s state) fingerprint() string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, s.steady()) // maps print in the order of their keys
	return strconv.FormatUint(hash.Sum64(), 16)
}

var synonyms = map[string]string{"ON": "1", "OFF": "0", "FIX": "CW", "FFM": "CW"}

func canonical(value string) string {
	value = strings.ToUpper(strings.TrimSpace(value))
	if synonym, found := synonyms[value]; found {
		return synonym
	}
	if strings.Contains(value, `"`) {
		return strings.Join(slices.Sorted(slices.Values(functionList(value))), ",")
	}
	number, err := scpi.ParseNumber(value)
	switch {
	case err != nil:
		return value
	case math.IsNaN(number):
		return "INF"
	}
	return decimal(number)
}

func same(a, b string) bool { return a == b || canonical(a) == canonical(b) }

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// functionList splits a list of quoted measuring functions, and keeps their quotes.
func functionList(value string) []string {
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(value, " ", ""), ","), func(name string) bool { return len(name) <= len(`""`) })
}

// instrument is the receiver's SCPI side.
type instrument struct {
	*scpi.Client
	// known are the headers that this receiver has answered.
	known []string
}

// ask returns an answer for each query, which is empty where the receiver gave none.
func (in *instrument) ask(ctx context.Context, queries ...string) ([]string, error) {
	answers := make([]string, 0, len(queries))
	for part := range slices.Chunk(queries, queriesPerLine) {
		// A bad query gets no reply at all. After one that always works, it costs no timeout.
		reply, err := in.Query(ctx, setMode+"?;:"+strings.Join(part, ";:"))
		if err != nil {
			return nil, err
		}
		if got := strings.Split(reply, ";")[1:]; len(got) == len(part) {
			for _, answer := range got {
				answers = append(answers, strings.TrimSpace(answer))
			}
			continue
		}
		if _, err := in.Errors(ctx); err != nil {
			return nil, err
		}
		if len(part) == 1 {
			return append(answers, ""), nil
		}
		for _, query := range part {
			answer, err := in.ask(ctx, query)
			if err != nil {
				return nil, err
			}
			answers = append(answers, answer...)
		}
	}
	return answers, nil
}

// read returns all settings. The first time, it learns which ones this receiver has.
func (in *instrument) read(ctx context.Context) (state, error) {
	asked := in.known
	if asked == nil {
		asked = headers
	}
	queries := make([]string, len(asked))
	for i, header := range asked {
		queries[i] = header + "?"
	}
	answers, err := in.ask(ctx, queries...)
	if err != nil {
		return nil, err
	}
	now := make(state, len(asked))
	for i, answer := range answers {
		if answer != "" {
			now[asked[i]] = answer
		}
	}
	if in.known == nil {
		in.known = slices.DeleteFunc(slices.Clone(headers), func(header string) bool { return now[header] == "" })
	}
	return now, nil
}

// tune moves the receiver from now towards target, and returns where it arrived and
// what it complained of. Settings bar each other in both directions, such as bandwidth
// and demodulation, or start and stop, so it goes round for as long as that helps.
func (in *instrument) tune(ctx context.Context, now, target state) (state, map[string]scpi.Errors, error) {
	complaints := map[string]scpi.Errors{}
	for range maxTuningPasses {
		sent := false
		for _, header := range in.known {
			value, wanted := target[header]
			if !wanted || now.is(header, value) {
				delete(complaints, header)
				continue
			}
			var err error
			if complaints[header], err = in.Set(ctx, commands(header, now[header], value)...); err != nil {
				return nil, nil, err
			}
			sent = true
		}
		if !sent {
			break
		}
		before := now
		var err error
		if now, err = in.read(ctx); err != nil {
			return nil, nil, err
		}
		if maps.Equal(before, now) {
			break
		}
	}
	return now, complaints, nil
}

func commands(header, from, to string) []string {
	if header != setFunctions {
		if canonical(to) == "INF" {
			to = "INF"
		}
		return []string{header + " " + to}
	}
	var list []string
	wanted := functionList(to)
	for _, name := range wanted {
		list = append(list, header+":ON "+name)
	}
	for _, name := range functionList(from) {
		if !slices.Contains(wanted, name) {
			list = append(list, header+":OFF "+name)
		}
	}
	return list
}
