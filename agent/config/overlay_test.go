package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"rfgate/agent/config"
	"rfgate/drivers/registry"
	"rfgate/internal/testkit"
)

const (
	ownHead = "station = 's1'\n"
	ownRx   = "[[receiver]]\nname = 'rx'\naddress = 'rmtp://192.0.2.5'\nuser = 'op'\npassword = 's3cret'\n"
	ownFM   = "[[task]]\nname = 'fm'\nfunction = 'FSCAN'\nstart = '88M'\nstop = '108M'\nstep = '25k'\n"
	ownLogs = "[[receiver]]\nname = 'logs'\naddress = 'file:///data/logs'\n"
	pushFM  = "[[task]]\nname = 'fm'\n"
	pushRx  = "[[receiver]]\nname = 'rx'\n"
	otherRx = "[[receiver]]\nname = 'sa'\naddress = 'scpi://192.0.2.6'\nmodel = 'generic'\n"
	level   = "function = 'FIXFQ'\nfrequency = '97M'\n"
)

var realChecks = config.Checks{Driver: registry.New}

func parseOwn(t testing.TB, text string) *config.Config {
	c, err := config.Parse("station.toml", []byte(ownHead+text), realChecks)
	testkit.Must(t, err)
	return c
}

func TestAnOverlayEqualsTheFileThatWasMeant(t *testing.T) {
	swap := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	const onRx, band = "receiver = 'rx'\n", "[[band]]\nname = 'FM'\nstart = '88M'\nstop = '108M'\nspacing = '100k'\n"
	for name, c := range map[string]struct{ own, pushed, meant string }{
		"one key":          {ownRx + ownFM, pushFM + "stop = '100M'", ownRx + swap(ownFM, "108M", "100M")},
		"same function":    {ownRx + ownFM, pushFM + "function = 'fscan'", ownRx + ownFM},
		"another function": {ownRx + ownFM + "interval = '1h'", pushFM + level, ownRx + pushFM + level + "interval = '1h'"},
		"replace":          {ownRx + ownFM + "interval = '1h'", ownFM + "replace = true", ownRx + ownFM},
		"segments":         {ownRx + ownFM, pushFM + "segments = [{start = '88M', stop = '90M'}]", ownRx + swap(ownFM, "108M", "90M")},
		"upload":           {ownRx + ownFM + "upload = 'max-hold'\nupload_every = '5s'", pushFM + "upload = 'all'", ownRx + ownFM},
		"tags":             {ownRx + ownFM + "tags = {a = 1, b = 2}", pushFM + "tags = {b = 3}", ownRx + ownFM + "tags = {a = 1, b = 3}"},
		"disable":          {ownRx + ownFM, pushFM + "enabled = false", ownRx + ownFM + "enabled = false"},
		"enable":           {ownRx + ownFM + "enabled = false", pushFM + "enabled = true", ownRx + ownFM},
		"added receiver":   {ownRx + ownFM, otherRx, ownRx + otherRx + ownFM + onRx},
		"the one that fits": {otherRx + ownRx + ownLogs, pushFM + "function = 'FIXDF'\nfrequency = '97M'\n",
			otherRx + ownRx + ownLogs + pushFM + "function = 'FIXDF'\nfrequency = '97M'\n" + onRx},
		"receiver's setting": {ownRx, pushRx + "antenna = 'whip'\naddress = 'rmtp://192.0.2.5'", ownRx + "antenna = 'whip'"},
		"address":            {ownRx, pushRx + "address = 'rmtp://192.0.2.9'", pushRx + "address = 'rmtp://192.0.2.9'"},
		"serial port":        {"", pushRx + "address = 'ASRL/dev/ttyUSB0::INSTR'", pushRx + "address = 'ASRL/dev/ttyUSB0::INSTR'"},
		"clock":              {"[clock]\nservers = 'a'\nset_system_clock = true", "clock.servers = ['b']", "[clock]\nservers = 'b'\nset_system_clock = true"},
		"band":               {ownRx + ownFM + "plan = 'FM'\n" + band, swap(band, "100k", "200k"), ownRx + ownFM + "plan = 'FM'\n" + swap(band, "100k", "200k")},
		"watched": {"watch = ['90M', '91M', {name = 'x', frequency = '92M'}]\n" + ownRx + ownFM, "watch = [{name = 'y', frequency = 91e6}, {name = 'x', frequency = '93M'}]",
			"watch = ['90M', {name = 'y', frequency = '91M'}, {name = 'x', frequency = '93M'}]\n" + ownRx + ownFM},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := config.Overlay(parseOwn(t, c.own), "push", []byte(c.pushed), realChecks)
			if want := parseOwn(t, c.meant); err != nil || !sameSettings(got, want) {
				t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

var badPushes = map[string]struct {
	// own is empty where the center can tell.
	own, pushed, want string
}{
	"empty":            {"", "", "push:1: the file is empty"},
	"comments":         {"", "# a\n[clock]\n", "push:1: the file is empty"},
	"syntax":           {"", pushFM + "start = 88 MHz", "push:3: the value needs quotes"},
	"unknown key":      {"", pushFM + "setp = '1k'", "push:3: unknown key"},
	"no name":          {"", "[[task]]\nstep = '1k'", "has no name"},
	"twice":            {"", pushFM + pushFM, "also named"},
	"range":            {"", pushFM + "start = '2M'\nstop = '1M'", "is above stop"},
	"station":          {"", "station = 'x'", "only in station.toml"},
	"data folder":      {"", "DATA_DIR = 'x'", "only in station.toml"},
	"uplink":           {"", "uplink.url = 'hbase://x/y'", "only in station.toml"},
	"queue":            {"", "[queue]\nmax_size = '1 GB'", "only in station.toml"},
	"system clock":     {"", "[clock]\nset_system_clock = true", "push:2: set_system_clock can be set only"},
	"files":            {"", pushRx + "address = ' FILE:///data'", "read files"},
	"serial path":      {"", pushRx + "address = 'serial:///data/notes'", "only a serial port"},
	"VISA path":        {"", pushRx + "address = 'asrl/data/notes::INSTR'", "only a serial port"},
	"path by a detour": {"", pushRx + "address = 'serial:///dev/serial/by-id/../../null'", "only a serial port"},
	"console":          {"", pushRx + "address = 'serial:///dev/tty1'", "only a serial port"},
	"Windows device":   {"", pushRx + `address = 'ASRL\\.\D:\notes'`, "only a serial port"},
	"model":            {"", pushRx + "model = '../x'", "not a file"},
	"login":            {"", pushRx + "address = 'rmtp://op:s3cret@192.0.2.5'", "has a login"},
	"bare password":    {"", pushRx + "password = s3cret", "push:3:"},
	"no such receiver": {ownRx, "[[receiver]]\nname = 'rz'\nantenna = 'x'", `no receiver "rz"`},
	"followed path":    {ownLogs, "[[receiver]]\nname = 'logs'\naddress = 'rmtp://192.0.2.5'", "push:3: receiver \"logs\" reads files"},
	"idle files":       {ownLogs, pushFM, "push:1: a push cannot make a station read files"},
	"a second name":    {otherRx, pushRx + "address = 'TCPIP::192.0.2.6::5025::SOCKET'", `push:3: that instrument is already the receiver "sa"`},
	"moved onto one":   {otherRx + ownRx, pushRx + "address = 'scpi://192.0.2.6'", `already the receiver "sa"`},
	"a needless login": {otherRx, "[[receiver]]\nname = 'sa'\npassword = 's3cret'", "push:1: receiver"},
	"several fit":      {ownRx + otherRx, ownFM, `add receiver = "rx" or "sa"`},
	"none fits":        {otherRx + ownLogs, pushFM + "function = 'FIXDF'\nfrequency = '97M'", "no receiver can run"},
}

func TestBadPushes(t *testing.T) {
	for name, c := range badPushes {
		t.Run(name, func(t *testing.T) {
			_, err := config.Overlay(parseOwn(t, c.own), "push", []byte(c.pushed), realChecks)
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "s3cret") {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if err := config.CheckPushed("push", []byte(c.pushed)); (err != nil) != (c.own == "") {
				t.Errorf("the center's check gave %v", err)
			}
		})
	}
}

func FuzzOverlay(f *testing.F) {
	for _, c := range badPushes {
		f.Add(c.pushed)
	}
	f.Add("watch = ['91M']\nclock.servers = 'a'\n" + pushRx + "address = 'rmtp://192.0.2.9'\n" + pushFM + level + "tags.a = 1")
	own := parseOwn(f, "watch = '90M'\n"+ownRx+ownLogs+ownFM+"receiver = 'rx'\ntags = {b = 2}")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Overlay(own, "push", []byte(text), checks)
		if errors.As(err, &config.Mistakes{}) {
			return
		}
		rx := c.Receivers[0].Endpoint
		if c.Station != own.Station || c.DataDir != own.DataDir || c.SetSystemClock || c.Receivers[1].Endpoint.Address != "file:///data/logs" ||
			rx.Password == "s3cret" && rx.Address != "rmtp://192.0.2.5" && !strings.Contains(text, "s3cret") {
			t.Errorf("%+v", c)
		}
	})
}
