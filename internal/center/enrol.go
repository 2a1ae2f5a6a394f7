package center

import (
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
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
	}
	lifetime := defaultCodeLifetime
	if seconds := request.ValidSeconds; seconds < 0 || seconds > int64(maxCodeLifetime.Seconds()) {
		return nil, api.Errorf(http.StatusBadRequest, "a code can be valid for between a second and ten years")
	} else if seconds > 0 {
		lifetime = time.Duration(seconds) * time.Second
	}
	code := api.JoinCode{Token: api.Token{Pin: c.authority.Pin(), Secret: api.NewSecret()}, Station: request.Station, Addresses: c.addresses}
	if request.Address != "" {
		_, port, _ := net.SplitHostPort(c.listener.Addr().String())
		address, err := api.HostPort(request.Address, port)
		if err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "%v", err)
		}
		code.Addresses = []string{address}
	}
	expires := time.Now().Add(lifetime).UTC()
	if err := c.fleet.AddCode(code.Token, code.Station, expires); err != nil {
		return nil, err
	}
	c.log.Info("issued a join code", "station", code.Station)
	return api.AddStationReply{Code: code.String(), Addresses: code.Addresses, Expires: expires}, nil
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
