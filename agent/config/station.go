package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

const (
	topLevel       = "the top level"
	taskHeader     = "[[task]]"
	segmentsHeader = "[[task.segments]]"

	defaultListen = "127.0.0.1:8750"
	ntpPort       = "123"
	// maxClockServers is more than are needed to outvote a few wrong ones.
	maxClockServers = 32
)

// stationDraft is a Config while it is read.
type stationDraft struct {
	Config
	position  frame.Position
	zone      *time.Location
	bands     []Band
	watched   []stats.Channel
	receivers []*receiverDraft
	tasks     []*taskDraft
	// receiversInDoubt is set if a mistake may have hidden a receiver or its name.
	receiversInDoubt bool
}

var stationSchema = schema[stationDraft]{topLevel, []key[stationDraft]{
	{"station", `"51010001"`, required, func(s *stationDraft, v value) { s.Station = v.name() }},
	{"name", `"north"`, optional, func(s *stationDraft, v value) { s.Name = v.string() }},
	{"center", `"510100"`, optional, func(s *stationDraft, v value) { s.Center = v.string() }},
	{"latitude", "30.66", optional, func(s *stationDraft, v value) { s.position.Latitude = v.degrees(90, "south") }},
	{"longitude", "104.06", optional, func(s *stationDraft, v value) { s.position.Longitude = v.degrees(180, "west") }},
	{"time_zone", `"Asia/Shanghai"`, optional, func(s *stationDraft, v value) { s.zone = parsed(v, "text", timeZone) }},
	{"data_dir", `"/var/lib/rfgate"`, optional, func(s *stationDraft, v value) {
		s.DataDir = parsed(v, "text", func(dir string) (string, error) { return dataDir(v.file, dir) })
	}},
	{"listen", `"` + defaultListen + `"`, optional, func(s *stationDraft, v value) { s.Listen = parsed(v, "text", listenAddress) }},
	{"uplink", "[uplink]", optional, func(s *stationDraft, v value) {
		uplinkSchema.read(v.reader, v.table(uplinkSchema.header), &s.Config)
	}},
	{"queue", "[queue]", optional, func(s *stationDraft, v value) { queueSchema.read(v.reader, v.table(queueSchema.header), &s.Config) }},
	{"clock", "[clock]", optional, func(s *stationDraft, v value) {
		clockSchema.read(v.reader, v.table(clockSchema.header), &s.Config)
	}},
	{"band", bandHeader, optional, func(s *stationDraft, v value) { s.bands = v.bands() }},
	{"watch", watchHeader, optional, func(s *stationDraft, v value) { s.watched = v.namedFrequencies(watchHeader, stats.MaxWatched) }},
	{"receiver", "[[receiver]]", optional, (*stationDraft).readReceivers},
	{"task", taskHeader, optional, (*stationDraft).readTasks},
}}

var uplinkSchema = schema[Config]{"[uplink]", []key[Config]{
	{"url", `"hbase://zk1:2181/hbase"`, optional, func(c *Config, v value) { c.UplinkURL = parsed(v, "text", v.uplinkURL) }},
	{"max_rate", `"64 kbit/s"`, optional, func(c *Config, v value) { c.UplinkRate = parsed(v, "a speed", uplinkRate) }},
}}

var clockSchema = schema[Config]{"[clock]", []key[Config]{
	{"servers", `["ntp.example.net:123"]`, optional, readClockServers},
	{"set_system_clock", "true", optional, func(c *Config, v value) { c.SetSystemClock = v.flag() }},
}}

func (r *reader) station(root *node) *Config {
	s := &stationDraft{Config: Config{Path: root.file, DataDir: DefaultDataDir(), Listen: defaultListen}}
	f := stationSchema.read(r, root, s)
	for _, pair := range [][2]string{{"latitude", "longitude"}, {"longitude", "latitude"}} {
		if f.has(pair[0]) && f.lacks(pair[1]) && !r.misplaced[pair[1]] {
			r.add(f.at(pair[0]), "%s is given without %s; add that, or remove both", pair[0], pair[1])
		}
	}
	if f.has("latitude") {
		s.Position = &s.position
	}
	if f.damaged || f.doubtful["receiver"] && len(s.receivers) == 0 {
		s.receiversInDoubt = true
	}
	s.finishTasks(r, s.finishReceivers(r))
	s.Sources = sourcesOf(root)
	return &s.Config
}

var windowsPath = regexp.MustCompile(`^([A-Za-z]:[\\/]|\\\\)`)

func dataDir(file, dir string) (string, error) {
	switch {
	case dir == "":
		return "", errors.New("it is empty; name a folder, or remove the line")
	case strings.IndexAny(dir, "~$%") == 0:
		return "", errors.New("~ and variables are not expanded; write the folder's full path")
	case runtime.GOOS != "windows" && windowsPath.MatchString(dir):
		return "", fmt.Errorf("it is a Windows path; name a folder of this system, such as %s", DefaultDataDir())
	case !filepath.IsAbs(dir):
		dir = filepath.Join(filepath.Dir(file), dir)
	}
	return filepath.Abs(dir)
}

func listenAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil {
		return "", fmt.Errorf("it is not HOST:PORT; write it as in %q", defaultListen)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddr(host)
	if err != nil || !address.IsLoopback() {
		return "", fmt.Errorf(`status is served to this computer only; use a loopback address, such as "127.0.0.1:%d"`, number)
	}
	return netip.AddrPortFrom(address, uint16(number)).String(), nil
}

func (r *reader) uplinkURL(url string) (string, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	switch scheme = strings.ToLower(scheme); {
	case scheme == "https" || scheme == "http":
		return "", errors.New("a center's address is not set here; remove the line and run rfgate join with a code from the center")
	case scheme != "hbase" || rest == "":
		return "", fmt.Errorf("it is not an hbase:// address; write it as in %s", exampleOf("url"))
	case mayHoldPassword.MatchString(url):
		return "", errors.New("HBase takes no login; remove the user and password")
	}
	url = "hbase://" + rest
	if r.checks.UplinkURL == nil {
		return url, nil
	}
	return url, r.checks.UplinkURL(url)
}

func readClockServers(c *Config, v value) {
	servers := v.each()
	if len(servers) > maxClockServers {
		v.add(v.place, "there are %d servers; keep at most %d", len(servers), maxClockServers)
		return
	}
	for _, item := range servers {
		// A server listed twice would have two votes.
		if server := parsed(item, "host names", clockServer); !slices.Contains(c.ClockServers, server) {
			c.ClockServers = append(c.ClockServers, server)
		}
	}
}

var hostName = regexp.MustCompile(`^\w[\w-]*(\.[\w-]+)*\.?$`)

func clockServer(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), ntpPort
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if _, notIP := netip.ParseAddr(host); err != nil || number == 0 || notIP != nil && !hostName.MatchString(host) {
		return "", errors.New(`it is not HOST or HOST:PORT; quote each server by itself, as in ["ntp1.example.net", "192.0.2.1:123"]`)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}
