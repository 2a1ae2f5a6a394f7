package text

import "bytes"

// Fields walks along a line. A copy keeps its place.
type Fields struct {
	rest      []byte
	separator byte
	done      bool
}

// Split takes the line's first comma, semicolon or tab for its separator.
func Split(line []byte) Fields {
	for _, c := range line {
		if isSeparator(c) {
			return Fields{rest: line, separator: c}
		}
	}
	return Fields{rest: line, separator: ','}
}

// More says whether a field is left.
func (f *Fields) More() bool { return !f.done }

// Next returns a field without its spaces and quotes. Past the last, it is empty.
func (f *Fields) Next() []byte {
	rest, quoted := f.rest, false
	end := 0
	for ; end < len(rest) && (rest[end] != f.separator || quoted); end++ {
		if rest[end] == '"' {
			quoted = !quoted
		}
	}
	f.rest, f.done = rest[min(end+1, len(rest)):], end == len(rest)
	field := trimSpace(rest[:end])
	if n := len(field); n >= 2 && field[0] == '"' && field[n-1] == '"' {
		return trimSpace(field[1 : n-1])
	}
	return field
}

// Count is the number of fields left.
func (f Fields) Count() (n int) {
	for ; f.More(); n++ {
		f.Next()
	}
	return n
}

// EndsWhole says whether more digits could not change the last of the levels left, to 0.01 dB.
func (f Fields) EndsWhole() bool {
	var last []byte
	most := 0
	for f.More() {
		last = f.Next()
		most = max(most, Decimals(last))
	}
	if most <= 2 {
		return Decimals(last) == 2
	}
	// A long number with one digit before its point may have lost an exponent.
	return Decimals(last) > 2 && bytes.IndexAny(bytes.TrimPrefix(last, []byte("-")), ".,") > 1
}

func isSeparator(c byte) bool { return c == ',' || c == ';' || c == '\t' }

func isDigit(c byte) bool { return c-'0' <= 9 }

func trimSpace(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	for len(b) > 0 && b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	return b
}
