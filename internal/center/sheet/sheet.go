// Package sheet writes CSV that opens properly in a spreadsheet.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxColumns is the width of a sheet in Excel and LibreOffice.
	MaxColumns = 16384
	// byteOrderMark is how Excel tells UTF-8 from the local code page.
	byteOrderMark = "\ufeff"
	// Spreadsheets take a time with a "T" or a zone for text.
	timeLayout = "2006-01-02 15:04:05.999"
)

// Writer writes rows. After an error it writes nothing more.
type Writer struct {
	w     io.Writer
	csv   *csv.Writer
	cells []string
	begun bool
	err   error
}

// New returns a Writer. Call Flush after the last row.
func New(w io.Writer) *Writer {
	s := &Writer{w: w, csv: csv.NewWriter(w)}
	s.csv.UseCRLF = true
	return s
}

// Row writes a row. A time.Time is shown in its own zone, which the column's
// heading should name. Nil, NaN, infinity and the zero time are empty cells. Text
// that a spreadsheet would run as a formula gets an apostrophe in front.
func (s *Writer) Row(cells ...any) error {
	if !s.begun {
		s.begun = true
		_, s.err = io.WriteString(s.w, byteOrderMark)
	}
	if s.err != nil {
		return s.err
	}
	s.cells = s.cells[:0]
	for _, value := range cells {
		s.cells = append(s.cells, cell(value))
	}
	s.err = s.csv.Write(s.cells)
	return s.err
}

// Flush writes what is buffered, and returns the first error.
func (s *Writer) Flush() error {
	if s.err == nil {
		s.csv.Flush()
		s.err = s.csv.Error()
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
	case int, int8, int16, int32, int64:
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
	if strings.IndexAny(strings.TrimSpace(s), "=+-@＝＋－＠") == 0 {
		return "'" + s
	}
	return s
}
