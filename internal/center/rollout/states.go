package rollout

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

// States are those of an api.Outcome, worst first.
var States = []string{
	api.ConfigRefused, api.ConfigRejected, api.ConfigStopped, api.ConfigPending,
	api.ConfigUntried, api.ConfigRevoked, api.ConfigSuperseded, api.ConfigApplied,
}

// View is the part of the fleet that a caller asks about.
type View struct {
	// Group is the label that the caller is limited to, if any.
	Group string
	// Stations, if there are any, are the only ones of interest. They are sorted.
	Stations []string
}

func (v View) of(t *fleet.ConfigTx, stations []string) []string {
	return slices.DeleteFunc(slices.Clone(stations), func(id string) bool {
		_, asked := slices.BinarySearch(v.Stations, id)
		return len(v.Stations) > 0 && !asked || v.Group != "" && !t.Station(id).In(v.Group)
	})
}

// push returns a revision, with only the stations in view.
func (v View) push(t *fleet.ConfigTx, revision uint64) (fleet.Push, error) {
	push, _ := t.Push(revision)
	if push.Stations = v.of(t, push.Stations); len(push.Stations) == 0 {
		return push, api.Errorf(http.StatusNotFound, "there is no revision %d for these stations; \"rfcenter config history\" shows those that there are", revision)
	}
	return push, nil
}

// stateOf adds to a delivery's stored state what has happened around it.
func stateOf(t *fleet.ConfigTx, station string, d fleet.Delivery) string {
	if d.State != api.ConfigPending {
		return d.State
	}
	switch standing := t.Standing(station); {
	case t.Gate(d.Revision).StoppedBy != "" && standing.Said.Push != d.Push:
		return api.ConfigStopped
	case d.Revision < standing.Reached:
		return api.ConfigSuperseded
	case !t.Station(station).Revoked.IsZero():
		return api.ConfigRevoked
	}
	return api.ConfigPending
}

// outcome words a delivery. It names another station only if that is in all of some groups.
func outcome(t *fleet.ConfigTx, station string, d fleet.Delivery, groups ...string) api.Outcome {
	o := api.Outcome{Station: station, Revision: d.Revision, State: stateOf(t, station, d), Reason: d.Reason, Restores: d.Restores, At: d.At}
	if d.State != api.ConfigPending {
		return o
	}
	mayName := func(id string) bool {
		other := t.Station(id)
		return !slices.ContainsFunc(groups, func(group string) bool { return !other.In(group) })
	}
	gate, standing := t.Gate(d.Revision), t.Standing(station)
	switch newest, _ := next(t, station, standing); {
	case o.State == api.ConfigStopped && mayName(gate.StoppedBy):
		rejected, _ := t.Delivery(gate.StoppedBy, d.Revision)
		o.Reason = fmt.Sprintf("it was not sent, since station %s rejected it: %s", gate.StoppedBy, rejected.Reason)
	case o.State == api.ConfigStopped:
		o.Reason = "it was not sent, since a station of another group rejected it"
	case o.State == api.ConfigSuperseded:
		o.Reason = "a later push came in its place"
	case o.State == api.ConfigRevoked:
		o.Reason = "the station was revoked; it gets this if it is let in again"
	case standing.Said.Push == d.Push:
		o.Reason = "the station is trying it"
	case newest.Revision > d.Revision:
		o.Reason = fmt.Sprintf("revision %d is to come in its place", newest.Revision)
	case t.Station(station).Joined.IsZero():
		o.Reason = "the station has not joined yet"
	case !gate.Open && gate.Canary != "" && gate.Canary != station && mayName(gate.Canary):
		o.Reason = fmt.Sprintf("station %s tries it first", gate.Canary)
	case !gate.Open && gate.Canary != "" && gate.Canary != station:
		o.Reason = "a station of another group tries it first"
	default:
		o.Reason = "the station has not fetched it yet; it will when it is next in touch"
	}
	return o
}

func outcomes(t *fleet.ConfigTx, push fleet.Push, group string) []api.Outcome {
	all := make([]api.Outcome, len(push.Stations))
	for i, station := range push.Stations {
		all[i] = api.Outcome{Station: station, Revision: push.Revision, State: api.ConfigRefused, Reason: push.Refused}
		if d, found := t.Delivery(station, push.Revision); found {
			all[i] = outcome(t, station, d, group)
		}
	}
	slices.SortStableFunc(all, func(a, b api.Outcome) int { return slices.Index(States, a.State) - slices.Index(States, b.State) })
	return all
}

// Status returns how a push has fared at each station, worst first. Revision 0 is the latest in view.
func (r *Rollouts) Status(view View, revision uint64) (all []api.Outcome, _ error) {
	if revision == 0 {
		latest, err := r.History(view, 1)
		if len(latest) == 0 {
			return nil, err
		}
		revision = latest[0].Revision
	}
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		push, err := view.push(t, revision)
		all = outcomes(t, push, view.Group)
		return err
	})
	return all, err
}

// History returns the latest pushes, newest first.
func (r *Rollouts) History(view View, most int) (records []api.PushRecord, _ error) {
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		for push := range t.Pushes() {
			if len(records) == most {
				break
			} else if push.Stations = view.of(t, push.Stations); len(push.Stations) == 0 {
				continue
			}
			all := outcomes(t, push, view.Group)
			push.Targets.Stations = View{Group: view.Group}.of(t, push.Targets.Stations)
			record := api.PushRecord{
				Revision: push.Revision, At: push.At, By: push.By, File: push.File, Rollback: push.Rollback, To: push.To,
				Targets: push.Targets, States: map[string]int{}, Reason: all[0].Reason,
			}
			if len(all) > 1 && record.Reason != "" && push.Refused == "" {
				record.Reason = all[0].Station + ": " + record.Reason
			}
			for _, o := range all {
				record.States[o.State]++
			}
			records = append(records, record)
		}
		return nil
	})
	return records, err
}

// State returns how the last push has fared at a station.
func (r *Rollouts) State(station string) (state api.ConfigState, _ error) {
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		state = stationState(t, station)
		return nil
	})
	return state, err
}

func stationState(t *fleet.ConfigTx, station string) api.ConfigState {
	standing := t.Standing(station)
	said := standing.Said
	said.Station = station
	if d, is := lost(t, said, standing); is {
		return api.ConfigState{State: api.ConfigPending, Revision: d.Revision, Running: said.Running, Reason: "the station has lost it, and gets it again"}
	}
	d, found := next(t, station, standing)
	if !found && standing.UnknownPush {
		said.Reason = strings.TrimSuffix("the center has no record of this push, as after a restore from an older backup; "+said.Reason, "; ")
		return said.ConfigState
	} else if !found && said.State == api.ConfigPending {
		said.Reason = "the station is trying it"
		return said.ConfigState
	}
	for latest := range t.Deliveries(station) {
		if found {
			break
		}
		d, found = latest, latest.State != api.ConfigSuperseded
	}
	if !found {
		return api.ConfigState{State: api.ConfigNone}
	}
	// Whoever may see this station sees its state, so it names only stations that they all may see.
	o := outcome(t, station, d, t.Station(station).Labels...)
	state := cmp.Or(map[string]string{api.ConfigStopped: api.ConfigRejected, api.ConfigRevoked: api.ConfigPending}[o.State], o.State)
	return api.ConfigState{State: state, Revision: d.Revision, Running: said.Running, Reason: o.Reason}
}
