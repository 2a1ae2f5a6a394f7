// Package text reads the lines, fields, numbers and times of recordings, also
// as editors and spreadsheets save them again.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxLineBytes leaves 16 bytes for each level of the longest sweep.
	MaxLineBytes = 64 << 20
	// readBytes are asked of the file at once.
	readBytes = 64 << 10
	// chunkBytes are as many as the decoder gives at once.
	chunkBytes = 4096
)

// Lines yields the lines that hold anything. It never reads on while it has a whole line.
type Lines struct {
	// Text has no padding, and holds until the next call of Next.
	Text []byte
	// Number counts from 1, and counts empty lines.
	Number int
	// Open marks a last line without a line end, which may have been cut anywhere.
	Open bool

	in      io.Reader
	chunk   []byte
	unread  []byte
	begun   []byte
	afterCR bool
	err     error
}

// NewLines reads UTF-8, or UTF-16 that has a byte order mark.
func NewLines(in io.Reader) *Lines {
	if _, inMemory := in.(*bytes.Reader); !inMemory {
		in = bufio.NewReaderSize(in, readBytes)
	}
	return &Lines{in: transform.NewReader(in, unicode.BOMOverride(transform.Nop)), chunk: make([]byte, chunkBytes)}
}

// Next moves to the next line, if there is one.
func (l *Lines) Next() bool {
	for l.read() {
		l.Number++
		if l.Text = bare(l.Text); len(l.Text) > 0 {
			return true
		}
	}
	return false
}

// Err is what ended the reading, unless that was the end of the file.
func (l *Lines) Err() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

// Where names the current line.
func (l *Lines) Where() string { return Where(l.Number) }

// Where names a line.
func Where(number int) string { return "line " + strconv.Itoa(number) }

func (l *Lines) read() bool {
	l.begun = l.begun[:0]
	for {
		if l.afterCR && len(l.unread) > 0 {
			l.unread, l.afterCR = bytes.TrimPrefix(l.unread, []byte("\n")), false
		}
		if end := lineEnd(l.unread); end >= 0 {
			l.Text, l.afterCR, l.unread = l.unread[:end], l.unread[end] == '\r', l.unread[end+1:]
			if len(l.begun) > 0 {
				l.begun = append(l.begun, l.Text...)
				l.Text = l.begun
			}
			return true
		}
		l.begun, l.unread = append(l.begun, l.unread...), nil
		if len(l.begun) > MaxLineBytes {
			l.err = fmt.Errorf("line %d is longer than the limit of %d MiB; check that the file is a recording", l.Number+1, MaxLineBytes>>20)
		}
		if l.err != nil {
			l.Text, l.Open = l.begun, true
			return len(l.begun) > 0 && l.Err() == nil
		}
		var n int
		n, l.err = l.in.Read(l.chunk)
		l.unread = l.chunk[:n]
	}
}

func lineEnd(b []byte) int {
	lf := bytes.IndexByte(b, '\n')
	if lf >= 0 {
		b = b[:lf]
	}
	if cr := bytes.IndexByte(b, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

// bare drops empty cells at the end, the quotes of a line that was kept in one
// cell, the byte order mark of an appended file, and DOS's end-of-file mark.
func bare(line []byte) []byte {
	line = trimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	for n := len(line); n > 0; n = len(line) {
		switch c := line[n-1]; {
		case c == ' ' || c == '\x1a' || isSeparator(c):
			line = line[:n-1]
		case c == '"' && n >= 2 && line[n-2] == '"' && (n == 2 || line[n-3] == ' ' || isSeparator(line[n-3])):
			line = line[:n-2]
		case c == '"' && line[0] == '"' && bytes.IndexByte(line[1:], '"') == n-2 && n >= 2:
			line = line[1 : n-1]
		default:
			return line
		}
	}
	return line
}
