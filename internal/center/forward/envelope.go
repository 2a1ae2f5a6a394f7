package forward

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

const (
	envelopeVersion = 1
	// envelopeBytes are the format's version, the kind, the row's version and the path's length.
	envelopeBytes = 1 + 1 + 8 + 2
)

type kind byte

const (
	kindFrame kind = iota
	// kindRemoval names a frame that a recount has superseded.
	kindRemoval
	// kindLoss tells, in words, what the sender's queue has dropped. It travels one hop.
	kindLoss
)

// centerID is the start of a center's pin, which its restored copies share.
type centerID [8]byte

func idOf(pin api.Pin) centerID { return centerID(pin[:]) }

// path is the ids of the centers that have had a frame.
type path []byte

func (p path) has(id centerID) bool {
	for hop := range slices.Chunk(p, len(id)) {
		if centerID(hop) == id {
			return true
		}
	}
	return false
}

// item is a frame, and what travels with it between centers.
type item struct {
	frame.Frame
	kind kind
	// version orders the contents of a row that may be replaced. It is 0 for any other.
	version uint64
	path    path
	// index is its place in the batch that brought it.
	index int
}

// seal appends an item's envelope and data to dst, with a center added to its path. The result's data lies there.
func (it item) seal(dst []byte, by centerID) (frame.Frame, []byte) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(append(dst, envelopeVersion, byte(it.kind)), it.version)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(it.path)/len(by)+1))
	dst = append(append(append(dst, it.path...), by[:]...), it.Data...)
	it.Data = dst[start:]
	return it.Frame, dst
}

func (it item) sealedSize() int { return envelopeBytes + len(it.path) + len(centerID{}) + len(it.Data) }

var errEnvelope = errors.New("its envelope is not valid")

func unseal(f frame.Frame) (item, error) {
	if len(f.Data) > 0 && f.Data[0] > envelopeVersion {
		return item{}, fmt.Errorf("%w: an envelope of version %d", frame.ErrVersion, f.Data[0])
	} else if len(f.Data) < envelopeBytes {
		return item{}, errEnvelope
	}
	it := item{Frame: f, kind: kind(f.Data[1]), version: binary.BigEndian.Uint64(f.Data[2:])}
	end := envelopeBytes + int(binary.BigEndian.Uint16(f.Data[10:]))*len(centerID{})
	if end > len(f.Data) || it.kind > kindLoss || it.kind == kindRemoval && it.version == 0 {
		return item{}, errEnvelope
	}
	it.path, it.Data = f.Data[envelopeBytes:end], f.Data[end:]
	return it, nil
}
