package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// picky is a driver that speaks RMTP up to 8 GHz, and is careless with passwords.
type picky struct{ drivers.Receiver }

func (picky) Check(task drivers.Task) error {
	if task.StopHz > 8e9 {
		return errors.New("it ends at 8 GHz; lower stop")
	}
	return nil
}

var checks = config.Checks{
	Driver: func(e drivers.Endpoint) (drivers.Receiver, error) {
		e.Log.Info("checking")
		if !strings.HasPrefix(e.Address, "rmtp://") && !drivers.ReadsFiles(e.Address) {
			return nil, fmt.Errorf("no protocol for %s with %q; use rmtp://", e.Address, e.Password)
		}
		return picky{}, nil
	},
	UplinkURL: func(url string) error {
		if strings.Contains(url, " ") {
			return errors.New("it has a space; remove it")
		}
		return nil
	},
}

const full = `station = "51010001"
name = "成都北"
center = "510100"
latitude = 30.66
longitude = -104.06
data_dir = "data"
listen = "127.0.0.1:0"

[uplink]
url = "hbase://zk1:2181,zk2:2181/hbase"

[clock]
servers = ["ntp.example.net", "192.0.2.1:1123", "2001:db8::1"]

[[receiver]]
name = "rx1"
address = "rmtp://192.0.2.5:5150"
user = "op"
password = " 12 "
model = "generic"
antenna = "discone"

[[task]]
name = "fm"
receiver = "rx1"
function = "FSCAN"
start = "88 MHz"
stop = "108 MHz"
step = "25 kHz"
ifbw = "120 kHz"
rbw = "300 Hz"
detector = "average"
polarization = "vertical"
service = "broadcasting"
priority = 3
tags = {Site = "roof", year = "2027"}
segments = [{start = "108 MHz", stop = "137 MHz", step = "8.333 kHz"}, {start = "0 Hz", stop = "30 MHz"}]
`

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse("station.toml", []byte(text), checks)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestLoadReadsEveryKey(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "station.toml")
	if err := os.WriteFile(path, []byte(full), 0o600); err != nil {
		t.Fatal(err)
	}
	part := func(start, stop, step float64) drivers.Task {
		return drivers.Task{
			Function: frame.FrequencyScan, Station: "51010001", Center: "510100", Priority: 3,
			StartHz: start, StopHz: stop, StepHz: step, IFBWHz: 120e3, RBWHz: 300, Detector: "average", Polarization: "vertical",
		}
	}
	want := &config.Config{
		Path: path, Station: "51010001", Name: "成都北", Center: "510100",
		Position: &frame.Position{Latitude: 30.66, Longitude: -104.06},
		DataDir:  filepath.Join(dir, "data"), Listen: "127.0.0.1:0", UplinkURL: "hbase://zk1:2181,zk2:2181/hbase",
		ClockServers: []string{"ntp.example.net:123", "192.0.2.1:1123", "[2001:db8::1]:123"},
		Receivers: []config.Receiver{{
			Name: "rx1", Antenna: "discone",
			Endpoint: drivers.Endpoint{Address: "rmtp://192.0.2.5:5150", User: "op", Password: " 12 ", Model: "generic",
				ProfileDir: filepath.Join(dir, "profiles"), YieldFor: config.DefaultYield},
		}},
		Tasks: []config.Task{{
			Name: "fm", Receiver: "rx1", Service: "broadcasting", Tags: map[string]string{"Site": "roof", "year": "2027"},
			Parts: []drivers.Task{part(0, 30e6, 25e3), part(88e6, 108e6, 25e3), part(108e6, 137e6, 8333)},
		}},
	}
	if got, err := config.Load(path, checks); err != nil || !sameSettings(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestLoadMissingFile(t *testing.T) {
	_, err := config.Load(filepath.Join(t.TempDir(), "station.toml"), checks)
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "--config") {
		t.Errorf("got %v", err)
	}
}

func TestDefaults(t *testing.T) {
	want := &config.Config{Path: "station.toml", Station: "7", DataDir: config.DefaultDataDir(), Listen: "127.0.0.1:8750"}
	if got := parse(t, "station = 7"); !sameSettings(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOtherWaysToWriteTheSame(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(full) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(swap("\n", "\r\n"))
		return text
	}
	head, _, _ := strings.Cut(full, "tags =")
	for name, text := range map[string]string{
		"CRLF":              swap("\n", "\r\n"),
		"BOM":               "\ufeff" + full,
		"UTF-16 LE":         utf16(unicode.LittleEndian),
		"UTF-16 BE":         utf16(unicode.BigEndian),
		"unquoted ids":      swap(`"51010001"`, "51010001", `"510100"`, "510100", `"2027"`, "2027"),
		"quoted numbers":    swap("30.66", `"30,66"`, "= 3\n", "= \"3\"\n"),
		"key case":          swap("station", "Station", "[[task]]", "[[TASK]]", "start", "START", "tags", "Tags"),
		"frequencies":       swap(`"88 MHz"`, "88_000_000", `"108 MHz"`, "108e6", `"25 kHz"`, `"25000"`, `"0 Hz"`, "0"),
		"spellings":         swap("FSCAN", "fscan", "average", "AVG", "vertical", "V", "127.0.0.1", "localhost"),
		"receiver left out": swap(`receiver = "rx1"`, ""),
		"dotted keys":       swap("[uplink]\n", "uplink.", `tags = {Site = "roof", year = "2027"}`, "tags.Site = 'roof'\ntags.year = 2027"),
		"only segments":     swap("start = \"88 MHz\"\nstop = \"108 MHz\"\n", "", "segments = [", `segments = [{start = "88M", stop = "108M"},`),
		"headers": head + "[task.tags]\nSite = 'roof'\nyear = 2027\n" +
			"[[task.segments]]\nstart = '108M'\nstop = '137M'\nstep = 8333\n[[task.segments]]\nstart = 0\nstop = '30M'",
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := parse(t, text), parse(t, full); text == full || !sameSettings(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestDocumentedExample(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```toml")
	example, _, _ = strings.Cut(example, "```")
	if c := parse(t, example); len(c.Tasks) != 2 || len(c.Tasks[1].Parts) != 2 {
		t.Errorf("got %+v", c.Tasks)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	for _, bad := range badFiles {
		if len(bad.text) < 1000 {
			f.Add(bad.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse("station.toml", []byte(text), checks)
		var mistakes config.Mistakes
		if errors.As(err, &mistakes) {
			for _, m := range mistakes {
				if m.Line < 1 || m.Line > strings.Count(text, "\n")+1 || !strings.Contains(m.Text, "; ") {
					t.Fatalf("no line or no remedy: %+v", m)
				}
			}
			return
		}
		if err != nil || frame.CheckName(c.Station) != nil {
			t.Fatalf("got %+v, %v", c, err)
		}
		for _, task := range c.Tasks {
			if task.Name == "" || task.Receiver == "" || len(task.Parts) == 0 {
				t.Fatalf("incomplete task %+v", task)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, tasks := range []int{1000, 10_000} {
		text := []byte(receiver)
		for i := range tasks {
			text = fmt.Appendf(text, "[[task]]\nname = %d\nfunction = 'FSCAN'\nstart = '88 MHz'\nstop = '108 MHz'\nstep = '25 kHz'\n", i)
		}
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			for b.Loop() {
				if _, err := config.Parse("station.toml", text, checks); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestFunctionAndScheduleKeys(t *testing.T) {
	got := parse(t, `station = "s"
time_zone = "Asia/Shanghai"
[[receiver]]
name = "rx1"
address = "rmtp://192.0.2.5"
[[task]]
name = "t"
function = "if_df"
frequency = "97.1 MHz"
span = "200k"
frequencies = ["243 MHz", "121.5 MHz"]
channels = [{name = "tower", frequency = "118.1 MHz", demodulation = "am", audio = "Yes"}]
dfbw = "15 kHz"
df_mode = "Cont"
integration = "100 ms"
attenuation = "10dB"
squelch = "off"
audio = true
interval = "1 hour"
duration = "30s"
hours = ["8:30-12:00", "22-6"]
from = 2027-05-01T08:00:00Z
until = 2027-05-31
`).Tasks[0]
	ten := 10.0
	want := drivers.Task{
		Function: frame.IFDirection, Station: "s", FrequencyHz: 97.1e6, SpanHz: 200e3, FrequenciesHz: []float64{121.5e6, 243e6},
		Channels: []drivers.Channel{{Name: "tower", FrequencyHz: 118.1e6, Demodulation: "AM", Audio: true}},
		DFBWHz:   15e3, DFMode: "continuous", Integration: 100 * time.Millisecond, AttenuationDB: &ten, Audio: true,
	}
	if !reflect.DeepEqual(got.Parts[0], want) {
		t.Errorf("%+v", got.Parts[0])
	}
	s := got.Schedule
	if text := fmt.Sprint(s.Interval, s.Duration, s.Hours, s.From.UTC(), s.Until.UTC()); text != "1h0m0s 30s [{510 720} {1320 360}] 2027-05-01 08:00:00 +0000 UTC 2027-05-31 16:00:00 +0000 UTC" {
		t.Error(text)
	}
}

func TestStatisticsKeys(t *testing.T) {
	got := parse(t, "watch = ['121.5 MHz', {name = 'guard', frequency = '243M', width = '25k'}]\n"+task+`threshold = "-90,5 dBm"
plan = ["fm", "marine"]
[[band]]
name = "FM"
start = "87.5 MHz"
stop = "108 MHz"
first = "87.6 MHz"
spacing = "100 kHz"
[[band]]
name = "marine"
start = "156 MHz"
stop = "163 MHz"
width = "25 kHz"
channels = [{name = "16", frequency = "156.8 MHz"}]
`).Tasks[0]
	want := stats.Options{
		Plan: stats.Plan{
			Name: "FM, marine", Rasters: []stats.Raster{{FirstHz: 87.6e6, LastHz: 108e6, SpacingHz: 100e3}},
			Channels: []stats.Channel{{Name: "16", FrequencyHz: 156.8e6, WidthHz: 25e3}},
		},
		Watched: []stats.Channel{{FrequencyHz: 121.5e6}, {Name: "guard", FrequencyHz: 243e6, WidthHz: 25e3}},
	}
	if !reflect.DeepEqual(got.Statistics, want) {
		t.Errorf("%+v", got.Statistics)
	}
	for unit, level := range map[frame.Unit]float64{frame.DBMilliwatt: -90.5, frame.DBMicrovolt: 16.5, frame.DBMicrovoltPerMetre: 0} {
		if rule, err := got.Threshold.For(unit); rule.LevelDB != level || (err != nil) != (level == 0) {
			t.Errorf("%s: %+v, %v", unit, rule, err)
		}
	}
}

// sameSettings ignores how and where they were written.
func sameSettings(a, b *config.Config) bool {
	x, y := *a, *b
	x.Text, x.Sources, y.Text, y.Sources = nil, nil, nil, nil
	return reflect.DeepEqual(x, y)
}
