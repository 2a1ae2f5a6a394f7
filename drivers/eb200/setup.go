package eb200

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// setUp tunes the receiver for a task, starts its stream, and returns the decoder for that.
func (r *receiver) setUp(ctx context.Context, task drivers.Task, now state) (*decoder, error) {
	transport, err := r.transport(r.model)
	if err = cmp.Or(err, r.model.checkTask(task)); err != nil {
		return nil, fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	if needs := r.model.needs(task.Function); !needs.in(r.options) {
		return nil, fmt.Errorf("%w: %s needs option %s, and this receiver has %.200q; choose another function", drivers.ErrRefused, task.Function, needs, r.options)
	}
	if r.journal.Found == nil {
		r.journal.Found = now
		r.journal.note()
	}
	p := newPlan(task, r.model, r.options, r.journal.Found)
	p.transport = transport
	// Until the settings have been read back, a difference is no sign of an operator.
	r.ours = nil
	if _, err := r.Set(ctx, "ABOR"); err != nil {
		return nil, err
	}
	var channels []memory
	if task.Function == frame.MemoryScan {
		// A receiver without active memories may refuse the mode, so they come first.
		if channels, err = r.borrowMemories(ctx, task.FrequenciesHz, p.channel); err != nil {
			return nil, err
		}
	}
	now, complaints, err := r.tune(ctx, now, p.target)
	if err != nil {
		return nil, err
	}
	r.ours = now
	if len(channels) > 0 {
		now = p.withChannel(now, channels[0])
	}
	r.journal.noteOurs(r.ours)
	if err := p.refusal(now, complaints); err != nil {
		return nil, err
	}
	d, err := p.decoder(r.identity, now, channels)
	if err != nil {
		return nil, err
	}
	d.skipped = r.endpoint.Skipped
	if err := r.startStream(ctx, p); err != nil || now.is(setMode, "CW") {
		return d, err
	}
	refused, err := r.Set(ctx, "INIT")
	if len(refused) > 0 {
		return nil, fmt.Errorf("%w: the receiver does not start the scan: %w; change start, stop or step", drivers.ErrRefused, refused)
	}
	return d, err
}

func (p *plan) memoryTemplate() memory {
	or := func(header, fallback string) string { return cmp.Or(p.target[header], fallback) }
	return memory{
		memoryThreshold: "0", memoryDemod: or(setDemod, "FM"), memoryBandwidth: or(setBandwidth, "15000"), memoryAntenna: "(@0)",
		memoryAttenuation: or(p.attenuationHeader(), "0"), memoryAutoAttenuation: or(setAttenuation+auto, "0"),
		memorySquelch: "0", memoryAFC: "0", memoryActive: "1",
	}
}

func (p *plan) attenuationHeader() string {
	if p.model.AttenuatorDB != 0 {
		return setAttenuator
	}
	return setAttenuation
}

// decoder describes the task by what was read back, never by what was asked for.
func (p *plan) decoder(identity string, now state, channels []memory) (*decoder, error) {
	var frequenciesHz []float64
	for _, m := range channels {
		frequenciesHz = append(frequenciesHz, m.hz())
	}
	d := &decoder{tag: p.tag, task: p.task, setup: p.describe(identity, now), centreHz: now.number(setFrequency), spanHz: now.number(setSpan)}
	switch {
	case len(channels) > 0:
		d.setChannels(frequenciesHz)
	case p.startHeader != "":
		step := now.number(p.stepHeader)
		if p.stepHeader == setBandwidth {
			step /= 2
		}
		// The receivers give a third of 25 kHz in whole hertz, which would add up over a wide scan.
		if third := 25e3 / 3; p.tag == tagPScan && !differs(step, third) {
			step = third
		}
		if !d.setScan(now.number(p.startHeader), now.number(p.stopHeader), step) {
			return nil, fmt.Errorf("%w: the receiver's step of %g Hz gives no sweep that can be stored; give another step", drivers.ErrRefused, step)
		}
	case p.tag != tagCW && !(d.spanHz > 0):
		return nil, fmt.Errorf("%w: the receiver does not tell its span; check model", drivers.ErrRefused)
	}
	if p.task.Audio {
		d.audioMode = int(now.number(setAudio))
		format, s := audioFormats[d.audioMode], d.setup
		format.Codec = "s16le"
		d.audioSetup = &drivers.Setup{Device: identity, Settings: frame.Settings{
			FrequencyHz: s.FrequencyHz, IFBWHz: s.IFBWHz, Demodulation: s.Demodulation, Audio: &format,
		}}
	}
	return d, nil
}

// withChannel gives the settings as they are while a memory is being scanned.
func (p *plan) withChannel(now state, m memory) state {
	now = now.steady()
	now[setBandwidth], now[setDemod] = m[memoryBandwidth], m[memoryDemod]
	now[p.attenuationHeader()], now[setAttenuation+auto] = m[memoryAttenuation], m[memoryAutoAttenuation]
	return now
}

func (p *plan) describe(identity string, now state) *drivers.Setup {
	hz := func(header string) float64 {
		if number := now.number(header); !math.IsNaN(number) {
			return number
		}
		return 0
	}
	s := frame.Settings{Unit: frame.DBMicrovolt, Readings: p.readings, Other: map[string]string{}}
	note := func(key, header string) {
		if value := now[header]; value != "" {
			s.Other[key] = canonical(value)
		}
	}
	f := p.task.Function
	switch {
	case now.is(setAttenuation+auto, "1"):
		s.Other["attenuation_db"] = "auto"
	case p.model.AttenuatorDB != 0 && now.is(setAttenuator, "1"):
		s.Other["attenuation_db"] = decimal(p.model.AttenuatorDB)
	default:
		note("attenuation_db", p.attenuationHeader())
	}
	if p.tag != tagPScan && f != frame.WidebandDirection {
		s.IFBWHz = hz(setBandwidth)
	}
	if p.task.FrequencyHz != 0 {
		s.FrequencyHz, s.Demodulation = hz(setFrequency), now[setDemod]
	} else if p.task.Demodulation != "" {
		s.Demodulation = now[setDemod]
	}
	if f == frame.IFSpectrum || f == frame.IFDirection {
		s.SpanHz = hz(setSpan)
	}
	note("integration_s", setTime)
	if now.is(setSquelch, "1") {
		note("squelch_dbuv", setThreshold)
	}
	switch {
	case isDF(f):
		note("integration_s", setDFTime)
		note("squelch_dbuv", setDFThreshold)
		note("dfbw_hz", setDFBandwidth)
		s.Other["df_mode"] = wordFor(dfModes, now[setDFMode])
	case f == frame.IFSpectrum:
		s.Detector = wordFor(panoramaDetectors, now[setPanAverage])
	case p.tag == tagPScan:
		s.RBWHz = hz(p.stepHeader)
	case p.tag != tagDScan:
		s.Detector = wordFor(detectors, now[setDetector])
	}
	return &drivers.Setup{Device: identity, Settings: s}
}

// wordFor gives the task's word for the receiver's, or else the receiver's own.
func wordFor(words map[string]string, value string) string {
	for word, theirs := range words {
		if same(theirs, value) {
			return word
		}
	}
	return value
}
