package frame

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
)

// FileMagic begins a file of frames. Its last byte is the format's version.
const FileMagic = "RFGATE-FRAMES\n\x01"

// FileWriter writes a file of frames: batches, each after its length, and a
// length of 0 at the end, which shows that the file was not cut short.
type FileWriter struct {
	out     io.Writer
	started bool
}

// NewFileWriter writes nothing until the first Write or Close.
func NewFileWriter(out io.Writer) *FileWriter { return &FileWriter{out: out} }

// Write appends one or more frames as a batch.
func (w *FileWriter) Write(frames []Frame) error { return w.write(EncodeBatch(frames)) }

// Close ends the file, and leaves the writer beneath open.
func (w *FileWriter) Close() error { return w.write(nil) }

func (w *FileWriter) write(batch []byte) error {
	var head []byte
	if !w.started {
		head, w.started = []byte(FileMagic), true
	}
	if _, err := w.out.Write(binary.BigEndian.AppendUint32(head, uint32(len(batch)))); err != nil {
		return err
	}
	_, err := w.out.Write(batch)
	return err
}

// ErrFileBroken marks a file of frames that cannot be read any further.
var ErrFileBroken = errors.New("the file is cut short or damaged")

// ReadFile yields the batches of a file of frames. A damaged batch is yielded as
// an error and reading goes on, unless the error is ErrFileBroken or the first.
func ReadFile(in io.Reader) iter.Seq2[[]Frame, error] {
	return func(yield func([]Frame, error) bool) {
		const version = len(FileMagic) - 1
		magic := make([]byte, len(FileMagic))
		if _, err := io.ReadFull(in, magic); err != nil || string(magic[:version]) != FileMagic[:version] {
			yield(nil, errors.New("this is not a file of rfgate frames"))
			return
		} else if magic[version] != FileMagic[version] {
			yield(nil, fmt.Errorf("the file was %w", ErrVersion))
			return
		}
		var metas MetaCache
		for offset := int64(len(magic)); ; {
			batch, err := readSized(in)
			if err != nil {
				yield(nil, fmt.Errorf("%w at byte %d: %w", ErrFileBroken, offset, err))
				return
			} else if len(batch) == 0 {
				return
			}
			frames, err := DecodeBatch(nil, batch, &metas)
			if err != nil {
				err = fmt.Errorf("at byte %d: %w", offset, err)
			}
			if offset += 4 + int64(len(batch)); !yield(frames, err) {
				return
			}
		}
	}
}

func readSized(in io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > MaxBatchBytes {
		return nil, fmt.Errorf("a batch claims %d bytes", size)
	}
	if size == 0 {
		return nil, expectEnd(in)
	}
	batch := make([]byte, size)
	_, err := io.ReadFull(in, batch)
	return batch, err
}

// expectEnd keeps a length that the disk has zeroed from passing for the end of the file.
func expectEnd(in io.Reader) error {
	if _, err := io.ReadFull(in, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("more follows its end mark"))
	}
	return nil
}
