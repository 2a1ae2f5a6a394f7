package center

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"rfgate/internal/api"
	"rfgate/internal/center/sheet"
	"rfgate/internal/query"
	"rfgate/internal/units"
)

// tablePageRows are aligned together and have a heading, so that a table needs little memory.
const tablePageRows = 500

var listingTypes = map[string]string{
	"json": "application/x-ndjson", "table": "text/plain; charset=utf-8", "csv": "text/csv; charset=utf-8", "png": "image/png",
}

// cell is a value of a table or sheet. One with no title is for sheets only, and one with no name for tables.
type cell struct {
	name, title string
	value       any
}

// These are numbers in a sheet, and are shown with their unit in a table.
type (
	percent query.Number
	hertz   float64
)

// listing is an answer of lines, in the format that was asked for.
type listing struct {
	response http.ResponseWriter
	format   string
	// begun says that bytes have gone out, so that the status stands.
	begun       bool
	lines, rows int
	notes       []string

	out   *bufio.Writer
	json  *json.Encoder
	sheet *sheet.Writer
	table *tabwriter.Writer
	// These are reused from row to row.
	text   []byte
	values []any
}

// list refuses a question that has a mistake, or else answers with what produce adds.
func list(w http.ResponseWriter, r *http.Request, q *question, whenEmpty string, produce func(*listing) error, moreFormats ...string) (any, error) {
	l := &listing{response: w, format: choice(q, "format", append([]string{"json", "table", "csv"}, moreFormats...)...)}
	if err := q.mistake(); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	l.out = bufio.NewWriterSize(l, 64<<10)
	l.json, l.sheet, l.table = json.NewEncoder(l.out), sheet.New(l.out), tabwriter.NewWriter(l.out, 0, 0, 2, ' ', 0)
	err := produce(l)
	if err != nil && !l.begun {
		if errors.As(err, new(query.Mistake)) {
			return nil, api.Errorf(http.StatusBadRequest, "%v", err)
		}
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot read its store: %v", err)
	}
	if l.lines == 0 && len(l.notes) == 0 {
		l.note("%s", whenEmpty)
	}
	flushed := errors.Join(l.sheet.Flush(), l.table.Flush(), l.out.Flush())
	if _, _ = l.Write(nil); err != nil || flushed != nil {
		breakOff(w, r, errors.Join(err, flushed))
		return nil, nil
	}
	// A trailer that is present but has no value would leave an HTTP/2 answer without an end.
	for _, note := range l.notes {
		w.Header().Add(api.NoteTrailer, note)
	}
	return nil, nil
}

func (l *listing) Write(text []byte) (int, error) {
	if !l.begun {
		l.begun = true
		l.response.Header().Set("Content-Type", listingTypes[l.format])
		l.response.Header().Set("Trailer", api.ErrorTrailer+", "+api.NoteTrailer)
	}
	return l.response.Write(text)
}

func (l *listing) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// adder returns a function that adds a line to a listing.
func adder[T any](l *listing, cells func(T) []cell) func(T) error {
	return func(line T) error {
		if l.lines++; l.format == "json" {
			return l.object(line)
		}
		return l.row(cells(line))
	}
}

func (l *listing) object(line any) (err error) {
	window, isLong := line.(query.Window)
	if !isLong {
		return l.json.Encode(line)
	}
	if l.text, err = window.AppendJSON(l.text[:0]); err == nil {
		l.text = append(l.text, '\n')
		_, err = l.out.Write(l.text)
	}
	return err
}

// addAll adds the lines that a call has returned, unless it has failed.
func addAll[T any](l *listing, lines []T, err error, cells func(T) []cell) error {
	add := adder(l, cells)
	for i := 0; i < len(lines) && err == nil; i++ {
		err = add(lines[i])
	}
	return err
}

func (l *listing) row(cells []cell) error {
	l.rows++
	if l.values = l.values[:0]; l.format == "csv" {
		return l.sheetRow(cells)
	}
	return l.tableRow(cells)
}

func (l *listing) sheetRow(cells []cell) error {
	var heading []any
	for _, c := range cells {
		if c.name == "" {
			continue
		}
		t, isTime := c.value.(time.Time)
		if l.values = append(l.values, sheetValue(c.value)); isTime {
			l.values = append(l.values, offsetHours(t))
		}
		if l.rows == 1 {
			if heading = append(heading, c.name); isTime {
				heading = append(heading, c.name+"_utc_offset_h")
			}
		}
	}
	if l.rows == 1 {
		_ = l.sheet.Row(heading...) // the next row repeats its error
	}
	return l.sheet.Row(l.values...)
}

func (l *listing) tableRow(cells []cell) error {
	if l.rows%tablePageRows == 1 {
		if err := errors.Join(l.table.Flush(), l.tableLine(cells, func(c cell) any { return c.title })); err != nil {
			return err
		}
	}
	return l.tableLine(cells, func(c cell) any { return c.value })
}

func (l *listing) tableLine(cells []cell, show func(cell) any) error {
	l.text = l.text[:0]
	for _, c := range cells {
		if c.title != "" {
			l.text = append(append(l.text, forPeople(show(c))...), '\t')
		}
	}
	l.text[len(l.text)-1] = '\n'
	_, err := l.table.Write(l.text)
	return err
}

// offsetHours tells apart the two hours of a night in which clocks go back.
func offsetHours(t time.Time) float64 {
	if t.IsZero() {
		return math.NaN()
	}
	_, seconds := t.Zone()
	return float64(seconds) / 3600
}

func sheetValue(value any) any {
	switch v := value.(type) {
	case percent:
		return float64(v)
	case hertz:
		return float64(v)
	case query.Number:
		return float64(v)
	}
	return value
}

func forPeople(value any) string {
	text := ""
	switch v := value.(type) {
	case nil:
	case percent:
		switch {
		case v > 0 && v < 0.0005:
			text = "<0.1%"
		case query.Number(v).Known():
			text = fmt.Sprintf("%.1f%%", 100*v)
		}
	case hertz:
		text = units.FormatHz(float64(v))
	case query.Number:
		if v.Known() {
			text = strconv.FormatFloat(float64(v), 'f', -1, 64)
		}
	case time.Time:
		if !v.IsZero() {
			text = strings.Replace(v.Format("2006-01-02 15:04:05 MST"), ":00 ", " ", 1)
		}
	default:
		text = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, fmt.Sprint(v))
	}
	if text == "" {
		return "-"
	}
	return text
}
