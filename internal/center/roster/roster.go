// Package roster reads a CSV of station ids and labels.
package roster

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rfgate/internal/frame"
)

// MaxBytes has room for tens of thousands of stations.
const MaxBytes = 4 << 20

// Entry is one station.
type Entry struct {
	ID     string
	Labels []string
}

var (
	idHeading    = regexp.MustCompile(`(?i)^(ids?|stations?([ _-]?ids?)?|(站点|监测站|台站)?编号|站号)$`)
	labelHeading = regexp.MustCompile(`(?i)^((label|group|tag)s?|标签|分组)[ _-]?\d*$`)
	// spreadsheetNumber is what a spreadsheet makes of a long id.
	spreadsheetNumber = regexp.MustCompile(`(?i)^(\d[.,]\d+e\+?\d+|\d{1,3}([.,' \x{a0}\x{202f}]\d{3}){2,}|\d+[.,]0+)$`)
)

type row struct {
	line  int
	cells []string
}

// Parse reads a file whose header names the columns id and labels. With no header,
// the first column is the id and the others are labels.
func Parse(saved []byte) ([]Entry, error) {
	rows, err := rowsOf(saved)
	if err != nil {
		return nil, err
	}
	id, isLabel := 0, func(column int) bool { return column > 0 }
	header := headerOf(rows)
	if header >= 0 {
		headings := rows[header].cells
		id, rows = slices.IndexFunc(headings, idHeading.MatchString), rows[header+1:]
		// Labels with the file's own separator between them spill over the last column.
		isLabel = func(column int) bool { return labelHeading.MatchString(headings[min(column, len(headings)-1)]) }
		if len(headings) > 1 && !slices.ContainsFunc(headings, labelHeading.MatchString) {
			return nil, fmt.Errorf("none of the columns %q is named labels; name one so, or keep only the ids", headings)
		}
	}
	var entries []Entry
	lines := map[string]int{}
	for _, r := range rows {
		var e Entry
		for column, cell := range r.cells {
			if column == id {
				e.ID = cell
			} else if isLabel(column) {
				e.Labels = append(e.Labels, labelsOf(cell)...)
			}
		}
		if err := e.check(header >= 0); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		} else if first, again := lines[e.ID]; again {
			return nil, fmt.Errorf("line %d: station %q is on line %d too; keep one", r.line, e.ID, first)
		}
		lines[e.ID], entries = r.line, append(entries, e)
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no station")
	}
	return entries, nil
}

// headerOf takes the last of the rows that look like one, since a title may say just "Stations".
func headerOf(rows []row) int {
	const mostTitleRows = 20
	header := -1
	for i, r := range rows[:min(len(rows), mostTitleRows)] {
		at := slices.IndexFunc(r.cells, idHeading.MatchString)
		if at == 0 || at > 0 && slices.ContainsFunc(r.cells, labelHeading.MatchString) {
			header = i
		}
	}
	return header
}

func labelsOf(cell string) (labels []string) {
	for label := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|，；、\n", r) }) {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

func (e Entry) check(hasHeader bool) error {
	if err := frame.CheckName(e.ID); err != nil {
		return fmt.Errorf("the station id: %w", err)
	} else if spreadsheetNumber.MatchString(e.ID) {
		return fmt.Errorf("a spreadsheet has turned the id into the number %s; format that column as text, and type it again", e.ID)
	} else if !hasHeader && strings.ContainsAny(e.ID, " :#") {
		return fmt.Errorf("%q may be a title or an id; put the header id,labels above the stations", e.ID)
	}
	for _, label := range e.Labels {
		if err := frame.CheckName(label); err != nil {
			return fmt.Errorf("a label: %w", err)
		}
	}
	return nil
}

// rowsOf returns the rows that are not empty.
func rowsOf(saved []byte) (rows []row, _ error) {
	if len(saved) > MaxBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB; split it", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as \"CSV UTF-8\"")
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	reader := csv.NewReader(strings.NewReader(plain))
	reader.Comma, reader.FieldsPerRecord = separatorOf(plain), -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w; mend the quotes there", err)
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := reader.FieldPos(0); len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
}

// separatorOf is the one that comes first in most lines. Later ones may part labels.
func separatorOf(text string) rune {
	votes, best := map[rune]int{}, ','
	for line := range strings.Lines(text) {
		if at := strings.IndexAny(line, ",;\t|"); at >= 0 {
			separator := rune(line[at])
			if votes[separator]++; votes[separator] >= votes[best] {
				best = separator
			}
		}
	}
	return best
}
