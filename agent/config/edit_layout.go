package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// span is a range of a text's bytes.
type span struct{ from, to int }

func spanOf(raw unstable.Range) span { return span{int(raw.Offset), int(raw.Offset + raw.Length)} }

// pairLayout is where a key and its value are.
type pairLayout struct {
	span
	key       string
	valueFrom int
	// texts are its value, or those of its list. There are none for a table.
	texts []string
}

// entryLayout is where one receiver or task is.
type entryLayout struct {
	// span is its header, or all of an inline table.
	span
	pairs []pairLayout
	// below are the headers and pairs of its own tables, such as [task.tags].
	below []span
}

func (e *entryLayout) pair(key string) (int, *pairLayout) {
	for i := range e.pairs {
		if e.pairs[i].key == key {
			return i, &e.pairs[i]
		}
	}
	return -1, nil
}

func (e *entryLayout) textOf(key string) string {
	if _, p := e.pair(key); p != nil {
		return strings.Join(p.texts, "\n")
	}
	return ""
}

// layout is where a text has its receivers, or its tasks.
type layout struct {
	text    string
	entries []*entryLayout
	// inline is the value that holds them all, unless each has a header.
	inline *span
	// words are the keys and values, in order. A # anywhere else begins a comment.
	words []span
}

func layOut(text, table string) (*layout, error) {
	l := &layout{text: text}
	unusual := fmt.Errorf("station.toml has a %s in a form that only an editor can change; begin each with [[%[1]s]]", table)
	var parser unstable.Parser
	var section []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind != unstable.KeyValue {
			var header span
			section, header = l.keys(expression)
			header = span{len(strings.TrimRight(text[:header.from], "[ \t")), l.skip(header.to, "] \t")}
			switch {
			case section[0] != table:
			case l.inline != nil || len(section) > 1 && len(l.entries) == 0:
				return nil, unusual
			case len(section) == 1:
				l.entries = append(l.entries, &entryLayout{span: header})
			default:
				l.last().below = append(l.last().below, header)
			}
			continue
		}
		p, tables, dotted := l.pair(expression)
		switch {
		case section == nil && p.key == table && dotted:
			return nil, unusual
		case section == nil && p.key == table:
			l.inline, l.entries = &span{p.valueFrom, p.to}, tables
		case section == nil || section[0] != table:
		case len(section) == 1:
			l.last().pairs = append(l.last().pairs, p)
		default:
			l.last().below = append(l.last().below, p.span)
		}
	}
	if parser.Error() != nil { // whose words may quote a password
		return nil, errors.New("station.toml has a mistake; run rfgate check, and mend it in an editor")
	}
	return l, nil
}

func (l *layout) last() *entryLayout { return l.entries[len(l.entries)-1] }

func (l *layout) keys(expression *unstable.Node) (keys []string, all span) {
	for parts := expression.Key(); parts.Next(); {
		word := spanOf(parts.Node().Raw)
		if all.to = word.to; keys == nil {
			all.from = word.from
		}
		keys, l.words = append(keys, strings.ToLower(string(parts.Node().Data))), append(l.words, word)
	}
	return keys, all
}

func (l *layout) pair(expression *unstable.Node) (p pairLayout, tables []*entryLayout, dotted bool) {
	keys, at := l.keys(expression)
	p = pairLayout{span: spanOf(expression.Raw), key: keys[0], valueFrom: l.skip(at.to, " \t=")}
	if l.value(expression.Value(), &p, &tables); len(keys) > 1 {
		p.texts = nil
	}
	return p, tables, len(keys) > 1
}

func (l *layout) value(value *unstable.Node, into *pairLayout, tables *[]*entryLayout) {
	switch value.Kind {
	case unstable.Array:
		for items := value.Children(); items.Next(); {
			l.value(items.Node(), into, tables)
		}
	case unstable.InlineTable:
		e := &entryLayout{span: spanOf(value.Raw)}
		for pairs := value.Children(); pairs.Next(); {
			p, _, _ := l.pair(pairs.Node())
			e.pairs, e.to = append(e.pairs, p), p.to
		}
		e.to = l.nextSign(e.to, ",") + len("}")
		*tables = append(*tables, e)
	default:
		l.words, into.texts = append(l.words, spanOf(value.Raw)), append(into.texts, strings.TrimSpace(string(value.Data)))
	}
}

func (l *layout) skip(at int, signs string) int {
	return len(l.text) - len(strings.TrimLeft(l.text[at:], signs))
}

// lineEnd is before the CR or LF.
func (l *layout) lineEnd(at int) int {
	if length := strings.IndexAny(l.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(l.text)
}

// nextSign skips space, comments and some other signs.
func (l *layout) nextSign(at int, others string) int {
	for {
		if at = l.skip(at, " \t\r\n"+others); !strings.HasPrefix(l.text[at:], "#") {
			return at
		}
		at = l.lineEnd(at)
	}
}

// newline is the kind that ends the first line.
func (l *layout) newline() string {
	if strings.HasPrefix(l.text[l.lineEnd(0):], "\r") {
		return "\r\n"
	}
	return "\n"
}

// commentsIn returns the comments within a span, each with a line end.
func (l *layout) commentsIn(s span) string {
	var comments strings.Builder
	words := l.words
	for at := s.from; at < s.to; at++ {
		for len(words) > 0 && words[0].to <= at {
			words = words[1:]
		}
		if l.text[at] == '#' && (len(words) == 0 || at < words[0].from) {
			comments.WriteString(l.text[at:l.lineEnd(at)] + l.newline())
			at = l.lineEnd(at)
		}
	}
	return comments.String()
}

func (l *layout) named(name string) (int, *entryLayout) {
	for i, e := range l.entries {
		if e.textOf("name") == name {
			return i, e
		}
	}
	return -1, nil
}
