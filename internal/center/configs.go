package center

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/rollout"
)

const (
	// maxPushBytes holds the largest file, however JSON escapes it, and its targets.
	maxPushBytes = 6*config.MaxFileBytes + maxMessageBytes
	// maxPushIDBytes is above any id that a center draws.
	maxPushIDBytes = 128
	// defaultHistory fills a screen.
	defaultHistory = 50
)

func (c *Center) configHandlers() map[string]handler {
	return map[string]handler{
		"POST " + api.ConfigPollPath:     c.forStation(c.pollConfig),
		"POST " + api.ConfigPushPath:     c.forAdmin(c.pushConfig),
		"POST " + api.ConfigRollbackPath: c.forAdmin(c.rollBackConfig),
		"POST " + api.ConfigDiffPath:     c.forReader(c.diffConfig),
		"GET " + api.ConfigPath:          c.forReader(c.showConfig),
		"GET " + api.ConfigHistoryPath:   c.forReader(c.configHistory),
		"GET " + api.ConfigStatusPath:    c.forReader(c.pushStatus),
	}
}

func (c *Center) configState(station string) (api.ConfigState, error) {
	return c.rollouts.State(station)
}

func (c *Center) pollConfig(w http.ResponseWriter, r *http.Request) (any, error) {
	var poll api.ConfigPoll
	states := []string{api.ConfigPending, api.ConfigApplied, api.ConfigUntried, api.ConfigRejected}
	if err := readMessageUpTo(api.MaxReportBytes, w, r, &poll); err != nil {
		return nil, err
	} else if err := speaksFor(r, poll.Station); err != nil {
		return nil, err
	} else if poll.Push != "" && (!slices.Contains(states, poll.State) || len(poll.Push) > maxPushIDBytes) {
		return nil, api.Errorf(http.StatusBadRequest, "a poll names the push that was last offered, and one of the states %q", states)
	}
	offer, err := c.rollouts.Poll(r.Context(), poll)
	if err != nil || offer.Push == "" {
		return offer, err
	}
	if credential, _, err := c.fleet.Credential(bearer(r)); err != nil || !credential.Revoked.IsZero() {
		return api.ConfigOffer{}, err // it was revoked while it waited
	}
	return offer, nil
}

// order resolves the targets of a push. A group's revoked stations are left out.
func (c *Center) order(r *http.Request, targets api.Targets, key string) (rollout.Order, error) {
	stations, err := c.targeted(callerOf(r), targets)
	revoked := func(s fleet.Station) bool { return !s.Revoked.IsZero() }
	if at := slices.IndexFunc(stations, revoked); at >= 0 {
		first := stations[at].ID
		if stations = slices.DeleteFunc(stations, revoked); len(stations) == 0 || len(targets.Stations) > 0 {
			err = api.Errorf(http.StatusConflict, "station %q is revoked; leave it out, or let it in with \"rfcenter station revoke --undo\"", first)
		}
	}
	if targets.All && callerOf(r).Group != "" {
		targets = api.Targets{Group: callerOf(r).Group}
	}
	return rollout.Order{By: callerOf(r).Name, Key: key, Targets: targets, Stations: idsOf(stations)}, err
}

func (c *Center) pushConfig(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.PushRequest
	if err := readMessageUpTo(maxPushBytes, w, r, &request); err != nil {
		return nil, err
	}
	order, err := c.order(r, request.Targets, request.Key)
	if err != nil {
		return nil, err
	}
	return c.rollouts.Push(order, request.ConfigFile)
}

func (c *Center) rollBackConfig(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.RollbackRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	order, err := c.order(r, request.Targets, request.Key)
	if err != nil {
		return nil, err
	}
	return c.rollouts.Rollback(order, request.To)
}

// view is the stations that a caller may see, narrowed to targets if there are any.
func (c *Center) view(r *http.Request, targets api.Targets) (rollout.View, error) {
	view := rollout.View{Group: callerOf(r).Group}
	if len(targets.Stations) == 0 && targets.Group == "" {
		return view, nil
	}
	stations, err := c.targeted(callerOf(r), targets)
	view.Stations = idsOf(stations)
	return view, err
}

func (c *Center) diffConfig(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.DiffRequest
	if err := readMessageUpTo(maxPushBytes, w, r, &request); err != nil {
		return nil, err
	}
	if request.Rollback && (request.From != nil || len(request.Text)+len(request.Saved) > 0) {
		return nil, api.Errorf(http.StatusBadRequest, "a rollback is compared with what stations run; leave out the file and from")
	}
	if request.Rollback || request.From == nil && request.To == nil {
		order, err := c.order(r, request.Targets, "")
		if err != nil {
			return nil, err
		} else if request.Rollback {
			return c.rollouts.DiffRollback(order.Stations, request.To)
		}
		return c.rollouts.DiffFile(order.Stations, request.ConfigFile, callerOf(r).Role == api.RoleAdmin)
	} else if request.From == nil || request.To == nil || *request.From == *request.To || len(request.Text)+len(request.Saved) > 0 {
		return nil, api.Errorf(http.StatusBadRequest, "compare a file with what stations run, or two different revisions, from and to")
	}
	view, err := c.view(r, request.Targets)
	if err != nil {
		return nil, err
	}
	return c.rollouts.DiffRevisions(view, *request.From, *request.To)
}

func parseCount(text string) (uint64, error) {
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, errors.New("write a whole number, such as 12")
	}
	return count, nil
}

func (c *Center) showConfig(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	station, revision := q.text("station"), parameter(q, "revision", parseCount)
	if station == "" {
		q.refuse("name a station")
	}
	if err := q.mistake(); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	} else if _, err := c.targeted(callerOf(r), api.Targets{Stations: []string{station}}); err != nil {
		return nil, err
	}
	return c.rollouts.Show(station, revision)
}

const nothingPushed = "Nothing was pushed yet; \"rfcenter config push\" does that."

func (c *Center) configHistory(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	most := int(cmp.Or(parameter(q, "limit", parseCount), defaultHistory))
	view, err := c.view(r, api.Targets{Stations: q.stations(), Group: q.text("group")})
	if err != nil {
		return nil, err
	}
	return list(w, r, q, nothingPushed, func(l *listing) error {
		records, err := c.rollouts.History(view, most)
		if len(records) == most {
			l.note("These are the latest %d; a higher --limit shows any before them.", most)
		}
		return addAll(l, records, err, func(p api.PushRecord) []cell {
			what, targets := p.File, strings.Join(p.Targets.Stations, ",")
			if p.To != nil {
				what = fmt.Sprint("rollback to ", *p.To)
			} else if p.Rollback {
				what = "rollback"
			}
			if p.Targets.All {
				targets = "all"
			} else if p.Targets.Group != "" {
				targets = "group " + p.Targets.Group
			}
			var counts []string
			for _, state := range rollout.States {
				if p.States[state] > 0 {
					counts = append(counts, fmt.Sprint(p.States[state], " ", state))
				}
			}
			return []cell{
				{"revision", "REVISION", int64(p.Revision)}, {"at", "WHEN", p.At.In(q.zone)}, {"by", "BY", p.By}, {"what", "WHAT", what},
				{"targets", "TARGETS", targets}, {"outcome", "OUTCOME", strings.Join(counts, "; ")}, {"reason", "REASON", p.Reason},
			}
		})
	})
}

func (c *Center) pushStatus(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	view, err := c.view(r, api.Targets{Stations: q.stations(), Group: q.text("group")})
	if err != nil {
		return nil, err
	}
	outcomes, err := c.rollouts.Status(view, parameter(q, "revision", parseCount))
	if err != nil {
		return nil, err
	}
	return list(w, r, q, nothingPushed, func(l *listing) error {
		return addAll(l, outcomes, nil, func(o api.Outcome) []cell {
			var restores any
			if o.Restores != nil {
				restores = int64(*o.Restores)
			}
			return []cell{
				{"revision", "REVISION", int64(o.Revision)}, {"station", "STATION", o.Station}, {"state", "STATE", o.State},
				{"at", "SINCE", o.At.In(q.zone)}, {"restores", "RESTORES", restores}, {"reason", "REASON", o.Reason},
			}
		})
	})
}
