package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

const (
	// maxNameRunes is above any file system's limit.
	maxNameRunes = 255
	// repeatWithin is how long a request's key is looked for. A client repeats one at once.
	repeatWithin = 10 * time.Minute
)

// Order is who pushes, to which stations. These are sorted.
type Order struct {
	By, Key  string
	Targets  api.Targets
	Stations []string
}

// check returns a file's name and its plain text, or its mistakes.
func check(file api.ConfigFile) (name, text string, _ error) {
	name = fmt.Sprintf("%.*s", maxNameRunes, cmp.Or(file.Name, "pushed.toml"))
	saved := file.Saved
	if len(saved) == 0 {
		saved = []byte(file.Text)
	}
	if err := config.CheckPushed(name, saved); err != nil {
		return name, "", err
	}
	return name, config.PlainText(saved), nil
}

// Push sends a file on its way. One with a mistake goes only into the history.
func (r *Rollouts) Push(order Order, file api.ConfigFile) (api.Pushed, error) {
	name, text, mistake := check(file)
	return r.begin(order, fleet.Push{File: name}, func(t *fleet.ConfigTx, push *fleet.Push) (map[string]fleet.Delivery, error) {
		var texts map[string]*string
		if mistake == nil {
			texts, mistake = unmask(t, name, text, order.Stations)
		}
		deliveries, keys := map[string]fleet.Delivery{}, map[*string]string{}
		if mistake != nil {
			push.Refused = mistake.Error()
		}
		for station, text := range texts {
			if keys[text] == "" {
				keys[text] = t.AddText(*text)
			}
			deliveries[station] = fleet.Delivery{Text: keys[text], Below: push.Revision}
		}
		return deliveries, nil
	})
}

// unmask returns a text as each station is to get it, with its own stored passwords. Those that get the same share it.
func unmask(t *fleet.ConfigTx, name, text string, stations []string) (map[string]*string, error) {
	revisions := config.MaskedRevisions(text)
	texts, bySources := map[string]*string{}, map[string]*string{"": &text}
	for _, station := range stations {
		sources, stored := "", map[uint64]string{}
		for _, revision := range revisions {
			named, _ := t.Delivery(station, revision)
			current, _ := running(t, station)
			stored[revision] = t.Text(named.Text)
			stored[0] = t.Text(current.Text)
			sources += named.Text + "," + current.Text + ","
		}
		if bySources[sources] == nil {
			whole, err := config.Unmask(text, stored)
			if err != nil {
				return nil, fmt.Errorf("%s, %w", name, err)
			}
			bySources[sources] = &whole
		}
		texts[station] = bySources[sources]
	}
	return texts, nil
}

// Rollback pushes the text of a revision again, or none for 0, or else each station's good one before.
func (r *Rollouts) Rollback(order Order, to *uint64) (api.Pushed, error) {
	return r.begin(order, fleet.Push{Rollback: true, To: to}, func(t *fleet.ConfigTx, push *fleet.Push) (map[string]fleet.Delivery, error) {
		deliveries, err := planRollback(t, order.Stations, to, push.Revision)
		push.Stations = slices.Sorted(maps.Keys(deliveries))
		for _, station := range push.Stations {
			supersede(t, station, math.MaxInt64, fmt.Sprintf("revision %d rolled it back", push.Revision))
		}
		return deliveries, err
	})
}

// planRollback returns what a rollback with some revision sends to each station that it concerns.
func planRollback(t *fleet.ConfigTx, stations []string, to *uint64, revision uint64) (map[string]fleet.Delivery, error) {
	deliveries, felt := map[string]fleet.Delivery{}, feltAt(t, stations)
	for _, station := range stations {
		var source fleet.Delivery
		var found bool
		if to == nil {
			if source, found = before(t, station, felt); !found {
				continue
			}
		} else if source, found = t.Delivery(station, *to); !found && *to != 0 {
			return nil, neverSent(*to, station)
		} else {
			source.Below = revision
		}
		deliveries[station] = fleet.Delivery{Text: source.Text, Restores: &source.Revision, Below: source.Below}
	}
	if len(deliveries) == 0 {
		return nil, api.Errorf(http.StatusConflict, "there is nothing to roll back: no pushed file is in force there; --to names any earlier revision")
	}
	return deliveries, nil
}

func neverSent(revision uint64, station string) error {
	return api.Errorf(http.StatusNotFound, "revision %d was not pushed to station %q, or the center refused it; \"rfcenter config history\" shows those that were", revision, station)
}

// feltAt returns a test of whether a push was applied at any of some stations, or is on its way to one.
func feltAt(t *fleet.ConfigTx, stations []string) func(revision uint64) bool {
	known := map[uint64]bool{}
	return func(revision uint64) bool {
		if _, asked := known[revision]; !asked {
			known[revision] = slices.ContainsFunc(stations, func(station string) bool {
				d, found := t.Delivery(station, revision)
				state := stateOf(t, station, d)
				return found && (isGood(state) || state == api.ConfigPending)
			})
		}
		return known[revision]
	}
}

// before returns what was good at a station before the last push that was felt, or the zero value for station.toml
// alone. So a push that only some of a group took is undone at those, and the others stay where they are.
func before(t *fleet.ConfigTx, station string, felt func(uint64) bool) (_ fleet.Delivery, anything bool) {
	var below uint64
	if anything = t.Standing(station).UnknownText; anything {
		below = math.MaxUint64
	}
	for d := range t.Deliveries(station) {
		if !anything && felt(d.Revision) {
			below, anything = d.Below, true
		} else if anything && d.Revision < below && isGood(d.State) {
			return d, true
		}
	}
	if current, _ := running(t, station); below == 0 && current.Text == "" {
		return fleet.Delivery{}, false
	}
	return fleet.Delivery{}, anything
}

// begin records a push with the deliveries that plan returns, and wakes its stations.
func (r *Rollouts) begin(order Order, push fleet.Push, plan func(*fleet.ConfigTx, *fleet.Push) (map[string]fleet.Delivery, error)) (api.Pushed, error) {
	push.By, push.Key, push.Targets, push.Stations = order.By, fmt.Sprintf("%.*s", maxNameRunes, order.Key), order.Targets, order.Stations
	err := r.fleet.ChangeConfigs(func(t *fleet.ConfigTx) error {
		push.Revision, push.At = t.LastRevision()+1, time.Now().UTC()
		for earlier := range t.Pushes() {
			if push.Key == "" || push.At.Sub(earlier.At) > repeatWithin {
				break
			} else if earlier.Key == push.Key && earlier.By == push.By {
				push = earlier
				return nil
			}
		}
		deliveries, err := plan(t, &push)
		id := newPushID(push.At)
		for _, station := range push.Stations {
			if d, planned := deliveries[station]; planned {
				d.Push, d.Revision, d.State = id, push.Revision, api.ConfigPending
				t.SetDelivery(station, d)
			}
		}
		t.AddPush(push)
		return err
	})
	if err != nil {
		return api.Pushed{}, err
	}
	r.log.Info("a configuration was pushed", "revision", push.Revision, "by", push.By, "stations", len(push.Stations), "rollback", push.Rollback, "refused", push.Refused != "")
	if push.Refused != "" {
		return api.Pushed{}, api.Errorf(http.StatusBadRequest, "the center refused revision %d, and no station has changed:\n%s", push.Revision, push.Refused)
	}
	r.ring(push.Stations)
	return api.Pushed{Revision: push.Revision, Stations: push.Stations}, nil
}
