// Package sheet writes CSV that opens properly in a spreadsheet.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// MaxColumns is the width of a sheet in Excel and LibreOffice.
	MaxColumns = 16384
	// byteOrderMark is how Excel tells UTF-8 from the local code page.
	byteOrderMark = "\ufeff"
	// Spreadsheets take a time with a "T" or a zone for text.
	timeLayout = "2006-01-02 15:04:05.999"
	// flushBytes of rows are gathered for each write.
	flushBytes = 64 << 10
	lineEnd    = "\r\n"
)

// Writer writes rows. After an error it writes nothing more.
type Writer struct {
	w   io.Writer
	out *bufio.Writer
	// csv writes one row at a time, into line.
	csv   *csv.Writer
	line  bytes.Buffer
	cells []string
	// times are those in the row before, since many rows in turn have the same.
	times []time.Time
	begun bool
	err   error
}

// New returns a Writer. Call Flush after the last row.
func New(w io.Writer) *Writer {
	s := &Writer{w: w, out: bufio.NewWriterSize(w, flushBytes)}
	s.csv = csv.NewWriter(&s.line)
	s.csv.UseCRLF = true
	return s
}

// Row writes a row. A time.Time is shown in its own zone, which the column's
// heading should name. Nil, NaN, infinity and the zero time are empty cells. Text
// that a spreadsheet would run as a formula gets an apostrophe in front.
func (s *Writer) Row(cells ...any) error { return s.RowWithNumbers(cells, nil) }

// RowWithNumbers is Row, followed by numbers that are already written out, each after a comma.
func (s *Writer) RowWithNumbers(cells []any, numbers []byte) error {
	if !s.begun {
		s.begun = true
		_, s.err = io.WriteString(s.w, byteOrderMark)
	}
	if s.err != nil {
		return s.err
	}
	if len(cells) != len(s.cells) {
		s.cells, s.times = make([]string, len(cells)), make([]time.Time, len(cells))
	}
	for i, value := range cells {
		t, _ := value.(time.Time)
		if t.IsZero() || t != s.times[i] { //nolint:staticcheck // Equal would overlook another zone
			s.cells[i], s.times[i] = cell(value), t
		}
	}
	s.line.Reset()
	_ = s.csv.Write(s.cells) // memory takes everything
	s.csv.Flush()
	s.line.Truncate(s.line.Len() - len(lineEnd))
	s.line.Write(numbers)
	s.line.WriteString(lineEnd)
	_, s.err = s.out.Write(s.line.Bytes())
	return s.err
}

// Flush writes what is buffered, and returns the first error.
func (s *Writer) Flush() error {
	if s.err == nil {
		s.err = s.out.Flush()
	}
	return s.err
}

func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return text(v)
	case float64:
		return number(v, 64)
	case float32:
		return number(float64(v), 32)
	case *float64:
		if v == nil {
			return ""
		}
		return number(*v, 64)
	case int64:
		return strconv.FormatInt(v, 10)
	case int:
		return strconv.Itoa(v)
	case int8, int16, int32:
		return fmt.Sprint(v)
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.Format(timeLayout)
	}
	return text(fmt.Sprint(value))
}

func number(v float64, bits int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

func text(s string) string {
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}
