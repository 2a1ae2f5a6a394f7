package rmtp_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
)

func fixedAt(hz float64) drivers.Task {
	return drivers.Task{Function: frame.FixedFrequency, Station: "11000001", FrequencyHz: hz}
}

// verbs lists the commands in a trace.
func verbs(sent string) (list string) {
	for line := range strings.Lines(sent) {
		list += " " + strings.TrimSpace(strings.Split(line, ":")[1])
	}
	return strings.TrimSpace(list)
}

func TestParameterLines(t *testing.T) {
	zero, squelch := 0.0, -2.5
	for want, task := range map[string]drivers.Task{
		"dfmode=continue,integrationtime=1500ms,frequency=97.1MHz,span=100kHz,dfbw=9kHz,demodmode=FM,rfattenuation=0dB,squelchthreshold=-2.5dBuV": {
			Function: frame.IFDirection, FrequencyHz: 97.1e6, SpanHz: 1e5, DFBWHz: 9e3, Demodulation: "FM",
			AttenuationDB: &zero, SquelchDB: &squelch, Integration: 1500 * time.Millisecond, DFMode: "continuous",
		},
		"frequency=1MHz;2MHz,ifbw=9kHz;9kHz,demodmode=AM;AM": {Function: frame.MemoryScan, FrequenciesHz: []float64{1e6, 2e6}, IFBWHz: 9e3, Demodulation: "AM"},
		"startfreq=1MHz,stopfreq=2MHz,rbw=12.5kHz":           {Function: frame.WidebandDirection, StartHz: 1e6, StopHz: 2e6, RBWHz: 12.5e3},
	} {
		t.Run(string(task.Function), func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Interval: time.Hour})
			sent, _ := traceOf(&endpoint)
			s := mustCollect(t, endpoint, task, 1)[0].Setup
			if !strings.Contains(sent.String(), "\nRMTP:PARAM:"+want+"\n") || s.Demodulation != task.Demodulation || s.RBWHz != task.RBWHz {
				t.Errorf("sent %q and got %+v, want %s", sent, s, want)
			}
		})
	}
}

func TestCheckNamesEachKeyThatAFunctionLacks(t *testing.T) {
	keys := map[string]struct {
		set       func(*drivers.Task)
		functions string
	}{
		"frequency":    {func(k *drivers.Task) { k.FrequencyHz = 1e6 }, "FIXFQ IF_FQ FIXDF IF_DF"},
		"span":         {func(k *drivers.Task) { k.SpanHz = 1e3 }, "IF_FQ IF_DF"},
		"frequencies":  {func(k *drivers.Task) { k.FrequenciesHz = []float64{1e6} }, "MSCAN"},
		"start":        {func(k *drivers.Task) { k.StartHz = 1e6 }, "FSCAN WB_FQ WB_DF"},
		"stop":         {func(k *drivers.Task) { k.StopHz = 1e8 }, "FSCAN WB_FQ WB_DF"},
		"step":         {func(k *drivers.Task) { k.StepHz = 1e3 }, "FSCAN"},
		"ifbw":         {func(k *drivers.Task) { k.IFBWHz = 1e3 }, "FIXFQ IF_FQ FIXDF IF_DF MSCAN FSCAN"},
		"rbw":          {func(k *drivers.Task) { k.RBWHz = 1e3 }, "WB_FQ WB_DF"},
		"dfbw":         {func(k *drivers.Task) { k.DFBWHz = 1e3 }, "FIXDF IF_DF"},
		"detector":     {func(k *drivers.Task) { k.Detector = "rms" }, "FIXFQ IF_FQ FIXDF IF_DF FSCAN"},
		"demodulation": {func(k *drivers.Task) { k.Demodulation = "FM" }, "FIXFQ IF_FQ FIXDF IF_DF MSCAN"},
		"attenuation":  {func(k *drivers.Task) { k.AttenuationDB = new(0.0) }, "FIXFQ IF_FQ FIXDF IF_DF"},
		"squelch":      {func(k *drivers.Task) { k.SquelchDB = new(0.0) }, "FIXFQ IF_FQ FIXDF IF_DF"},
		"integration":  {func(k *drivers.Task) { k.Integration = time.Second }, "FIXDF IF_DF WB_DF"},
		"df_mode":      {func(k *drivers.Task) { k.DFMode = "gate" }, "FIXDF IF_DF WB_DF"},
		"audio":        {func(k *drivers.Task) { k.Audio = true }, "FIXFQ IF_FQ FIXDF IF_DF"},
		"modulation":   {func(k *drivers.Task) { k.Modulation = true }, "FIXFQ"},
		"channels":     {func(k *drivers.Task) { k.Channels = []drivers.Channel{{Name: "a", FrequencyHz: 1e6}} }, "WB_FQ WB_DF"},
	}
	receiver := newReceiver(t, drivers.Endpoint{Address: "rmtp://localhost"})
	for _, function := range frame.Functions {
		wantError(t, receiver.Check(drivers.Task{Function: function}), string(function)+" needs ")
		for name, key := range keys {
			task := rmtp.Layouts[string(function)].Task
			key.set(&task)
			if err := receiver.Check(task); !strings.Contains(key.functions, string(function)) {
				wantError(t, err, string(function)+" has no "+name+";")
			} else if err != nil {
				t.Error(err)
			}
		}
	}
	wide := func(channels ...drivers.Channel) drivers.Task {
		return drivers.Task{Function: frame.WidebandSpectrum, StartHz: 1, StopHz: 2, Channels: channels}
	}
	for words, task := range map[string]drivers.Task{
		"1MHz twice":         {Function: frame.MemoryScan, FrequenciesHz: []float64{1e6, 1e6}},
		"can describe 8190":  {Function: frame.MemoryScan, FrequenciesHz: make([]float64, 8191)},
		"whole milliseconds": {Function: frame.FixedDirection, FrequencyHz: 1, Integration: time.Microsecond},
		"use 0 to 200":       {Function: frame.FixedDirection, FrequencyHz: 1, AttenuationDB: new(-1.0)},
		"has no name":        wide(drivers.Channel{FrequencyHz: 1}),
		"needs frequency":    wide(drivers.Channel{Name: "a"}),
		"shorten it":         wide(drivers.Channel{Name: strings.Repeat("塔", 29), FrequencyHz: 1}),
		"rename one":         wide(drivers.Channel{Name: "a", FrequencyHz: 1}, drivers.Channel{Name: "A", FrequencyHz: 1}),
	} {
		wantError(t, receiver.Check(task), words)
	}
}

func TestAlter(t *testing.T) {
	const altered, anew = "FIXFQ PARAM ALTER", "FIXFQ PARAM RSTOP FIXFQ PARAM"
	const fellBack = "FIXFQ PARAM ALTER RSTOP FIXFQ PARAM"
	for name, c := range map[string]struct {
		quirks rmtpsim.Quirks
		change func(*drivers.Task)
		verbs  string
		ifbwHz float64
	}{
		"same keys":        {verbs: altered, ifbwHz: 9e3},
		"new ifbw, untold": {change: func(k *drivers.Task) { k.IFBWHz = 14e3 }, verbs: altered},
		"new ifbw, told":   {rmtpsim.Quirks{AlterReports: true}, func(k *drivers.Task) { k.IFBWHz = 14e3 }, altered, 15e3},
		"another key":      {change: func(k *drivers.Task) { k.Demodulation = "AM" }, verbs: anew, ifbwHz: 9e3},
		"another priority": {change: func(k *drivers.Task) { k.Priority = 1 }, verbs: anew, ifbwHz: 9e3},
		"fails":            {quirks: rmtpsim.Quirks{NoAlter: true}, verbs: fellBack, ifbwHz: 9e3},
		"fails unframed":   {quirks: rmtpsim.Quirks{NoAlter: true, UnframedFailure: true}, verbs: fellBack, ifbwHz: 9e3},
		"ignored":          {quirks: rmtpsim.Quirks{NoAlter: true, Mute: true}, verbs: fellBack + " RSTOP", ifbwHz: 9e3},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Quirks: c.quirks, Interval: 100 * time.Microsecond})
			sent, _ := traceOf(&endpoint)
			receiver := newReceiver(t, endpoint)
			if c.quirks.Mute {
				rmtp.SetPromptTimeout(receiver, 40*time.Millisecond)
			}
			task := fixedAt(88e6)
			task.IFBWHz, task.Detector = 8e3, "rms"
			measureUntil(t, receiver, task, isData)
			time.Sleep(5 * time.Millisecond) // for data of the first task to pile up
			if task.FrequencyHz, task.Detector = 99e6, "peak"; c.change != nil {
				c.change(&task)
			}
			got := measureUntil(t, receiver, task, isData)
			if s := got[len(got)-1].Setup; s.FrequencyHz != 99e6 || s.IFBWHz != c.ifbwHz || s.Detector != "peak" || s.Device == "" {
				t.Errorf("the first data has %+v", s)
			}
			if verbs(sent.String()) != c.verbs {
				t.Errorf("sent %s, want %s", verbs(sent.String()), c.verbs)
			}
			if err := receiver.Close(); err != nil || !strings.HasSuffix(sent.String(), "RMTP:RSTOP\n") {
				t.Errorf("Close gave %v after %q", err, sent)
			}
		})
	}
}

func TestChannels(t *testing.T) {
	const tower = "塔台:1,a=b;\nRMTP:RSTOP"
	for name, quirks := range map[string]rmtpsim.Quirks{"to the letter": {}, "terse": {OneCommandPerRead: true, EchoParameters: true}} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Quirks: quirks, Interval: time.Millisecond})
			sent, _ := traceOf(&endpoint)
			receiver := newReceiver(t, endpoint)
			task := drivers.Task{Function: frame.WidebandDirection, StartHz: 118e6, StopHz: 120e6, Channels: []drivers.Channel{
				{Name: "quiet", FrequencyHz: 119e6, Demodulation: "FM"}, {Name: tower, FrequencyHz: 118.1e6, Demodulation: "AM", Audio: true},
			}}
			want := map[string]drivers.Channel{"": {}, "quiet": task.Channels[0], tower: task.Channels[1]}
			for _, task.StopHz = range []float64{120e6, 121e6} {
				seen := map[string]bool{}
				measureUntil(t, receiver, task, func(m *drivers.Measurement) bool {
					s, c := m.Setup, want[m.Setup.Channel]
					if isData(m) {
						seen[s.Channel] = true
					}
					sound := m.Type == frame.TypeChannelAudio
					if (isData(m) || sound) && (s.FrequencyHz != c.FrequencyHz || s.Demodulation != c.Demodulation) ||
						isData(m) && s.Channel == "" && s.StopHz != task.StopHz || sound && (!c.Audio || len(m.Audio) == 0) {
						t.Errorf("type %d has %+v", m.Type, s)
					}
					return sound && len(seen) == len(want)
				})
			}
			_ = receiver.Close()
			if got := verbs(sent.String()); got != "WB_DF PARAM WBCIF WBCIF AUDIO ALTER WBCIF WBCIF RSTOP" || !strings.Contains(sent.String(), "WBCIF:quiet:STOP\n") {
				t.Errorf("sent %q", sent)
			}
		})
	}
}

func TestAudio(t *testing.T) {
	task := fixedAt(88e6)
	task.Audio = true
	got := measureUntil(t, newReceiver(t, simulate(t, &rmtpsim.Server{Interval: time.Millisecond})), task,
		func(m *drivers.Measurement) bool { return m.Type == frame.TypeAudio })
	if m := got[len(got)-1]; len(m.Audio) == 0 || m.Setup.FrequencyHz != 88e6 || m.Setup.Audio.Codec != "gsm-ms" {
		t.Errorf("got %d bytes with %+v", len(m.Audio), m.Setup)
	}
}

// attempt returns the texts that a Measure emits before it fails.
func attempt(t *testing.T, receiver drivers.Receiver, task drivers.Task) (texts []string, err error) {
	t.Helper()
	err = receiver.Measure(t.Context(), task, func(m *drivers.Measurement) error {
		texts = append(texts, m.Text)
		return nil
	})
	return texts, err
}

func TestTheSameRefusalIsEmittedOnce(t *testing.T) {
	receiver := newReceiver(t, simulate(t, &rmtpsim.Server{HeldBy: "44000000", Interval: time.Millisecond}))
	tooHigh, outside := fixedAt(200e9), rmtp.Layouts["WB_FQ"].Task
	tooHigh.Priority, outside.Priority, outside.Channels = 1, 1, []drivers.Channel{{Name: "a", FrequencyHz: 1e6}}
	for round := range 3 {
		for status, task := range map[string]drivers.Task{"REFUSE": fixedAt(88e6), "RESULT:FAILURE": tooHigh, "a:FAILURE": outside} {
			texts, err := attempt(t, receiver, task)
			if !errors.Is(err, drivers.ErrBusy) && !errors.Is(err, drivers.ErrRefused) ||
				round == 0 && !strings.Contains(strings.Join(texts, ""), status) || round > 0 && len(texts) > 0 {
				t.Errorf("round %d of %s emitted %q and gave %v", round, status, texts, err)
			}
		}
	}
}

func TestPreemption(t *testing.T) {
	for name, silent := range map[string]bool{"told": false, "hung up on": true} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Interval: time.Millisecond, Quirks: rmtpsim.Quirks{SilentPreemption: silent}})
			ours, theirs, urgent := newReceiver(t, endpoint), newReceiver(t, endpoint), fixedAt(99e6)
			urgent.Center, urgent.Priority = "省中心", 5
			const held = "held by center 省中心 at priority 5 for FIXFQ"
			preempted := false
			err := ours.Measure(t.Context(), scanOf(3), func(m *drivers.Measurement) error {
				if isData(m) && !preempted {
					preempted = len(measureUntil(t, theirs, urgent, isData)) > 0
				}
				return nil
			})
			if errors.Is(err, drivers.ErrBusy) == silent || strings.Contains(err.Error(), held) == silent {
				t.Errorf("the pre-emption gave %v", err)
			}
			equal := scanOf(3)
			equal.Priority = 5
			if texts, err := attempt(t, ours, equal); !errors.Is(err, drivers.ErrBusy) || !strings.Contains(err.Error(), held) || len(texts) != 1 {
				t.Errorf("the next attempt emitted %q and gave %v", texts, err)
			}
			_ = theirs.Close()
			var kinds []frame.DataType
			for _, m := range measureUntil(t, ours, equal, isData) {
				kinds = append(kinds, m.Type)
			}
			if !slices.Equal(kinds, []frame.DataType{4, 4, 7, 6, 0}) {
				t.Errorf("once the receiver was free, got the types %v", kinds)
			}
		})
	}
}
