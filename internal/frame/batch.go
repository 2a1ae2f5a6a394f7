package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

const (
	// MaxBatchBytes is the most that a reader takes: the largest frame, on top of a full batch.
	MaxBatchBytes = 16 << 20
	// MaxBatchFrames bounds the memory that a batch of tiny frames unfolds into.
	MaxBatchFrames = 1 << 16

	batchMagic   = "RFB"
	batchVersion = 1
)

// The entries of a batch.
const (
	entryMeta = iota + 1
	entryOrigin
	entryFrame
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// BatchWriter builds a batch: frames, with what they share written once. The
// zero value is an empty batch.
type BatchWriter struct {
	bytes    []byte
	metas    map[*Meta]int
	last     Frame
	lastMeta int
	frames   int
}

// Add copies a frame into the batch.
func (w *BatchWriter) Add(f Frame) {
	b := w.bytes
	if w.frames == 0 {
		b = append(append(b, batchMagic...), batchVersion)
		w.metas = map[*Meta]int{}
	}
	meta, known := w.lastMeta, true
	if f.Meta != w.last.Meta {
		meta, known = w.metas[f.Meta]
	}
	if !known {
		meta = len(w.metas)
		w.metas[f.Meta] = meta
		b = appendSized(appendSized(append(b, entryMeta), f.Meta.SummaryJSON), f.Meta.SettingsJSON)
	}
	if f.ID.Origin != w.last.ID.Origin {
		b = binary.BigEndian.AppendUint64(append(b, entryOrigin), f.ID.Origin)
	}
	b = binary.AppendUvarint(append(b, entryFrame, byte(f.Type)), uint64(meta))
	b = binary.AppendVarint(b, f.UnixMilli-w.last.UnixMilli)
	b = binary.AppendVarint(b, int64(f.ID.Sequence-w.last.ID.Sequence))
	w.bytes = appendSized(b, f.Data)
	w.last, w.lastMeta = Frame{ID: f.ID, UnixMilli: f.UnixMilli, Meta: f.Meta}, meta
	w.frames++
}

// Grow makes room for so many more bytes.
func (w *BatchWriter) Grow(bytes int) { w.bytes = slices.Grow(w.bytes, bytes) }

// Frames is the number of frames added.
func (w *BatchWriter) Frames() int { return w.frames }

// Size is the number of bytes so far.
func (w *BatchWriter) Size() int { return len(w.bytes) }

// Finish hands over the bytes of a batch that has frames, and starts an empty one.
func (w *BatchWriter) Finish() []byte {
	b := binary.BigEndian.AppendUint32(w.bytes, crc32.Checksum(w.bytes, castagnoli))
	*w = BatchWriter{}
	return b
}

// EncodeBatch returns one or more frames as a batch.
func EncodeBatch(frames []Frame) []byte {
	const roomForMeta, roomPerFrame = 1024, 12
	size := roomForMeta
	for _, f := range frames {
		size += roomPerFrame + len(f.Data)
	}
	w := BatchWriter{bytes: make([]byte, 0, size)}
	for _, f := range frames {
		w.Add(f)
	}
	return w.Finish()
}

// DecodeBatch appends a batch's frames to dst. Their Data points into batch.
// Frames of several batches that were measured alike share a Meta through metas.
func DecodeBatch(dst []Frame, batch []byte, metas *MetaCache) ([]Frame, error) {
	body, err := batchBody(batch)
	if err != nil {
		return dst, err
	}
	r, frames := reader{rest: body}, dst
	var known []*Meta
	var f Frame
	for len(r.rest) > 0 {
		switch entry := r.byte(); entry {
		case entryMeta:
			meta, err := metas.Parse(r.sized(), r.sized())
			r.fail(err)
			known = append(known, meta)
		case entryOrigin:
			f.ID.Origin = r.uint64()
		case entryFrame:
			f.Type = DataType(r.byte())
			meta := r.uvarint()
			if meta >= uint64(len(known)) {
				return dst, errors.New("a frame refers to settings that the batch lacks")
			}
			f.Meta = known[meta]
			f.UnixMilli += r.varint()
			f.ID.Sequence += uint64(r.varint())
			f.Data = r.sized()
			frames = append(frames, f)
		default:
			r.fail(fmt.Errorf("the batch has an entry of unknown kind %d", entry))
		}
		if max(len(frames)-len(dst), len(known)) > MaxBatchFrames {
			return dst, fmt.Errorf("the batch has over %d frames", MaxBatchFrames)
		}
	}
	if r.err != nil {
		return dst, r.err
	}
	return frames, nil
}

func batchBody(batch []byte) ([]byte, error) {
	const header = len(batchMagic) + 1
	end := len(batch) - crc32.Size
	switch {
	case end < header || !bytes.HasPrefix(batch, []byte(batchMagic)):
		return nil, errors.New("this is not a batch of frames")
	case crc32.Checksum(batch[:end], castagnoli) != binary.BigEndian.Uint32(batch[end:]):
		return nil, errors.New("the batch fails its checksum")
	case batch[header-1] != batchVersion:
		return nil, fmt.Errorf("%w: a batch of version %d", ErrVersion, batch[header-1])
	}
	return batch[header:end], nil
}

// MetaCache parses each distinct Meta once. The zero value is ready, for one goroutine.
type MetaCache struct {
	metas map[string]*Meta
	key   []byte
	bytes int
}

// Parse is ParseMeta, except that it keeps neither slice.
func (c *MetaCache) Parse(summaryJSON, settingsJSON []byte) (*Meta, error) {
	const maxCachedBytes = 2 * MaxMetaBytes
	c.key = append(appendSized(c.key[:0], summaryJSON), settingsJSON...)
	if meta := c.metas[string(c.key)]; meta != nil {
		return meta, nil
	}
	meta, err := ParseMeta(bytes.Clone(summaryJSON), bytes.Clone(settingsJSON))
	if err != nil {
		return nil, err
	}
	if c.metas == nil || c.bytes > maxCachedBytes {
		c.metas, c.bytes = map[string]*Meta{}, 0
	}
	c.metas[string(c.key)] = meta
	c.bytes += len(c.key)
	return meta, nil
}
