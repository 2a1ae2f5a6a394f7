package center

import (
	"net/http"
	"time"

	"rfgate/internal/api"
)

// tellTime serves stations that cannot use NTP, and shows a station that its credential works.
func (c *Center) tellTime(_ http.ResponseWriter, r *http.Request) (any, error) {
	if _, err := c.stationCredential(r); err != nil {
		return nil, err
	}
	return api.TimeReply{UnixMicro: time.Now().UnixMicro()}, nil
}
