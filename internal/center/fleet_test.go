package center_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/internal/api"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func post(t *testing.T, client *api.Client, path string, request any) error {
	return client.Call(t.Context(), path, request, &struct{}{})
}

func newToken(t *testing.T, c *centertest.Center, info api.TokenInfo) (*api.Client, string) {
	testkit.Must(t, c.Admin.Call(t.Context(), api.TokensPath, info, &info))
	token, err := api.ParseToken(info.Token)
	testkit.Must(t, err)
	client := api.NewClient(c.Admin.URL, token)
	t.Cleanup(client.Close)
	return client, info.Token
}

func wantAnswer(t *testing.T, client *api.Client, question string, has string, lacks ...string) {
	t.Helper()
	answer, err := askFor(t, client, question)
	if err != nil || !strings.Contains(answer, has) || len(lacks) > 0 && strings.Contains(answer, lacks[0]) {
		t.Errorf("%s: got %v and %s, want %q and not %q", question, err, answer, has, lacks)
	}
}

func TestTokensKeepToTheirRoleAndGroup(t *testing.T) {
	c := withStatistics(t)
	testkit.Must(t, post(t, c.Admin, api.StationsPath, api.AddStationRequest{Station: "a", Labels: []string{"north"}}))
	reader, secret := newToken(t, c, api.TokenInfo{Name: "staff", Role: api.RoleRead, Group: "north"})
	admin, _ := newToken(t, c, api.TokenInfo{Name: "branch", Role: api.RoleAdmin, Group: "north"})
	nobody, _ := newToken(t, c, api.TokenInfo{Name: "none", Role: api.RoleRead, Group: "south"})

	for _, question := range []string{"stations", "report?month=2027-01", "fleet", "occupancy?station=a"} {
		wantAnswer(t, reader, question, `"station":"a"`, `"station":"b"`)
	}
	for _, name := range []string{"occupancy", "report", "distribution", "watched", "gaps", "positions", "frames", "fleet", "fleet/logs",
		"tasks", "waterfall", "heat", "spectrum", "bearings", "config", "config/history", "config/status"} {
		_, err := askFor(t, reader, name+"?station=+b")
		wantRefusal(t, err, http.StatusForbidden, `station "b" is not in`)
	}
	_, err := askFor(t, nobody, "report?month=2027-01")
	wantRefusal(t, err, http.StatusNotFound, `label "south"`)
	wantRefusal(t, post(t, reader, api.StationsPath, api.AddStationRequest{Station: "c"}), http.StatusForbidden, "only read")

	testkit.Must(t, post(t, admin, api.StationsPath, api.AddStationRequest{Station: "c"}))
	wantAnswer(t, reader, "fleet", `"station":"c","labels":["north"]`)
	wantRefusal(t, post(t, admin, api.StationsPath, api.AddStationRequest{Station: "b"}), http.StatusForbidden, "is not in")
	wantRefusal(t, post(t, admin, api.StationsPath, api.AddStationRequest{Station: "d", Labels: []string{"south"}}), http.StatusForbidden, "no other label")
	wantRefusal(t, post(t, admin, api.ImportPath, frame.EncodeBatch([]frame.Frame{testkit.NewSweeper(t, "b", "fm", 5).Sweep(0)})), http.StatusForbidden, "cannot write")
	for _, path := range []string{api.TokensPath, api.RetentionPath, api.TablesPath, api.LabelsPath, api.MovePath} {
		wantRefusal(t, post(t, admin, path, struct{}{}), http.StatusForbidden, "whole center")
	}

	wantRefusal(t, post(t, c.Admin, api.TokensPath, api.TokenInfo{Name: "Staff", Role: api.RoleRead}), http.StatusConflict, "in force")
	testkit.Must(t, post(t, c.Admin, api.RevokeTokenPath, api.TokenInfo{Name: "staff"}))
	_, err = askFor(t, reader, "fleet")
	wantRefusal(t, err, http.StatusUnauthorized, "revoked")
	wantAnswer(t, admin, "fleet", `"station":"a"`)
	wantAnswer(t, c.Admin, "tokens", `"created_by":"admin","revoked"`, secret)
	stored, err := os.ReadFile(filepath.Join(c.Options.DataDir, "fleet.db"))
	if err != nil || bytes.Contains(stored, []byte(secret)) {
		t.Errorf("fleet.db holds the token, or cannot be read: %v", err)
	}
}

func TestAGroupsAdminCannotMoveAnothersImportOn(t *testing.T) {
	c := centertest.New(t)
	branch, _ := newToken(t, c, api.TokenInfo{Name: "branch", Role: api.RoleAdmin, Group: "north"})
	stateFor := func(client *api.Client) string {
		var progress api.ImportProgress
		testkit.Must(t, client.Call(t.Context(), api.ImportProgressPath, api.ImportProgress{Import: "old"}, &progress))
		return string(progress.State)
	}
	testkit.Must(t, post(t, c.Admin, api.ImportProgressPath, api.ImportProgress{Import: "old", State: []byte("1")}))
	if seen := stateFor(branch); seen != "" {
		t.Errorf("the group's admin sees %s", seen)
	}
	testkit.Must(t, post(t, branch, api.ImportProgressPath, api.ImportProgress{Import: "old", State: []byte("2")}))
	if got := stateFor(c.Admin) + stateFor(branch); got != "12" {
		t.Errorf("the two imports are at %s", got)
	}
}

func TestAStationCannotBeNamedAsACenter(t *testing.T) {
	wantRefusal(t, post(t, centertest.New(t).Admin, api.StationsPath, api.AddStationRequest{Station: api.CenterCodePrefix + "city"}), http.StatusBadRequest, "choose another")
}

func TestRevokingShutsOutUntilUndone(t *testing.T) {
	c := centertest.New(t)
	stolen, sweep := join(t, c), testkit.NewSweeper(t, "s1", "fm", 5).Sweep(0)
	revoke := func(undo bool) error {
		return post(t, c.Admin, api.RevokePath, api.RevokeRequest{Station: "s1", Undo: undo})
	}
	unspent := c.Code("s1")
	testkit.Must(t, revoke(false))
	wantRefusal(t, send(t, stolen, sweep), http.StatusUnauthorized, "revoked")
	joining := api.NewClient(c.Admin.URL, unspent.Token)
	defer joining.Close()
	wantRefusal(t, post(t, joining, api.JoinPath, api.JoinRequest{Station: "s1", CredentialSHA256: make([]byte, 32)}), http.StatusForbidden, "cancelled")
	wantAnswer(t, c.Admin, "fleet", `"name":"revoked"`)

	replacement := join(t, c)
	wantRefusal(t, revoke(true), http.StatusConflict, "joined anew")
	testkit.Must(t, errors.Join(revoke(false), revoke(false), revoke(true), send(t, replacement, sweep)))
	wantRefusal(t, send(t, stolen, sweep), http.StatusUnauthorized, "revoked")
}

func TestReportsShowInListsLogsAndMetricsAfterARestart(t *testing.T) {
	c := centertest.New(t)
	station := join(t, c)
	c.Code("a-spare")
	report := api.Report{
		Station: "s1", Version: "1.2", Center: "old:1", Queue: api.QueueReport{Queued: 7, Dropped: 2, RoomBytes: 7200_000, BytesPerSecond: 1000},
		Problems: []api.Problem{{Name: "receiver_silent", Detail: "\x1b[2J"}, {Name: "receiver_silent"}},
	}
	for i := range api.MaxLogLines {
		report.Log = append(report.Log, api.LogLine{Number: uint64(i + 1), Text: fmt.Sprint("line ", i+1, ".")})
	}
	testkit.Must(t, post(t, c.Admin, api.MovePath, api.MoveRequest{Targets: api.Targets{All: true}, Address: "new:2"}))
	var reply api.ReportReply
	testkit.Must(t, station.Call(t.Context(), api.ReportsPath, report, &reply))
	report.Log = append(report.Log[298:], api.LogLine{Number: 301, Text: "\x1b[2Jthe last"})
	testkit.Must(t, post(t, station, api.ReportsPath, report))
	report.Station = "a-spare"
	wantRefusal(t, post(t, station, api.ReportsPath, report), http.StatusForbidden, "not that of")
	c.Stop()
	c.Start()

	answer, err := askFor(t, c.Admin, "fleet")
	testkit.Must(t, err)
	var worst api.StationHealth
	testkit.Must(t, json.NewDecoder(strings.NewReader(answer)).Decode(&worst))
	if worst.Station != "s1" || worst.Health != api.HealthCritical || *worst.FullInSeconds != 7200 || reply.MoveTo != "new:2" {
		t.Errorf("got %s, after the reply %+v", answer, reply)
	}
	wantAnswer(t, c.Admin, "fleet?format=table", "receiver_silent,frames_lost,move_pending")
	wantAnswer(t, c.Admin, "fleet/logs?station=s1", "line 2.", "line 1.")
	wantAnswer(t, c.Admin, "fleet/logs?station=s1&format=table", "the last", "\x1b")

	var metrics strings.Builder
	_, err = c.Admin.Stream(t.Context(), api.MetricsPath, nil, &metrics)
	testkit.Must(t, err)
	for _, line := range []string{`rfcenter_station_problem{problem="receiver_silent",station="s1"} 1`, `rfcenter_station_queued_frames{station="s1"} 7`, "rfcenter_store_up 1"} {
		if !strings.Contains(metrics.String(), line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestOneStationCannotUseUpTheCenter(t *testing.T) {
	c := centertest.New(t)
	greedy, other := join(t, c), join(t, c)
	var err error
	for i := 0; i < 100_000 && err == nil; i++ {
		err = post(t, greedy, api.TimePath, nil)
	}
	wantRefusal(t, err, http.StatusTooManyRequests, "too many")
	if refusal, _ := errors.AsType[*api.Error](err); refusal == nil || refusal.RetryAfter == 0 {
		t.Error("the refusal names no time to try again")
	}
	testkit.Must(t, post(t, other, api.TimePath, nil))
	wantRefusal(t, post(t, other, api.ReportsPath, api.Report{Name: strings.Repeat("x", api.MaxReportBytes)}), http.StatusRequestEntityTooLarge, "limit")
}
