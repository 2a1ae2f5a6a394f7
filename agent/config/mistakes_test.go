package config_test

import (
	"fmt"
	"strings"
	"testing"

	"rfgate/agent/config"
)

// Each of these continues the one before, and ends on the line noted.
const (
	station  = "station = 1\n"                                                                            // 1
	receiver = station + "[[receiver]]\nname = 'rx1'\naddress = 'rmtp://192.0.2.5'\n"                     // 4
	bareTask = receiver + "[[task]]\nname = 'fm'\nfunction = 'FSCAN'\n"                                   // 7
	task     = bareTask + "start = '88 MHz'\nstop = '108 MHz'\n"                                          // 9
	followed = station + "[[receiver]]\nname = 'rx1'\naddress = 'file://me@sdr'\n[[task]]\nname = 'fm'\n" // 6
)

// badFiles have exactly one mistake each.
var badFiles = []struct {
	name, text string
	line       int
	want       string
}{
	{"empty file", "", 1, `add a line such as station = "51010001"`},
	{"function on files", followed + "function = 'FSCAN'", 7, "does not apply to a task on files"},
	{"hours on files", followed + "hours = '08:00-20:00'", 7, "does not apply to a task on files"},
	{"two tasks on files", followed + "[[task]]\nname = 'b'", 7, "has a task already"},
	{"model of files", strings.Replace(followed, "[[task]]", "model = 'generic'\n[[task]]", 1), 5, "does not apply to a receiver that reads files"},
	{"unknown zone of files", strings.Replace(followed, "[[task]]", "zone = 'CST8'\n[[task]]", 1), 5, "not a time zone"},
	{"zone of an instrument", receiver + "zone = 'UTC'", 5, "is not file://"},
	{"empty station", `station = ""`, 1, "give it a name"},
	{"long station", "station = " + strings.Repeat("1", 97), 1, "shorten it to 96"},
	{"leading zero", "station = 01010001", 1, `write station = "01010001"`},
	{"station as list", "station = [1]", 1, "takes text, not a list"},
	{"misspelt required key", "staton = 1", 1, "did you mean station?"},
	{"unknown key", station + "colour = 1", 2, "use one of station, name"},
	{"unknown table", station + "[clocks]\nservers = []", 2, "did you mean [clock]?"},
	{"misspelt receiver header", strings.Replace(task, "[[receiver]]", "[[receivr]]", 1), 2, "did you mean [[receiver]]?"},
	{"single brackets", strings.Replace(task, "[[receiver]]", "[receiver]", 1), 2, "write [[receiver]]"},
	{"unclosed header", strings.Replace(task, "[[receiver]]", "[[receiver]", 1), 2, "alone on its line"},
	{"double brackets", station + "[[clock]]", 2, "single brackets"},
	{"table twice", station + "[clock]\n[clock]", 3, "already on line 2"},
	{"top-level key below a table", "[clock]\nstation = 1", 2, "move it above the first table"},
	{"key without its table", station + "servers = []", 2, "belongs to [clock]"},
	{"task key below a segment", task + "[[task.segments]]\nstart = '1G'\nstop = '2G'\npriority = 1", 13, "belongs to [[task]]"},
	{"name below the clock", station + "[clock]\nname = 'north'", 3, "move it above the first table"},
	{"receiver below a segment", task + "[[task.segments]]\nstart = '1G'\nstop = '2G'\nreceiver = 'rx1'", 13, "belongs to [[task]]"},
	{"key twice", station + "STATION = 2", 2, "already set on line 1; remove one"},
	{"latitude alone", station + "latitude = 30", 2, "without longitude; add that"},
	{"latitude swapped", station + "latitude = 104\nlongitude = 30", 2, "from -90 to 90"},
	{"latitude nan", station + "latitude = nan\nlongitude = 30", 2, "from -90 to 90"},
	{"home folder", station + "data_dir = '~/data'", 2, "full path"},
	{"public listen", station + "listen = '0.0.0.0:80'", 2, `"127.0.0.1:80"`},
	{"listen without host", station + "listen = 8750", 2, `"127.0.0.1:8750"`},
	{"https uplink", station + "[uplink]\nurl = 'https://center.example.net'", 3, "run rfgate join"},
	{"uplink check", station + "[uplink]\nurl = 'hbase://a b'", 3, "it has a space; remove it"},
	{"servers in one string", station + "[clock]\nservers = [\n'a',\n'b, c']", 5, "each server by itself"},

	{"no address", station + "\n[[receiver]]\nname = 'a'", 3, "add a line such as address ="},
	{"receiver twice", receiver + "[[receiver]]\nname = 'rx1'\naddress = 'rmtp://b'", 6, "line 3 is also named"},
	{"task twice", task + "[[task]]\nname = 'fm'\nfunction = 'FIXFQ'\nfrequency = '1M'", 11, "its own name"},
	{"unknown receiver", task + "receiver = 'rx2'", 10, `use "rx1"`},
	{"no receiver", station + "[[task]]\nname = 'a'\nfunction = 'FIXFQ'\nfrequency = '1M'", 2, "add a [[receiver]]"},
	{"which receiver", task + "[[receiver]]\nname = 'b'\naddress = 'rmtp://b'", 5, `add receiver = "rx1" or "b"`},
	{"no frequency", strings.Replace(bareTask, "FSCAN", "IF_FQ", 1), 5, "add a line such as frequency ="},
	{"frequency twice", strings.Replace(bareTask, "FSCAN", "MSCAN", 1) + "frequencies = ['1 MHz',\n1e6]", 9, "listed twice"},
	{"segments with bearings", strings.Replace(task, "FSCAN", "WB_DF", 1) + "segments = [{start = '1G', stop = '2G'}]", 10, "make each range a task"},
	{"channel twice", task + "channels = [{name = 'a', frequency = '90M'},\n{name = 'a', frequency = '91M'}]", 11, "its own name"},
	{"interval without a unit", task + "interval = 15", 10, `as in interval = "15m"`},
	{"duration over interval", task + "interval = '1m'\nduration = '2m'", 11, "shorten it"},
	{"hours", task + "hours = '8am-6pm'", 10, `"08:00-20:00"`},
	{"ambiguous date", task + "from = '01/02/2027'", 10, "year first"},
	{"until before from", task + "from = 2027-02-01\nuntil = 2027-01-31", 11, "never run"},
	{"time zone", station + "time_zone = 'Beijing'", 2, "Asia/Shanghai"},
	{"squelch in dBm", task + "squelch = '-90 dBm'", 10, `"20 dBuV"`},
	{"size without a unit", station + "[queue]\nmax_size = 20", 3, `"20 GB"`},
	{"tiny queue", station + "[queue]\nmax_size = '1 MB'", 3, "at least 16 MiB"},
	{"rate without a unit", station + "[uplink]\nmax_rate = '64k'", 3, `"64 kbit/s"`},
	{"upload_every alone", task + "upload_every = '1m'", 10, `add upload = "max-hold"`},
	{"statistics of bearings", strings.Replace(task, "FSCAN", "WB_DF", 1) + "upload = 'statistics'", 10, "use interval"},
	{"threshold without a unit", task + "threshold = 20", 10, "with its unit"},
	{"unknown plan", task + "plan = 'fm'", 10, "add a [[band]]"},
	{"plan without channels", task + "plan = 'fm'\n[[band]]\nname = 'FM'\nstart = '88M'\nstop = '108M'", 10, "give it a spacing"},
	{"channel outside its band", station + "[[band]]\nname = 'a'\nstart = '88M'\nstop = '108M'\nchannels = ['109M']", 2, "widen start and stop"},
	{"watched twice", station + "[[watch]]\nfrequency = '1M'\n[[watch]]\nfrequency = '1000k'", 4, "already on line 2"},
	{"a space as the password", station + "[[receiver]]\nname = 'a'\naddress = 'x'\npassword = ' '", 4, "; use rmtp://"},
	{"unknown function", strings.Replace(task, "FSCAN", "scan", 1), 7, "FSCAN, IF_DF"},
	{"unknown detector", task + "detector = 'max'", 10, "average, peak, quasi-peak, rms, sample"},
	{"priority 10", task + "priority = 10", 10, "from 0 to 9"},
	{"priority true", task + "priority = true", 10, "takes a number, not true or false"},
	{"tags as list", task + "tags = ['a']", 10, `tags = {campaign = "spring"}`},
	{"no stop", bareTask + "start = '88M'", 5, `stop = "108 MHz"`},
	{"start without unit", bareTask + "start = 88\nstop = '108M'", 8, `write "88 MHz"`},
	{"step without unit", task + "step = '25'", 10, `write "25 kHz"`},
	{"zero step", task + "step = 0", 10, "above zero"},
	{"ambiguous comma", bareTask + "start = '1,234 MHz'\nstop = '2G'", 8, "write 1.234 or 1234"},
	{"start above stop", bareTask + "start = '2G'\nstop = '1G'", 8, "swap them"},
	{"wide step", task + "step = '25 MHz'", 10, "use a smaller step"},
	{"too many points", task + "step = '5 Hz'", 5, "4000001 points, and the limit is 4000000; use a larger step"},
	{"overlap", task + "[[task.segments]]\nstart = '80M'\nstop = '90M'", 11, "on line 8; narrow one"},
	{"misspelt segments", bareTask + "[[task.segment]]\nstart = '80M'\nstop = '90M'", 8, "did you mean segments?"},
	{"driver refuses", task + "segments = [{start='9G', stop='10G'}, {start='11G', stop='12G'}]", 10, "lower stop"},

	{"unquoted frequency", bareTask + "start = 88 MHz # FM\nstop = '108M'", 8, `write start = "88 MHz"`},
	{"unquoted in a segment", task + "segments = [\n  {start = '1G', stop = 2 GHz, step = '1M'},\n]\npriority = 1", 11, `write stop = "2 GHz"`},
	{"unquoted server", station + "[clock]\nservers = [ntp.example.net]", 3, `servers = ["ntp.example.net:123"]`},
	{"unclosed list", station + "[clock]\nservers = ['a'\n\n[uplink]", 3, "never closed"},
	{"unclosed quote", `station = "1`, 1, `write station = "1"`},
	{"unclosed triple quotes", "name = \"\"\"a\nstation = 1", 1, "close it"},
	{"no value", "station =", 1, `write station = "51010001"`},
	{"colon", "station: 1", 1, `write station = "1"`},
	{"INI comment", "; about\n" + station, 1, "begin a comment with #"},
	{"Windows path", station + `data_dir = "C:\Users\data"`, 2, `data_dir = 'C:\Users\data'`},
	{"Windows path of valid escapes", station + `data_dir = "C:\rfgate\temp"`, 2, `data_dir = 'C:\rfgate\temp'`},
	{"curly quotes", "station = “5101”", 1, `straight ones: station = "5101"`},
	{"full-width quotes", "station = ＂5101＂", 1, `straight ones: station = "5101"`},
	{"full-width equals", `station ＝ "5101"`, 1, `write station = "5101"`},
	{"no-break space", "station\u00a0= \"5101\"", 1, "special space"},
	{"CR line ends", "# a\rstation = 1\r", 1, "line ends"},
	{"GBK", station + "name = '\xb3\xc9\xb6\xbc'", 2, "save it as UTF-8"},
	{"UTF-16 without BOM", "s\x00t\x00", 1, "save it as UTF-8"},
	{"huge file", strings.Repeat("#", config.MaxFileBytes+1), 1, "limit of 1 MiB"},
	{"deep lists", "station = " + strings.Repeat("[", 500_000), 1, "too deeply"},
	{"deep keys", station + strings.Repeat("a.", 100_000) + "a = 1", 2, "too deeply"},

	{"password unquoted", receiver + "password = hunter2", 5, `write password = "..."`},
	{"password with backslash", receiver + `password = "hunter2\q"`, 5, `password = '...'`},
	{"password with escape", receiver + `password = "hunter2\t"`, 5, `password = '...'`},
	{"password in curly quotes", receiver + "Password = “hunter2”", 5, "straight ones"},
	{"password as list", receiver + "password = ['hunter2']", 5, "takes text"},
	{"password misspelt", receiver + "pasword = 'hunter2'", 5, "did you mean password?"},
	{"password alone", receiver + "hunter2", 5, "not a setting"},
	{"password after another key", receiver + "model = a password = hunter2", 5, "needs quotes"},
	{"password in address", station + "[[receiver]]\nname = 1\naddress = 'rmtp://op:hunter2@h'", 4, "keys user and password"},
	{"password in unquoted address", station + "[[receiver]]\nname = 1\naddress = rmtp://op:hunter2 #@h", 4, "needs quotes"},
	{"password in uplink", station + "[uplink]\nurl = 'hbase://op:hunter2@h'", 3, "remove the user and password"},
	{"password in driver's error", station + "[[receiver]]\nname = 1\naddress = 'x'\npassword = 'hunter2'", 4, "use rmtp://"},
}

func messages(t *testing.T, text string) []string {
	t.Helper()
	c, err := config.Parse("station.toml", []byte(text), checks)
	if c != nil || err == nil {
		t.Fatalf("accepted as %+v", c)
	}
	return strings.Split(err.Error(), "\n")
}

func TestOneMistake(t *testing.T) {
	for _, bad := range badFiles {
		t.Run(bad.name, func(t *testing.T) {
			got := messages(t, bad.text)
			prefix := fmt.Sprintf("station.toml:%d: ", bad.line)
			if len(got) != 1 || !strings.HasPrefix(got[0], prefix) || !strings.Contains(got[0], bad.want) || strings.Contains(got[0], "hunter2") {
				t.Errorf("got %q, want only %q with %q", got, prefix, bad.want)
			}
			t.Log(got[0])
		})
	}
}

func TestAllMistakesInLineOrder(t *testing.T) {
	var lines []string
	for _, message := range messages(t, bareTask+"receiver = 'rx9'\nstart = 88 MHz\nstop = 108\n\n# next\nstep = “25k”\ndetectr = 'rms'\n") {
		lines = append(lines, strings.Split(message, ":")[1])
	}
	if got, want := strings.Join(lines, " "), "8 9 10 13 14"; got != want {
		t.Errorf("mistakes on lines %s, want %s", got, want)
	}
}

func TestAFileOfMistakesIsCutShort(t *testing.T) {
	if got := messages(t, strings.Repeat("?\n", 400_000)); len(got) != 101 || !strings.Contains(got[100], "over 100 mistakes") {
		t.Errorf("got %d messages, ending with %q", len(got), got[len(got)-1])
	}
}
