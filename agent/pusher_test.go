package agent_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rfgate/agent"
	"rfgate/agent/clock"
	"rfgate/internal/api"
	"rfgate/internal/durable"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

// pusher is a station whose center only answers polls, and offers whatever it is given.
type pusher struct {
	*station
	head       string
	credential uplink.Credential

	mu      sync.Mutex
	offer   api.ConfigOffer
	offered chan struct{}
	last    api.ConfigPoll
	// refusals are the statuses of the next answers.
	refusals []int
}

func newPusher(t *testing.T, text string) *pusher {
	t.Parallel()
	p := &pusher{station: &station{t: t, host: clock.System{}}, offered: make(chan struct{})}
	public, key, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	testkit.Must(t, err)
	ca, err := x509.ParseCertificate(der)
	testkit.Must(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc(api.ConfigPollPath, p.answer)
	server := httptest.NewUnstartedServer(mux)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der, der}, PrivateKey: key}}}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	p.credential = uplink.Credential{Station: "s1", Addresses: []string{server.Listener.Addr().String()}, Token: api.Token{Pin: api.PinOf(ca)}.String()}

	path := filepath.Join(t.TempDir(), "station.toml")
	p.head = fmt.Sprintf("station = 's1'\ndata_dir = 'data'\nlisten = %q\n", testkit.FreeAddress(t))
	testkit.Must(t, os.WriteFile(path, []byte(p.head+text), 0o600))
	p.config, err = agent.LoadConfig(path)
	testkit.Must(t, err)
	testkit.Must(t, durable.MkdirAll(p.config.DataDir))
	return p
}

func (p *pusher) join() *pusher {
	testkit.Must(p.t, durable.Save(p.file("credential.json"), 1, p.credential))
	return p
}

func (p *pusher) run() *pusher {
	p.mu.Lock()
	p.last = api.ConfigPoll{}
	p.mu.Unlock()
	p.join().start()
	return p
}

func (p *pusher) file(name string) string { return filepath.Join(p.config.DataDir, name) }

func (p *pusher) edit(text string) {
	testkit.Must(p.t, os.WriteFile(p.config.Path, []byte(p.head+text), 0o600))
}

func (p *pusher) answer(w http.ResponseWriter, r *http.Request) {
	var poll api.ConfigPoll
	if json.NewDecoder(r.Body).Decode(&poll) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refusals) > 0 {
		w.WriteHeader(p.refusals[0])
		p.refusals = p.refusals[1:]
		return
	}
	for p.last = poll; poll.Push == p.offer.Push && r.Context().Err() == nil; p.mu.Lock() {
		offered := p.offered
		p.mu.Unlock()
		select {
		case <-offered:
		case <-r.Context().Done():
		}
	}
	_ = json.NewEncoder(w).Encode(p.offer)
}

func (p *pusher) push(text string) *pusher {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.offer = api.ConfigOffer{Push: fmt.Sprint("p", p.offer.Revision+1), Revision: p.offer.Revision + 1, Text: text}
	close(p.offered)
	p.offered = make(chan struct{})
	return p
}

// hears waits for the station to say that of the last push.
func (p *pusher) hears(state string, running uint64, reason string) {
	p.t.Helper()
	var last api.ConfigPoll
	testkit.Eventually(p.t, fmt.Sprintf("the center hears %q", state), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		last = p.last
		return last.Push == p.offer.Push && (last.State == state || last.State == api.ConfigRejected && state == api.ConfigUntried)
	})
	if last.State != state || last.Running != running || !strings.Contains(last.Reason, reason) {
		p.t.Fatalf("the center heard %+v, want %s, running %d, for the reason %q", last, state, running, reason)
	}
}

func tasksOf(status agent.Status) map[string]agent.TaskStatus {
	tasks := map[string]agent.TaskStatus{}
	for _, r := range status.Receivers {
		for _, t := range r.Tasks {
			tasks[t.Name] = t
		}
	}
	return tasks
}

// measures waits until the station has just these tasks, and each has measured.
func (p *pusher) measures(names ...string) {
	p.t.Helper()
	p.until(fmt.Sprint("it measures ", names), func(status agent.Status) bool {
		tasks := tasksOf(status)
		for _, name := range names {
			if tasks[name].Measurements == 0 {
				return false
			}
		}
		return len(tasks) == len(names)
	})
}
