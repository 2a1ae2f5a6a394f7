package eb200

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
)

const (
	// defaultIntegration keeps a fixed frequency to ten results a second. The receiver's own default gives hundreds.
	defaultIntegration = 100 * time.Millisecond
	// defaultSidebandHz is the usual bandwidth of speech on one sideband.
	defaultSidebandHz = 2400
	// defaultAudioMode is 8 kHz, 16 bits, mono: the least load on a thin link.
	defaultAudioMode = 10
	// maxRounding is the widest ratio between neighbours in a receiver's lists of bandwidths, spans and steps.
	maxRounding = 2.5
	// maxRoundingDB is half the coarsest step of an attenuator.
	maxRoundingDB = 5
)

// audioFormats are the modes with 16-bit samples.
var audioFormats = map[int]frame.AudioFormat{
	1: {SampleRateHz: 32000, Channels: 2}, 2: {SampleRateHz: 32000, Channels: 1},
	5: {SampleRateHz: 16000, Channels: 2}, 6: {SampleRateHz: 16000, Channels: 1},
	9: {SampleRateHz: 8000, Channels: 2}, 10: {SampleRateHz: 8000, Channels: 1},
}

// demand is a setting without which the task is refused.
type demand struct {
	header, value string
	// key is what to change in station.toml.
	key string
	// lowest and highest bound what the receiver may round a number to.
	lowest, highest float64
}

// plan is how a task is set up.
type plan struct {
	task  drivers.Task
	model *model
	// target begins as the settings that were found, so that no task inherits another's.
	target  state
	demands []demand
	// channel is what a memory scan stores with each frequency.
	channel memory

	transport                  string
	tag                        int
	tags, flags, optionalFlags []string
	readings                   []frame.Reading
	// startHeader, stopHeader and stepHeader hold a scan's range.
	startHeader, stopHeader, stepHeader string
}

// prefer sets what helps if the receiver has it, as pairs of header and value.
func (p *plan) prefer(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		p.target[pair[0]] = pair[1]
	}
}

// word, within, exactly and about make a demand, unless the task leaves the choice open.
func (p *plan) word(key, header, value string) {
	if value != "" {
		p.target[header] = value
		p.demands = append(p.demands, demand{header, value, key, math.NaN(), math.NaN()})
	}
}

func (p *plan) within(key, header string, value, lowest, highest float64) {
	p.target[header] = decimal(value)
	p.demands = append(p.demands, demand{header, decimal(value), key, lowest, highest})
}

func (p *plan) exactly(key, header string, hz, slackHz float64) {
	p.within(key, header, math.Round(hz), hz-slackHz, hz+slackHz)
}

func (p *plan) about(key, header string, value float64) {
	if value != 0 {
		p.within(key, header, value, value/maxRounding, value*maxRounding)
		p.prefer(header+auto, "0")
	}
}

func (p *plan) stream(tag int, name string, flags ...string) {
	p.tag, p.tags, p.flags = tag, append(p.tags, name), flags
}

func newPlan(task drivers.Task, m *model, options []string, found state) *plan {
	p := &plan{task: task, model: m, target: maps.Clone(found)}
	p.prefer(setApplication, "RX", setPing, "0", setGPS, "1")
	p.setChannel()
	switch task.Function {
	case frame.FixedFrequency:
		p.setFixed(task.FrequencyHz, setTime)
		p.stream(tagCW, "CW", "VOLT:AC")
		p.word("detector", setDetector, detectors[task.Detector])
		p.measure(drivers.ReadingLevel, "VOLT:AC", builtIn, nil)
		p.measure(drivers.ReadingOffset, "FREQ:OFFS", m.Offset, options)
		p.measure(drivers.ReadingFieldStrength, "FSTR", m.FieldStrength, options)
	case frame.IFSpectrum:
		p.setFixed(task.FrequencyHz, setTime)
		p.stream(tagIFPan, "IFP", "VOLT:AC")
		p.optionalFlags = m.PanoramaFlags
		p.about("span", setSpan, task.SpanHz)
		p.about("step", setPanStep, task.StepHz)
		p.word("detector", setPanAverage, panoramaDetectors[task.Detector])
	case frame.FrequencyScan:
		p.setTunedScan("SWE", tagFScan, "FSC", task.StopHz)
		p.setRange("FREQ:STAR", "FREQ:STOP", "SWE:STEP", task.StepHz)
	case frame.MemoryScan:
		p.setTunedScan("MSC", tagMScan, "MSC", slices.Max(task.FrequenciesHz))
	case frame.WidebandSpectrum:
		p.setPanoramaScan()
	default:
		p.setDirection()
	}
	if task.Audio {
		p.setAudio()
	}
	p.settleSideband()
	// What the receiver moves by itself is not chased.
	p.channel, p.target = p.memoryTemplate(), p.target.steady()
	return p
}

func (p *plan) setChannel() {
	t := p.task
	p.about("ifbw", setBandwidth, t.IFBWHz)
	p.word("demodulation", setDemod, t.Demodulation)
	if db := t.AttenuationDB; db != nil {
		p.word("attenuation", setAttenuation+auto, "0")
		switch {
		case p.model.AttenuatorDB == 0:
			p.within("attenuation", setAttenuation, *db, *db-maxRoundingDB, *db+maxRoundingDB)
		case *db == 0:
			p.word("attenuation", setAttenuator, "0")
		default:
			p.word("attenuation", setAttenuator, "1")
		}
	}
	// An operator's squelch would silence the audio and hold up a scan.
	p.prefer(setSquelch, "0")
	if db := t.SquelchDB; db != nil && isDF(t.Function) {
		p.within("squelch", setDFThreshold, *db, *db-1, *db+1)
	} else if db != nil {
		p.word("squelch", setSquelch, "1")
		p.within("squelch", setThreshold, *db, *db-1, *db+1)
	}
}

// settleSideband gives way in whichever of bandwidth and demodulation the task leaves open.
func (p *plan) settleSideband() {
	if !isSideband(p.target[setDemod]) || p.target.number(setBandwidth) <= maxSidebandHz {
		return
	}
	if p.task.Demodulation == "" {
		p.prefer(setDemod, "FM")
	} else {
		p.prefer(setBandwidth, decimal(defaultSidebandHz))
	}
}

func (p *plan) setFixed(hz float64, timeHeader string) {
	p.word("function", setMode, "CW")
	p.exactly("frequency", setFrequency, hz, memoryRoundingHz)
	p.prefer(setDemodHz, p.target[setFrequency], "MEAS:MODE", "PER", timeHeader, decimal(defaultIntegration.Seconds()))
	p.about("integration", timeHeader, p.task.Integration.Seconds())
}

// measure switches on a measuring function, if the receiver has it.
func (p *plan) measure(name frame.Reading, function string, needs feature, options []string) {
	if !needs.in(options) {
		return
	}
	p.readings = append(p.readings, name)
	if list := functionList(p.target[setFunctions]); !slices.Contains(list, `"`+function+`"`) {
		p.prefer(setConcurrent, "1", setFunctions, strings.Join(append(list, `"`+function+`"`), ","))
	}
	if name != drivers.ReadingLevel {
		p.optionalFlags = append(p.optionalFlags, function)
	}
}

func (p *plan) setScan(mode string) {
	p.word("function", setMode, mode)
	p.word("function", mode+":COUN", "INF")
	p.about("integration", setTime, p.task.Integration.Seconds())
}

func (p *plan) setTunedScan(mode string, tag int, tagName string, topHz float64) {
	p.setScan(mode)
	p.word("function", mode+":DWEL", "0")
	p.prefer(mode+":HOLD:TIME", "0", mode+":DIR", "UP")
	p.word("detector", setDetector, detectors[p.task.Detector])
	p.measure(drivers.ReadingLevel, "VOLT:AC", builtIn, nil)
	p.readings = nil
	p.stream(tag, tagName, "VOLT:AC", "FREQ:RX")
	if topHz > math.MaxUint32 {
		p.flags = append(p.flags, "FREQ:HIGH:RX")
	}
}

func (p *plan) setRange(start, stop, step string, stepHz float64) {
	p.startHeader, p.stopHeader, p.stepHeader = start, stop, step
	slackHz := max(stepHz, memoryRoundingHz)
	p.exactly("start", start, p.task.StartHz, slackHz)
	p.exactly("stop", stop, p.task.StopHz, slackHz)
	if step == setBandwidth {
		stepHz *= 2
	}
	p.about("step", step, stepHz)
}

func (p *plan) setPanoramaScan() {
	if p.model.Scan == digiScan {
		p.setScan("DSC")
		p.setRange("FREQ:DSC:STAR", "FREQ:DSC:STOP", setBandwidth, p.task.StepHz)
		p.stream(tagDScan, "DSC", "VOLT:AC")
		return
	}
	p.setScan("PSC")
	p.setRange("FREQ:PSC:STAR", "FREQ:PSC:STOP", "PSC:STEP", cmp.Or(p.task.StepHz, p.task.RBWHz))
	p.stream(tagPScan, "PSC", "VOLT:AC")
	p.optionalFlags = p.model.PanoramaFlags
}

func (p *plan) setDirection() {
	t := p.task
	p.word("function", setApplication, "DF")
	p.word("df_mode", setDFMode, dfModes[t.DFMode])
	p.about("dfbw", setDFBandwidth, t.DFBWHz)
	p.stream(tagDFPan, "DFP", "DFL", "AZIM", "DFQ")
	if t.Function != frame.WidebandDirection {
		p.setFixed(t.FrequencyHz, setDFTime)
		p.about("span", setSpan, t.SpanHz)
		p.readings = []frame.Reading{drivers.ReadingLevel, drivers.ReadingAzimuth, drivers.ReadingQuality}
		return
	}
	centreHz, widthHz := (t.StartHz+t.StopHz)/2, t.StopHz-t.StartHz
	// A centre on the task's grid puts the bins there too.
	if step := cmp.Or(t.StepHz, t.DFBWHz); step > 0 {
		onGrid := t.StartHz + math.Round(widthHz/2/step)*step
		if wider := widthHz + 2*math.Abs(onGrid-centreHz); p.model.dfSpan(wider) != 0 {
			centreHz, widthHz = onGrid, wider
		}
	}
	p.setFixed(centreHz, setDFTime)
	p.within("start and stop", setSpan, p.model.dfSpan(widthHz), widthHz, math.Inf(1))
	p.about("step", setDFBandwidth, t.StepHz)
}

// setAudio keeps a format that someone else may be listening to, if it will do.
func (p *plan) setAudio() {
	p.tags = append(p.tags, "AUD")
	mode := p.target.number(setAudio)
	if _, usable := audioFormats[int(mode)]; !usable {
		mode = defaultAudioMode
	}
	p.word("audio", setAudio, decimal(mode))
}

// refusal says which demand the receiver has not met. A refused value may leave the old one without a complaint.
func (p *plan) refusal(now state, complaints map[string]scpi.Errors) error {
	for _, d := range p.demands {
		wanted, got := d.value, now.number(d.header)
		switch {
		case now[d.header] == "":
			return fmt.Errorf("%w: the receiver has no setting %s; change or remove %s, or check model", drivers.ErrRefused, d.header, d.key)
		case now.is(d.header, wanted):
		case len(complaints[d.header]) > 0:
			return fmt.Errorf("%w: the receiver answers %s %s with %w; change %s", drivers.ErrRefused, d.header, wanted, complaints[d.header], d.key)
		case !(got >= d.lowest && got <= d.highest):
			return fmt.Errorf("%w: after %s %s the receiver has %.40s; change %s", drivers.ErrRefused, d.header, wanted, now[d.header], d.key)
		}
	}
	return nil
}
