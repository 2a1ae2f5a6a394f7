package center

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/forward"
	"rfgate/internal/frame"
)

// maxLossBytes is above what a center says of a loss.
const maxLossBytes = 1 << 10

// A center's two senders post as fast as they are answered.
var centerLimit = limit{perSecond: 5000, burst: 5000, bytesInHand: stationLimit.bytesInHand, yieldsAfter: stationLimit.yieldsAfter}

func (c *Center) hierarchyHandlers() map[string]handler {
	return map[string]handler{
		"POST " + api.ForwardPath:      c.takeForwarded,
		"GET " + api.CentersPath:       c.forReader(ungrouped(c.listLinks)),
		"POST " + api.CentersPath:      c.forOwner(c.addSender),
		"POST " + api.AllowCenterPath:  c.forOwner(changing(c, "changed a center's stations", c.allowSender)),
		"POST " + api.RevokeCenterPath: c.forOwner(changing(c, "revoked a center", c.revokeSender)),
		"POST " + api.JoinCenterPath:   c.forOwner(changing(c, "joined a center", c.joinCenter)),
		"POST " + api.SetLinkPath: c.forOwner(changing(c, "changed a link", func(_ context.Context, r api.LinkRequest) (string, error) {
			return r.Name, c.links.Set(r)
		})),
		"POST " + api.ResendPath: c.forOwner(changing(c, "began a resend", func(_ context.Context, r api.ResendRequest) (string, error) {
			return r.Name, c.links.Resend(r)
		})),
		"POST " + api.LeaveCenterPath: c.forOwner(changing(c, "left a center", func(_ context.Context, r api.LinkRequest) (string, error) {
			return r.Name, c.links.Leave(r.Name, r.Discard)
		})),
		"GET " + api.BackupPath: c.forOwner(c.sendBackup),
	}
}

// changing makes a handler of a change to the link whose name it returns, and logs who made it.
func changing[T any](c *Center, done string, change func(context.Context, T) (name string, _ error)) handler {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		var request T
		if err := readMessage(w, r, &request); err != nil {
			return nil, err
		}
		name, err := change(r.Context(), request)
		if errors.Is(err, fleet.ErrUnknownCenter) {
			return nil, api.Errorf(http.StatusNotFound, "no center named %q sends to this one; \"rfcenter center list\" shows the links", name)
		} else if err != nil {
			return nil, err
		}
		c.log.Info(done, "name", name, "by", callerOf(r).Name)
		return struct{}{}, nil
	}
}

// takeForwarded is all that another center's credential opens.
func (c *Center) takeForwarded(w http.ResponseWriter, r *http.Request) (any, error) {
	sender, found, err := c.fleet.CenterWith(bearer(r))
	if err != nil {
		return nil, err
	} else if !found {
		return nil, api.Errorf(http.StatusUnauthorized, "the center does not know this credential, or has revoked it; ask its admin for a code (rfcenter center add) and join again")
	}
	from := forward.Sender{MayWriteAs: sender.Stations.Cover, NoteLoss: func(text string) error {
		return c.fleet.ChangeCenter(sender.Name, func(s *fleet.Center) {
			s.Loss, s.LossAt = strings.ToValidUTF8(text[:min(len(text), maxLossBytes)], ""), time.Now().UTC()
		})
	}}
	return c.limits.serve(centerLimit, bearer(r), func(w http.ResponseWriter, r *http.Request) (any, error) {
		// Receive refuses single frames, so that one station does not hold up the rest.
		receipt, err := c.storeBatch(w, r, func(string) bool { return true }, func(ctx context.Context, sealed []frame.Frame) ([]frame.Refusal, error) {
			return c.links.Receive(ctx, sealed, from)
		})
		if err == nil {
			c.senders.note(sender.Name)
		}
		return receipt, err
	}, w, r)
}

func (c *Center) addSender(w http.ResponseWriter, r *http.Request) (any, error) {
	var request api.SenderRequest
	if err := readMessage(w, r, &request); err != nil {
		return nil, err
	}
	if err := frame.CheckName(request.Name); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the center's name: %v", err)
	} else if err := request.Stations.Check(); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	code, expires, err := c.newCode(api.CenterCodePrefix+request.Name, request.Address, request.ValidSeconds)
	if err == nil {
		err = c.fleet.AddCenterCode(code.Token, request.Name, request.Stations, expires)
	}
	if err != nil {
		return nil, err
	}
	c.log.Info("issued a join code", "center", request.Name, "stations", request.Stations, "by", callerOf(r).Name)
	return api.AddStationReply{Code: code.String(), Addresses: code.Addresses, Expires: expires}, nil
}

func (c *Center) allowSender(_ context.Context, r api.SenderRequest) (string, error) {
	if err := r.Stations.Check(); err != nil {
		return r.Name, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return r.Name, c.fleet.ChangeCenter(r.Name, func(s *fleet.Center) { s.Stations = r.Stations })
}

func (c *Center) revokeSender(_ context.Context, r api.SenderRequest) (string, error) {
	return r.Name, c.fleet.RevokeCenter(r.Name, time.Now().UTC())
}

func (c *Center) joinCenter(ctx context.Context, r api.LinkRequest) (string, error) {
	code, err := api.ParseJoinCode(r.Code)
	if err == nil && r.Address != "" {
		_, port, _ := net.SplitHostPort(code.Addresses[0])
		r.Address, err = api.HostPort(r.Address, port)
		code.Addresses = append([]string{r.Address}, code.Addresses...)
	}
	if err != nil {
		return r.Name, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return r.Name, c.links.Join(ctx, code, r)
}
