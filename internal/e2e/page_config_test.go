//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"rfgate/internal/testkit"
)

const pushedAirband = "[[task]]\nname = 'air'\nreceiver = 'analyser'\nfunction = 'FSCAN'\nstart = '400 MHz'\nstop = '2 GHz'\nstep = '100 MHz'\n"

func (b *browser) editorHolds(words string) {
	b.t.Helper()
	b.until(`(words) => document.getElementsByName("text")[0]?.value.includes(words)`, words)
}

func (b *browser) lacks(selector string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		if text := b.text(selector); strings.Contains(text, word) {
			b.t.Errorf("%s has %q:\n%s", selector, word, text)
		}
	}
}

// settles waits until both stations have applied a revision, and the whole page says so.
func (b *browser) settles(revision int, inForce string, details ...string) {
	b.t.Helper()
	b.sees(".revision", append([]string{fmt.Sprint("Revision ", revision), "2 applied"}, details...)...)
	b.sees(".history tr:first-child", fmt.Sprint("Revision ", revision), "2 applied")
	b.sees("main", "In force at 2 stations: "+inForce)
}

func (b *browser) warnsOnLeaving() bool {
	return evaluate[bool](b, `() => !dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
}

func (b *browser) openConfigFile(name string, saved []byte) {
	evaluate[bool](b, `(name, saved) => { const files = new DataTransfer(), e = document.getElementsByName("file")[0];
		files.items.add(new File([Uint8Array.from(atob(saved), (c) => c.charCodeAt(0))], name)); e.files = files.files; return e.dispatchEvent(new Event("change")); }`, name, saved)
}

func TestPageConfigPushesWatchesAndRollsBack(t *testing.T) {
	c := newCenter(t, "embedded")
	sim := func() string {
		return start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "10").line()
	}
	near, far := pushable(t, c, "成都一号站", fmTask(sim())), pushable(t, c, "<script>", fmTask(sim()))
	near.start()
	near.untilItRuns("fm")
	testkit.Eventually(t, "its receivers are reported", func() bool {
		return strings.Contains(run(t, "rfcenter", "station", "show", near.id, "--data", c.dir), "rx1")
	})
	b := newBrowser(t, "en", "status of 400")
	b.open(c.page("config", "--role", "admin"))
	b.editorHolds(`"rx1": "fm" (FSCAN)`)
	b.sees("main", "In force at 2 stations: station.toml alone", "Nothing has been pushed")
	b.fits("config-empty")

	b.enter("text", strings.Replace(pushedAirband, "stop", "stoop", 1))
	b.click("See the difference")
	b.sees(".notice", "cannot be pushed", "Line 6", "stoop")
	b.sees(".numbered mark", "6")
	b.fits("config-mistake")
	b.replacing(func() { b.click("Fleet") })
	b.replacing(func() { b.click("Configuration") })
	b.editorHolds("stoop")
	if !b.warnsOnLeaving() {
		t.Error("a draft would be lost without a warning")
	}

	b.openConfigFile("gbk.toml", []byte("# \xb3\xc9\xb6\xbc\n"))
	b.sees(".notice", "gbk.toml is not UTF-8")
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll("# 成都\n"+pushedAirband, "\n", "\r\n"))
	testkit.Must(t, err)
	b.openConfigFile("plan.toml", []byte(saved))
	b.click("Discard the draft")
	b.editorHolds("# 成都\n[[task]]")
	b.click("See the difference")
	b.sees(".diff ins", "name = 'air'")
	b.sees(".difference h3", "<script>, 成都一号站")
	b.fits("config-review")
	b.replacing(func() {
		evaluate[bool](b, `() => { const e = document.querySelector("button.primary"); e.click(); e.click(); return true; }`)
	})
	b.sees(".revision", "Revision 1", "1 applied", "1 pending", "has not fetched it yet")
	if b.warnsOnLeaving() {
		t.Error("a draft outlives its push")
	}
	b.open(b.url())
	b.sees("main", "1 pending", "These stations differ")
	b.fits("config-pending")
	far.start()
	b.settles(1, "the text of revision 1")
	b.lacks(".history", "Revision 2")

	b.enter("text", pushedAirband+"# reviewed\n")
	b.click("See the difference")
	b.sees("button", "Push to 2 stations")
	b.enter("text", strings.Replace(pushedAirband, "2 GHz", "90 GHz", 1))
	b.lacks("main", "Push to")
	b.click("See the difference")
	b.click("Push to 2 stations")
	b.sees(".revision", "Revision 2", "1 rejected", "1 stopped", "out of range")
	b.editorHolds("'2 GHz'")
	b.click("Load into the editor")
	b.editorHolds("90 GHz")
	b.sees(".history", "1 rejected")
	b.fits("config-rejected")

	b.enter("text", "[[task]]\nname = 'fm'\nstop = '100 MHz'\n")
	b.click("See the difference")
	b.click("Push to 2 stations")
	b.settles(3, "the text of revision 3")
	near.untilItRuns("fm")
	b.click("Undo the last push…")
	b.sees("dialog del", "stop = '100 MHz'")
	b.sees("dialog ins", "name = 'air'")
	b.fits("config-rollback")
	b.click("Roll back 2 stations")
	b.settles(4, "the text of revision 4", "Back to revision 1")
	far.untilItRuns("fm air")
	b.replacing(func() { b.click("Revision 3") })
	b.sees(".revision", "The file")
	b.click("Roll back to this…")
	b.click("Roll back 2 stations")
	b.settles(5, "the text of revision 5", "Back to revision 3")
	b.click("Back to station.toml alone…")
	b.click("Roll back 2 stations")
	b.settles(6, "station.toml alone", "Back to station.toml alone")
	if shown := run(t, c.config("show", near.id)...); shown != "" {
		t.Errorf("the station still runs %s", shown)
	}

	b = newBrowser(t, "zh-CN")
	b.open(c.page("config?revision=2", "--role", "admin"))
	b.sees("main", "1 已中止", "未发送，因为站点", "回滚到版本 3")
	b.fits("config-chinese")
}

func TestPageConfigHidesPasswordsAndKeepsToATokensRights(t *testing.T) {
	c := newCenter(t, "embedded")
	slow := start(t, "rfgate", "sim", "scpi", "--listen=127.0.0.1:0", "--rate", "0.02")
	s := pushable(t, c, "n1", fmt.Sprintf("[[receiver]]\nname = 'slow'\naddress = %q\n", slow.line()))
	s.start()
	label := func(id string) {
		run(t, "rfcenter", "station", "label", "--station", id, "--add", "north", "--data", c.dir)
	}
	c.code("n2")
	c.code("south1")
	label("n1")
	address := start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0").line()
	run(t, c.pushing(fmt.Sprintf("[[receiver]]\nname = 'rx9'\naddress = %q\nuser = 'li'\npassword = 'hunter2'\n", address), "--station", "n1", "--wait")...)

	b := newBrowser(t, "en")
	b.open(c.page("config?station=south1", "--role", "admin", "--group", "north"))
	b.sees("main", "no such station or group")
	b.enter("targets", "#/config?group=north")
	b.editorHolds("<hidden:1>")
	b.lacks("select", "south1")
	masked := evaluate[string](b, `() => document.getElementsByName("text")[0].value`)
	b.enter("text", masked+"[[band]]\nname = 'air'\nstart = '118 MHz'\nstop = '137 MHz'\n")
	b.click("See the difference")
	b.click("Push to 1 station")
	b.sees(".revision", "1 applied")
	if diff := run(t, c.config("diff", "1", "2")...); strings.Contains(diff, "changed") || !strings.Contains(diff, "+[[band]]") {
		t.Errorf("the password was not kept: %s", diff)
	}

	b.sees("main", "the text of revision 2")
	b.enter("text", pushedTask("long", "slow", "2 GHz"))
	b.click("See the difference")
	b.sees("button", "Push to 1 station")
	label("n2")
	b.click("Push to 1 station")
	b.sees(".notice", "have changed since you looked")
	b.lacks("body", "hunter2")
	b.click("Push to 2 stations")
	b.sees(".revision", "Revision 3", "on trial", "has not joined yet")

	b.open(c.page("config?revision=1", "--role", "read"))
	b.sees("main", "Read only", "1 applied", "The file", "Group north")
	b.editorHolds(`name = "long"`)
	b.until(`() => document.getElementsByName("revision")[0].value.includes("<hidden:1>") && document.getElementsByName("text")[0].readOnly`)
	b.lacks("main", "Push to", "Roll back", "Undo", "Open a file", "See the difference", "Load into")
	b.fits("config-reader")
}
