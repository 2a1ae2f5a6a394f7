package center

import "rfgate/internal/api"

func (c *Center) configHandlers() map[string]handler { return nil }

func (c *Center) configState(string) (api.ConfigState, error) {
	return api.ConfigState{State: api.ConfigNone}, nil
}
