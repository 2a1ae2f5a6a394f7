package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/api"
	"rfgate/internal/testkit"
)

func (c *center) untilHealth(id, what string, holds func(api.StationHealth) bool) {
	c.t.Helper()
	testkit.Eventually(c.t, what, func() bool {
		var health api.StationHealth
		text, err := try("rfcenter", "station", "show", id, "--data", c.dir, "--format", "json")
		return err == nil && json.Unmarshal([]byte(text), &health) == nil && health.Report != nil && holds(health)
	})
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("there is no %q in\n%s", word, text)
		}
	}
}

func fetch(t *testing.T, url string) (status int, text string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testkit.Must(t, err)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return response.StatusCode, string(body)
}

func TestAnAdminSeesAStationsHealthAndLog(t *testing.T) {
	c, sim, listen := newCenter(t, "embedded"), start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0"), testkit.FreeAddress(t)
	s := newStation(t, "hill", "")
	writeIn(t, s.dir, "station.toml", []byte("station = 'hill'\ndata_dir = 'data'\nlisten = '"+listen+"'\n"+fmTask(sim.line())))
	s.join(c)
	s.start()
	c.untilHealth("hill", "it is well", func(h api.StationHealth) bool { return h.Health == api.HealthOK })
	if status, text := fetch(t, "http://"+listen+"/healthz"); status != http.StatusOK {
		t.Errorf("a station that is well answers %d, %s", status, text)
	}

	s.until("the queue grows", func(st agent.Status) bool { return time.Since(st.Started) > 3*time.Second })
	sim.kill()
	c.untilHealth("hill", "the receiver is missed", func(h api.StationHealth) bool { return h.Health == api.HealthCritical })
	run(t, "rfcenter", "station", "label", "--station", "hill", "--add", "north", "--data", c.dir)
	token := strings.TrimSpace(run(t, "rfcenter", "token", "add", "staff", "--group", "north", "--data", c.dir))
	warning, err := command("rfcenter", "token", "add", "misspelt", "--group", "nroth", "--data", c.dir).CombinedOutput()
	testkit.Must(t, err)
	wantWords(t, string(warning), `no station has the label "nroth"`)
	asStaff := func(args ...string) []string {
		return append(append([]string{"rfcenter"}, args...), "--url", c.address, "--token", token)
	}
	wantWords(t, run(t, asStaff("station", "list")...), "hill", "critical", "rx1", "north", "receiver_unreachable")
	wantWords(t, run(t, asStaff("station", "show", "hill")...), "fm (FSCAN): failing", "check its power", "if nothing is delivered")
	wantWords(t, run(t, asStaff("station", "logs", "hill")...), "started station=hill", "WARN")
	wantFailure(t, "can only read", asStaff("station", "revoke", "hill")...)
	if status, text := fetch(t, "http://"+listen+"/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("a station with no receiver answers %d, %s", status, text)
	}

	// Every metric that the example alerts use is served.
	_, served := fetch(t, "http://"+listen+"/metrics")
	parsed, err := api.ParseToken(strings.TrimSpace(run(t, "rfcenter", "token", "add", "prometheus", "--data", c.dir)))
	testkit.Must(t, err)
	client, central := api.NewClient("https://"+c.address, parsed), &strings.Builder{}
	defer client.Close()
	_, err = client.Stream(t.Context(), api.MetricsPath, nil, central)
	testkit.Must(t, err)
	rules, err := os.ReadFile(filepath.Join("..", "..", "packaging", "prometheus", "alerts.yml"))
	testkit.Must(t, err)
	wantWords(t, served+central.String(), regexp.MustCompile(`rf(gate|center_(station|store|frames))_\w+`).FindAllString(string(rules), -1)...)

	run(t, "rfcenter", "station", "revoke", "hill", "--data", c.dir)
	wantWords(t, run(t, "rfcenter", "station", "list", "--data", c.dir), "revoked")
}

func TestAStationMovesOnlyToItsOwnCenter(t *testing.T) {
	c, stranger := newCenter(t, "embedded"), newCenter(t, "embedded")
	old, next := testkit.NewLink(t, c.address, 0, 0), testkit.NewLink(t, c.address, 0, 0)
	s := newStation(t, "hill", fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0").line()))
	s.joinThrough(c, old.Address)
	run(t, "rfcenter", "station", "move", stranger.address, "--all", "--data", c.dir)
	s.start()
	testkit.Eventually(t, "it refuses the stranger", func() bool {
		return strings.Contains(run(t, "rfcenter", "station", "logs", "hill", "--data", c.dir), "is not the center")
	})
	wantWords(t, run(t, "rfcenter", "station", "show", "hill", "--data", c.dir), "move_pending", "through "+old.Address)

	run(t, "rfcenter", "station", "move", next.Address, "--station", "hill", "--data", c.dir)
	s.stop()
	s.start()
	c.untilHealth("hill", "it has moved", func(h api.StationHealth) bool { return h.Report.Center == next.Address })
	old.SetDown(true)
	s.stop()
	s.start()
	s.until("it delivers at the new address", func(st agent.Status) bool {
		return !st.Uplink.LastDelivery.IsZero() && st.Uplink.URL == "https://"+next.Address
	})
}

func TestARevokedStationDoesNotBlameTheLink(t *testing.T) {
	c := newCenter(t, "embedded")
	s := newStation(t, "hill", fmTask(start(t, "rfgate", "sim", "rmtp", "--listen", "127.0.0.1:0").line()))
	s.join(c)
	run(t, "rfcenter", "station", "revoke", "hill", "--data", c.dir)
	s.start()
	wantWords(t, fmt.Sprint(s.until("it is refused", hasProblem("uplink_down")).Problems), "the link works; ask the center's admin")
}
