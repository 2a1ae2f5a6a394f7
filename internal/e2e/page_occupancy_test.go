//go:build browser

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"rfgate/internal/testkit"
)

// importScan stores a sweep each 10 s of rtl_power's bins of 10 kHz from 100 MHz on. The fourth bin is busy in one sweep of so many.
func (c *center) importScan(station, task string, fromHour, toHour, bins, oneIn int) {
	var text []byte
	for sweep := fromHour * 360; sweep < toHour*360; sweep++ {
		text = fmt.Appendf(text, "%s, 100000000, %d, 10000.00, 20", recordingStart.Add(time.Duration(sweep)*10*time.Second).Format("2006-01-02, 15:04:05"), 100_000_000+bins*10_000)
		for bin := range bins {
			level := recordedLevel(1+4*sweep, bin)
			if bin == 3 && sweep%oneIn == 0 {
				level = -1000
			}
			text = fmt.Appendf(text, ", %.2f", float64(level)/100)
		}
		text = append(text, '\n')
	}
	run(c.t, c.importing(station, writeIn(c.t, c.t.TempDir(), "scan.csv", text), "--task", task)...)
}

func TestPageOccupancyAndReport(t *testing.T) {
	c := newCenter(t, "embedded")
	b := newBrowser(t, "en")
	b.open(c.page("occupancy"))
	b.sees("main", "No station has sent data yet")
	b.fits("occupancy-empty")
	b.click("Report")
	b.sees(".report", "No station has sent data yet")
	b.fits("report-empty")

	const station = "成都一号站"
	c.code(station)
	run(t, "rfcenter", "station", "label", "--data", c.dir, "--station", station, "--add", "city")
	c.importScan(station, "<script>", 0, 3, 25, 4)
	c.importScan(station, "<script>", 4, 6, 40, 1)
	c.importScan("<script>", "other name", 0, 6, 25, 2)
	c.importScan("narrow", "scan", 0, 1, 30, 2)
	const from, to = "2026-05-01T08:00:00Z", "2026-05-01T14:00:00Z"
	view := "occupancy?station=" + url.QueryEscape(station) + "&from=" + from + "&to=" + to
	ask := func(flags ...string) string {
		return run(t, append([]string{"rfcenter", "occupancy", "--data", c.dir, "--station", station, "--from", from, "--to", to, "--by", "all", "--zone", "Asia/Shanghai"}, flags...)...)
	}

	// The series that was observed longest leads, and the other is named.
	b.open(c.page(view))
	var first struct {
		Band, Observed float64
		Interval       [2]float64
		Threshold      float64 `json:"threshold_db"`
	}
	testkit.Must(t, json.NewDecoder(strings.NewReader(ask("--format", "json"))).Decode(&first))
	b.sees(".tiles", "1.0%", fmt.Sprintf("%.1f–%.1f%%", 100*first.Interval[0], 100*first.Interval[1]), fmt.Sprintf("%.1f%%", 100*first.Observed), fmt.Sprintf("%.1f dB", first.Threshold), "1,080 sweeps")
	b.sees(".series", "2 series", "2026-05-01 16:00 – 2026-05-01 19:00", "2026-05-01 20:00 – 2026-05-01 22:00", "2.5%")
	b.sees(".busiest tbody", "100.03 MHz", "25.0%", "-10.0")
	wantWords(t, b.readout("heat", 0.5, 0.39), "Not measured", "2026-05-01 19:")
	wantWords(t, b.readout("heat", 0.135, 0.15), "100.00%", "100.03 MHz")
	wantWords(t, b.readout("heat", 0.9, 0.15), "0.00%", "100.3")
	wantWords(t, b.readout("channels", 0.135, 0.5), "25.0%", "100.03 MHz")
	b.drawn("distribution")
	b.fits("occupancy")
	if csv := b.download("CSV"); !strings.HasPrefix(csv, "time_utc,100") || strings.Count(csv, "\n") != 25 {
		t.Errorf("the heat map's sheet is %.300s", csv)
	}
	wantWords(t, b.download("PNG"), "\x89PNG")
	evaluate[bool](b, `() => Boolean(document.querySelector(".busiest button").innerText = "channels")`)
	if got, want := b.download("channels"), ask("--channels", "--format", "csv"); got != want {
		t.Errorf("the channels' sheet is %.400s, want %.400s", got, want)
	}

	b.replacing(func() { b.click("Series 2") })
	if strings.HasSuffix(b.url(), "series=2") {
		t.Errorf("%s names the series by its place, which changes with the times", b.url())
	}
	b.replacing(func() { b.click("Peaks only") })
	b.sees(".tiles", "2.5%", "720 sweeps")
	b.drawn("channels")
	b.drag("channels", 0.135, 0.5, 0.135, 0.5)
	b.sees(".levels .legend", "100.03 MHz · 2026-05-01 20:00", "720 samples")
	b.click("100.03 MHz")
	b.sees("h2", "Level at 100.03 MHz")

	b.open(c.page(view))
	b.drawn("curves")
	b.replacing(func() { b.enter("with", "<script>") })
	b.sees(".comparison tbody", "other name", "2.0%")
	b.replacing(func() { b.enter("band", "FM") })
	b.sees(".comparison tbody tr:last-child", "Mean of 2", "1.5%")
	wantWords(t, b.readout("curves", 0.2, 0.5), "2.0%  <script> · other name", station+" · <script> (1)")
	b.replacing(func() { b.enter("with", "narrow") })
	b.sees(".comparison", "not all comparable", "Mean of 2")
	b.drawn("curves")
	b.fits("occupancy-compared")

	b.open(c.page(view))
	b.drag("heat", 0.1, 0.8, 0.3, 0.6)
	b.sees(".tiles", "sweeps")
	if text := b.text("main"); strings.Contains(text, "2 series") || !strings.Contains(b.url(), "min=100") {
		t.Errorf("the drag leads to %s, which shows %s", b.url(), text)
	}
	b.replacing(func() { b.enter("to", "2026-04-01T00:00:00") })
	b.sees("main", "There are no figures for these times")
	b.fits("occupancy-nothing")

	// Two steady levels may be noise or carriers.
	c.importScan("steady", "pair", 0, 1, 2, 1)
	b.open(c.page("occupancy?station=steady"))
	b.sees(".tiles", "100.0% unsure")
	b.sees(".busiest tbody", "–", "unsure")
	b.fits("occupancy-unsure")

	b.open(c.page("report?month=2026-05"))
	b.sees(".report", "May 2026", "Asia/Shanghai", "after ITU-R SM.2256", "Measured nowhere: Air", "100.0% unsure")
	b.sees("tbody tr:first-child", "<script>", "FM", "other name", "2.0%", "0.8%")
	b.fits("report")
	if got, want := b.download("CSV"), run(t, "rfcenter", "report", "--data", c.dir, "--month", "2026-05", "--zone", "Asia/Shanghai", "--format", "csv"); got != want {
		t.Errorf("the report's sheet is %.400s, want %.400s", got, want)
	}
	b.replacing(func() { b.enter("group", "city") })
	b.sees("tbody", station)
	b.until(`() => document.querySelectorAll("tbody tr").length === 1`)

	b = newBrowser(t, "zh-CN")
	b.open(c.page("report?month=2026-04"))
	b.sees(".report", "2026年4月频谱占用度月报", "没有任何已命名频段的数据")
	b.open(c.page(view))
	b.sees("main", "频段占用度", "最忙信道", "该任务有 2 个序列")
}

func TestPageOccupancyNamesThePlansChannels(t *testing.T) {
	const plan = `plan = "Local"
threshold = "-50 dBuV"
[[band]]
name = "Local"
start = "88 MHz"
stop = "108 MHz"
channels = [{name = "<script>交通台", frequency = "97.1 MHz", width = "100 kHz"}, {name = "Music", frequency = "102.6 MHz", width = "100 kHz"}]
`
	c := newCenter(t, "embedded")
	s := newStation(t, "s", fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0", "--rate", "20").line())+plan)
	s.join(c)
	s.start()
	s.untilDelivered(5)
	// A task's statistics are sent when it stops.
	s.configure("")
	run(t, "rfgate", "reload", "--config", s.config)
	s.drain()

	b := newBrowser(t, "en")
	b.open(c.page("occupancy?station=s&last=6h"))
	b.sees(".busiest", "97.1 MHz", "<script>交通台", "100.0%", "2 of 2 channels", "The plan is Local")
	b.sees(".tiles", "-50.0 dBµV", "fixed", "Needs a whole hour")
	wantWords(t, b.readout("channels", 0.8, 0.5), "102.6 MHz · Music")
	b.drawn("distribution")
	b.fits("occupancy-plan")
}
