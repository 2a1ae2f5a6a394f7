package hbase

import (
	"bytes"
	"errors"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

// action is a put or a get, and its result once HBase has done it.
type action struct {
	key    []byte
	put    *put
	get    *hrpc.Get
	result *pb.Result
}

// multi is one request with those of some actions that lie in the first one's
// region. gohbase routes it as it would the first.
type multi struct {
	hrpc.Call
	actions []*action
	sending func()
}

func (m *multi) Name() string               { return "Multi" }
func (m *multi) NewResponse() proto.Message { return &pb.MultiResponse{} }
func (m *multi) CellBlocksEnabled() bool    { return true }

func (m *multi) SerializeCellBlocks() (proto.Message, [][]byte, uint32) {
	m.sending()
	region := m.Region()
	request := &pb.RegionAction{Region: specifier(region)}
	var blocks [][]byte
	var size uint32
	for i, a := range m.actions {
		stop := region.StopKey()
		if bytes.Compare(a.key, region.StartKey()) < 0 || len(stop) > 0 && bytes.Compare(a.key, stop) >= 0 {
			continue
		}
		sent := &pb.Action{Index: proto.Uint32(uint32(i))}
		if a.put != nil {
			sent.Mutation = a.put.mutation()
			blocks, size = append(blocks, a.put.block), size+uint32(len(a.put.block))
		} else {
			a.get.SetRegion(region)
			sent.Get = a.get.ToProto().(*pb.GetRequest).Get
		}
		request.Action = append(request.Action, sent)
	}
	return &pb.MultiRequest{RegionAction: []*pb.RegionAction{request}}, blocks, size
}

func specifier(region hrpc.RegionInfo) *pb.RegionSpecifier {
	return &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: region.Name()}
}

// DeserializeCellBlocks hands each result its cells, which follow in the results' order.
func (m *multi) DeserializeCellBlocks(answer proto.Message, block []byte) (read uint32, _ error) {
	for _, region := range answer.(*pb.MultiResponse).GetRegionActionResult() {
		for _, outcome := range region.GetResultOrException() {
			n, err := new(hrpc.Get).DeserializeCellBlocks(&pb.GetResponse{Result: outcome.Result}, block[read:])
			if err != nil {
				return 0, err
			}
			read += n
		}
	}
	return read, nil
}

// advance gets at least the first action done, and returns those that are not.
// alone is the call for that action by itself.
func (x exchange) advance(alone hrpc.Call, actions []*action) ([]*action, error) {
	first := actions[0]
	answer, err := x.sendToTable(&multi{alone, actions, x.sending})
	if err != nil {
		return nil, err
	}
	for _, region := range answer.(*pb.MultiResponse).GetRegionActionResult() {
		for _, outcome := range region.GetResultOrException() {
			if outcome.Index == nil || outcome.GetIndex() >= uint32(len(actions)) {
				return nil, errors.New("HBase answered for a row that was not sent")
			}
			if region.Exception == nil && outcome.Exception == nil {
				actions[outcome.GetIndex()].result = outcome.Result
			}
		}
	}
	if first.result == nil {
		// Sent alone, it has gohbase follow a region that moved, wait for a busy one, or report the fault.
		if answer, err = x.sendToTable(alone); err != nil {
			return nil, err
		}
		if first.result = answer.(interface{ GetResult() *pb.Result }).GetResult(); first.result == nil {
			first.result = &pb.Result{}
		}
	}
	var left []*action
	for _, a := range actions {
		if a.result == nil {
			left = append(left, a)
		}
	}
	return left, nil
}
