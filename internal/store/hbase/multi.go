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
	call   hrpc.Call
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
	request := &pb.RegionAction{
		Region: &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: region.Name()},
	}
	var pieces [][]byte
	for i, a := range m.actions {
		key, stop := a.call.Key(), region.StopKey()
		if bytes.Compare(key, region.StartKey()) < 0 || len(stop) > 0 && bytes.Compare(key, stop) >= 0 {
			continue
		}
		a.call.SetRegion(region)
		sent := &pb.Action{Index: proto.Uint32(uint32(i))}
		if put, ok := a.call.(*hrpc.Mutate); ok {
			message, cells, _ := put.SerializeCellBlocks()
			sent.Mutation = message.(*pb.MutateRequest).Mutation
			pieces = append(pieces, cells...)
		} else {
			sent.Get = a.call.ToProto().(*pb.GetRequest).Get
		}
		request.Action = append(request.Action, sent)
	}
	block := bytes.Join(pieces, nil)
	return &pb.MultiRequest{RegionAction: []*pb.RegionAction{request}}, [][]byte{block}, uint32(len(block))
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
func (x exchange) advance(actions []*action) ([]*action, error) {
	first := actions[0]
	answer, err := x.sendToTable(&multi{first.call, actions, x.sending})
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
		if answer, err = x.sendToTable(first.call); err != nil {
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
