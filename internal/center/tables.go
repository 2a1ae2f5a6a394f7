package center

import (
	"net/http"

	"rfgate/internal/api"
	"rfgate/internal/archive"
)

func (c *Center) showTables(_ http.ResponseWriter, r *http.Request) (any, error) {
	tables, _, err := c.archive.Tables(r.Context())
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read the number of tables: %v", err)
	}
	return api.Tables{PerFunction: tables}, nil
}

func (c *Center) setTables(w http.ResponseWriter, r *http.Request) (any, error) {
	var tables api.Tables
	if err := readMessage(w, r, &tables); err != nil {
		return nil, err
	}
	if err := archive.CheckTables(tables.PerFunction); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v; nothing has changed", err)
	}
	if err := c.archive.SetTables(r.Context(), tables.PerFunction); err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot set the number of tables: %v", err)
	}
	c.log.Info("the number of tables was set", "per_function", tables.PerFunction, "from", r.RemoteAddr)
	return tables, nil
}
