// Package power reads the CSV of rtl_power, hackrf_sweep and soapy_power, in
// which a line is one hop of a sweep. docs/recordings.md has the rules.
package power

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"rfgate/drivers/source"
	"rfgate/drivers/source/text"
)

// Format reads the files of all three programs.
var Format = source.Format{Name: "rtl_power CSV", Recognises: recognises, Read: read}

var (
	// The shapes are loose, so that a spelling that cannot be read gets its own message.
	dateShape = regexp.MustCompile(`^(\d{5,8}|\w+[-/. 年]+\w+[-/., 月]+\d+[.日]?([ T][0:]+)?)$`)
	timeShape = regexp.MustCompile(`^\d+:\d+|^0[.,]\d+$`)
	// edgeShape has four digits or an exponent, which sets it apart from a level or a latitude.
	edgeShape = regexp.MustCompile(`^-?(\d{4}|\d{1,3}([., ']\d{3}){2}|[\d.,]+[eE]\+?\d|0$)`)
	// numbersOnly above the data are the end of a line whose start was cut off, and no title.
	numbersOnly = regexp.MustCompile(`^[-\d.:,; ]*-\d+\.\d+$`)
)

func recognises(head []byte) bool {
	for lines := text.NewLines(bytes.NewReader(head)); lines.Next(); {
		if looksLikeHop(lines.Text) {
			return true
		}
	}
	return false
}

func looksLikeHop(line []byte) bool {
	f := text.Split(line)
	return dateShape.Match(f.Next()) && timeShape.Match(f.Next()) && edgeShape.Match(f.Next()) && edgeShape.Match(f.Next()) && f.Count() > 2
}

func isTitle(line []byte) bool {
	f := text.Split(line)
	return (!dateShape.Match(f.Next()) || !timeShape.Match(f.Next()) || !f.More()) && !numbersOnly.Match(line)
}

func read(in io.Reader, file source.File, sink source.Sink) error {
	lines := text.NewLines(in)
	learner := learner{sweeps: sweeps{sink: sink, zone: file.Zone}}
	var parser parser
	for begun := false; lines.Next(); {
		if !begun && isTitle(lines.Text) {
			continue
		}
		h, err := parser.parse(lines)
		_, unclear := errors.AsType[text.Unclear](err)
		switch {
		case unclear && !begun:
			return fmt.Errorf("%s: %w", lines.Where(), err)
		case err != nil:
			learner.garbled()
			err = sink.Skip(lines.Where(), err)
		case file.Zone == nil && !h.utc:
			return fmt.Errorf("%s: %w", lines.Where(), source.ErrNoZone)
		default:
			begun, err = true, learner.add(h)
		}
		if err != nil {
			return err
		}
	}
	// An archive that was cut short still gives what it holds. After any other error the file has not ended.
	if err := lines.Err(); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
		if err := learner.end(); err != nil {
			return err
		}
	}
	return lines.Err()
}
