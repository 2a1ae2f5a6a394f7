//go:build hbase

package hbase_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/region"

	"rfgate/internal/store"
	"rfgate/internal/store/hbase"
	"rfgate/internal/store/storetest"
)

// cluster is a store on the real HBase, with an operator's access to its table.
type cluster struct {
	*hbase.Store
	url   string
	log   func() string
	admin gohbase.AdminClient
	table []byte
}

func newCluster(t *testing.T) cluster {
	t.Helper()
	c := cluster{url: storetest.HBaseURL(t)}
	c.Store, c.log = open(t, c.url)
	quorum, _, prefix, err := hbase.Parse(c.url)
	must(t, err)
	c.admin, c.table = gohbase.NewAdminClient(quorum), []byte(prefix+storetest.Table)
	list, err := hrpc.NewListTableNames(t.Context())
	must(t, err)
	_, err = c.admin.ListTableNames(list)
	must(t, err)
	t.Cleanup(func() { hbase.CloseMaster(list.Region()) })
	return c
}

// split creates the table with a region starting at each of these rows.
func (c cluster) split(t *testing.T, rows ...int) {
	t.Helper()
	var keys [][]byte
	for _, row := range rows {
		keys = append(keys, storetest.Key(row))
	}
	families := map[string]map[string]string{string(store.Index): nil, string(store.DataDetail): nil}
	must(t, c.admin.CreateTable(hrpc.NewCreateTable(t.Context(), c.table, families, hrpc.SplitKeys(keys))))
}

func (c cluster) drop(t *testing.T) {
	t.Helper()
	must(t, c.admin.DisableTable(hrpc.NewDisableTable(t.Context(), c.table)))
	must(t, c.admin.DeleteTable(hrpc.NewDeleteTable(t.Context(), c.table)))
}

// tap creates the table, and has relay carry all that the store's present client sends to it.
func (c cluster) tap(t *testing.T, relay func(server io.Writer, client io.Reader)) {
	t.Helper()
	storetest.Put(t, c, storetest.Rows(0, 1, 1))
	info, err := c.Region(t.Context(), storetest.Table)
	must(t, err)
	server, err := net.Dial("tcp", info.Client().Addr())
	must(t, err)
	address := listen(t, func(client net.Conn) {
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		relay(server, client)
	})
	link := region.NewClient(address, region.RegionClient, 1, 0, "root", time.Hour, nil)
	must(t, link.Dial(t.Context()))
	t.Cleanup(link.Close)
	info.SetClient(link)
}
