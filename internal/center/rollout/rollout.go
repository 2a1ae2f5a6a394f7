// Package rollout takes pushed configuration to stations: first to one, the canary, and then to the rest.
// All that it decides is in the fleet's file, so a restart of the center changes nothing.
package rollout

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

const (
	// receiptTime is how long a canary has to say that it got the offer. Its poll may have been on a dead link.
	receiptTime = 20 * time.Second
	// trialSilence is how long a canary may go without a new poll: one that is held, and then a slow reconnection.
	trialSilence = api.ConfigPollTime + 40*time.Second
	// recheckTime is how often those who wait for a canary look whether it is still there.
	recheckTime = 5 * time.Second
)

// Rollouts is safe for concurrent use.
type Rollouts struct {
	fleet   *fleet.Fleet
	log     *slog.Logger
	started time.Time

	released chan struct{}
	mu       sync.Mutex
	// bells are closed when a station may have something new.
	bells  map[string]chan struct{}
	polled map[string]time.Time
}

// New goes on with the rollouts in a fleet's file.
func New(f *fleet.Fleet, log *slog.Logger) *Rollouts {
	return &Rollouts{fleet: f, log: log, started: time.Now(), released: make(chan struct{}), bells: map[string]chan struct{}{}, polled: map[string]time.Time{}}
}

// Run holds polls until ctx ends, and then releases them.
func (r *Rollouts) Run(ctx context.Context) {
	<-ctx.Done()
	close(r.released)
}

func (r *Rollouts) bell(station string) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bells[station] == nil {
		r.bells[station] = make(chan struct{})
	}
	return r.bells[station]
}

func (r *Rollouts) ring(stations []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, station := range stations {
		if bell := r.bells[station]; bell != nil {
			close(bell)
			delete(r.bells, station)
		}
	}
}

// Poll records what a station says, and waits until there is something to offer it, or for api.ConfigPollTime.
func (r *Rollouts) Poll(ctx context.Context, poll api.ConfigPoll) (offer api.ConfigOffer, _ error) {
	r.mu.Lock()
	r.polled[poll.Station] = time.Now()
	r.mu.Unlock()
	if err := r.record(poll); err != nil {
		return offer, err
	}
	for over := time.After(api.ConfigPollTime); ; {
		bell, gated := r.bell(poll.Station), false
		err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
			offer, gated = r.offer(t, poll)
			return nil
		})
		if err != nil || offer.Push != "" {
			return offer, err
		}
		var recheck <-chan time.Time
		if gated {
			recheck = time.After(recheckTime)
		}
		select {
		case <-bell:
			continue
		case <-recheck:
			continue
		case <-over:
		case <-ctx.Done():
		case <-r.released:
		}
		return offer, nil
	}
}

// offer returns what a station should get now, or whether it waits for a canary. The first to ask
// becomes the canary, which is one that was waiting in a poll if any was.
func (r *Rollouts) offer(t *fleet.ConfigTx, poll api.ConfigPoll) (_ api.ConfigOffer, gated bool) {
	station := poll.Station
	if poll.State == api.ConfigPending && poll.Push != "" || !t.Station(station).Revoked.IsZero() {
		return api.ConfigOffer{}, false // a trial is left to end, so that its outcome is known
	}
	standing := t.Standing(station)
	d, due := lost(t, poll, standing)
	if !due {
		if d, due = next(t, station, standing); !due || d.Push == poll.Push {
			return api.ConfigOffer{}, false
		}
		if gate := t.Gate(d.Revision); !gate.Open && gate.Canary != station {
			if r.canaryIsThere(t, gate, d) {
				return api.ConfigOffer{}, true
			}
			gate.Canary, gate.Chosen = station, time.Now().UTC()
			t.SetGate(d.Revision, gate)
		}
	}
	return api.ConfigOffer{Push: d.Push, Revision: d.Revision, Text: t.Text(d.Text)}, false
}

func (r *Rollouts) canaryIsThere(t *fleet.ConfigTx, gate fleet.Gate, d fleet.Delivery) bool {
	if gate.Canary == "" || !t.Station(gate.Canary).Revoked.IsZero() {
		return false
	}
	since, patience := gate.Chosen, receiptTime
	if t.Standing(gate.Canary).Said.Push == d.Push {
		r.mu.Lock()
		since, patience = r.polled[gate.Canary], trialSilence
		r.mu.Unlock()
	}
	// A time in the future is from before the center's clock was set back.
	age := time.Since(since)
	return age >= 0 && age < patience || time.Since(r.started) < patience && since.Before(r.started)
}

// lost returns a station's last good configuration, if it has fallen behind that: its data folder is new, or an old copy.
func lost(t *fleet.ConfigTx, poll api.ConfigPoll, standing fleet.Standing) (_ fleet.Delivery, is bool) {
	if poll.Push != "" && (poll.Revision >= standing.Good || standing.UnknownPush) {
		return fleet.Delivery{}, false
	}
	d, found := t.Delivery(poll.Station, standing.Good)
	return d, found && isGood(d.State) && (d.Text != "" || poll.Running != 0)
}

// next returns the newest push that is still on its way to a station. An older one gets its turn if that is stopped.
func next(t *fleet.ConfigTx, station string, standing fleet.Standing) (_ fleet.Delivery, found bool) {
	for d := range t.Deliveries(station) {
		if d.Revision < standing.Reached {
			break
		} else if d.State == api.ConfigPending && (t.Gate(d.Revision).StoppedBy == "" || d.Push == standing.Said.Push) {
			return d, true
		}
	}
	return fleet.Delivery{}, false
}

func isGood(state string) bool { return state == api.ConfigApplied || state == api.ConfigUntried }
