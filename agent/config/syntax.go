package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"
)

// wordQuotes are what word processors and Chinese input methods make of quotes.
const wordQuotes = "“”‘’„‚＂＇「」«»"

var (
	// assignment also matches the signs that people type in place of =.
	assignment = regexp.MustCompile(`^([\w-]+)[\s\p{Zs}]*([=:＝：])[\s\p{Zs}]*(.*)`)
	statement  = regexp.MustCompile(`^([\w.-]+\s*=|\[+\s*[A-Za-z][\w. ]*\]+\s*(#.*)?$)`)
	// innerKey finds the key that an error inside { } follows.
	innerKey  = regexp.MustCompile(`[{,]\s*([\w-]+)\s*=\s*[^={]*$`)
	innerEnd  = regexp.MustCompile(`\s*(,\s*[\w-]+\s*=|,?\s*}).*`)
	comment   = regexp.MustCompile(`\s+#.*`)
	wideSigns = regexp.MustCompile(`[\x{A0}\x{200B}\x{3000}\x{FEFF}＝，：【】［］｛｝＃]`)
)

// line returns a line without the space around it.
func (b *builder) line(number int) string {
	end := len(b.text)
	if number < len(b.lineStarts) {
		end = b.lineStarts[number]
	}
	return strings.TrimSpace(string(b.text[b.lineStarts[number-1]:end]))
}

// skipMistake reports a syntax error in the first statement at or after a line,
// notes what the statement might have set, and returns the line of the next one.
// The parser's own words are never passed on: they quote the text, password or not.
func (b *builder) skipMistake(first int, syntax *unstable.ParserError) int {
	offset := int(b.parser.Range(syntax.Highlight).Offset)
	at := b.at(offset)
	for first < at.line && (b.line(first) == "" || b.line(first)[0] == '#') {
		first++
	}
	opening, next := b.line(first), at.line+1
	match := assignment.FindStringSubmatch(opening)
	compound := match != nil && strings.IndexAny(match[3], "[{") == 0

	switch {
	case strings.HasPrefix(opening, "#") && !strings.Contains(opening, "\r"):
		b.add(at, "the line has an invisible character; retype it")
		return next
	case strings.Contains(opening, "\r"):
		b.add(at, "a line ends with CR alone; save the file with Windows (CRLF) or Unix (LF) line ends")
	case strings.Contains(syntax.Message, "nested"):
		b.add(at, tooDeep)
	case strings.Contains(syntax.Message, "not terminated by"):
		b.add(place{b.file, first}, "the text in triple quotes never ends; close it, or use one quote at each end")
		b.root.damaged, b.current.damaged = true, true
	case compound && (strings.HasSuffix(syntax.Message, "incomplete") || at.line > first && b.opensStatement(at.line)):
		b.add(place{b.file, first}, "a bracket is never closed; end each list with ] and each table with }")
		next = max(at.line, first+1)
	case strings.IndexAny(opening, "[【［") == 0:
		b.add(at, "the table's header is malformed; write it alone on its line, with plain brackets, as [clock] or [[task]]")
	default:
		before := string(b.text[b.lineStarts[at.line-1] : b.base+offset])
		b.add(at, "%s", explain(match, compound, b.line(at.line), before))
	}

	switch {
	case strings.IndexAny(opening, "[【［") == 0:
		b.root.damaged, b.current.damaged = true, true
		b.current = &node{}
	case match == nil || strings.Contains(opening, "\r"):
		b.current.damaged = true
	case b.current.byKey[b.current.fold(match[1])] == nil:
		b.current.put(b.current.child(match[1], broken, place{b.file, first}))
	}
	for compound && next <= len(b.lineStarts) && !b.opensStatement(next) {
		next++
	}
	return next
}

// opensStatement tells a new key or header from a further line of a list.
func (b *builder) opensStatement(number int) bool {
	line := b.line(number)
	return statement.MatchString(line) && !strings.HasSuffix(line, ",")
}

// explain words a syntax error on a line, after the text before. Match is the
// assignment that began the statement, if one did.
func explain(match []string, compound bool, line, before string) string {
	if match == nil {
		if strings.ContainsAny(line, wordQuotes) || wideSigns.MatchString(line) {
			return `the line has a full-width, curly or invisible character; retype it as key = "value" with an English keyboard`
		}
		return `the line is not a setting; write key = "value", with a key that is not plain English letters in quotes, or begin a comment with #`
	}
	key, sign, value := strings.ToLower(match[1]), match[2], match[3]
	if inner := innerKey.FindStringSubmatchIndex(before); compound && inner != nil {
		rest := line[min(len(line), len(strings.TrimSpace(before[:inner[3]]))):]
		_, rest, _ = strings.Cut(rest, "=")
		key, value = before[inner[2]:inner[3]], innerEnd.ReplaceAllString(rest, "")
		compound = !showable(key)
	}
	value = strings.TrimSpace(comment.ReplaceAllString(value, ""))
	bare := strings.Trim(value, `"',;`+wordQuotes)
	form := rightForm(key, bare, line)
	if compound || isCompoundKey(key) {
		form = cmp.Or(exampleOf(strings.ToLower(match[1])), `key = ["one", "two"]`)
	}

	switch {
	case strings.IndexAny(value, wordQuotes) == 0 || strings.ContainsAny(line, wordQuotes) && (compound || strings.Count(value, `"`) == 1):
		return "the quotes are curly or full-width; use straight ones: " + form
	case sign != "=":
		return "a plain = must follow the key; write " + form
	case value == "":
		return "the value is missing; remove the line, or write " + cmp.Or(exampleOf(key), form)
	case strings.HasPrefix(value, `"`) && strings.Contains(value, `\`):
		return backslashes + form
	case wideSigns.MatchString(line):
		return "the line has a full-width sign or a special space; retype it with an English keyboard: " + form
	case compound || isCompoundKey(key):
		return "the list or table is malformed; put text in quotes and commas between items, as in " + form
	case strings.IndexAny(value, `"'`) != 0:
		return "the value needs quotes; write " + form
	}
	return "the quotes do not pair up, or something follows them; write " + form + " alone on its line"
}

const backslashes = "a backslash in double quotes is an escape; use single quotes: "

// rightForm shows how to write a value, and leaves the value out if it might be a secret.
func rightForm(key, value, line string) string {
	mark := `"`
	if strings.Contains(value, `\`) {
		mark = `'`
	}
	if !showable(key) || mayHoldPassword.MatchString(line) || len(value) > 2*maxShownRunes ||
		strings.ContainsAny(value, `"'`+wordQuotes) || strings.ContainsFunc(value, unicode.IsControl) {
		value = "..."
	}
	if exampleOf(key) == "" {
		key = "key"
	}
	return fmt.Sprintf("%s = %s%s%s", key, mark, value, mark)
}
