//go:build hbase && unix

package hbase_test

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tsuna/gohbase/pb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"rfgate/internal/store"
	"rfgate/internal/store/storetest"
)

func TestAcknowledgedRowsSurviveAKill(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 50, 1000)
	storetest.Put(t, c, rows)
	c.SetTimeout(3 * time.Second)
	failed := make(chan error)
	go func() {
		for {
			batch := storetest.Rows(len(rows), len(rows)+50, 1000)
			if err := c.Put(t.Context(), batch); err != nil {
				failed <- err
				return
			}
			rows = append(rows, batch...)
		}
	}()
	time.Sleep(time.Second) // of load
	restart := storetest.KillHBase(t)
	t.Logf("%v, after %d rows", <-failed, len(rows))
	if _, err := storetest.Collect(c.Scan(t.Context(), storetest.Table, store.Range{})); err == nil {
		t.Error("a dead HBase read as empty")
	}
	restart()

	after := storetest.Rows(len(rows), len(rows)+50, 1000)
	eventually(t, func() error { return c.Put(t.Context(), after) })
	s, _ := open(t, c.url)
	storetest.WantTable(t, s, append(rows, after...))
	if log := c.log(); !strings.Contains(log, "does not answer") || !strings.Contains(log, "answers again") {
		t.Errorf("the log lacks the outage or its end:\n%s", log)
	}
}

func TestEveryPutAsksForAnFsync(t *testing.T) {
	c := newCluster(t)
	var synced atomic.Int64
	c.tap(t, func(server io.Writer, client io.Reader) {
		_, _ = io.CopyN(server, client, int64(len("HBas\x00\x50")))
		for hello := true; ; hello = false {
			var size uint32
			if binary.Read(client, binary.BigEndian, &size) != nil {
				return
			}
			message := make([]byte, size)
			_, _ = io.ReadFull(client, message)
			if !hello {
				synced.Add(countFsyncs(message))
			}
			_, _ = server.Write(append(binary.BigEndian.AppendUint32(nil, size), message...))
		}
	})
	storetest.Put(t, c, storetest.Rows(0, 49, 10), storetest.Rows(49, 50, 10))
	if n := synced.Load(); n != 50 {
		t.Errorf("%d of 50 puts on the wire asked for an fsync", n)
	}
}

func countFsyncs(message []byte) (count int64) {
	_, header := protowire.ConsumeBytes(message)
	body, _ := protowire.ConsumeBytes(message[header:])
	var request pb.MultiRequest
	_ = proto.Unmarshal(body, &request) // anything else counts as none
	for _, region := range request.RegionAction {
		for _, action := range region.Action {
			if action.Mutation.GetDurability() == pb.MutationProto_FSYNC_WAL {
				count++
			}
		}
	}
	return count
}

// resetConnections shuts down this process's own TCP connections.
func resetConnections() (count int) {
	for fd := 3; fd < 256; fd++ {
		peer, _ := syscall.Getpeername(fd)
		switch peer.(type) {
		case *syscall.SockaddrInet4, *syscall.SockaddrInet6:
			if syscall.Shutdown(fd, syscall.SHUT_RDWR) == nil {
				count++
			}
		}
	}
	return count
}

func TestScanLosesNoRowToResetConnections(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 40000, 1000)
	storetest.Put(t, c, rows)
	var resets sync.WaitGroup
	defer resets.Wait()
	var count atomic.Int64
	n := 0
	storetest.Want(t, func(yield func(store.Row, error) bool) {
		for row, err := range c.Scan(t.Context(), storetest.Table, store.Range{}) {
			// A scan spends its time waiting for pages, so a little later one is on its way.
			if n++; n%2000 == 0 {
				resets.Go(func() {
					time.Sleep(3 * time.Millisecond)
					count.Add(int64(resetConnections()))
				})
			}
			if !yield(row, err) {
				return
			}
		}
	}, rows)
	if count.Load() == 0 {
		t.Error("no connection was reset")
	}
}

func TestScanCrossesPagesAndRegions(t *testing.T) {
	c := newCluster(t)
	c.split(t, 1, 5001, 9000, 9500, 30000) // among them a region of exactly one page, and empty ones
	rows := slices.Concat(storetest.Rows(0, 9000, 10), storetest.Rows(9500, 20000, 2000))
	storetest.Put(t, c, rows)
	storetest.WantTable(t, c, rows)
	storetest.Want(t, c.Scan(t.Context(), storetest.Table, store.Range{Start: storetest.Key(4000), Stop: storetest.Key(9500)}), rows[4000:9000])

	var mixed []store.Row
	for i := range rows {
		mixed = append(mixed, rows[i*7919%len(rows)])
	}
	storetest.Want(t, c.Get(t.Context(), storetest.Table, storetest.Keys(mixed)), mixed)
}

func TestOversizedCellFailsAlone(t *testing.T) {
	c, good := newCluster(t), storetest.Rows(0, 50, 1000)
	oversized := storetest.Rows(50, 51, 11<<20)
	var puts errgroup.Group
	for row := range slices.Chunk(good, 1) {
		puts.Go(func() error { return c.Put(t.Context(), row) })
	}
	if err := c.Put(t.Context(), oversized); !errors.Is(err, store.ErrUnstorable) {
		t.Errorf("got %v, want ErrUnstorable", err)
	}
	must(t, puts.Wait())
	storetest.WantTable(t, c, good)
}

func TestLargePutsAddUpToMoreThanOneRequestMayHold(t *testing.T) {
	c := newCluster(t)
	rows := slices.Concat(storetest.Rows(0, 70, 10), storetest.Rows(70, 100, store.MaxCellBytes)) // 285 MiB
	storetest.Put(t, c, rows)
	// Windows that have grown on the small rows meet HBase's limit on one answer.
	storetest.Want(t, c.Get(t.Context(), storetest.Table, storetest.Keys(rows)), rows)
	c.drop(t)
}

func TestCellTimestampIsArrival(t *testing.T) {
	c, rows := newCluster(t), storetest.Rows(0, 1, 10)
	rows[0].Arrived = time.Unix(1, 0)
	before := time.Now().UnixMilli()
	storetest.Put(t, c, rows)
	got, err := storetest.Collect(c.Scan(t.Context(), storetest.Table, store.Range{}))
	if err != nil || len(got) != 1 || got[0].Arrived.UnixMilli() < before || got[0].Arrived.After(time.Now()) {
		t.Errorf("put at %v, got %v, %v", time.UnixMilli(before), got, err)
	}
}
