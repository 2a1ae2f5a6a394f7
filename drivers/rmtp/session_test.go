package rmtp_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
)

func TestConversation(t *testing.T) {
	for name, c := range map[string]struct{ station, center, line string }{
		"standard ids":      {"11000003", "44000000", "RMTP:FSCAN:11000003:44000000:2"},
		"own center":        {"11010203", "", "RMTP:FSCAN:11010203:11010200:2"},
		"free-form station": {"hill-1", "", "RMTP:FSCAN:hill-1:hill-1:2"},
		"no ids":            {"", "", "RMTP:FSCAN:rfgate01:rfgate01:2"},
		"punctuation":       {"a:9,b; c", "京\nRMTP:RSTOP", "RMTP:FSCAN:a%3A9%2Cb%3B+c:%E4%BA%AC%0ARMTP%3ARSTOP:2"},
	} {
		t.Run(name, func(t *testing.T) {
			heard := make(chan string, 8)
			endpoint := simulate(t, &rmtpsim.Server{User: "值班", Password: "p=1:x", Interval: time.Hour, Heard: func(line string) { heard <- line }})
			endpoint.User, endpoint.Password = "值班", "p=1:x"
			mustCollect(t, endpoint, drivers.Task{
				Function: frame.FrequencyScan, Station: c.station, Center: c.center, Priority: 2,
				StartHz: 88012500.00000001, StopHz: 88.1e6, StepHz: 8333, IFBWHz: 7500, Detector: "quasi-peak", Polarization: "circular",
			}, 1)
			for _, want := range []string{
				"RMTP:VERIF:METHOD=01,USER=值班,PASSWD=p=1:x", c.line,
				"RMTP:PARAM:polarization=circle,startfreq=88.0125MHz,stopfreq=88.1MHz,step=8.333kHz,ifbw=7.5kHz,detector=qbk", "RMTP:RSTOP",
			} {
				if got := <-heard; got != want {
					t.Errorf("the server heard %q, want %q", got, want)
				}
			}
		})
	}
}

func TestSettingsAreTheServers(t *testing.T) {
	for name, quirks := range map[string]rmtpsim.Quirks{
		"to the letter": {},
		"UTF-8":         {UTF8: true},
		"terse":         {LowerCaseLogin: true, Mute: true, CloseOnFailure: true, IgnoreUnits: true},
		"loose":         {UnframedFailure: true, LooseText: true, NeedsComma: true},
		"echo":          {EchoParameters: true},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Quirks: quirks, User: "u", Password: "p", Device: "接收机, 二号", Antenna: "全向天线", FieldStrength: true, Interval: time.Millisecond})
			endpoint.User, endpoint.Password = "u", "p"
			task := scanOf(5)
			task.StopHz, task.IFBWHz, task.Detector, task.Polarization = task.StopHz+10e3, 8333, "sample", "horizontal"
			want := drivers.Setup{Device: "接收机, 二号", Antenna: "全向天线", Settings: frame.Settings{
				Unit: frame.DBMicrovoltPerMetre, Points: 5, StartHz: 88e6, StopHz: 88.1e6, StepHz: 25e3, IFBWHz: 9000, Detector: "sample", Polarization: "horizontal",
			}}
			if quirks.EchoParameters {
				want.Device, want.Antenna, want.IFBWHz = "", "", 8333
			}
			got := mustCollect(t, endpoint, task, 2)
			if !reflect.DeepEqual(*got[0].Setup, want) || got[0].Setup != got[1].Setup {
				t.Errorf("got %+v at %p and %p, want one %+v", *got[0].Setup, got[0].Setup, got[1].Setup, want)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	const password = "Sesame7"
	text := "RESULT:SUCCESSED;Info:ok"
	clock := success[6:15]
	scripted := func(parts ...string) func(*testing.T) drivers.Endpoint {
		return func(t *testing.T) drivers.Endpoint { return script(t, true, parts...) }
	}
	simulated := func(s *rmtpsim.Server) func(*testing.T) drivers.Endpoint {
		return func(t *testing.T) drivers.Endpoint { return simulate(t, s) }
	}
	for name, c := range map[string]struct {
		server func(*testing.T) drivers.Endpoint
		user   string
		kind   error
		words  string
	}{
		"wrong password":     {simulated(&rmtpsim.Server{User: "u", Password: "other"}), "u", drivers.ErrRefused, "check user and password"},
		"login wanted":       {simulated(&rmtpsim.Server{User: "u", Quirks: rmtpsim.Quirks{CloseOnFailure: true}}), "", drivers.ErrRefused, "请先登录"},
		"login echoed":       {scripted(greeting, "RESULT:FAILURE;Info: PASSWD=SESAME7?\n"), "u", drivers.ErrRefused, "remove them"},
		"held":               {simulated(&rmtpsim.Server{HeldBy: "44000000", HeldPriority: 5}), "", drivers.ErrBusy, "held by center 44000000 at priority 5 for FIXFQ"},
		"pre-empted":         {scripted(greeting, success, success+framed(4, "RESULT:REFUSE;Info:taken")), "", drivers.ErrBusy, "taken"},
		"bad parameter":      {scripted(greeting, success, framed(4, "RESULT:FAILURE;Info: too wide; sorry\n")), "", drivers.ErrRefused, `"too wide; sorry"`},
		"unframed failure":   {scripted(greeting, "RESULT:FAILURE;Info: unknown\n"), "", drivers.ErrRefused, `"unknown"`},
		"receiver fails":     {scripted(greeting, success, success+framed(4, "RESULT:FAILURE;Info:offline")), "", nil, "offline"},
		"hangs up":           {scripted(greeting, ""), "", nil, "closed the connection"},
		"not RMTP":           {scripted("SSH-2.0-x\r\n"), "", drivers.ErrRefused, "SSH-2.0-x"},
		"other version":      {scripted("RMTP: VERSION:02.00\n"), "", drivers.ErrRefused, "02.00"},
		"2005 edition":       {scripted(greeting, pack(uint32(0xeeeeeeee), uint16(15+len(text)), uint16(0x1234))+clock+"\x00\x04"+text), "", drivers.ErrRefused, "2005 edition"},
		"channel dialect":    {scripted(greeting, framed(4, pack(int32(1), int32(7))+text)), "", drivers.ErrRefused, "24-byte"},
		"FF dialect":         {scripted(greeting, pack(int32(-1), int32(25+len(text)), [20]byte{}, byte(4))+text+"\xee\xee\xee\xee"), "", drivers.ErrRefused, "FF FF FF FF"},
		"longer header":      {scripted(greeting, success, success+framed(6, description(1, 88e6, 3)[16:]+"more")), "", drivers.ErrRefused, "dialect"},
		"longer data":        {scripted(greeting, success, success+description(1, 88e6, 1)+strings.Repeat(framed(0, pack(int32(1), int32(0), int32(5))), 100)), "", nil, "dialect"},
		"too many points":    {scripted(greeting, success, success+description(1, 88e6, 4_000_001)), "", nil, "split the task"},
		"negative points":    {scripted(greeting, success, success+description(1, 88e6, -1)), "", nil, "points"},
		"negative start":     {scripted(greeting, success, success+description(1, -5, 3)), "", nil, "cannot be"},
		"damaged new header": {scripted(greeting, success, success+description(1, 88e6, 3)+framed(6, "x")), "", nil, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := c.server(t)
			log := logOf(&endpoint)
			if c.user != "" {
				endpoint.User, endpoint.Password = c.user, password
			}
			got, err := collect(t, endpoint, scanOf(3), 1)
			wantLevels(t, got)
			wantError(t, err, c.words)
			for _, kind := range []error{drivers.ErrRefused, drivers.ErrBusy} {
				if errors.Is(err, kind) != errors.Is(c.kind, kind) {
					t.Errorf("%v: want the kind %v", err, c.kind)
				}
			}
			if said := err.Error() + log.String(); strings.Contains(strings.ToUpper(said), strings.ToUpper(password)) {
				t.Errorf("the password is in %q", said)
			}
		})
	}
}

func TestSilenceEndsMeasure(t *testing.T) {
	const short = 40 * time.Millisecond
	for name, c := range map[string]struct {
		reply time.Duration
		parts []string
	}{
		"no greeting": {short, nil},
		"no reply":    {short, []string{greeting}},
		"no data":     {time.Minute, []string{greeting, success, success + description(1, 88e6, 3)}},
	} {
		t.Run(name, func(t *testing.T) {
			receiver := newReceiver(t, script(t, false, c.parts...))
			rmtp.SetTimeouts(receiver, c.reply, short)
			_, err := attempt(t, receiver, scanOf(3))
			wantError(t, err, "sent nothing of use")
		})
	}
}

func TestStopDropsTheUnfinishedSweep(t *testing.T) {
	// This server answers no RSTOP and never hangs up.
	endpoint := script(t, false, greeting, success, success+description(1, 88e6, 2)+data(noon, 0, 1, 2)+data(noon, 0, 3))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	emitted := 0
	err := newReceiver(t, endpoint).Measure(ctx, scanOf(2), func(m *drivers.Measurement) error {
		if isData(m) {
			emitted++
			time.AfterFunc(20*time.Millisecond, cancel)
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || emitted != 1 {
		t.Errorf("got %d sweeps and %v, want 1 and the context's error", emitted, err)
	}
}

func TestCheck(t *testing.T) {
	receiver := newReceiver(t, drivers.Endpoint{Address: "RMTP://localhost/"})
	for words, change := range map[string]func(*drivers.Task){
		"use one of [FIXFQ": func(k *drivers.Task) { k.Function = "IQ_FQ" },
		"use 0 to 9":        func(k *drivers.Task) { k.Priority = 10 },
		"needs start":       func(k *drivers.Task) { k.StartHz = 0 },
		"swap them":         func(k *drivers.Task) { k.StopHz = 1e6 },
		"use 8333 Hz":       func(k *drivers.Task) { k.StepHz = 25e3 / 3 },
		"NaN":               func(k *drivers.Task) { k.StopHz = math.NaN() },
		"split the task":    func(k *drivers.Task) { k.StopHz, k.StepHz = 3e9, 1 },
		"set ifbw instead":  func(k *drivers.Task) { k.RBWHz = 1e3 },
		"rms, sample":       func(k *drivers.Task) { k.Detector = "peak,step=1" },
	} {
		t.Run(words, func(t *testing.T) {
			task := scanOf(3)
			change(&task)
			wantError(t, receiver.Check(task), words)
		})
	}
}

func TestBadEndpoints(t *testing.T) {
	for name, endpoint := range map[string]drivers.Endpoint{
		"no scheme":        {Address: "localhost:5150"},
		"no host":          {Address: "rmtp://:5150"},
		"bare IPv6":        {Address: "rmtp://::1"},
		"port too high":    {Address: "rmtp://localhost:70000"},
		"path":             {Address: "rmtp://localhost/x"},
		"login in address": {Address: "rmtp://u:secret@localhost"},
		"no user":          {Address: "rmtp://localhost", Password: "secret"},
		"comma":            {Address: "rmtp://localhost", User: "u", Password: "secret,x"},
		"line feed":        {Address: "rmtp://localhost", User: "u", Password: "secret\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := rmtp.New(endpoint); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v, want an error without the password", err)
			}
		})
	}
}
