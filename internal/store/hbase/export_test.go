package hbase

import (
	"context"
	"time"

	"github.com/tsuna/gohbase/hrpc"
)

// SetTimeout replaces answerTimeout. No call may be in progress.
func (s *Store) SetTimeout(d time.Duration) { s.timeout = d }

// Region returns the client's own record of a table's first region.
func (s *Store) Region(ctx context.Context, table string) (region hrpc.RegionInfo, _ error) {
	err := s.exchange(ctx, 0, func(x exchange) error {
		get, err := hrpc.NewGetStr(x.ctx, s.address.prefix+table, "\x00")
		if err == nil {
			_, err = x.send(get)
			region = get.Region()
		}
		return err
	})
	return region, err
}

// Parse returns the parts of a URL.
func Parse(url string) (quorum, root, prefix string, _ error) {
	a, err := parseURL(url)
	return a.quorum, a.root, a.prefix, err
}

// CloseMaster closes an admin client.
var CloseMaster = closeMaster
