//go:build browser

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"rfgate/internal/api"
	"rfgate/internal/testkit"
)

func TestPageLoginAndAnEmptyCenter(t *testing.T) {
	c := newCenter(t, "embedded")
	b := newBrowser(t, "en", "status of 401")
	b.open("https://" + c.address + "/#/station")
	b.enter("token", "RFT1WRONG")
	b.click("Log in")
	b.sees(".login", "does not know this token")
	b.fits("login")
	b.enter("token", " "+strings.ToLower(run(t, "rfcenter", "token", "add", "li", "--data", c.dir)))
	b.click("Log in")
	b.sees("main", "No station has sent data yet")
	b.fits("station-empty")
	b.click("Fleet")
	b.sees("main", "No station has been added yet", "No station has a position")
	b.fits("fleet-empty")

	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"})
	testkit.Must(t, err)
	const timeAxis = `async (from, to) => { const {labelOf, ticksOf} = await import("/shared/axes.js"), axis = {kind: "time", min: Date.parse(from), max: Date.parse(to)};
		return [labelOf(axis), ...ticksOf(axis, 4).map((tick) => tick.text)].join(" "); }`
	wantWords(t, evaluate[string](b, timeAxis, "2026-10-24T23:00Z", "2026-10-25T02:00Z"), "(UTC+2, then UTC+1) 01:00 02:00 02:00 03:00")
	wantWords(t, evaluate[string](b, timeAxis, "2026-03-29T00:00Z", "2026-03-29T03:00Z"), "(UTC+1, then UTC+2) 01:00 03:00 04:00 05:00")

	run(t, "rfcenter", "token", "revoke", "li", "--data", c.dir)
	b.click("Spectrum")
	b.sees(".login", "revoked")
}

func TestPageFleetAndLiveSpectrum(t *testing.T) {
	c := newCenter(t, "embedded")
	sim := func() string {
		return start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "5").line()
	}
	const bearing = "[[receiver]]\nname = 'rx2'\naddress = %q\n[[task]]\nname = 'df'\nreceiver = 'rx2'\nfunction = 'FIXDF'\nfrequency = '97.1 MHz'\n"
	for id, rest := range map[string]string{
		"成都一号站":    "latitude = 30.66\nlongitude = 104.06\n" + fmTask(sim()) + fmt.Sprintf(bearing, sim()),
		"<script>": "name = '<img src=x onerror=alert(1)>'\nlatitude = 31.1\nlongitude = 104.4\n" + fmTask("rmtp://"+testkit.FreeAddress(t)),
	} {
		s := newStation(t, id, rest)
		s.join(c)
		s.start()
	}
	c.code("0-spare")
	c.untilHealth("<script>", "its receiver is missed", func(h api.StationHealth) bool { return h.Health == api.HealthCritical })
	c.untilHealth("成都一号站", "it is well", func(h api.StationHealth) bool { return h.Health == api.HealthOK })
	testkit.Eventually(t, "both tasks have data", func() bool { return len(c.frames("成都一号站", "--task", "df")) > 5 })

	b := newBrowser(t, "en")
	b.open(c.page("fleet"))
	b.sees("tbody tr:nth-child(1)", "<script> <img src=x onerror=alert(1)>", "Receiver is unreachable")
	b.sees("tbody tr:nth-child(2)", "成都一号站", "OK")
	b.sees("tbody tr:nth-child(3)", "0-spare", "Has not joined")
	b.drawn("map")
	b.fits("fleet")
	if strings.Contains(b.url(), "token") {
		t.Errorf("the token stays in %s", b.url())
	}
	evaluate[bool](b, `() => Boolean(document.querySelector("tbody a").focus())`)
	b.enter("search", "SCRIPT")
	if focused := evaluate[string](b, `() => document.activeElement.tagName`); focused != "A" {
		t.Errorf("drawing the list anew moves the keyboard to %s", focused)
	}
	b.until(`() => document.querySelectorAll("tbody tr").length === 1`)
	b.click("<script> <img src=x onerror=alert(1)>")
	b.sees("main", "check its power", "has sent no measurements", "cannot measure")
	b.fits("station-failing")

	b.enter("station", "成都一号站")
	b.sees("h1", "成都一号站")
	first := b.readout("spectrum", 0.5, 0.5)
	wantWords(t, first, "MHz", "Latest", "Max-hold", "dBµV")
	b.until(`(first) => document.querySelector(".spectrum .readout").innerText !== first`, first)
	b.click("Reset max-hold")
	b.replacing(func() { b.enter("task", "df") })
	b.replacing(func() { b.click("5 min") })
	b.drawn("level")
	b.sees("main", "Level at 97.1 MHz", "bearings, most often")
	wantWords(t, b.readout("polar", 0.7, 0.5), "90°")
	b.fits("station-bearings")

	b = newBrowser(t, "zh-CN,en")
	b.open(c.page("fleet"))
	b.sees("main", "站点总览", "接收机无法连接", "<script>")
	b.fits("fleet-chinese")
}

// withBurst has six hours of rtlPower but for the fourth, and one loud bin in one sweep.
func withBurst(t *testing.T, c *center) {
	const hour, burst = 3600, 5*3600 + 1234
	loud := regexp.MustCompile(`(20, )-\d+\.\d+`).ReplaceAllString(string(rtlPower(burst, burst+1)), "${1}12.34")
	text := string(rtlPower(0, 3*hour)) + string(rtlPower(4*hour, burst)) + loud + string(rtlPower(burst+1, 6*hour))
	run(t, c.importing("s", writeIn(t, t.TempDir(), "day.csv", []byte(text)))...)
}

func TestPageWaterfallKeepsPeaksShowsGapsAndZooms(t *testing.T) {
	c := newCenter(t, "embedded")
	withBurst(t, c)
	b := newBrowser(t, "en")
	b.open(c.page("station?station=s&last=7d"))
	b.drawn("waterfall")
	b.sees("main", "Last sweep")
	if csv := b.download("CSV"); strings.Count(csv, "12.34") != 2 || !strings.HasPrefix(csv, "time_utc,100000000,100010000,") {
		t.Errorf("a second's burst in two hops is not in a week's picture: %.300s", csv)
	}
	if png := b.download("PNG"); !strings.HasPrefix(png, "\x89PNG") {
		t.Errorf("the picture begins with %.8q", png)
	}

	b.replacing(func() { b.click("6 h") })
	wantWords(t, b.readout("waterfall", 0.5, 0.39), "Not measured", "2026-05-01 19:")
	wantWords(t, b.readout("waterfall", 0.25, 0.7), "-10.0 dB", "100.03 MHz", "2026-05-01 17:")
	b.fits("station-history")

	b.drag("waterfall", 0.2, 0.7, 0.6, 0.72)
	shared := b.url()
	_, query, _ := strings.Cut(shared, "?")
	view, err := url.ParseQuery(query)
	testkit.Must(t, err)
	if low, _ := strconv.Atoi(view.Get("min")); low < 100_015_000 || low > 100_025_000 || !strings.HasPrefix(view.Get("from"), "2026-05-01T09:") {
		t.Errorf("the drag leads to %s", shared)
	}
	zoomed := b.readout("waterfall", 0.5, 0.5)
	b.open(shared)
	if again := b.readout("waterfall", 0.5, 0.5); again != zoomed {
		t.Errorf("the link shows %q, and the view showed %q", again, zoomed)
	}

	b.replacing(func() { b.click("Reset zoom") })
	b.drag("waterfall", 0.25, 0.5, 0.25, 0.5)
	b.sees("h2", "Level at 100.03 MHz")
	wantWords(t, b.readout("level", 0.5, 0.5), "-10.0 dB")
	b.replacing(func() { b.enter("to", "2026-04-01T00:00:00") })
	b.sees(".waterfall", "Nothing was measured")
}

func TestPageOfTheDemoOpensLoggedInWithADayOfHistory(t *testing.T) {
	demo, link := start(t, "rfcenter", "demo"), ""
	for !strings.HasPrefix(link, "http") {
		link = demo.line()
	}
	var status []string
	for len(status) != 4 || status[1] != "status" {
		status = strings.Fields(demo.line())
	}
	b := newBrowser(t, "en")
	b.open(link)
	b.click("51010001 North hill")
	b.drawn("spectrum")
	b.replacing(func() { b.click("24 h") })
	wantWords(t, b.readout("waterfall", 0.5, 0.85), "dBµV")
	b.drawn("spectrum")
	b.fits("demo")

	// Ending a task sends the live statistics, which must join the history's.
	center := filepath.Join(status[3], "..", "..", "center")
	figures := func() string {
		return run(t, "rfcenter", "occupancy", "--data", center, "--station", "51010001", "--task", "fm", "--from", "1h", "--by", "all", "--format", "json")
	}
	before := figures()
	config, err := os.ReadFile(status[3])
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(status[3], []byte(strings.Replace(string(config), `"fm"`, `"renamed"`, 1)), 0o600))
	run(t, "rfgate", "reload", "--config", status[3])
	testkit.Eventually(t, "the live statistics arrive", func() bool { return figures() != before })
	if series := strings.Count(figures(), "\n"); series != 1 {
		t.Errorf("history and live data are %d series", series)
	}
	b.replacing(func() { b.enter("station", "51010002") })
	b.replacing(func() { b.enter("task", "bearing") })
	b.sees("main", "bearings, most often")
	if counted := regexp.MustCompile(`\d,\d+ bearings`); !counted.MatchString(b.text("main")) {
		t.Error("the bearings have no history")
	}
}

func TestPageNamesListedFrequenciesAndRecoversFromAnOutage(t *testing.T) {
	c := newCenter(t, "embedded")
	const list = "[[receiver]]\nname = 'rx'\naddress = %q\n[[task]]\nname = 'list'\nfunction = 'MSCAN'\nfrequencies = ['100 MHz', '121.5 MHz', '400 MHz']\n"
	s := newStation(t, "s", fmt.Sprintf(list, start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0").line()))
	s.join(c)
	s.start()
	testkit.Eventually(t, "there is data", func() bool { return len(c.frames("s")) > 0 })
	b := newBrowser(t, "en")
	b.open(c.page("station?station=s&task=gone&last=7d"))
	b.sees("main", "Task gone has no recent data here, so list is shown")
	wantWords(t, b.readout("spectrum", 0.1285, 0.5), "121.5 MHz")
	b.drawn("waterfall")
	if csv := b.download("CSV"); !strings.HasPrefix(csv, "time_utc,100000000,121500000,400000000\r\n") {
		t.Errorf("the sheet begins with %.100q", csv)
	}
	b.drag("waterfall", 0.15, 0.5, 0.15, 0.5)
	b.sees("h2", "Level at 121.5 MHz")
	b.drawn("level")

	evaluate[bool](b, `() => { window.answering = fetch; window.fetch = (url, ...rest) => /spectrum|waterfall/.test(url) ? Promise.reject(new TypeError("Failed to fetch")) : answering(url, ...rest); return true; }`)
	b.sees("main", "This spectrum is out of date", "Last sweep")
	b.replacing(func() { b.click("24 h") })
	b.sees(".waterfall", "no answer")
	b.sees(".spectrum", "no answer")
	evaluate[bool](b, `() => Boolean(window.fetch = answering)`)
	b.drawn("waterfall")
	b.drawn("spectrum")
}
