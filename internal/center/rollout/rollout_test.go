package rollout_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/testkit"
)

const applied, untried, rejected = api.ConfigApplied, api.ConfigUntried, api.ConfigRejected

// withCanary pushes to a, which is connected, to b, which then connects, and to c.
func withCanary(t *testing.T, script func(*scene)) {
	play(t, "a b c", func(s *scene) {
		s.connect("a")
		s.push("a b c", watch(1))
		s.connect("b")
		s.wantOffers("a", watch(1))
		s.wantOffers("b")
		script(s)
	})
}

func TestCanary(t *testing.T) {
	for name, script := range map[string]func(*scene){
		"applies": func(s *scene) {
			s.wantState("b", "runs 0, 1 is pending: station a tries it first")
			s.say("a", applied)
			s.wantOffers("b", watch(1))
			s.wantState("a", "runs 1, 1 is applied")
		},
		"rejects": func(s *scene) {
			s.say("a", rejected, "no such range")
			s.restart()
			s.connect("a b c")
			time.Sleep(time.Hour)
			s.wantOffers("a")
			s.wantOffers("b")
			s.wantOffers("c")
			s.wantOutcome(1, "b", "stopped: it was not sent, since station a rejected it: no such range")
			s.wantState("c", "runs 0, 1 is rejected: it was not sent")
		},
		"takes its time": func(s *scene) {
			time.Sleep(10 * time.Minute)
			s.wantOffers("b")
		},
		"goes offline, and later rejects": func(s *scene) {
			s.stations["a"].hangUp()
			time.Sleep(time.Minute)
			s.wantOffers("b")
			time.Sleep(time.Minute)
			s.wantOffers("b", watch(1))
			s.say("a", rejected)
			s.wantOutcome(1, "b", "pending: the station is trying it")
			s.wantOutcome(1, "c", "stopped")
		},
		"is revoked": func(s *scene) {
			testkit.Must(s.t, s.fleet.Revoke("a", time.Now()))
			time.Sleep(6 * time.Second)
			s.wantOffers("b", watch(1))
			s.wantOutcome(1, "a", "revoked")
		},
		"cannot try it, and the next rejects": func(s *scene) {
			s.say("a", untried, "night is not due")
			s.wantOutcome(1, "a", "applied, untried: night is not due")
			s.say("b", rejected)
			s.wantOutcome(1, "c", "stopped")
		},
		"applies, and the next rejects": func(s *scene) {
			s.say("a", applied)
			s.say("b", rejected)
			s.connect("c")
			s.wantOffers("c", watch(1))
		},
		"outlasts the center": func(s *scene) {
			s.close()
			time.Sleep(time.Hour)
			s.open()
			s.connect("b c")
			s.wantOffers("b")
			s.say("a", applied)
			s.wantOffers("b", watch(1))
		},
		"gets a newer push, which waits for its trial": func(s *scene) {
			s.push("a c", watch(2))
			s.wantOffers("a")
			s.say("a", applied)
			s.wantOffers("b", watch(1))
			s.say("a", applied)
			s.connect("c")
			s.wantOffers("c", watch(2))
			s.wantOutcome(1, "c", "superseded")
		},
		"stops a newer push, and the older still arrives": func(s *scene) {
			s.applyAll()
			s.push("a c", watch(2))
			s.say("a", rejected)
			s.connect("c")
			s.wantOffers("c", watch(1))
			s.wantOutcome(2, "c", "stopped")
		},
	} {
		t.Run(name, func(t *testing.T) { withCanary(t, script) })
	}
}

func TestACanaryOnADeadLinkIsSoonReplaced(t *testing.T) {
	play(t, "a b", func(s *scene) {
		s.push("a b", watch(1))
		offer, err := s.Poll(s.t.Context(), api.ConfigPoll{Station: "a"})
		if s.connect("b"); err != nil || offer.Revision != 1 {
			s.t.Fatal(offer, err)
		}
		s.wantOffers("b")
		time.Sleep(25 * time.Second)
		s.wantOffers("b", watch(1))
	})
}

func TestAPollIsHeldAndReleased(t *testing.T) {
	play(t, "a", func(s *scene) {
		ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
		defer cancel()
		go s.Run(ctx)
		for _, want := range []time.Duration{api.ConfigPollTime, time.Minute - api.ConfigPollTime} {
			began := time.Now()
			if offer, err := s.Poll(s.t.Context(), api.ConfigPoll{Station: "a"}); err != nil || offer.Push != "" || time.Since(began) != want {
				s.t.Error(offer, err, time.Since(began))
			}
		}
	})
}

func TestManyStationsHaveOneCanaryAndReconnectWithoutAWrite(t *testing.T) {
	var all string
	for i := range 200 {
		all += fmt.Sprintf("s%03d ", i)
	}
	play(t, all, func(s *scene) {
		s.connect(all)
		if s.push(all, watch(1)); len(strings.Fields(s.trying())) != 1 {
			s.t.Errorf("the canaries are %q", s.trying())
		}
		s.applyAll()
		s.wantState("s199", "runs 1, 1 is applied")
		s.restart()
		before := s.file()
		s.connect(all)
		if time.Sleep(3 * time.Minute); !bytes.Equal(before, s.file()) {
			s.t.Error("polls with no news were written")
		}
	})
}

// withHistory has station a apply revisions 1 and 2.
func withHistory(t *testing.T, script func(s *scene, afterFirst api.ConfigPoll, secondPending []byte)) {
	play(t, "a", func(s *scene) {
		s.push("a", watch(1))
		s.connect("a")
		s.applyAll()
		s.stations["a"].hangUp()
		afterFirst := s.stations["a"].poll
		s.push("a", watch(2))
		backup := s.file()
		s.connect("a")
		s.applyAll()
		s.wantOffers("a", watch(1), watch(2))
		script(s, afterFirst, backup)
	})
}

func TestAStationThatLostItsFolderGetsItsLastGoodText(t *testing.T) {
	withHistory(t, func(s *scene, oldCopy api.ConfigPoll, _ []byte) {
		s.push("a", watch(3))
		s.say("a", untried)
		s.stations["a"].hangUp()
		s.stations["a"].poll.State, s.stations["a"].poll.Running = rejected, 2
		s.connect("a")
		s.wantOffers("a", watch(3))
		for _, poll := range []api.ConfigPoll{{Station: "a"}, oldCopy} {
			s.stations["a"].hangUp()
			s.stations["a"].poll = poll
			s.connect("a")
			s.applyAll()
			s.wantOffers("a", watch(2))
			s.wantState("a", "runs 2, 3 is rejected")
		}
	})
}

func TestARestoredCenterFlipsNoStationBack(t *testing.T) {
	withHistory(t, func(s *scene, _ api.ConfigPoll, backup []byte) {
		s.push("a", watch(3))
		s.applyAll()
		s.wantOffers("a", watch(3))

		s.restore(backup)
		s.connect("a")
		time.Sleep(time.Hour)
		s.wantOffers("a")
		s.wantState("a", "runs 3, 3 is applied: the center has no record")
		if shown, err := s.Show("a", 0); err != nil || !shown.Unknown || shown.Text != "" {
			s.t.Error(shown, err)
		}
		s.rollBack("a", nil)
		s.applyAll()
		s.wantOffers("a", watch(1))
		s.wantState("a", "runs 4, 4 is applied")

		s.restore(backup)
		s.push("a", watch(9)) // it has a number that the station has seen, before the station is back
		s.connect("a")
		s.applyAll()
		s.wantOffers("a", watch(9))
		s.wantState("a", "runs 3, 3 is applied")
	})
}

func TestRollbacksWalkBack(t *testing.T) {
	withHistory(t, func(s *scene, _ api.ConfigPoll, _ []byte) {
		s.push("a", watch(3))
		s.say("a", rejected)
		for _, to := range []*uint64{nil, nil} {
			s.rollBack("a", to)
			s.applyAll()
		}
		if _, err := s.Rollback(order("a"), nil); err == nil || !strings.Contains(err.Error(), "nothing to roll back") {
			s.t.Error(err)
		}
		for _, to := range []*uint64{new(uint64(2)), new(uint64(0)), nil} {
			s.rollBack("a", to)
			s.applyAll()
		}
		s.wantOffers("a", watch(3), watch(1), "", watch(2), "", watch(2))
	})
}

func TestARollbackUndoesAPushThatOnlySomeTook(t *testing.T) {
	play(t, "a b c", func(s *scene) {
		s.connect("a b c")
		s.push("a b c", watch(1))
		s.applyAll()
		s.stations["b"].hangUp()
		s.stations["c"].hangUp()
		s.push("a b c", watch(2))
		s.applyAll()
		s.connect("b")
		s.say("b", rejected)
		s.rollBack("a b c", nil)
		s.connect("c")
		s.applyAll()
		s.wantOffers("a", watch(1), watch(2), watch(1))
		s.wantOffers("b", watch(1), watch(2), watch(1))
		s.wantOffers("c", watch(1), watch(1))
	})
}

func TestAMaskBecomesEachStationsOwnPassword(t *testing.T) {
	const receiver = "[[receiver]]\nname = 'rx1'\npassword = "
	play(t, "a b", func(s *scene) {
		s.connect("a b")
		s.push("a", receiver+"'first'\n")
		s.push("b", receiver+"'second'\n")
		s.applyAll()
		shown, err := s.Show("a", 0)
		testkit.Must(s.t, err)
		s.push("a b", watch(1)+shown.Text)
		s.applyAll()
		s.wantOffers("a", receiver+"'first'\n", watch(1)+receiver+"'first'\n")
		s.wantOffers("b", receiver+"'second'\n", watch(1)+receiver+"'second'\n")
	})
}
