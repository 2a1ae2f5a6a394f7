package hbase

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"rfgate/internal/store"
)

// A page ends with the row that takes it past either limit.
const (
	pageBytes = 2 << 20
	pageRows  = 5000
)

// pageCall opens a scanner, reads whole rows and closes it, all in one call, so
// repeating it is harmless. gohbase's Scanner repeats "next" after a reset
// connection, and silently skips the rows of the answer that it lost.
type pageCall struct {
	*hrpc.Scan
	sending func()
}

func (c pageCall) ToProto() proto.Message {
	c.sending()
	request := c.Scan.ToProto().(*pb.ScanRequest)
	request.ClientHandlesPartials = nil
	request.ClientHandlesHeartbeats = nil
	request.Scan.Small = proto.Bool(true) // or a page is a dozen rows
	return request
}

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, table string, keys store.Range, families ...store.Family) iter.Seq2[store.Row, error] {
	return store.Paged(func() store.NextPage {
		from, stop, only := bytes.Clone(keys.Start), bytes.Clone(keys.Stop), onlyFamilies(families)
		// HBase takes equal ends to mean that one row.
		finished := func() bool { return len(stop) > 0 && bytes.Compare(from, stop) >= 0 }
		return s.pages(table, func() (rows []store.Row, more bool, err error) {
			if finished() {
				return nil, false, nil
			}
			var answer *pb.ScanResponse
			var regionStop []byte
			err = s.exchange(ctx, 0, func(x exchange) (err error) {
				answer, regionStop, err = x.readPage(s.address.prefix+table, from, stop, only)
				return err
			})
			if err != nil {
				return nil, false, err
			}
			for _, result := range answer.Results {
				rows = append(rows, toRow(table, result))
			}
			switch {
			case answer.MoreResultsInRegion != nil && !*answer.MoreResultsInRegion:
				from = regionStop
				return rows, len(regionStop) > 0, nil
			case len(rows) == 0:
				return nil, false, errors.New("HBase sent an empty page in mid-region")
			}
			from = slices.Concat(rows[len(rows)-1].Key, []byte{0})
			return rows, true, nil
		})
	})
}

func (x exchange) readPage(table string, from, stop []byte, only func(hrpc.Call) error) (_ *pb.ScanResponse, regionStop []byte, _ error) {
	scan, err := hrpc.NewScanRange(x.ctx, []byte(table), from, stop, only, hrpc.CloseScanner(),
		hrpc.MaxResultSize(pageBytes), hrpc.NumberOfRows(pageRows),
		hrpc.CacheBlocks(false)) // a long scan would fill the server's heap
	if err != nil {
		return nil, nil, err
	}
	answer, err := x.sendToTable(pageCall{scan, x.sending})
	if err != nil {
		return nil, nil, err
	}
	return answer.(*pb.ScanResponse), scan.Region().StopKey(), nil
}
