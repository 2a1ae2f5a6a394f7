package config

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth bounds the nesting of lists and tables, at several times what any key takes.
const maxDepth = 16

type kind int

const (
	// broken is a value whose mistake has been reported.
	broken kind = iota
	scalar
	boolean
	list
	table
)

// node is a value of the file. A number is kept as typed, since only its key
// knows whether 51010001 is a quantity or a name.
type node struct {
	place
	kind  kind
	key   string
	depth int

	// text is a scalar's value, and typed its source, quotes and all.
	text, typed string
	// items are a list's values, or a table's in the file's order.
	items []*node
	byKey map[string]*node

	// brackets counts those that open a table's header: 1 for [a], 2 for [[a]].
	brackets int
	// repeats are the later tables with the same header.
	repeats []*node
	// damaged marks a table with an unreadable line, which may have held any key.
	damaged bool
	// pushed marks a task that a push has added or changed.
	pushed bool
}

// fold gives the name under which a table keeps a key. Tags are the user's own words.
func (n *node) fold(key string) string {
	if n.key == tagsKey {
		return key
	}
	return strings.ToLower(key)
}

func (n *node) child(key string, kind kind, at place) *node {
	return &node{place: at, kind: kind, key: n.fold(key), depth: n.depth + 1}
}

func (n *node) put(child *node) {
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	n.byKey[child.key] = child
	n.items = append(n.items, child)
}

// builder makes the tree of one file.
type builder struct {
	*report
	file string
	text []byte
	// lineStarts are offsets into text, and base is the offset of the parser's input.
	lineStarts    []int
	base          int
	parser        unstable.Parser
	root, current *node
}

// parseTree returns what is readable of a file, or nil if that is nothing.
func parseTree(file string, saved []byte, report *report) *node {
	top := place{file, 1}
	if len(saved) > MaxFileBytes {
		report.add(top, "the file is over the limit of %d MiB; check that it is the station's configuration", MaxFileBytes>>20)
		return nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		report.add(top, notUTF8)
		return nil
	}
	b := &builder{report: report, file: file, text: text, root: &node{place: top, kind: table}}
	offset := 0
	for line := range bytes.Lines(text) {
		b.lineStarts = append(b.lineStarts, offset)
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			report.add(place{file, len(b.lineStarts)}, notUTF8)
			return nil
		}
		offset += len(line)
	}
	b.current = b.root
	for line := 1; line <= len(b.lineStarts) && !b.full(); {
		line = b.parseFrom(line)
	}
	return b.root
}

const notUTF8 = "the file is not UTF-8 text; save it as UTF-8"

// parseFrom reads from a line to the end or a syntax error, and returns the line to go on from.
func (b *builder) parseFrom(line int) int {
	b.base = b.lineStarts[line-1]
	b.parser.Reset(b.text[b.base:])
	for b.parser.NextExpression() {
		expression := b.parser.Expression()
		keys, at := b.keys(expression)
		switch expression.Kind {
		case unstable.Table:
			b.openTable(keys, 1, at)
		case unstable.ArrayTable:
			b.openTable(keys, 2, at)
		default:
			b.assign(b.current, expression)
			at = b.at(int(expression.Raw.Offset + expression.Raw.Length - 1))
		}
		line = at.line + 1
	}
	var syntax *unstable.ParserError
	if !errors.As(b.parser.Error(), &syntax) {
		return len(b.lineStarts) + 1
	}
	return b.skipMistake(line, syntax)
}

// at is the place of an offset into the parser's input.
func (b *builder) at(offset int) place {
	line, _ := slices.BinarySearch(b.lineStarts, b.base+offset+1)
	return place{b.file, line}
}

func (b *builder) keys(expression *unstable.Node) (keys []string, at place) {
	for parts := expression.Key(); parts.Next(); {
		keys, at = append(keys, string(parts.Node().Data)), b.at(int(parts.Node().Raw.Offset))
	}
	return keys, at
}

// descend returns the table that the last of some dotted keys belongs in. After
// a mistake, that is one outside the tree.
func (b *builder) descend(n *node, keys []string, at place) *node {
	if n.depth+len(keys) > maxDepth {
		b.add(at, tooDeep)
		return &node{}
	}
	for _, key := range keys[:len(keys)-1] {
		next := n.byKey[n.fold(key)]
		switch {
		case next == nil:
			next = n.child(key, table, at)
			n.put(next)
		case next.kind != table:
			b.setTwice(next, at)
			return &node{}
		case len(next.repeats) > 0:
			next = next.repeats[len(next.repeats)-1]
		}
		n = next
	}
	return n
}

const tooDeep = "lists or tables are nested too deeply; remove the extra brackets or dots"

func (b *builder) setTwice(first *node, at place) {
	remedy := "remove one"
	if first.key == "name" && first.depth > 1 {
		remedy += ", or begin another [[receiver]] or [[task]] above this line"
	}
	b.add(at, "%s is already set on line %d; %s", quote(first.key), first.line, remedy)
}

func (b *builder) openTable(keys []string, brackets int, at place) {
	parent := b.descend(b.root, keys, at)
	b.current = parent.child(keys[len(keys)-1], table, at)
	b.current.brackets = brackets
	switch first := parent.byKey[b.current.key]; {
	case first == nil:
		parent.put(b.current)
	case first.kind == table:
		first.repeats = append(first.repeats, b.current)
	default:
		b.setTwice(first, at)
	}
}

func (b *builder) assign(parent *node, expression *unstable.Node) {
	keys, at := b.keys(expression)
	parent = b.descend(parent, keys, at)
	n := parent.child(keys[len(keys)-1], broken, at)
	if first := parent.byKey[n.key]; first != nil {
		b.setTwice(first, at)
		return
	}
	parent.put(n)
	b.fill(n, expression.Value())
}

func (b *builder) fill(n *node, value *unstable.Node) {
	if n.depth > maxDepth {
		b.add(n.place, tooDeep)
		return
	}
	switch value.Kind {
	case unstable.Array:
		n.kind = list
		for values := value.Children(); values.Next(); {
			item := n.child(n.key, broken, n.place)
			if raw := values.Node().Raw; raw.Length > 0 {
				item.place = b.at(int(raw.Offset))
			}
			b.fill(item, values.Node())
			n.items = append(n.items, item)
		}
	case unstable.InlineTable:
		n.kind = table
		for pairs := value.Children(); pairs.Next(); {
			b.assign(n, pairs.Node())
		}
	case unstable.Bool:
		n.kind, n.text = boolean, string(value.Data)
	default:
		n.kind, n.text, n.typed = scalar, string(value.Data), string(b.parser.Raw(value.Raw))
	}
}
