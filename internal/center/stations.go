package center

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/frame"
)

// maxLabels is above the ways in which a network is ever grouped.
const maxLabels = 64

func (c *Center) fleetHandlers() map[string]handler {
	return map[string]handler{
		"POST " + api.StationsPath:    c.forAdmin(c.addStation),
		"POST " + api.LabelsPath:      c.forOwner(c.labelStations),
		"POST " + api.RevokePath:      c.forAdmin(c.revokeStation),
		"POST " + api.MovePath:        c.forOwner(c.moveStations),
		"POST " + api.ReportsPath:     c.forStation(c.takeReport),
		"GET " + api.FleetPath:        c.forReader(c.listFleet),
		"GET " + api.LogsPath:         c.forReader(c.stationLog),
		"GET " + api.TokensPath:       c.forOwner(c.listTokens),
		"POST " + api.TokensPath:      c.forOwner(c.addToken),
		"POST " + api.RevokeTokenPath: c.forOwner(c.revokeToken),
		"GET " + api.HealthPath:       c.ownHealth,
		"GET " + api.MetricsPath:      c.forReader(ungrouped(c.serveMetrics)),
	}
}

func cleanLabels(typed []string) (labels []string, _ error) {
	for _, label := range typed {
		label = strings.TrimSpace(label)
		if err := frame.CheckName(label); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "a label: %v", err)
		}
		labels = append(labels, label)
	}
	return labels, nil
}

func relabel(add, remove []string) func(*fleet.Station) error {
	return func(s *fleet.Station) error {
		if s.Label(add, remove); len(s.Labels) > maxLabels {
			return api.Errorf(http.StatusBadRequest, "station %q would have %d labels, and the limit is %d", s.ID, len(s.Labels), maxLabels)
		}
		return nil
	}
}

func (c *Center) changeStations(r *http.Request, targets api.Targets, change func(*fleet.Station) error) (any, error) {
	stations, err := c.targeted(callerOf(r), targets)
	if err == nil {
		err = c.fleet.ChangeStations(idsOf(stations), change)
	}
	return api.Changed{Stations: idsOf(stations)}, err
}

func (c *Center) labelStations(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.LabelRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	add, addErr := cleanLabels(request.Add)
	remove, removeErr := cleanLabels(request.Remove)
	if err := errors.Join(addErr, removeErr); err != nil {
		return nil, err
	} else if len(add)+len(remove) == 0 {
		return nil, api.Errorf(http.StatusBadRequest, "name a label to add or to remove")
	}
	return c.changeStations(r, request.Targets, relabel(add, remove))
}

func (c *Center) moveStations(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.MoveRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	address, err := c.ownAddress(request.Address)
	if err != nil {
		return nil, err
	}
	c.log.Info("stations are to move", "to", address, "by", callerOf(r).Name)
	return c.changeStations(r, request.Targets, func(s *fleet.Station) error { s.MoveTo = address; return nil })
}

func (c *Center) revokeStation(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.RevokeRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	_, err := c.targeted(callerOf(r), api.Targets{Stations: []string{request.Station}})
	wasRevoked := true
	if err == nil && request.Undo {
		wasRevoked, err = c.fleet.Unrevoke(request.Station)
	} else if err == nil {
		err = c.fleet.Revoke(request.Station, time.Now().UTC())
	}
	if err != nil {
		return nil, err
	} else if !wasRevoked {
		return nil, api.Errorf(http.StatusConflict, "station %q is not revoked, or has joined anew since", request.Station)
	}
	c.log.Info("a station's revocation changed", "station", request.Station, "revoked", !request.Undo, "by", callerOf(r).Name)
	return struct{}{}, nil
}

func (c *Center) takeReport(w http.ResponseWriter, r *http.Request) (any, error) {
	var report api.Report
	if err := readMessageUpTo(api.MaxReportBytes, w, r, &report); err != nil {
		return nil, err
	} else if err := speaksFor(r, report.Station); err != nil {
		return nil, err
	} else if err := c.fleet.AddReport(report, time.Now().UTC()); err != nil {
		return nil, err
	}
	station, _, err := c.fleet.Station(report.Station)
	reply := api.ReportReply{MoveTo: station.MoveTo}
	if len(c.options.Advertise) > 0 { // the others are only this host's guesses
		reply.Addresses = c.addresses
	}
	return reply, err
}

func (c *Center) stationLog(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	id := q.text("station")
	if id == "" {
		q.refuse("name a station")
	} else if _, err := c.targeted(callerOf(r), api.Targets{Stations: []string{id}}); err != nil {
		return nil, err
	}
	return list(w, r, q, "The station has sent no log yet.", func(l *listing) error {
		log, err := c.fleet.Log(id)
		return addAll(l, log, err, func(line api.LogLine) []cell {
			return []cell{{"time", "TIME", line.Time.In(q.zone)}, {"level", "LEVEL", line.Level}, {"text", "MESSAGE", line.Text}}
		})
	})
}

func (c *Center) listFleet(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	targets := api.Targets{Stations: q.stations(), Group: q.text("group")}
	targets.All = len(targets.Stations) == 0 && targets.Group == ""
	stations, err := c.targeted(callerOf(r), targets)
	if refusal, is := errors.AsType[*api.Error](err); err != nil && (!is || refusal.Status != http.StatusNotFound || !targets.All) {
		return nil, err
	}
	return list(w, r, q, "There are no stations; add one with \"rfcenter station add\".", func(l *listing) error {
		all, err := c.healthOf(stations, time.Now())
		slices.SortStableFunc(all, func(a, b api.StationHealth) int {
			return api.CompareHealth(a.Health, b.Health)
		})
		return addAll(l, all, err, func(h api.StationHealth) []cell { return healthCells(h, q.zone) })
	})
}
