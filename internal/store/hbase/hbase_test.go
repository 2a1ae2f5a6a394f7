//go:build hbase

package hbase_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"golang.org/x/sync/errgroup"

	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return storetest.HBase(t) })
}

func BenchmarkPut(b *testing.B) { storetest.Bench(b, storetest.HBase) }

// BenchmarkGet reads one station's hour from among ten stations'.
func BenchmarkGet(b *testing.B) {
	s, rows := storetest.HBase(b), storetest.Rows(0, 36000, 1600)
	storetest.Put(b, s, rows)
	var hour []store.Row
	for ten := range slices.Chunk(rows, 10) {
		hour = append(hour, ten[0])
	}
	for keys := storetest.Keys(hour); b.Loop(); {
		storetest.Want(b, s.Get(b.Context(), storetest.Table, keys), hour)
	}
}

func TestReadingCreatesNoTable(t *testing.T) {
	c := newCluster(t)
	storetest.WantTable(t, c, nil)
	storetest.Want(t, c.Get(t.Context(), storetest.Table, [][]byte{{1}}), nil)
	list, err := hrpc.NewListTableNames(t.Context(), hrpc.ListRegex(string(c.table)))
	must(t, err)
	if tables, err := c.admin.ListTableNames(list); err != nil || len(tables) > 0 {
		t.Errorf("got %v, %v", tables, err)
	}
}

func TestStoresRaceToCreateATable(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 8, 10)
	var stations errgroup.Group
	for row := range slices.Chunk(rows, 1) {
		s, _ := open(t, c.url)
		stations.Go(func() error { return s.Put(t.Context(), row) })
	}
	must(t, stations.Wait())
	storetest.WantTable(t, c, rows)
}

func TestDroppedTableIsMadeAgain(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(5, 9, 10)
	storetest.Put(t, c, storetest.Rows(0, 5, 10))
	c.drop(t)
	storetest.Put(t, c, rows)
	storetest.WantTable(t, c, rows)
}

func TestTableDroppedInMidScanIsAnError(t *testing.T) {
	c := newCluster(t)
	storetest.Put(t, c, storetest.Rows(0, 6, 1<<20))
	for row, err := range c.Scan(t.Context(), storetest.Table, store.Range{}) {
		if err != nil {
			return
		}
		if bytes.Equal(row.Key, storetest.Key(0)) {
			c.drop(t)
		}
	}
	t.Error("the scan ended as if it were whole")
}

func TestForeignTableIsAnError(t *testing.T) {
	c := newCluster(t)
	must(t, c.admin.CreateTable(hrpc.NewCreateTable(t.Context(), c.table, map[string]map[string]string{"other": nil})))
	rows := storetest.Rows(0, 3, 10)
	_, readErr := storetest.Collect(c.Get(t.Context(), storetest.Table, storetest.Keys(rows), store.Index))
	for _, err := range []error{c.Put(t.Context(), rows), readErr} {
		if err == nil || !strings.Contains(err.Error(), "NoSuchColumnFamily") || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line on the missing family", err)
		}
	}
}

func TestMovedRegionIsFollowed(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 300, 10)
	for batch := range slices.Chunk(rows, 100) {
		storetest.Put(t, c, batch)
		info, err := c.Region(t.Context(), storetest.Table)
		must(t, err)
		name := bytes.Split(info.Name(), []byte(".")) // TABLE,START,ID.ENCODED.
		move, err := hrpc.NewMoveRegion(t.Context(), name[len(name)-2])
		must(t, err)
		must(t, c.admin.MoveRegion(move))
	}
	storetest.Want(t, c.Get(t.Context(), storetest.Table, storetest.Keys(rows)), rows)
}

func TestLargePutPassesASlowLink(t *testing.T) {
	c := newCluster(t)
	c.tap(t, func(server io.Writer, client io.Reader) {
		for err := error(nil); err == nil; _, err = io.CopyN(server, client, 32<<10) {
			time.Sleep(100 * time.Millisecond)
		}
	})
	c.SetTimeout(time.Second) // and the row takes three
	storetest.Put(t, c, storetest.Rows(0, 1, 1<<20))
}

func TestDeadServerIsLeftBehind(t *testing.T) {
	for name, callers := range map[string]time.Duration{"own deadline": time.Hour, "callers' deadlines": 500 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			c, rows := newCluster(t), storetest.Rows(0, 1, 10)
			c.tap(t, func(_ io.Writer, client io.Reader) { _, _ = io.Copy(io.Discard, client) })
			c.SetTimeout(2 * time.Second)
			put := func() error {
				ctx, cancel := context.WithTimeout(t.Context(), callers)
				defer cancel()
				return c.Put(ctx, rows)
			}
			if put() == nil {
				t.Fatal("a put that went nowhere succeeded")
			}
			eventually(t, put)
		})
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	end := time.Now().Add(2 * time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(end) {
			t.Fatal(err)
		}
	}
}

func TestConcurrentPutsShareRequests(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 1000, 10)
	var sent lockedBuffer
	c.tap(t, func(server io.Writer, client io.Reader) { _, _ = io.Copy(io.MultiWriter(&sent, server), client) })
	var stations errgroup.Group
	for row := range slices.Chunk(rows, 1) {
		stations.Go(func() error { return c.Put(t.Context(), row) })
	}
	must(t, stations.Wait())
	sent.Lock()
	defer sent.Unlock()
	if n := bytes.Count(sent.data, []byte("\x05Multi")); n == 0 || n > len(rows)/2 {
		t.Errorf("%d Puts took %d requests", len(rows), n)
	}
}

type lockedBuffer struct {
	sync.Mutex
	data []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}
