package eb200_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/eb200"
	"rfgate/drivers/eb200/eb200sim"
	"rfgate/internal/frame"
)

func TestEveryFunctionOfEveryModel(t *testing.T) {
	tasks := map[int]drivers.Task{ // by their points
		0:   {Function: frame.FixedFrequency, FrequencyHz: 14.2e6, Demodulation: "USB", Detector: "peak", AttenuationDB: new(0.0), SquelchDB: new(5.0)},
		801: {Function: frame.IFSpectrum, FrequencyHz: 101.7e6, SpanHz: 2e5, Detector: "average"},
		401: {Function: frame.FrequencyScan, StartHz: 430e6, StopHz: 440e6, StepHz: 25e3, IFBWHz: 30e3},
		3:   listed,
		81:  {Function: frame.WidebandSpectrum, StartHz: 10e6, StopHz: 12.01e6, StepHz: 25e3},
		-1:  {Function: frame.FixedDirection, FrequencyHz: 121.5e6, DFMode: "continuous"},
		201: {Function: frame.IFDirection, FrequencyHz: 121.5e6, SpanHz: 5e5, DFBWHz: 2500},
		761: {Function: frame.WidebandDirection, StartHz: 118e6, StopHz: 137e6, StepHz: 25e3},
	}
	for _, name := range append(eb200sim.Models(), "eb500?stream=udp", "em200?stream=udp") {
		t.Run(name, func(t *testing.T) {
			model, parameters, _ := strings.Cut(name, "?")
			r := start(t, &eb200sim.Server{Model: model, PacketItems: 50}, "?"+parameters)
			found, receiver := r.sim.Snapshot(), r.open()
			for points, task := range tasks {
				df := strings.HasSuffix(string(task.Function), "DF")
				if df && slices.Contains([]string{"eb200", "esmb", "em100", "pr100"}, model) {
					r.fails(r.measure(receiver, task, ignore), drivers.ErrRefused, "cannot do")
					continue
				}
				m := r.take(receiver, task, frame.TypeData, 2)[1]
				if r.missing(m) > 0 || len(m.Levels) != max(0, points) {
					t.Errorf("%s: %d levels, %d missing", task.Function, len(m.Levels), r.missing(m))
				}
				want := []float32{float32(levelAt(task.FrequencyHz)) / 100, eb200sim.OffsetHz}
				switch task.Function {
				case frame.FixedDirection, frame.IFDirection:
					want = []float32{want[0], float32(eb200sim.Bearing(task.FrequencyHz)), eb200sim.QualityPercent}
				case frame.WidebandDirection:
					if want = nil; m.Bearings[7] != frame.Bearing(eb200sim.Bearing(118.175e6)) || m.Qualities[7] != 8750 || m.DeviceTime.IsZero() {
						t.Errorf("bearing %d, quality %d, time %v", m.Bearings[7], m.Qualities[7], m.DeviceTime)
					}
				case frame.FixedFrequency:
					if strings.Contains(r.sim.Operate("*OPT?"), "FS") {
						want = append(want, float32(levelAt(task.FrequencyHz)+1200)/100)
					}
				default:
					want = nil
				}
				if !slices.Equal(m.Readings, want) {
					t.Errorf("%s: readings %v, want %v", task.Function, m.Readings, want)
				}
			}
			sound := fixed
			sound.Audio = true
			m := r.take(receiver, sound, frame.TypeAudio, 1)[0]
			if *m.Setup.Audio != (frame.AudioFormat{Codec: "s16le", SampleRateHz: 8000, Channels: 1}) {
				t.Errorf("audio is %v", m.Setup.Audio)
			}
			for i := 0; i < len(m.Audio); i += 2 {
				if sample := math.Abs(float64(int16(binary.LittleEndian.Uint16(m.Audio[i:])))); sample != 0 && sample != 5657 && sample != 8000 {
					t.Fatalf("sample %v is not of the tone", sample)
				}
			}
			r.must(receiver.Close())
			r.isAs(found)
		})
	}
}

func TestSettingsAreThoseReadBack(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	receiver := r.open()
	if s := r.one(receiver, drivers.Task{Function: frame.FixedFrequency, FrequencyHz: 5.8e9, IFBWHz: 10e3}).Setup; s.IFBWHz != 15e3 || s.FrequencyHz != 5.8e9 {
		t.Errorf("got %+v", s)
	}
	if s := r.one(receiver, fixed).Setup; s.IFBWHz != 120e3 {
		t.Errorf("a task inherited a bandwidth of %v", s.IFBWHz)
	}
	for _, task := range []drivers.Task{
		{Function: frame.WidebandSpectrum, StartHz: 118e6, StopHz: 137e6, StepHz: 8330},
		{Function: frame.FrequencyScan, StartHz: 4.29e9, StopHz: 4.3e9, StepHz: 1e5},
	} {
		if m := r.take(receiver, task, frame.TypeData, 2)[1]; r.missing(m) > 0 || math.Abs(m.Setup.StopHz-task.StopHz) > 1 {
			t.Errorf("got %+v", m.Setup)
		}
	}
}

func TestRefusals(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "eb200", Options: "0,0,DS", Stuck: []string{"FREQ:DSC:STOP"}}, "")
	found, receiver := r.sim.Snapshot(), r.open()
	for words, task := range map[string]drivers.Task{
		"needs option SU":        {Function: frame.IFSpectrum, FrequencyHz: 1e8},
		"change frequency":       {Function: frame.FixedFrequency, FrequencyHz: 9e9},
		"has 30000000; change":   {Function: frame.WidebandSpectrum, StartHz: 10e6, StopHz: 50e6},
		"needs step":             {Function: frame.FrequencyScan, StartHz: 1e6, StopHz: 2e6},
		"honour polarization":    {Function: frame.FixedFrequency, FrequencyHz: 1e8, Polarization: "vertical"},
		"honour audio":           {Function: frame.MemoryScan, FrequenciesHz: []float64{1e8}, Audio: true},
		`detector "quasi-peak"`:  {Function: frame.FixedFrequency, FrequencyHz: 1e8, Detector: "quasi-peak"},
		"attenuation of 0 or 30": {Function: frame.FixedFrequency, FrequencyHz: 1e8, AttenuationDB: new(10.0)},
		"check frequencies":      {Function: frame.MemoryScan, FrequenciesHz: []float64{1e8, 9e9}},
	} {
		r.fails(r.measure(receiver, task, ignore), drivers.ErrRefused, words)
	}
	r.must(receiver.Close())
	r.isAs(found)
}

func TestLostAndRepeatedDatagramsShiftNoBins(t *testing.T) {
	for _, model := range []string{"eb200", "pr100", "eb500", "em200"} {
		t.Run(model, func(t *testing.T) {
			count := 0
			r := start(t, &eb200sim.Server{Model: model, PacketItems: 100, Tamper: func(d []byte) [][]byte {
				count++
				return [][]byte{d, d}[:min(2, count%22)]
			}}, "?stream=udp")
			missing := 0
			for _, m := range r.take(r.open(), wide, frame.TypeData, 25) {
				missing += r.missing(m)
			}
			if missing == 0 {
				t.Error("no bin is missing")
			}
		})
	}
}

func TestGarbageOnTCPIsSkipped(t *testing.T) {
	r := start(t, &eb200sim.Server{Tamper: func(d []byte) [][]byte { return [][]byte{[]byte("junk\x00\x0e\xb2"), d[:40], d[:9], d[9:]} }}, "")
	if m := r.take(r.open(), wide, frame.TypeData, 2)[1]; r.missing(m) > 0 || r.skipped.Load() == 0 {
		t.Errorf("%d missing, %d skipped", r.missing(m), r.skipped.Load())
	}
}

func TestOtherHostsAreIgnoredAndSilenceNamesTheFirewall(t *testing.T) {
	sim := &eb200sim.Server{Model: "pr100"}
	other, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 2)})
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = other.Close() })
	sim.Tamper = func(d []byte) [][]byte {
		to := net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
		if _, err := fmt.Sscanf(sim.Operate("TRAC:UDP? 1"), `001 "127.0.0.1", %d`, &to.Port); err == nil {
			_, _ = other.WriteToUDP(d, &to)
		}
		return nil
	}
	r := start(t, sim, "")
	r.must(os.WriteFile(filepath.Join(r.endpoint.ProfileDir, "own.toml"),
		[]byte("version = 1\ndriver = 'eb200'\nname = 'own'\nmatch = 'PR1\\d0'\nbased_on = 'pr100'\nsilence_ms = 300\n"), 0o600))
	err = r.measure(r.open(), wide, func(m *drivers.Measurement) error {
		if m.Type == frame.TypeData {
			return errDone
		}
		return nil
	})
	r.fails(err, nil, "300ms on UDP port")
	r.fails(err, nil, "firewall")
	if !eb200.Recognises(r.endpoint, "X,PR110,1,1") || eb200.Recognises(r.endpoint, "Rohde&Schwarz,FSV-7,1,1") {
		t.Error("the technician's profile is not what decides")
	}
}

func TestPositionComesFirstAndWhenItChanges(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	var seen []string
	r.fails(r.measure(r.open(), fixed, func(m *drivers.Measurement) error {
		if p := m.Position; p != nil {
			r.sim.MoveTo(-33.45, -70.66)
			if seen = append(seen, fmt.Sprintf("%.4f %.4f", p.Latitude, p.Longitude)); len(seen) == 2 {
				return errDone
			}
		}
		return nil
	}), errDone, "")
	if fmt.Sprint(seen) != "[30.6600 104.0600 -33.4500 -70.6600]" {
		t.Error(seen)
	}
}

const operatorsOwn = `MEM:CONT MEM3,99000000,10,AM,9000,(@1),0,1,1,0,1;MEM:CONT MEM999,98000000,10,FM,15000,(@0),0,1,1,0,0;TRAC:UDP:TAG:ON "127.0.0.1",9,DFP`

func TestCrashLeavesNothingBehindAndSparesOthers(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "eb200"}, "")
	r.sim.Operate(operatorsOwn)
	found, first := r.sim.Snapshot(), r.open()
	if m := r.one(first, listed); !slices.Equal(m.Setup.FrequenciesHz, listed.FrequenciesHz) || r.missing(m) > 0 {
		t.Errorf("scanned %v", m.Setup.FrequenciesHz)
	}
	eb200.Crash(first, func(command string) { r.sim.Operate(command + ";" + strings.Replace(command, ":ON", ":OFF", 1)) }) // with a copy
	second := r.open()
	r.one(second, fixed)
	r.must(second.Close())
	r.isAs(found)
}

func TestSlotOnAPortThatAnotherProgramTookIsKept(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "pr100"}, "")
	first := r.open()
	r.one(first, fixed)
	var port string
	eb200.Crash(first, func(command string) { r.sim.Operate(command); port = strings.Split(command, ",")[1] })
	other, err := net.ListenPacket("udp", "127.0.0.1:"+port)
	r.must(err)
	defer other.Close()
	if r.one(r.open(), fixed); !strings.Contains(r.sim.Operate("TRAC:UDP?"), port) {
		t.Error("the slot is gone")
	}
}

func TestFullSlotsAreLeftAlone(t *testing.T) {
	r := start(t, &eb200sim.Server{Model: "eb200"}, "")
	r.sim.Operate(`TRAC:UDP:TAG:ON "127.0.0.1",7,DFP;TRAC:UDP:TAG:ON "127.0.0.1",8,DFP;TRAC:UDP:TAG:ON "127.0.0.1",9,DFP`)
	found, receiver := r.sim.Snapshot(), r.open()
	r.fails(r.measure(receiver, fixed, ignore), drivers.ErrBusy, "127.0.0.1:8")
	r.must(receiver.Close())
	r.isAs(found)
}

func TestOperatorComesFirst(t *testing.T) {
	for name, task := range map[string]drivers.Task{"DET RMS": listed, "FREQ 102000000": fixed, "INP:ATT:AUTO 0": wide} {
		t.Run(name, func(t *testing.T) {
			r := start(t, &eb200sim.Server{Model: "eb200"}, "")
			r.sim.Operate(operatorsOwn)
			const theirs = "MEM:CONT? MEM3;MEM:CONT? MEM998;MEM:CONT? MEM999;TRAC:UDP?"
			found, receiver := r.sim.Operate(theirs), r.open()
			r.fails(r.measure(receiver, task, func(m *drivers.Measurement) error {
				if r.sim.Operate(name); len(m.Readings) > 0 && m.Readings[0] != float32(levelAt(task.FrequencyHz))/100 {
					t.Error("a reading of the operator's frequency was emitted")
				}
				return nil
			}), drivers.ErrBusy, "someone")
			left := r.sim.Snapshot()
			r.fails(r.measure(receiver, task, ignore), drivers.ErrBusy, "resuming")
			r.must(receiver.Close())
			if r.isAs(left); r.sim.Operate(theirs) != found {
				t.Errorf("got %q, want %q", r.sim.Operate(theirs), found)
			}
			time.Sleep(r.endpoint.YieldFor)
			r.one(receiver, task)
		})
	}
}

func TestDeadReceiverEndsTheTask(t *testing.T) {
	r := start(t, &eb200sim.Server{}, "")
	r.fails(r.measure(r.open(), wide, func(*drivers.Measurement) error { r.stop(); return nil }), nil, "127.0.0.1")
}

func TestBadAddresses(t *testing.T) {
	for address, words := range map[string]string{
		"scpi://rx?stream=ftp": "udp or tcp", "scpi://rx?udp_port=70000": "65535", "scpi://rx?baud=1": "not a parameter",
		"serial://COM3": "LAN", "TCPIP::rx::5555::SOCKET?stream=tcp": "has no tcp",
	} {
		if _, err := eb200.New(drivers.Endpoint{Address: address, Model: "eb200"}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v", address, err)
		}
	}
}
