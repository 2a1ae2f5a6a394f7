package config

import (
	"slices"
	"strings"
)

// Setting is a key of a file that has no tables.
type Setting struct {
	// Example is a right value, for remedies.
	Name, Example string
	// Secret values stay out of every message. A List's values are read one by one.
	Secret, List bool
	// Read's error gives the cause and the remedy. Only a secret keeps the space around it.
	Read func(text string) error
}

// Refuse reports a mistake on a key's line, or at the top if the key is not there.
type Refuse func(key, format string, args ...any)

// ParseSettings reads text as such a file, and returns its Mistakes. If each
// line is right by itself, check judges them together.
func ParseSettings(path string, text []byte, settings []Setting, check func(Refuse)) error {
	r := &reader{}
	root := parseTree(path, text, &r.report)
	if root == nil {
		return r.err()
	}
	var names []string
	for _, s := range settings {
		names = append(names, s.Name)
		if example := exampleOf(s.Name); example != "" { // the parser's remedies are for a station's key of that name
			for i := range r.mistakes {
				r.mistakes[i].Text = strings.Replace(r.mistakes[i].Text, example, s.Name+" = "+s.Example, 1)
			}
		}
	}
	for _, n := range root.items {
		switch i := slices.Index(names, n.key); {
		case n.kind == broken:
		case n.kind == table:
			r.add(n.place, "this file has no tables; write each key on a line of its own, under no header")
		case i >= 0:
			settings[i].read(value{r, n})
		case nearest(n.key, names) != "":
			r.add(n.place, "unknown key %s; did you mean %s?", quote(n.key), nearest(n.key, names))
		default:
			r.add(n.place, "unknown key %s; remove it, or use one of %s", quote(n.key), strings.Join(names, ", "))
		}
	}
	if len(r.mistakes) == 0 {
		check(func(key, format string, args ...any) {
			at := root
			if n := root.byKey[key]; n != nil {
				at = n
			}
			r.add(at.place, format, args...)
		})
	}
	return r.err()
}

func (s Setting) read(whole value) {
	for _, v := range whole.each() {
		if v.kind != scalar || whole.kind == list && !s.List {
			v.add(v.place, "%s takes text or a number; write it as in %[1]s = %s", s.Name, s.Example)
			return
		}
		if s.Secret {
			if text, ok := v.exact("text"); ok {
				if err := s.Read(text); err != nil {
					v.add(v.place, "%s: %v", s.Name, err)
				}
			}
		} else if text := strings.TrimSpace(v.text); text == "" {
			v.add(v.place, "%s is empty; remove the line, or write it as in %[1]s = %s", s.Name, s.Example)
		} else if err := s.Read(text); err != nil {
			v.add(v.place, "%s = %s: %v", s.Name, quote(text), err)
		}
	}
}

// ParseTuning reads a place in the spectrum, and refuses a number that seems to lack its unit.
func ParseTuning(text string) (float64, error) { return parseHz(text, leastBareTuningHz, "MHz") }

// ParseWidth does the same for a step or a bandwidth.
func ParseWidth(text string) (float64, error) { return parseHz(text, leastBareWidthHz, "kHz") }
