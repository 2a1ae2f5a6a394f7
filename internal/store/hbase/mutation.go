package hbase

import (
	"encoding/binary"
	"math"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"rfgate/internal/store"
)

// The fixed parts of a cell in HBase's KeyValue encoding.
const (
	cellKeyBytes  = 2 + 1 + 8 + 1 // the lengths of row and family, timestamp, type
	cellOverhead  = 4 + 4 + 4 + cellKeyBytes
	cellTypePut   = 4
	serversChoice = math.MaxInt64 // of timestamp: a family's TTL counts from it
)

var (
	mutatePut    = pb.MutationProto_PUT.Enum()
	mutateDelete = pb.MutationProto_DELETE.Enum()
	// By default HBase acknowledges a put before the disk has it.
	fsyncWAL = pb.MutationProto_FSYNC_WAL.Enum()
)

// put is a row ready to send. It shares no memory with the row, which a Put that
// gave up has handed back while these bytes may still be going out.
type put struct {
	key   []byte
	block []byte
	cells int32
	// deleteUpTo, if not 0, makes this the deletion of the row's cells up to that timestamp.
	deleteUpTo uint64
}

// encode fills one buffer, where gohbase would allocate some forty times a row.
func encode(r *request) []put {
	size := int(r.size)
	for _, row := range r.rows {
		size += len(row.Key) + len(row.Cells)*cellOverhead
	}
	b, puts := make([]byte, 0, size), make([]put, len(r.rows))
	for i, row := range r.rows {
		b = append(b, row.Key...)
		start := len(b)
		for _, c := range row.Cells {
			b = appendCell(b, row.Key, c)
		}
		puts[i] = put{key: b[start-len(row.Key) : start], block: b[start:], cells: int32(len(row.Cells))}
	}
	return puts
}

func appendCell(b, key []byte, c store.Cell) []byte {
	keyBytes := cellKeyBytes + len(key) + len(c.Family) + len(c.Qualifier)
	b = binary.BigEndian.AppendUint32(b, uint32(4+4+keyBytes+len(c.Value)))
	b = binary.BigEndian.AppendUint32(b, uint32(keyBytes))
	b = binary.BigEndian.AppendUint32(b, uint32(len(c.Value)))
	b = append(binary.BigEndian.AppendUint16(b, uint16(len(key))), key...)
	b = append(append(b, byte(len(c.Family))), c.Family...)
	b = append(b, c.Qualifier...)
	b = append(binary.BigEndian.AppendUint64(b, serversChoice), cellTypePut)
	return append(b, c.Value...)
}

func (p *put) mutation() *pb.MutationProto {
	if p.deleteUpTo != 0 {
		return &pb.MutationProto{Row: p.key, MutateType: mutateDelete, Durability: fsyncWAL, Timestamp: &p.deleteUpTo}
	}
	return &pb.MutationProto{Row: p.key, MutateType: mutatePut, Durability: fsyncWAL, AssociatedCellCount: &p.cells}
}

// putCall sends one put by itself.
type putCall struct {
	*hrpc.Mutate
	put *put
}

func (c putCall) SerializeCellBlocks() (proto.Message, [][]byte, uint32) {
	request := &pb.MutateRequest{Region: specifier(c.Region()), Mutation: c.put.mutation()}
	return request, [][]byte{c.put.block}, uint32(len(c.put.block))
}

func (x exchange) put(table []byte, puts []put) error {
	all, actions := make([]action, len(puts)), make([]*action, len(puts))
	for i := range puts {
		all[i], actions[i] = action{key: puts[i].key, put: &puts[i]}, &all[i]
	}
	for len(actions) > 0 {
		first, err := hrpc.NewPut(x.ctx, table, actions[0].key, nil)
		if err != nil {
			return err
		}
		if actions, err = x.advance(putCall{first, actions[0].put}, actions); err != nil {
			return err
		}
	}
	return nil
}
