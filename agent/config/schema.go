package config

import (
	"maps"
	"slices"
	"strings"
)

// key is one setting of a table that is read into a T.
type key[T any] struct {
	name string
	// example is a right value, for remedies.
	example string
	traits  trait
	read    func(into *T, v value)
}

type trait int

const (
	optional trait = 0
	required trait = 1 << iota
	// secret values stay out of every message.
	secret
)

// schema lists the keys of a kind of table.
type schema[T any] struct {
	header string
	keys   []key[T]
}

// keyInfo is what messages need to know of a key, whichever table it turns up in.
type keyInfo struct {
	header, example string
	secret          bool
}

// knownKeys has every key by its name, under the first table that has it.
var knownKeys = map[string]keyInfo{}

func init() {
	stationSchema.register()
	uplinkSchema.register()
	queueSchema.register()
	clockSchema.register()
	receiverSchema.register()
	taskSchema.register()
	bandSchema.register()
}

func (s schema[T]) register() {
	for _, k := range s.keys {
		if _, taken := knownKeys[k.name]; !taken {
			knownKeys[k.name] = keyInfo{s.header, k.example, k.traits&secret != 0}
		}
	}
}

// showable is false for an unknown key, which may be a misspelt password.
func showable(name string) bool {
	info, known := knownKeys[name]
	return known && !info.secret
}

func isCompoundKey(name string) bool { return strings.IndexAny(knownKeys[name].example, "[{") == 0 }

// exampleOf is a right way to write a key, or empty for an unknown one.
func exampleOf(name string) string {
	info, known := knownKeys[name]
	if !known || info.example == "["+name+"]" || info.example == "[["+name+"]]" {
		return info.example
	}
	return name + " = " + info.example
}

// reader turns a tree into a Config.
type reader struct {
	report
	checks Checks
	// misplaced has the keys found outside their table, which are then not also missing.
	misplaced map[string]bool
}

// fields is what reading a table found.
type fields struct {
	*node
	// doubtful has the keys with a mistake, from which nothing more is concluded.
	doubtful map[string]bool
}

// has is true of a key that was given without a mistake.
func (f fields) has(name string) bool { return f.byKey[name] != nil && !f.doubtful[name] }

// lacks is true of a key that was not even attempted.
func (f fields) lacks(name string) bool {
	return f.byKey[name] == nil && !f.doubtful[name] && !f.damaged
}

func (f fields) sound() bool { return len(f.doubtful) == 0 && !f.damaged }

func (f fields) at(name string) place { return f.byKey[name].place }

// read reads a table's keys, and reports the unknown and the missing.
func (s schema[T]) read(r *reader, n *node, into *T) fields {
	f := fields{n, map[string]bool{}}
	for _, item := range n.items {
		if r.full() {
			break
		}
		before := len(r.mistakes)
		i := slices.IndexFunc(s.keys, func(k key[T]) bool { return k.name == item.key })
		if i < 0 {
			f.doubtful[s.unknown(r, item)] = true
			continue
		}
		if item.kind != broken {
			s.keys[i].read(into, value{r, item})
		}
		if item.kind == broken || len(r.mistakes) > before {
			f.doubtful[item.key] = true
		}
	}
	for _, k := range s.keys {
		if k.traits&required != 0 && f.lacks(k.name) {
			r.missing(f, s.header, k.name, k.example)
		}
	}
	return f
}

func (r *reader) missing(f fields, header, name, example string) {
	f.doubtful[name] = true
	switch {
	case r.misplaced[name]:
	case header == topLevel:
		r.add(f.place, "%s is missing; add a line such as %s = %s at the top of the file", name, name, example)
	default:
		r.add(f.place, "this %s has no %s; add a line such as %s = %s", header, name, name, example)
	}
}

func (s schema[T]) names() []string {
	names := make([]string, len(s.keys))
	for i, k := range s.keys {
		names[i] = k.name
	}
	return names
}

// unknown reports a key that the table does not have, and returns the one that was meant, if any.
func (s schema[T]) unknown(r *reader, n *node) string {
	names := s.names()
	what := "key " + quote(n.key)
	if n.kind == table {
		what = "table " + quote(n.key)
	}
	home, elsewhere := knownKeys[n.key]
	if s.header == segmentsHeader && (n.key == "name" || n.key == "receiver") {
		home.header = taskHeader
	}
	meant := nearest(n.key, names)
	switch {
	case n.kind == broken && !elsewhere && meant == "":
		// Its line has been reported, and may be a stray piece of a password.
	case elsewhere && home.header == topLevel && n.key != "receiver":
		r.misplaced[n.key] = true
		r.add(n.place, "%s is a top-level key, but here it is part of %s; move it above the first table", n.key, s.header)
	case elsewhere && home.header != topLevel:
		r.misplaced[n.key] = true
		r.add(n.place, "%s belongs to %s; move it directly below that header", n.key, home.header)
		return n.key
	case meant != "" && n.brackets > 0 && s.header == topLevel:
		r.add(n.place, "unknown %s; did you mean %s?", what, exampleOf(meant))
	case meant != "":
		r.add(n.place, "unknown %s; did you mean %s?", what, meant)
	default:
		r.add(n.place, "unknown %s; remove it, or use one of %s", what, strings.Join(names, ", "))
	}
	return meant
}

// choices lists the distinct meanings of some spellings.
func choices(spellings map[string]string) string {
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(spellings))), ", ")
}
