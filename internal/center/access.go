package center

import (
	"context"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

// folderTokenName stands, in histories and logs, for the token in the data folder.
const folderTokenName = "admin"

type (
	callerKey     struct{}
	credentialKey struct{}
)

// callerOf returns the token behind a request that forReader, forAdmin or forOwner let in.
func callerOf(r *http.Request) api.TokenInfo { return r.Context().Value(callerKey{}).(api.TokenInfo) }

// credentialOf returns the credential behind a request that forStation let in.
func credentialOf(r *http.Request) fleet.Credential {
	return r.Context().Value(credentialKey{}).(fleet.Credential)
}

func bearer(r *http.Request) string {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return token
}

func (c *Center) identify(token string) (api.TokenInfo, error) {
	if subtle.ConstantTimeCompare([]byte(token), []byte(c.adminToken.String())) == 1 {
		return api.TokenInfo{Name: folderTokenName, Role: api.RoleAdmin}, nil
	}
	switch info, found, err := c.fleet.Token(token); {
	case err != nil || found && info.Revoked.IsZero():
		return info, err
	case found:
		return info, api.Errorf(http.StatusUnauthorized, "this token was revoked; ask an admin for another")
	}
	if _, found, _ := c.fleet.Credential(token); found {
		return api.TokenInfo{}, api.Errorf(http.StatusForbidden, "a station's credential can only send frames")
	}
	return api.TokenInfo{}, api.Errorf(http.StatusUnauthorized, "that is not a token of this center; use the one in %s in its data folder, or one from \"rfcenter token add\"", adminTokenFile)
}

// forReader lets in any token, if it reaches the stations in the query. A handler that finds
// stations in any other way must keep to the caller's group itself.
func (c *Center) forReader(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		caller, err := c.identify(bearer(r))
		if err != nil {
			return nil, err
		}
		for _, station := range r.URL.Query()["station"] {
			if station = strings.TrimSpace(station); station != "" {
				if err := c.mayReach(caller, station); err != nil {
					return nil, err
				}
			}
		}
		return c.limits.serve(tokenLimit, caller.Name, h, w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	}
}

// forAdmin lets in an admin, who may be limited to a group.
func (c *Center) forAdmin(h handler) handler {
	return c.forReader(func(w http.ResponseWriter, r *http.Request) (any, error) {
		if caller := callerOf(r); caller.Role != api.RoleAdmin {
			return nil, api.Errorf(http.StatusForbidden, "the token %q can only read", caller.Name)
		}
		return h(w, r)
	})
}

// forOwner lets in an admin of the whole center.
func (c *Center) forOwner(h handler) handler { return c.forAdmin(ungrouped(h)) }

func ungrouped(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if caller := callerOf(r); caller.Group != "" {
			return nil, api.Errorf(http.StatusForbidden, "this concerns the whole center, and the token %q is limited to the group %q", caller.Name, caller.Group)
		}
		return h(w, r)
	}
}

func (c *Center) forStation(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		credential, found, err := c.fleet.Credential(bearer(r))
		switch {
		case err != nil:
			return nil, err
		case !found:
			return nil, api.Errorf(http.StatusUnauthorized, "the center does not know this credential; ask its admin for a code and join again")
		case !credential.Revoked.IsZero():
			return nil, api.Errorf(http.StatusUnauthorized, "this credential was revoked; ask the center's admin to undo that, or for a new code")
		}
		c.presence.note(credential.Station())
		return c.limits.serve(stationLimit, bearer(r), h, w, r.WithContext(context.WithValue(r.Context(), credentialKey{}, credential)))
	}
}

// speaksFor refuses a request that is made in another station's name.
func speaksFor(r *http.Request, station string) error {
	if !credentialOf(r).IsStation(station) {
		return api.Errorf(http.StatusForbidden, "this credential is not that of station %q", station)
	}
	return nil
}

func (c *Center) mayReach(caller api.TokenInfo, id string) error {
	if caller.Group == "" {
		return nil
	}
	station, _, err := c.fleet.Station(id)
	if err == nil && !station.In(caller.Group) {
		err = api.Errorf(http.StatusForbidden, "the token %q is limited to the group %q, which station %q is not in", caller.Name, caller.Group, id)
	}
	return err
}

// targeted returns the stations that a request names, by id. It refuses to find none.
func (c *Center) targeted(caller api.TokenInfo, t api.Targets) (stations []fleet.Station, err error) {
	given := slices.DeleteFunc([]bool{len(t.Stations) > 0, t.Group != "", t.All}, func(is bool) bool { return !is })
	if len(given) != 1 {
		return nil, api.Errorf(http.StatusBadRequest, "name stations, a group, or all: one of the three")
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(t.Stations))) {
		if err := c.mayReach(caller, id); err != nil {
			return nil, err
		}
		station, found, err := c.fleet.Station(id)
		if err != nil {
			return nil, err
		} else if !found {
			return nil, api.Errorf(http.StatusNotFound, "there is no station %q; \"rfcenter station list\" shows them", id)
		}
		stations = append(stations, station)
	}
	if len(t.Stations) == 0 {
		stations, err = c.fleet.Stations(t.Group)
		stations = slices.DeleteFunc(stations, func(s fleet.Station) bool { return !s.In(caller.Group) })
	}
	if err == nil && len(stations) == 0 && t.All {
		err = api.Errorf(http.StatusNotFound, "there are no stations; add one with \"rfcenter station add\"")
	} else if err == nil && len(stations) == 0 {
		err = api.Errorf(http.StatusNotFound, "no station has the label %q; \"rfcenter station list\" shows the labels", t.Group)
	}
	return stations, err
}

func idsOf(stations []fleet.Station) []string {
	ids := make([]string, len(stations))
	for i, s := range stations {
		ids[i] = s.ID
	}
	return ids
}
