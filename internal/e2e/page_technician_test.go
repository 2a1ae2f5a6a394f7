//go:build browser

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// startAt starts a station on a port that outlasts a restart, and returns its page.
func (s *station) startAt(listen string) string {
	s.write(strings.Replace(s.text(), "127.0.0.1:0\"", listen+"\"", 1))
	s.start()
	return s.until("it runs", func(agent.Status) bool { return true }).Page
}

func (s *station) text() string {
	text, err := os.ReadFile(s.config)
	testkit.Must(s.t, err)
	return string(text)
}

func (s *station) write(text string) { testkit.Must(s.t, os.WriteFile(s.config, []byte(text), 0o600)) }

func TestPageLeadsATechnicianFromNothingToASpectrum(t *testing.T) {
	address := start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "10", "--user", "li", "--password", "hunter2").line()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer silent.Close()
	s := newStation(t, "成都一号站", "name = '<script>' # on the roof")
	page := s.startAt(testkit.FreeAddress(t))
	wantWords(t, run(t, "rfgate", "status", "--config", s.config), page)
	original, b := s.text(), newBrowser(t, "en", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	b.open(page)
	b.sees("main", "成都一号站 <script>", "no receiver yet", "No center joined")
	b.fits("technician-empty")

	b.click("Add a receiver")
	b.enter("address", "file:///recordings")
	b.click("Save")
	b.sees(".mistake", "cannot make a station read files")
	b.enter("address", "rmtp://"+silent.Addr().String())
	b.click("Test")
	b.click("Stop the test")
	b.sees("main", "The test was stopped")
	b.enter("address", address)
	b.enter("user", "li")
	b.enter("password", "wrong")
	b.click("Test")
	b.sees(".notice.critical", "password")
	b.enter("password", "hunter2")
	b.click("Test")
	b.sees(".notice.ok", "Found", "801 points")
	b.drawn("tested")
	b.fits("technician-receiver")
	if s.text() != original {
		t.Errorf("tests and mistakes wrote %s", s.text())
	}
	b.click("Save")

	b.sees("h1", "Add a task for rx1")
	b.enter("name", "<script>")
	b.enter("stop", "108")
	b.click("More settings")
	b.enter("upload", "statistics")
	b.click("Save")
	b.sees("[name=stop] + .mistake", "MHz")
	b.fits("technician-task")
	b.enter("stop", "107,5mhz")
	b.click("Save")
	wantWords(t, b.readout("spectrum", 0.5, 0.5), "MHz", "Latest", "Max-hold", "dBµV")

	b.click("Add a task")
	b.enter("function", "FIXDF")
	b.enter("frequency", "97.1M")
	s.write(s.text() + "# by hand\n")
	b.click("Save")
	b.sees("main", "Nothing was saved")
	b.click("Save")
	b.sees("main", "Level at 97.1 MHz", "Bearing", "°")
	b.fits("technician-bearing")
	if wantWords(t, s.text(), "# by hand", `"107,5mhz"`, `"hunter2"`); !strings.HasPrefix(s.text(), original) {
		t.Errorf("the file is now %s", s.text())
	}

	b.click("Change receiver")
	b.click("Test")
	b.sees("main", "would disturb its tasks")
	b.enter("address", "rmtp://"+silent.Addr().String())
	b.click("Test")
	b.sees(".mistake", "stored password goes only")
	b.click("Cancel")
	b.click("Pause")
	b.sees("main", "Paused for an operator")
	s.until("it is paused", func(st agent.Status) bool { return !st.Receivers[0].PausedUntil.IsZero() })
	b.click("Resume")
	b.click("Change")
	b.click("Remove")
	b.click("Yes, remove it")
	b.sees("main", "<script> was removed", "1 of 1 measuring")
	if all := evaluate[string](b, `async () => { const { call } = await import("/station/api.js"); return JSON.stringify([await call("file"), await call("status")]); }`); strings.Contains(all, "hunter2") {
		t.Errorf("the password is in %s", all)
	}

	s.stop()
	b.sees("main", "The agent does not answer")
	s.start()
	b.until(`() => !document.querySelector(".gone")`)
}

func TestPageShowsTheTechnicianWhatWasPushed(t *testing.T) {
	c := newCenter(t, "embedded")
	s := newStation(t, "成都一号站", fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "10").line()))
	s.join(c)
	page := s.startAt("127.0.0.1:0")
	pushed := writeIn(t, t.TempDir(), "push.toml", []byte("[[task]]\nname = 'fm'\nstep = '50 kHz'\n[[receiver]]\nname = 'rx1'\nuser = 'li'\npassword = 'hunter2'\n"))
	run(t, "rfcenter", "config", "push", pushed, "--station", s.id, "--data", c.dir)
	b := newBrowser(t, "zh-CN")
	b.open(page)
	b.sees(".sources", "版本 1", "任务 fm\tstep\t")
	b.drawn("spectrum")
	b.fits("technician-chinese")
	b.click("修改接收机")
	b.enter("address", "rmtp://"+testkit.FreeAddress(t))
	b.click("保存")
	b.sees(".mistake", "has pushed the password")
	b.click("取消")
	b.click("修改")
	b.sees("main", "中心已下发此项设置")
	b.click("删除")
	b.click("确认删除")
	b.sees("main", "push would no longer fit")
}

func TestPageAddsAnAnalyserAndAnotherTaskLosesNoSweep(t *testing.T) {
	c, receiver := newCenter(t, "embedded"), newNumbered(t, 801, 10*time.Millisecond)
	analyser := start(t, "rfgate", "sim", "scpi", "--listen", "127.0.0.1:0", "--rate", "20").line()
	s := newStation(t, "s", strings.Replace(fmTask(receiver.address), "receiver = \"rx1\"\n", "", 1))
	s.join(c)
	b := newBrowser(t, "en")
	b.open(s.startAt("127.0.0.1:0"))
	b.click("Add a receiver")
	b.enter("address", strings.TrimPrefix(analyser, "scpi://"))
	b.click("Save")
	b.sees(".mistake", "test it to find out")
	b.click("Test")
	b.sees(".notice.ok", "Keysight", analyser)
	b.click("Save")
	b.sees("h1", "Add a task for rx2")
	b.enter("function", "MSCAN")
	b.enter("frequencies", "121,5 MHz，243M")
	b.click("Save")
	// Only once it is detected does the analyser say what it cannot do.
	b.sees("main", "Task was refused", "121,5 MHz, 243M")
	evaluate[bool](b, `() => ![...document.querySelectorAll(".tasks td button")].pop().click()`)
	for key, value := range map[string]string{"function": "FSCAN", "start": "118M", "stop": "137 MHz", "upload": "statistics"} {
		b.enter(key, value)
	}
	b.click("Save")
	b.sees("main", "2 of 2 measuring")
	b.click("Add a receiver")
	b.enter("address", analyser)
	b.click("Save")
	b.sees(".mistake", `already the receiver "rx2"`)

	b.open("about:blank")
	saved := len(receiver.sentAt())
	s.untilDelivered(saved)
	arrived := s.wantEachAcceptedFrameOnce(c.rawTables()["s"], receiver)
	for number := range saved {
		if !arrived[number] {
			t.Errorf("sweep %d of %d was lost", number, saved)
		}
	}
}

func TestPageOfAStationIsClosedToOtherSites(t *testing.T) {
	s := newStation(t, "s", fmTask("rmtp://"+testkit.FreeAddress(t)))
	page := s.startAt("127.0.0.1:0")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><body>another site") }))
	defer other.Close()
	const attempts = `async (page) => {
		const got = [], body = JSON.stringify({receiver: "rx1", length_ns: 6e11});
		const ask = (path, options) => fetch(page + path, options).then((r) => r.text()).then((text) => text && got.push(path + " read " + text), () => {});
		for (const mode of ["cors", "no-cors"]) {
			for (const path of ["", "v1/status", "metrics", "page/pause"]) await ask(path, {mode});
			for (const type of ["text/plain", "application/json"]) await ask("page/pause", {mode, method: "POST", body, headers: {"Content-Type": type}});
		}
		const load = (tag, properties) => new Promise((done) => document.body.append(Object.assign(document.createElement(tag), properties, {onload: (e) => done(e.target), onerror: () => done(null)})));
		for (const path of ["v1/status", "shared/language.js"]) if (await load("script", {src: page + path})) got.push(path + " ran");
		const frame = await load("iframe", {name: "posted"}), form = Object.assign(document.createElement("form"), {action: page + "page/pause", method: "POST", enctype: "text/plain", target: "posted"});
		form.append(Object.assign(document.createElement("input"), {name: body.slice(0, -1) + ',"x":"', value: '"}'}));
		document.body.append(form);
		await new Promise((done) => { frame.onload = done; form.submit(); });
		await load("iframe", {src: page});
		return got.join("\n");
	}`
	b := newBrowser(t, "en", "Failed to load", "CORS policy", "frame", "Fram", "Cross-Origin-Opener-Policy")
	for _, origin := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "other.test", 1)} {
		b.open(origin)
		if got := evaluate[string](b, attempts, page); got != "" {
			t.Errorf("%s got: %s", origin, got)
		}
	}
	b.open(strings.Replace(page, "127.0.0.1", "rebound.test", 1))
	b.sees("body", "use a loopback address")
	s.until("nothing was paused", func(st agent.Status) bool { return st.Receivers[0].PausedUntil.IsZero() })

	b.open(page)
	if got := evaluate[string](b, `async () => [(await fetch("/v1/queue/export", {method: "POST", body: "{}"})).status, (await fetch("/")).headers.get("X-Frame-Options")].join()`); got != "403,DENY" {
		t.Errorf("the export and framing give %s", got)
	}
}
