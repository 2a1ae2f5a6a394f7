package center_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/center/centertest"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

const pushedReceiver = "[[receiver]]\nname = 'rx1'\naddress = 'rmtp://127.0.0.1:5150'\npassword = 'hunter2'\n"

// scriptedStation polls over the real API.
type scriptedStation struct {
	t      *testing.T
	client *api.Client
	poll   api.ConfigPoll
}

func newScriptedStation(t *testing.T, c *centertest.Center, id, label string) *scriptedStation {
	credential, err := uplink.Join(t.Context(), c.Code(id), id, t.TempDir())
	testkit.Must(t, err)
	clients, err := credential.Clients()
	testkit.Must(t, err)
	t.Cleanup(clients[0].Close)
	testkit.Must(t, post(t, c.Admin, api.LabelsPath, api.LabelRequest{Targets: api.Targets{Stations: []string{id}}, Add: []string{label}}))
	return &scriptedStation{t, clients[0], api.ConfigPoll{Station: id}}
}

// answer waits for an offer and returns its text, once the center shows the answer.
func (s *scriptedStation) answer(c *centertest.Center, state, reason string) string {
	var offer api.ConfigOffer
	testkit.Must(s.t, s.client.Call(s.t.Context(), api.ConfigPollPath, s.poll, &offer))
	if s.poll.Push, s.poll.Revision, s.poll.State, s.poll.Reason = offer.Push, offer.Revision, state, reason; state != api.ConfigRejected {
		s.poll.Running = offer.Revision
	}
	go func(poll api.ConfigPoll) { _ = post(s.t, s.client, api.ConfigPollPath, poll) }(s.poll)
	testkit.Eventually(s.t, "the center has the answer", func() bool {
		answer, _ := askFor(s.t, c.Admin, "fleet?station="+s.poll.Station)
		return strings.Contains(answer, fmt.Sprintf(`"config":{"state":%q,"revision":%d`, state, offer.Revision))
	})
	return offer.Text
}

func pushAll(t *testing.T, client *api.Client, text string) error {
	return post(t, client, api.ConfigPushPath, api.PushRequest{Targets: api.Targets{All: true}, ConfigFile: api.ConfigFile{Text: text}})
}

func diffOf(t *testing.T, client *api.Client, request api.DiffRequest) string {
	var differences api.Differences
	testkit.Must(t, client.Call(t.Context(), api.ConfigDiffPath, request, &differences))
	return fmt.Sprint(differences.Groups)
}

func TestPushesKeepToRoleAndGroup(t *testing.T) {
	c := centertest.New(t)
	a, b := newScriptedStation(t, c, "a", "north"), newScriptedStation(t, c, "b", "south")
	north, _ := newToken(t, c, api.TokenInfo{Name: "branch", Role: api.RoleAdmin, Group: "north"})
	reader, _ := newToken(t, c, api.TokenInfo{Name: "staff", Role: api.RoleRead})
	toB := api.PushRequest{Targets: api.Targets{Stations: []string{"b"}}, ConfigFile: api.ConfigFile{Text: "watch = ['1 MHz']"}, Key: "once"}

	wantRefusal(t, pushAll(t, reader, pushedReceiver), http.StatusForbidden, "only read")
	for _, path := range []string{api.ConfigPushPath, api.ConfigRollbackPath, api.ConfigDiffPath} {
		wantRefusal(t, post(t, north, path, toB), http.StatusForbidden, "is not in")
	}
	wantRefusal(t, post(t, a.client, api.ConfigPollPath, b.poll), http.StatusForbidden, "not that of station")

	testkit.Must(t, post(t, c.Admin, api.ConfigPushPath, toB))
	testkit.Must(t, post(t, c.Admin, api.ConfigPushPath, toB))
	wantAnswer(t, north, "config/history", "Nothing was pushed")
	_, err := askFor(t, north, "config/status?revision=1")
	wantRefusal(t, err, http.StatusNotFound, "no revision 1")
	wantRefusal(t, post(t, north, api.ConfigDiffPath, api.DiffRequest{From: new(uint64(0)), To: new(uint64(1))}), http.StatusNotFound, "no revision 1")

	toB.Stations, toB.Key = []string{"a", "b"}, ""
	testkit.Must(t, post(t, c.Admin, api.ConfigPushPath, toB))
	b.answer(c, api.ConfigRejected, "southern trouble")
	wantAnswer(t, reader, "config/status?station=a&format=table", "since station b rejected it: southern trouble")
	wantAnswer(t, north, "config/history", `"targets":{"stations":["a"]},"states":{"stopped":1}`, "southern")
	wantAnswer(t, north, "fleet", "a station of another group rejected it", "southern")

	testkit.Must(t, pushAll(t, north, pushedReceiver))
	wantAnswer(t, reader, "config/history?format=csv&limit=1", "branch,pushed.toml,group north,1 pending")

	testkit.Must(t, post(t, c.Admin, api.RevokePath, api.RevokeRequest{Station: "b"}))
	wantRefusal(t, post(t, c.Admin, api.ConfigPushPath, toB), http.StatusConflict, `"b" is revoked`)
	testkit.Must(t, pushAll(t, c.Admin, pushedReceiver))
	wantAnswer(t, reader, "config/status", `"station":"a","revision":4`, `"b"`)
}

func TestPasswordsReachOnlyTheStation(t *testing.T) {
	var log bytes.Buffer
	c := centertest.New(t, func(o *center.Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	a := newScriptedStation(t, c, "a", "north")
	newScriptedStation(t, c, "b", "north")
	newScriptedStation(t, c, "c", "north")
	reader, _ := newToken(t, c, api.TokenInfo{Name: "staff", Role: api.RoleRead})

	notepad, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(pushedReceiver, "\n", "\r\n"))
	testkit.Must(t, err)
	testkit.Must(t, post(t, c.Admin, api.ConfigPushPath, api.PushRequest{Targets: api.Targets{All: true}, ConfigFile: api.ConfigFile{Saved: []byte(notepad)}}))
	if text := a.answer(c, api.ConfigUntried, "the login hunter2 is untried"); text != pushedReceiver {
		t.Errorf("the station got %q", text)
	}

	var shown api.StationConfig
	testkit.Must(t, reader.Call(t.Context(), api.ConfigPath+"?station=a", nil, &shown))
	said := fmt.Sprint(shown)
	for text, words := range map[string]string{
		"": "refused revision", "password = hunter2": "pushed.toml:1", "password = \"abc\nhunter2\"": "pushed.toml:1",
		strings.Replace(shown.Text, "5150", "5151", 1): "type it in",
	} {
		err := pushAll(t, c.Admin, text)
		wantRefusal(t, err, http.StatusBadRequest, words)
		said += fmt.Sprint(err, post(t, c.Admin, api.ConfigDiffPath, api.DiffRequest{Targets: api.Targets{All: true}, ConfigFile: api.ConfigFile{Text: text}}))
	}
	wantAnswer(t, reader, "config/history?station=a&format=table", "1 refused", "hunter")
	wantAnswer(t, reader, "fleet?station=a", `"state":"applied, untried","revision":1,"running":1`, "hunter")

	same := api.DiffRequest{Targets: api.Targets{All: true}, ConfigFile: api.ConfigFile{Text: pushedReceiver}}
	changed := same
	changed.Text = strings.Replace(pushedReceiver, "hunter2", "hunter3", 1)
	testkit.Must(t, pushAll(t, c.Admin, changed.Text))
	for diff, words := range map[string]string{
		diffOf(t, c.Admin, same):    "[{[a]  false} {[b c] --- running",
		diffOf(t, c.Admin, changed): "-password = \"<hidden>\"\n+password = \"<hidden, changed>\"",
		diffOf(t, c.Admin, api.DiffRequest{From: new(uint64(1)), To: new(uint64(6))}): "[{[a b c] --- revision 1",
	} {
		if said += diff; !strings.Contains(diff, words) {
			t.Errorf("got %s, want %s", diff, words)
		}
	}
	if diffOf(t, reader, same) != diffOf(t, reader, changed) {
		t.Error("a reader can tell a right guess from a wrong one")
	}
	if c.Stop(); strings.Contains(said+log.String(), "hunter") {
		t.Error(said, log.String())
	}
}
