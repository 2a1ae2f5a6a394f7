package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"rfgate/internal/store/hbase"
)

// cluster is the HBase on which writers are compared. Each run has tables of its own.
type cluster struct {
	url, quorum string
	root        gohbase.Option
	admin       gohbase.AdminClient
	// dir is the folder of an HBase that hbase.sh runs.
	dir string
}

func newCluster(url string) (*cluster, error) {
	if err := hbase.CheckURL(url); err != nil {
		return nil, err
	}
	c := &cluster{dir: os.Getenv("RFGATE_TEST_HBASE_DIR")}
	if c.dir == "" {
		return nil, errors.New("the size of the tables is read from HBase's folder; run this under packaging/hbase/hbase.sh with, or set RFGATE_TEST_HBASE_DIR")
	}
	c.url, _, _ = strings.Cut(url, "?")
	quorum, root, _ := strings.Cut(strings.TrimPrefix(c.url, "hbase://"), "/")
	c.quorum, c.root = quorum, gohbase.ZookeeperRoot("/"+cmp.Or(root, "hbase"))
	c.admin = gohbase.NewAdminClient(c.quorum, c.root)
	return c, nil
}

func freshPrefix() string { return fmt.Sprintf("bench%.10s_", rand.Text()) }

// drop deletes a run's tables, and returns the size of their store files. Disabling a table flushes it.
func (c *cluster) drop(ctx context.Context, prefix string) (bytes int64, _ error) {
	list, err := hrpc.NewListTableNames(ctx, hrpc.ListRegex(prefix+".*"))
	if err != nil {
		return 0, err
	}
	tables, err := c.admin.ListTableNames(list)
	if err != nil {
		return 0, err
	}
	for _, table := range tables {
		if err := c.admin.DisableTable(hrpc.NewDisableTable(ctx, table.Qualifier)); err != nil {
			return 0, err
		}
		// REGION/FAMILY/FILE, without the local file system's hidden checksums.
		files, _ := filepath.Glob(filepath.Join(c.dir, "hbase/data/default", string(table.Qualifier), "*/[DI]*/[^.]*"))
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				bytes += info.Size()
			}
		}
		if err := c.admin.DeleteTable(hrpc.NewDeleteTable(ctx, table.Qualifier)); err != nil {
			return 0, err
		}
	}
	if bytes == 0 {
		return 0, fmt.Errorf("%s has no store files of the tables just written; RFGATE_TEST_HBASE_DIR must be this HBase's folder", c.dir)
	}
	return bytes, nil
}
