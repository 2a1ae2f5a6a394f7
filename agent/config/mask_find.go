package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

const passwordWords = `passw(?:or)?d|passphrase|pwd|密码|口令`

var (
	passwordKey = regexp.MustCompile(`(?i)^pass$|` + passwordWords)
	// passwordRemark matches what leads up to a password in a comment: a word for one, or a login's first half.
	passwordRemark = regexp.MustCompile(`(?i)(?:` + passwordWords + `)\w*(?:["']\s*=)?[\s=:＝：]*|\bpass["']?\s*[=:＝：]\s*|(://[^/\s:]*:).*@|("<hidden[^>]*>")`)
)

// secretSpan is a password's place in a text, with its quotes.
type secretSpan struct {
	from, to   int
	key, value string
	table      *secretTable
	inComment  bool
}

// owner tells one password of a file from the others, wherever in the file it stands.
func (s secretSpan) owner() string {
	owner := s.key
	for t := s.table; t != nil; t = t.parent {
		owner += "\x00" + t.key + "\x00" + t.name
	}
	return owner
}

// secretTable is as much of a table as says whose its password is.
type secretTable struct {
	key, name, address string
	parent             *secretTable
	children           map[string]*secretTable
}

func (t *secretTable) child(key string, fresh bool) *secretTable {
	if t.children == nil {
		t.children = map[string]*secretTable{}
	}
	if fresh || t.children[key] == nil {
		t.children[key] = &secretTable{key: key, parent: t}
	}
	return t.children[key]
}

type secretFinder struct {
	spans []secretSpan
	// words are the keys and values, in order. A # anywhere else begins a comment.
	words []unstable.Range
}

// findSecrets returns the passwords of a text, those in comments too, in order.
func findSecrets(text string) (_ []secretSpan, readable bool) {
	var f secretFinder
	var parser unstable.Parser
	root := &secretTable{}
	current := root
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			f.pair(current, expression)
		} else {
			parent, key := f.descend(root, expression)
			current = parent.child(key, expression.Kind == unstable.ArrayTable)
		}
	}
	if parser.Error() != nil {
		return nil, false
	}
	f.comments(text)
	slices.SortFunc(f.spans, func(a, b secretSpan) int { return a.from - b.from })
	return f.spans, true
}

func (f *secretFinder) descend(t *secretTable, expression *unstable.Node) (parent *secretTable, key string) {
	for parts := expression.Key(); parts.Next(); {
		f.words, key = append(f.words, parts.Node().Raw), strings.ToLower(string(parts.Node().Data))
		if !parts.IsLast() {
			t = t.child(key, false)
		}
	}
	return t, key
}

func (f *secretFinder) pair(t *secretTable, expression *unstable.Node) {
	t, key := f.descend(t, expression)
	f.value(t, key, expression.Value())
}

func (f *secretFinder) value(t *secretTable, key string, value *unstable.Node) {
	switch value.Kind {
	case unstable.Array:
		for items := value.Children(); items.Next(); {
			f.value(t, key, items.Node())
		}
	case unstable.InlineTable:
		inner := t.child(key, true)
		for pairs := value.Children(); pairs.Next(); {
			f.pair(inner, pairs.Node())
		}
	default:
		f.words = append(f.words, value.Raw)
		switch text, from := string(value.Data), int(value.Raw.Offset); {
		case key == "name":
			t.name = strings.TrimSpace(text)
		case key == "address":
			t.address = strings.TrimSpace(text)
		case passwordKey.MatchString(key) && value.Raw.Length > 0:
			f.spans = append(f.spans, secretSpan{from: from, to: from + int(value.Raw.Length), key: key, value: text, table: t})
		}
	}
}

// comments adds what may be a password in a comment: all that follows a word for one, all of a
// comment beside one, and the further lines of one in triple quotes.
func (f *secretFinder) comments(text string) {
	values, nowhere := f.spans, &secretTable{}
	at, closing := 0, ""
	for _, word := range append(f.words, unstable.Range{Offset: uint32(len(text))}) {
		for at < int(word.Offset) {
			skip := strings.IndexByte(text[at:word.Offset], '#')
			if skip < 0 {
				break
			}
			start := at + skip + 1
			remark, _, _ := strings.Cut(text[start:], "\n")
			at = start + len(remark)
			beside := false
			for ; len(values) > 0 && values[0].to < start; values = values[1:] {
				beside = !strings.Contains(text[values[0].to:start], "\n")
			}
			lead := len(remark) - len(strings.TrimLeft(remark, " \t"))
			if !beside && closing == "" {
				lead = passwordIn(remark)
			}
			if secret := strings.TrimSpace(remark[lead:]); secret != "" {
				f.spans = append(f.spans, secretSpan{start + lead, at, remark[:lead], secret, nowhere, true})
				closing = stillOpen(secret, closing)
			}
		}
		at, closing = max(at, int(word.Offset+word.Length)), ""
	}
}

// passwordIn returns where a password may begin in a comment, or else its length.
func passwordIn(remark string) int {
	switch match := passwordRemark.FindStringSubmatchIndex(remark); {
	case match == nil:
		return len(remark)
	case match[3] >= 0:
		return match[3]
	case match[4] >= 0:
		return match[4]
	default:
		return match[1]
	}
}

// stillOpen returns the triple quotes that are open after a line, given those that were before it.
func stillOpen(line, open string) string {
	for _, quotes := range []string{`"""`, `'''`} {
		if odd := strings.Count(line, quotes)%2 == 1; odd && open == "" {
			return quotes
		} else if odd && open == quotes {
			return ""
		}
	}
	return open
}
