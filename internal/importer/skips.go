package importer

import (
	"fmt"
	"strconv"
	"strings"
)

// maxSpans keeps a line of scattered bad rows readable.
const maxSpans = 50

// skips folds bad rows that have one reason into one line, which still names each: no span holds a good row.
type skips struct {
	display Display
	reason  string
	count   int
	// prefix is what the places have before their number, as in "scan.csv, line ". It is empty if they have none.
	prefix string
	spans  []span
	number int64
	// parted says that a good record has come since the last bad one.
	parted bool
}

type span struct{ first, last string }

func (s *skips) add(where, reason string) {
	prefix, place := "", where
	cut := strings.LastIndexByte(where, ' ') + 1
	number, err := strconv.ParseInt(where[cut:], 10, 64)
	if err == nil && cut > 0 {
		prefix, place = where[:cut], where[cut:]
	}
	follows := prefix != "" && number == s.number+1 || prefix == "" && !s.parted
	if reason != s.reason || prefix != s.prefix || !follows && (prefix == "" || len(s.spans) == maxSpans) {
		s.flush()
	}
	if follows && s.count > 0 {
		s.spans[len(s.spans)-1].last = place
	} else {
		s.spans = append(s.spans, span{place, place})
	}
	s.reason, s.prefix, s.number, s.parted = reason, prefix, number, false
	s.count++
}

func (s *skips) flush() {
	if s.count == 0 {
		return
	}
	var places []string
	for _, span := range s.spans {
		if span.last != span.first {
			span.first += " to " + span.last
		}
		places = append(places, span.first)
	}
	times := ""
	if s.count > 1 {
		times = fmt.Sprintf(" (%d times)", s.count)
	}
	s.display.Line(s.prefix + strings.Join(places, ", ") + times + ": " + s.reason)
	s.count, s.spans = 0, s.spans[:0]
}
