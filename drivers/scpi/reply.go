package scpi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

const (
	// MaxBlockBytes bounds any block, whatever its caller allows: four million 64-bit numbers.
	MaxBlockBytes = 32 << 20
	// maxTextBytesPerValue is room for a number with all its digits, a comma and blanks.
	maxTextBytesPerValue = 32
	// maxBlankLines is more than the commands that anyone sends between two queries.
	maxBlankLines = 1024
	// maxLengthDigits bounds the length in the header #(length).
	maxLengthDigits = 20
	// indefinite stands for the length of a block that begins with #0.
	indefinite = -1
)

// replyReader cuts a stream into replies. What it returns is valid until its next call.
type replyReader struct {
	in               *bufio.Reader
	buffer           []byte
	skipBlankLines   bool
	bareBlockIsEmpty bool
	// afterBlock means that a terminator may still come. Waiting for it would hang
	// on instruments that send none.
	afterBlock bool
}

func blank(data []byte) bool { return len(bytes.TrimLeft(data, "\r\n")) == 0 }

// begin skips what precedes a reply, and returns its first byte without taking it.
func (r *replyReader) begin() (byte, error) {
	for range 2 * maxBlankLines {
		next, err := r.in.Peek(1)
		if err != nil {
			return 0, err
		}
		first := next[0]
		if !blank(next) || !r.afterBlock && !r.skipBlankLines {
			r.afterBlock = false
			return first, nil
		}
		r.afterBlock = r.afterBlock && first == '\r'
		_, _ = r.in.Discard(1) // the byte is in the buffer
	}
	return 0, fmt.Errorf("%w: nothing but empty lines", ErrReply)
}

// line reads up to the next LF, and drops that.
func (r *replyReader) line(limit int) ([]byte, error) {
	r.buffer = r.buffer[:0]
	for {
		part, err := r.in.ReadSlice('\n')
		r.buffer = append(r.buffer, part...)
		switch {
		case len(r.buffer) > limit+len("\r\n"):
			return nil, fmt.Errorf("%w: a line of more than %d bytes", ErrReply, limit)
		case err == nil:
			return r.buffer[:len(r.buffer)-1], nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

func (r *replyReader) text(limit int) ([]byte, error) {
	if _, err := r.begin(); err != nil {
		return nil, err
	}
	line, err := r.line(limit)
	return bytes.TrimSpace(line), err
}

func (r *replyReader) block(limit int) ([]byte, error) {
	limit = min(limit, MaxBlockBytes)
	length, err := r.blockHeader(limit)
	if err != nil {
		return nil, err
	}
	if length == indefinite {
		if r.bareBlockIsEmpty {
			return r.blockData(0)
		}
		length = limit
	}
	return r.blockData(length)
}

func (r *replyReader) blockData(length int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], length)[:length]
	_, err := io.ReadFull(r.in, r.buffer)
	r.afterBlock = true
	return r.buffer, err
}

func (r *replyReader) blockHeader(limit int) (int, error) {
	first, err := r.begin()
	if err != nil {
		return 0, err
	}
	if first != '#' {
		return 0, fmt.Errorf("%w: it begins with %q, and a block with '#'", ErrReply, first)
	}
	start, err := r.blockStart()
	if err != nil {
		return 0, err
	}
	var digits []byte
	switch {
	case start == '0':
		return indefinite, nil
	case start >= '1' && start <= '9':
		digits, err = r.in.Peek(int(start - '0'))
		_, _ = r.in.Discard(len(digits))
	case start == '(':
		for size := 1; err == nil && size <= maxLengthDigits && !bytes.HasSuffix(digits, []byte(")")); size++ {
			digits, err = r.in.Peek(size)
		}
		_, _ = r.in.Discard(len(digits))
		digits = digits[:max(0, len(digits)-1)]
	default:
		return 0, fmt.Errorf("%w: %q does not begin a block", ErrReply, []byte{'#', start})
	}
	if err != nil {
		return 0, err
	}
	length, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %q is not the length of a block", ErrReply, digits)
	}
	if length > uint64(limit) {
		return 0, fmt.Errorf("%w: a block of %d bytes, where at most %d were due", ErrReply, length, limit)
	}
	return int(length), nil
}

// blockStart takes the '#' that begin has seen, and returns the byte after it.
func (r *replyReader) blockStart() (byte, error) {
	_, _ = r.in.Discard(1)
	return r.in.ReadByte()
}

// textList reads a list that is a line, or text within a block.
func (r *replyReader) textList(limit int) ([]byte, error) {
	first, err := r.begin()
	if err != nil {
		return nil, err
	}
	if first != '#' {
		return r.line(limit)
	}
	length, err := r.blockHeader(limit)
	if err != nil {
		return nil, err
	}
	if length == indefinite {
		return r.line(limit)
	}
	return r.blockData(length)
}

func (r *replyReader) values(dst []float64, format Format, limit int) ([]float64, error) {
	limit = min(limit, MaxBlockBytes/8)
	if format == ASCII {
		text, err := r.textList(min(limit*maxTextBytesPerValue, MaxBlockBytes))
		if err != nil {
			return dst, err
		}
		return appendText(dst, text)
	}
	layout, known := binaryFormats[format]
	if !known {
		return dst, format.Check()
	}
	data, err := r.block(limit * layout.size)
	if err != nil {
		return dst, err
	}
	return layout.append(dst, data)
}
