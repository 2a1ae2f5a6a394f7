// Package cef reads the Common Exchange Format, after ITU-R SM.1809: a header,
// then a line for each sweep. docs/recordings.md has the rules.
package cef

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"rfgate/drivers/source"
	"rfgate/drivers/source/text"
)

// Format reads CEF files, also several that were joined.
var Format = source.Format{Name: "CEF", Recognises: recognises, Read: read}

// sweepShape is a time, perhaps after a date, and then more fields.
var sweepShape = regexp.MustCompile(`^"?([\d./-]+["T ,;\t]+)?\d+:\d+[\d:.]*( ?[AP]M)?"? *[,;\t]`)

var numberFirst = regexp.MustCompile(`^"?-?\d`)

// tellingFields of a header set it apart from other text, even if some are missing.
const tellingFields = 3

func recognises(head []byte) bool {
	h := header{}
	for lines := text.NewLines(bytes.NewReader(head)); lines.Next(); {
		if match := headerLine.FindSubmatch(lines.Text); match != nil {
			_ = h.take(match, lines.Number) // Read says what is wrong
		}
	}
	return len(h) >= tellingFields && (h.get("FreqStart") != "" || h.get("DataPoints") != "")
}

func read(in io.Reader, file source.File, sink source.Sink) error {
	r := reader{lines: text.NewLines(in), sink: sink, zone: file.Zone, header: header{}}
	for r.lines.Next() {
		if err := r.take(r.lines.Text); err != nil {
			return err
		}
	}
	return r.lines.Err()
}

func (r *reader) take(line []byte) error {
	var match [][]byte
	if line[0] > '9' || line[0] == '"' && len(line) > 1 && line[1] > '9' {
		match = headerLine.FindSubmatch(line)
	}
	switch {
	case match != nil:
		if r.section != nil {
			if bytes.EqualFold(match[1], []byte("Note")) {
				return nil
			}
			r.section, r.header = nil, header{}
		}
		if err := r.header.take(match, r.lines.Number); err != nil {
			return fmt.Errorf("%s: %w", r.lines.Where(), err)
		}
		return nil
	case r.section == nil:
		if len(r.header) == 0 || !sweepShape.Match(line) {
			return r.passOver(line)
		} else if err := r.begin(); err != nil {
			return err
		}
	}
	at, err := r.parse(line)
	if _, unclear := errors.AsType[text.Unclear](err); unclear && r.previous.IsZero() && !r.lines.Open {
		return fmt.Errorf("%s: %w", r.lines.Where(), err)
	} else if err != nil {
		return r.sink.Skip(r.lines.Where(), err)
	}
	return r.deliver(at)
}

// passOver is silent about a title or an unknown field, but not about a damaged first sweep.
func (r *reader) passOver(line []byte) error {
	if r.header.get("DataPoints") == "" || !numberFirst.Match(line) {
		return nil
	}
	return r.sink.Skip(r.lines.Where(), fmt.Errorf("%.40q is not a time and levels, such as 23:59:59,12.5,13", line))
}
