package rollout_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/rollout"
	"rfgate/internal/testkit"
)

// scene is a center's rollouts and scripted stations, in fake time.
type scene struct {
	*rollout.Rollouts
	t        *testing.T
	path     string
	fleet    *fleet.Fleet
	stations map[string]*station
}

// station tries what it is offered until the test says how that ends.
type station struct {
	mu     sync.Mutex
	poll   api.ConfigPoll
	texts  []string
	hangUp func()
}

func play(t *testing.T, ids string, script func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{t: t, path: filepath.Join(t.TempDir(), "fleet.db"), stations: map[string]*station{}}
		s.open()
		defer s.close()
		for _, id := range strings.Fields(ids) {
			s.stations[id] = &station{poll: api.ConfigPoll{Station: id}, hangUp: func() {}}
			testkit.Must(t, s.fleet.AddCode(api.Token{}, id, time.Now(), func(s *fleet.Station) error { s.Joined = time.Now(); return nil }))
		}
		script(s)
	})
}

func (s *scene) open() {
	var err error
	s.fleet, err = fleet.Open(s.path)
	testkit.Must(s.t, err)
	s.Rollouts = rollout.New(s.fleet, slog.New(slog.DiscardHandler))
}

func (s *scene) close() {
	for _, st := range s.stations {
		st.hangUp()
	}
	testkit.Must(s.t, s.fleet.Close())
}

// restart leaves all stations offline.
func (s *scene) restart() {
	s.close()
	s.open()
}

func (s *scene) file() []byte {
	saved, err := os.ReadFile(s.path)
	testkit.Must(s.t, err)
	return saved
}

func (s *scene) restore(backup []byte) {
	s.close()
	testkit.Must(s.t, os.WriteFile(s.path, backup, 0o600))
	s.open()
}

func settle() { time.Sleep(time.Second) }

func (s *scene) connect(ids string) {
	for _, id := range strings.Fields(ids) {
		st := s.stations[id]
		st.hangUp()
		ctx, cancel := context.WithCancel(context.Background())
		var polling sync.WaitGroup
		st.hangUp = func() { cancel(); polling.Wait() }
		polling.Go(func() {
			for ctx.Err() == nil {
				offer, err := s.Poll(ctx, st.poll)
				if err != nil {
					s.t.Error(err)
					return
				} else if offer.Push != "" {
					st.mu.Lock()
					st.poll.Push, st.poll.Revision, st.poll.State, st.poll.Reason = offer.Push, offer.Revision, api.ConfigPending, ""
					st.texts = append(st.texts, offer.Text)
					st.mu.Unlock()
				}
			}
		})
	}
	settle()
}

// say ends the stations' trials.
func (s *scene) say(ids, state string, reason ...string) {
	s.t.Helper()
	for _, id := range strings.Fields(ids) {
		st := s.stations[id]
		if st.hangUp(); st.poll.State != api.ConfigPending {
			s.t.Fatalf("station %s is trying nothing: %+v", id, st.poll)
		}
		if st.poll.State, st.poll.Reason = state, strings.Join(reason, ""); state != api.ConfigRejected {
			st.poll.Running = st.poll.Revision
		}
	}
	s.connect(ids)
}

func order(ids string) rollout.Order {
	return rollout.Order{By: "ann", Targets: api.Targets{Stations: strings.Fields(ids)}, Stations: strings.Fields(ids)}
}

func watch(mhz int) string { return fmt.Sprintf("watch = ['%d MHz']\n", mhz) }

func (s *scene) push(ids, text string) {
	s.t.Helper()
	_, err := s.Push(order(ids), api.ConfigFile{Text: text})
	testkit.Must(s.t, err)
	settle()
}

func (s *scene) rollBack(ids string, to *uint64) {
	s.t.Helper()
	_, err := s.Rollback(order(ids), to)
	testkit.Must(s.t, err)
	settle()
}

func (s *scene) trying() (ids string) {
	for id, st := range s.stations {
		if st.mu.Lock(); st.poll.State == api.ConfigPending {
			ids += " " + id
		}
		st.mu.Unlock()
	}
	return strings.TrimSpace(ids)
}

func (s *scene) applyAll() {
	for s.trying() != "" {
		s.say(s.trying(), api.ConfigApplied)
	}
}

// wantOffers checks all that a station was offered since the last check.
func (s *scene) wantOffers(id string, texts ...string) {
	s.t.Helper()
	st := s.stations[id]
	st.mu.Lock()
	defer st.mu.Unlock()
	if got, want := fmt.Sprintf("%q", st.texts), fmt.Sprintf("%q", texts); got != want {
		s.t.Errorf("station %s was offered %s, want %s", id, got, want)
	}
	st.texts = nil
}

func (s *scene) wantOutcome(revision uint64, id, words string) {
	s.t.Helper()
	all, err := s.Status(rollout.View{Stations: []string{id}}, revision)
	testkit.Must(s.t, err)
	if got := all[0].State + ": " + all[0].Reason; !strings.HasPrefix(got, words) {
		s.t.Errorf("revision %d at %s is %q, want %q", revision, id, got, words)
	}
}

func (s *scene) wantState(id, words string) {
	s.t.Helper()
	state, err := s.State(id)
	testkit.Must(s.t, err)
	if got := fmt.Sprintf("runs %d, %d is %s: %s", state.Running, state.Revision, state.State, state.Reason); !strings.HasPrefix(got, words) {
		s.t.Errorf("station %s %q, want %q", id, got, words)
	}
}
