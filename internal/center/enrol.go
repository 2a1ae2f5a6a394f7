package center

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/frame"
)

const (
	// defaultCodeLifetime allows for the trip to a far station.
	defaultCodeLifetime = 30 * 24 * time.Hour
	maxCodeLifetime     = 10 * 365 * 24 * time.Hour
)

func (c *Center) addStation(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.AddStationRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	if err := frame.CheckName(request.Station); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the station id: %v", err)
	} else if strings.HasPrefix(request.Station, api.CenterCodePrefix) { // revoking it would cancel that center's code
		return nil, api.Errorf(http.StatusBadRequest, "an id that begins with %q stands for a center; choose another", api.CenterCodePrefix)
	}
	code, expires, err := c.newCode(request.Station, request.Address, request.ValidSeconds)
	if err != nil {
		return nil, err
	}
	change, err := c.labelsForCode(r.Context(), callerOf(r), request)
	if err != nil {
		return nil, err
	}
	if err := c.fleet.AddCode(code.Token, code.Station, expires, change); err != nil {
		return nil, err
	}
	c.log.Info("issued a join code", "station", code.Station, "by", callerOf(r).Name)
	return api.AddStationReply{Code: code.String(), Addresses: code.Addresses, Expires: expires}, nil
}

func (c *Center) newCode(station, address string, validSeconds int64) (code api.JoinCode, expires time.Time, err error) {
	lifetime := defaultCodeLifetime
	if validSeconds < 0 || validSeconds > int64(maxCodeLifetime.Seconds()) {
		return code, expires, api.Errorf(http.StatusBadRequest, "a code can be valid for between a second and ten years")
	} else if validSeconds > 0 {
		lifetime = time.Duration(validSeconds) * time.Second
	}
	code = api.JoinCode{Token: api.Token{Pin: c.authority.Pin(), Secret: api.NewSecret()}, Station: station, Addresses: c.addresses}
	if address != "" {
		address, err = c.ownAddress(address)
		code.Addresses = []string{address}
	}
	return code, time.Now().Add(lifetime).UTC(), err
}

// labelsForCode keeps an admin of a group from taking over a station outside it, or from choosing who else sees one.
func (c *Center) labelsForCode(ctx context.Context, caller api.TokenInfo, request api.AddStationRequest) (func(*fleet.Station) error, error) {
	labels, err := cleanLabels(request.Labels)
	if err != nil || caller.Group == "" {
		return relabel(labels, nil), err
	}
	if slices.ContainsFunc(labels, func(label string) bool { return label != caller.Group }) {
		return nil, api.Errorf(http.StatusForbidden, "the token %q can give no other label than %q", caller.Name, caller.Group)
	}
	_, known, err := c.fleet.Station(request.Station)
	if err == nil && !known {
		known, err = c.archive.HasStation(ctx, request.Station)
	}
	if err == nil && known {
		err = c.mayReach(caller, request.Station)
	}
	return relabel([]string{caller.Group}, nil), err
}

// ownAddress reads an address of this center, whose port is the one it listens on unless given.
func (c *Center) ownAddress(typed string) (string, error) {
	_, port, _ := net.SplitHostPort(c.listener.Addr().String())
	address, err := api.HostPort(typed, port)
	if err != nil {
		return "", api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return address, nil
}

func (c *Center) join(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.JoinRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	if len(request.CredentialSHA256) != sha256.Size {
		return nil, api.Errorf(http.StatusBadRequest, "the request has no credential_sha256")
	}
	err := c.fleet.Join(bearer(r), request, time.Now().UTC())
	if errors.Is(err, fleet.ErrUnknownCode) || errors.Is(err, fleet.ErrUsedCode) || errors.Is(err, fleet.ErrExpiredCode) {
		return nil, api.Errorf(http.StatusForbidden, "%v; ask for a new one (rfcenter station add)", err)
	} else if err != nil {
		return nil, err
	}
	c.log.Info("a station joined", "station", request.Station, "from", r.RemoteAddr)
	return struct{}{}, nil
}
