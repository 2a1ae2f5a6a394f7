package frame

import (
	"encoding/binary"
	"errors"
)

// ErrVersion marks bytes that a newer rfgate wrote. They are not damaged.
var ErrVersion = errors.New("written by a newer rfgate; upgrade this program")

var errTruncated = errors.New("the bytes end in the middle of a field")

// reader reads fields, and zeros after the first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if err != nil && r.err == nil {
		r.rest, r.err = nil, err
	}
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail(errTruncated)
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) uint64() uint64 {
	if b := r.take(8); b != nil {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

func (r *reader) uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.fail(errTruncated)
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *reader) varint() int64 {
	zigzag := r.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (r *reader) sized() []byte { return r.take(r.uvarint()) }

func appendSized(dst, body []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(body))), body...)
}
