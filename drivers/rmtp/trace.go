package rmtp

import "bytes"

// tracer shows what crosses the link. Wherever the password appears it becomes as
// many stars, which leaves the lengths in frames true.
type tracer struct {
	show  func(sent bool, data []byte)
	login login
	// pending has come but is not yet shown, because the password may begin with it.
	pending []byte
}

func (t *tracer) sent(line string) {
	if t.show == nil {
		return
	}
	if line == t.login.line {
		line = t.login.masked
	}
	data := []byte(line + "\n")
	t.mask(data)
	t.show(true, data)
}

func (t *tracer) received(data []byte) {
	if t.show == nil {
		return
	}
	t.pending = append(t.pending, data...)
	if safe := t.mask(t.pending); safe > 0 {
		t.show(false, t.pending[:safe])
		t.pending = append(t.pending[:0], t.pending[safe:]...)
	}
}

func (t *tracer) flush() {
	if len(t.pending) > 0 {
		t.show(false, t.pending)
	}
}

// mask overwrites each password, and returns how many bytes precede the start of an unfinished one.
func (t *tracer) mask(data []byte) (safe int) {
	safe = len(data)
	if len(t.login.spellings) == 0 {
		return safe
	}
	lower := lowerASCII(data)
	for _, password := range t.login.spellings {
		from := 0
		for at := bytes.Index(lower, password); at >= 0; at = bytes.Index(lower[from:], password) {
			from += at + copy(data[from+at:], bytes.Repeat([]byte("*"), len(password)))
		}
		for at := max(from, len(data)-len(password)+1); at < safe; at++ {
			if bytes.HasPrefix(password, lower[at:]) {
				safe = at
			}
		}
	}
	return safe
}

// lowerASCII, unlike bytes.ToLower, leaves every byte in its place.
func lowerASCII(data []byte) []byte {
	lower := bytes.Clone(data)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}
