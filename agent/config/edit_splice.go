package config

import (
	"fmt"
	"slices"
	"strings"
)

// Each change to a layout returns the new text, and spends the layout.

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// literal is the value as TOML. It has no control characters, but for the line ends between a list's items.
func (s KeyValue) literal() string {
	if example := knownKeys[s.Key].example; (example == "true" || example == "false") && (s.Value == "true" || s.Value == "false") {
		return s.Value
	}
	quoted := `"` + escapes.Replace(s.Value) + `"`
	if s.Key == "frequencies" || strings.Contains(s.Value, "\n") {
		return "[" + strings.ReplaceAll(quoted, "\n", `", "`) + "]"
	}
	return quoted
}

func (l *layout) splice(s span, with string) string {
	l.text = l.text[:s.from] + with + l.text[s.to:]
	return l.text
}

func (l *layout) insert(at int, text string) string { return l.splice(span{at, at}, text) }

// cut removes all but the comments of a span, and its line if that is left blank. What precedes the line stays in place.
func (l *layout) cut(s span) string {
	comments, before := l.commentsIn(s), strings.TrimRight(l.text[:s.from], " \t")
	if after := l.skip(s.to, " \t"); before == "" || strings.HasSuffix(before, "\n") {
		if s.to = after; after == l.lineEnd(after) {
			rest := strings.TrimPrefix(strings.TrimPrefix(l.text[after:], "\r"), "\n")
			s = span{len(before), len(l.text) - len(rest)}
		}
	}
	return l.splice(s, comments)
}

// cutItem removes an item of an inline table or list, and a comma. The item before it ends at previous, if there is one.
func (l *layout) cutItem(s span, previous int) string {
	if next := l.nextSign(s.to, ""); l.text[next] == ',' {
		l.splice(span{next, next + 1}, "")
		return l.cut(s)
	}
	if l.cut(s); previous > 0 {
		comma := l.nextSign(previous, "")
		l.splice(span{comma, l.skip(comma+1, " ")}, "")
	}
	return l.text
}

func (l *layout) set(e *entryLayout, s KeyValue) string {
	i, p := e.pair(s.Key)
	switch last := e.pairs[len(e.pairs)-1]; {
	case p == nil && s.Value == "":
		return l.text
	case p == nil && l.inline != nil:
		return l.insert(last.to, ", "+s.Key+" = "+s.literal())
	case p == nil:
		indent := l.text[len(strings.TrimRight(l.text[:last.from], " \t")):last.from]
		width := strings.IndexByte(l.text[last.from:], '=') - 1
		if l.text[last.from+max(width-1, 0)] != ' ' { // the signs are not lined up
			width = 0
		}
		return l.insert(l.lineEnd(last.to), fmt.Sprintf("%s%s%-*s = %s", l.newline(), indent, width, s.Key, s.literal()))
	case s.Value != "":
		value, literal := span{p.valueFrom, p.to}, s.literal()
		if comments := l.commentsIn(value); comments != "" && literal[0] == '[' {
			literal = "[ " + comments + literal[1:]
		} else if comments != "" {
			literal += " " + comments
		}
		return l.splice(value, literal)
	case l.inline == nil:
		return l.cut(p.span)
	case i == 0:
		return l.cutItem(p.span, 0)
	}
	return l.cutItem(p.span, e.pairs[i-1].to)
}

func (l *layout) add(table string, settings []KeyValue) string {
	settings = slices.DeleteFunc(slices.Clone(settings), func(s KeyValue) bool { return s.Value == "" })
	width, pairs := 0, []string{}
	for _, s := range settings {
		if l.inline == nil {
			width = max(width, len(s.Key))
		}
	}
	for _, s := range settings {
		pairs = append(pairs, fmt.Sprintf("%-*s = %s", width, s.Key, s.literal()))
	}
	inline, newline := "{"+strings.Join(pairs, ", ")+"}", l.newline()
	switch {
	case l.inline == nil:
		if !strings.HasSuffix(l.text, "\n") {
			l.text += newline
		}
		return l.text + newline + "[[" + table + "]]" + newline + strings.Join(pairs, newline) + newline
	case l.text[l.inline.from] == '{':
		l.insert(l.inline.to, ", "+inline+"]")
		return l.insert(l.inline.from, "[")
	case len(l.entries) == 0:
		return l.insert(l.inline.from+1, inline)
	}
	return l.insert(l.last().to, ", "+inline)
}

func (l *layout) remove(i int) string {
	e := l.entries[i]
	switch {
	case l.inline == nil:
	case l.text[l.inline.from] == '{':
		return l.splice(e.span, "["+l.commentsIn(e.span)+"]")
	case i == 0:
		return l.cutItem(e.span, 0)
	default:
		return l.cutItem(e.span, l.entries[i-1].to)
	}
	for _, s := range slices.Backward(e.below) {
		l.cut(s)
	}
	for _, p := range slices.Backward(e.pairs) {
		l.cut(p.span)
	}
	l.cut(e.span)
	// The blank line above it goes too, unless it parts what is left.
	if newline := l.newline(); l.lineEnd(e.from) == e.from && strings.HasSuffix(l.text[:e.from], "\n"+newline) {
		l.splice(span{e.from - len(newline), e.from}, "")
	}
	return l.text
}
