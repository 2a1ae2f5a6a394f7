package hbase

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"rfgate/internal/store"
)

// tablePause is the wait for a table that is being created or dropped.
const tablePause = 100 * time.Millisecond

var errNoTable = errors.New("the table does not exist")

// Small blocks suit reads of single rows. DataDetail is compressed already.
var columnFamilies = map[string]map[string]string{
	string(store.Index):      {"VERSIONS": "1", "BLOCKSIZE": "8192", "COMPRESSION": "GZ"},
	string(store.DataDetail): {"VERSIONS": "1", "BLOCKSIZE": "8192"},
}

// sendToTable returns errNoTable only if hbase:meta has no record of the table.
// gohbase's word is not enough: it also says so when its scan for a region ends early.
func (x exchange) sendToTable(call hrpc.Call) (proto.Message, error) {
	for {
		answer, err := x.send(call)
		if !errors.Is(err, gohbase.TableNotFound) {
			return answer, err
		}
		state, err := hrpc.NewGet(x.ctx, []byte(metaTable), call.Table())
		if err != nil {
			return nil, err
		}
		if answer, err = x.send(state); err != nil {
			return nil, err
		}
		if len(answer.(*pb.GetResponse).GetResult().GetCell()) == 0 {
			return nil, errNoTable
		}
		if err := pause(x.ctx); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(tablePause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ensureTable shares one attempt among all the puts that miss the table.
func (s *Store) ensureTable(ctx context.Context, name string) error {
	select {
	case result := <-s.creating.DoChan(name, func() (any, error) { return nil, s.createTable(name) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) createTable(name string) error {
	ctx, cancel := context.WithTimeout(s.life, s.timeout)
	defer cancel()
	admin := gohbase.NewAdminClient(s.address.quorum, s.clientOptions()...)
	create := hrpc.NewCreateTable(ctx, []byte(name), columnFamilies)
	defer func() { closeMaster(create.Region()) }()
	for {
		err := admin.CreateTable(create)
		switch {
		case err == nil:
			s.log.Info("created a table", "table", name)
			return nil
		case strings.Contains(err.Error(), "TableExistsException"):
			return pause(ctx) // another writer won, and may not have finished
		case ctx.Err() != nil:
			return libraryLog.explain(fmt.Errorf("ask the master to create it: %w", errNoAnswer))
		case !strings.Contains(err.Error(), "PleaseHoldException"): // which a starting master says
			return err
		}
		_ = pause(ctx) // the next attempt reports the end of ctx
	}
}

// closeMaster stands in for an admin client's Close, which panics.
func closeMaster(master hrpc.RegionInfo) {
	master.MarkDead() // or the client looks for it for ever
	if link := master.Client(); link != nil {
		link.Close()
	}
}
