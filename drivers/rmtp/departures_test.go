package rmtp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
)

// Each case also names bytes that show the departure on the wire, if it has any.
func TestDeparturesOfRealServers(t *testing.T) {
	for name, c := range map[string]struct {
		quirks rmtpsim.Quirks
		shows  string
	}{
		"each TCP read is one command":  {rmtpsim.Quirks{OneCommandPerRead: true}, ""},
		"login reply in lower case":     {rmtpsim.Quirks{LowerCaseLogin: true}, "VERIF:+ok\n"},
		"no reply to RSTOP":             {rmtpsim.Quirks{Mute: true}, ""},
		"unframed failure":              {rmtpsim.Quirks{UnframedFailure: true, NoAlter: true}, "RESULT:FAILURE;Info: unknown command\n"},
		"closed after a failure":        {rmtpsim.Quirks{CloseOnFailure: true, NoAlter: true}, "RESULT:FAILURE"},
		"unit suffixes ignored":         {rmtpsim.Quirks{IgnoreUnits: true}, ""},
		"parameters echoed":             {rmtpsim.Quirks{EchoParameters: true}, "\x07RMTP:PARAM:POLARIZATION="},
		"space and line feed in Info":   {rmtpsim.Quirks{LooseText: true}, "Info: started\n"},
		"three keys need a comma":       {rmtpsim.Quirks{NeedsComma: true}, "polarization=horizontal,integrationtime=20ms,dfmode=gate"},
		"a whole sweep, over 10K":       {rmtpsim.Quirks{WholeSweeps: true}, "\xee\xee\xee\xee\xdb\x5d"},
		"stray spaces":                  {rmtpsim.Quirks{StraySpaces: true}, "RMTP: VERSION: 01.01"},
		"UTF-8 instead of GBK":          {rmtpsim.Quirks{UTF8: true}, "全向"},
		"parameters follow ALTER, also": {rmtpsim.Quirks{AlterReports: true}, "startfreq=188MHz"},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{Quirks: c.quirks, User: "u", Password: "secret", Antenna: "全向", Interval: 5 * time.Millisecond})
			endpoint.User, endpoint.Password = "u", "secret"
			_, received := traceOf(&endpoint)
			receiver := newReceiver(t, endpoint)
			for _, start := range []float64{88e6, 188e6} {
				got := measureUntil(t, receiver, drivers.Task{
					Function: frame.WidebandDirection, StartHz: start, StopHz: start + 50e6, RBWHz: 12.5e3,
					Polarization: "horizontal", DFMode: "gate", Integration: 20 * time.Millisecond,
				}, isData)
				if s := got[len(got)-1].Setup; s.StartHz != start || s.Points != 4001 || s.RBWHz != 12.5e3 || s.Polarization != "horizontal" ||
					!strings.EqualFold(s.Other["dfmode"]+s.Other["integrationtime"], "gate20ms") {
					t.Errorf("got %+v", s)
				}
			}
			if _ = receiver.Close(); !strings.Contains(received.String(), c.shows) {
				t.Errorf("the server never sent %q", c.shows)
			}
		})
	}
}

func TestPositionGetsAResultButNoData(t *testing.T) {
	t.Parallel()
	_, err := rmtp.Position(t.Context(), simulate(t, &rmtpsim.Server{Quirks: rmtpsim.Quirks{NoPositionData: true}}), "11000001")
	wantError(t, err, "accepted GPSLA but sent no data")
}

func TestQueries(t *testing.T) {
	ctx, next := t.Context(), noon.AddDate(0, 0, 1)
	position := func(e drivers.Endpoint) (any, error) { return rmtp.Position(ctx, e, "11000001") }
	for name, c := range map[string]struct {
		position         *frame.Position
		ask              func(drivers.Endpoint) (any, error)
		line, data, want string
	}{
		"position":    {&frame.Position{Latitude: 39.75, Longitude: 116.4}, position, "GPSLA:11000001", "cdcce842 00001f42", `{"latitude":39.75,"longitude":116.4}`},
		"no position": {nil, position, "GPSLA:11000001", "000080bf 000080bf", "null"},
		"states": {
			nil, func(e drivers.Endpoint) (any, error) {
				return rmtp.States(ctx, e, []string{"11000001", "a", "hill,north"})
			},
			"QSTAT:11000001,a,hill%2Cnorth", "3131303030303031 01 6100000000000000 02 68696c6c2532436e 00",
			`[{"station":"11000001","state":"off"},{"station":"a","state":"unknown"},{"station":"hill,north","state":"normal"}]`,
		},
		"device time": {
			nil, func(e drivers.Endpoint) (any, error) { return rmtp.DeviceTime(ctx, e, "a", noon, next) },
			"DTIME:a:bdate=2024-03-15,edate=2024-03-16", "60090000 78000000", `{"receiver_minutes":2400,"direction_finder_minutes":120}`,
		},
		"function time": {
			nil, func(e drivers.Endpoint) (any, error) { return rmtp.FunctionTime(ctx, e, "a", noon, noon) },
			"FTIME:a:bdate=2024-03-15,edate=2024-03-15", "b0040000 3c000000 ffffffff", `{"monitoring_minutes":1200,"direction_finding_minutes":60,"listening_minutes":null}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := simulate(t, &rmtpsim.Server{
				User: "u", Password: "secret", Position: c.position, States: map[string]byte{"11000001": 1, "a": 2}, Now: func() time.Time { return noon },
			})
			if _, err := c.ask(endpoint); !errors.Is(err, drivers.ErrRefused) {
				t.Errorf("without a login, got %v", err)
			}
			endpoint.User, endpoint.Password = "u", "secret"
			sent, received := traceOf(&endpoint)
			answer, err := c.ask(endpoint)
			got, _ := json.Marshal(answer)
			if err != nil || string(got) != c.want || !strings.HasSuffix(sent.String(), "RMTP:"+c.line+"\n") || !strings.HasSuffix(received.String(), framedHex(0, c.data)) {
				t.Errorf("got %s and %v by %q from %x, want %s", got, err, sent, received, c.want)
			}
			_, err = c.ask(script(t, true, greeting, success+framedHex(0, c.data+"00")))
			wantError(t, err, "another RMTP")
		})
	}
}

func TestThePasswordIsNeverTracedOrStored(t *testing.T) {
	for password, echo := range map[string]string{"Sesame7": "SESAME7", "a:b=PASSWD=$1;(": "a:b=PASSWD=$1;(", "口令": "\xbf\xda\xc1\xee"} {
		t.Run(password, func(t *testing.T) {
			endpoint := script(t, true, greeting, "RMTP:VERIF:+OK "+echo+"\n", success,
				success+framed(7, "DEVICE=x,PASSWD="+echo)+description(1, 88e6, 1)+data(noon, 0, 1))
			endpoint.User, endpoint.Password = "u", password
			sent, received := traceOf(&endpoint)
			got := measureUntil(t, newReceiver(t, endpoint), scanOf(1), isData)
			if !strings.HasPrefix(sent.String(), "RMTP:VERIF:METHOD=01,USER=u,PASSWD=***\n") || got[2].Text != "DEVICE=x,PASSWD=***" ||
				bytes.Contains(received.Bytes(), []byte(echo)) || !strings.HasSuffix(received.String(), data(noon, 0, 1)) {
				t.Errorf("sent %q, received %q and stored %q", sent, received, got[2].Text)
			}
		})
	}
}
