// Package backup reads and writes a center's backup: a stream of named, checksummed pieces.
// docs/formats.md gives the bytes.
package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
)

const (
	magic   = "RFCBAK\n"
	version = 1
	// filePieceBytes is where a file is cut. maxPieceBytes has room for the largest row on top of that.
	filePieceBytes, maxPieceBytes = 1 << 20, 80 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Why a backup is refused.
var (
	ErrForeign = errors.New("it is not a backup of rfcenter")
	ErrDamaged = errors.New("the backup is damaged or cut short; copy it again, or use an earlier one")
)

// Writer writes a backup, which is whole only after Finish.
type Writer struct {
	out *bufio.Writer
	// sum runs over all pieces, so that none can be lost or moved unnoticed.
	sum uint32
}

// NewWriter begins a backup.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriter(out)}
	w.write(append([]byte(magic), version))
	return w
}

// write leaves errors to the end of the piece, since the buffer remembers them.
func (w *Writer) write(data []byte) {
	w.sum = crc32.Update(w.sum, castagnoli, data)
	_, _ = w.out.Write(data)
}

// Piece adds a piece.
func (w *Writer) Piece(name string, data []byte) error {
	if len(name) > math.MaxUint8 || len(data) > maxPieceBytes {
		return fmt.Errorf("%s is too large for a piece of a backup", name)
	}
	w.write(binary.BigEndian.AppendUint32(append([]byte{byte(len(name))}, name...), uint32(len(data))))
	w.write(data)
	_, err := w.out.Write(binary.BigEndian.AppendUint32(nil, w.sum))
	return err
}

// File adds a file, as one or more pieces.
func (w *Writer) File(name string, content io.Reader) error {
	var piece bytes.Buffer
	for {
		piece.Reset()
		n, err := piece.ReadFrom(io.LimitReader(content, filePieceBytes))
		if err == nil {
			err = w.Piece(name, piece.Bytes())
		}
		if err != nil || n < filePieceBytes {
			return err
		}
	}
}

// Finish writes the last piece, which has no name.
func (w *Writer) Finish() error { return errors.Join(w.Piece("", nil), w.out.Flush()) }

// Read shows each piece once its checksum holds, and returns nil only if the backup was whole.
// A piece's data is valid until use returns.
func Read(from io.Reader, use func(name string, data []byte) error) error {
	in, sum := bufio.NewReader(from), crc32.New(castagnoli)
	head, err := in.Peek(len(magic) + 1)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) <= len(magic) || !bytes.HasPrefix(head, []byte(magic)):
		return ErrForeign
	case head[len(magic)] != version:
		return fmt.Errorf("the backup has format %d, and this program reads %d; upgrade rfcenter", head[len(magic)], version)
	}
	_, err = io.CopyN(sum, in, int64(len(head)))
	var data bytes.Buffer
	for err == nil {
		var name string
		if name, err = readPiece(in, sum, &data); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return ErrDamaged
		} else if err == nil && name == "" {
			return atEnd(in)
		} else if err == nil {
			err = use(name, data.Bytes())
		}
	}
	return err
}

func readPiece(in io.Reader, sum hash.Hash32, data *bytes.Buffer) (name string, _ error) {
	summed := io.TeeReader(in, sum)
	var head [math.MaxUint8 + 4]byte
	if _, err := io.ReadFull(summed, head[:1]); err != nil {
		return "", err
	}
	nameBytes := int(head[0])
	if _, err := io.ReadFull(summed, head[:nameBytes+4]); err != nil {
		return "", err
	}
	name, size := string(head[:nameBytes]), binary.BigEndian.Uint32(head[nameBytes:])
	if size > maxPieceBytes {
		return "", ErrDamaged
	}
	data.Reset()
	if _, err := io.CopyN(data, summed, int64(size)); err != nil {
		return "", err
	}
	if _, err := io.ReadFull(in, head[:4]); err != nil {
		return "", err
	} else if binary.BigEndian.Uint32(head[:]) != sum.Sum32() {
		return "", ErrDamaged
	}
	return name, nil
}

func atEnd(in io.ByteReader) error {
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, ErrDamaged)
	}
	return nil
}
