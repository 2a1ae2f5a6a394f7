package center

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/frame"
)

func (c *Center) addToken(w http.ResponseWriter, r *http.Request) (any, error) {
	var asked api.TokenInfo
	if err := readMessage(w, r, &asked); err != nil {
		return nil, err
	}
	if err := frame.CheckName(asked.Name); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the token's name: %v", err)
	} else if strings.EqualFold(asked.Name, folderTokenName) {
		return nil, api.Errorf(http.StatusBadRequest, "%q stands for the token in %s; choose another name", folderTokenName, adminTokenFile)
	} else if asked.Role != api.RoleAdmin && asked.Role != api.RoleRead {
		return nil, api.Errorf(http.StatusBadRequest, "the role is %s or %s", api.RoleRead, api.RoleAdmin)
	}
	info := api.TokenInfo{Name: asked.Name, Role: asked.Role, Created: time.Now().UTC(), CreatedBy: callerOf(r).Name}
	if asked.Group != "" {
		labels, err := cleanLabels([]string{asked.Group})
		if err != nil {
			return nil, err
		}
		info.Group = labels[0]
	}
	token := api.Token{Pin: c.authority.Pin(), Secret: api.NewSecret()}
	if err := c.fleet.AddToken(token, info); errors.Is(err, fleet.ErrNameTaken) {
		return nil, api.Errorf(http.StatusConflict, "%v; revoke it, or choose another name", err)
	} else if err != nil {
		return nil, err
	}
	c.log.Info("made a token", "name", info.Name, "role", info.Role, "group", info.Group, "by", info.CreatedBy)
	info.Token = token.String()
	return info, nil
}

func (c *Center) revokeToken(w http.ResponseWriter, r *http.Request) (any, error) {
	var asked api.TokenInfo
	if err := readMessage(w, r, &asked); err != nil {
		return nil, err
	}
	if found, err := c.fleet.RevokeToken(asked.Name, time.Now().UTC()); err != nil {
		return nil, err
	} else if !found && strings.EqualFold(asked.Name, folderTokenName) {
		return nil, api.Errorf(http.StatusBadRequest, "to replace that token, delete %s and restart the center", adminTokenFile)
	} else if !found {
		return nil, api.Errorf(http.StatusNotFound, "no token in force is named %q; \"rfcenter token list\" shows them", asked.Name)
	}
	c.log.Info("revoked a token", "name", asked.Name, "by", callerOf(r).Name)
	return struct{}{}, nil
}

func (c *Center) listTokens(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	return list(w, r, q, "There are no named tokens.", func(l *listing) error {
		tokens, err := c.fleet.Tokens()
		return addAll(l, tokens, err, func(t api.TokenInfo) []cell {
			return []cell{
				{"name", "NAME", t.Name}, {"role", "ROLE", t.Role}, {"group", "GROUP", t.Group},
				{"created", "CREATED", t.Created.In(q.zone)}, {"created_by", "BY", t.CreatedBy}, {"revoked", "REVOKED", t.Revoked.In(q.zone)},
			}
		})
	})
}
