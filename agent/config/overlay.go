package config

import (
	"fmt"
	"slices"
	"strings"

	"rfgate/drivers/link"
	"rfgate/internal/frame"
	"rfgate/internal/units"
)

// keptByAnotherFunction are the keys of a task that do not say what it measures.
var keptByAnotherFunction = []string{
	"name", "enabled", "receiver", "interval", "duration", "hours", "from", "until", "threshold", "upload", "upload_every", "service", "priority", tagsKey,
}

// Overlay lays a pushed file over a station's own configuration, which it leaves as it is. Its error is a Mistakes.
func Overlay(local *Config, name string, text []byte, checks Checks) (*Config, error) {
	pushed, err := readPushed(name, text)
	if err != nil {
		return nil, err
	}
	o := &overlay{reader: &reader{checks: checks, misplaced: map[string]bool{}}, local: local}
	root := parseTree(local.Path, local.Text, &o.report)
	o.pinReceivers(root)
	for _, item := range pushed.items {
		own, merged := root.byKey[item.key], root.child(item.key, list, root.place)
		switch item.key {
		case "clock":
			merged = own.under(item)
		case "receiver":
			merged.items = layByName(own, item, o.receiver)
		case "task":
			merged.items = layByName(own, item, o.task)
		default:
			merged.items = replaceAlike(own, item)
		}
		root = root.without(item.key)
		root.put(merged)
	}
	if err := o.err(); err != nil {
		return nil, err
	}
	config := o.station(root)
	config.Text, config.Notes = local.Text, o.notes
	o.keepFilesUnread(config, root, pushed)
	o.keepOneNameEach(config, pushed)
	if err := o.err(); err != nil {
		return nil, err
	}
	return config, nil
}

// overlay merges two trees, each of which is right by itself.
type overlay struct {
	*reader
	local *Config
	notes []string
}

// pinReceivers keeps local tasks on the station's only receiver, should the push add another.
func (o *overlay) pinReceivers(root *node) {
	for _, task := range root.byKey["task"].entries() {
		if task.byKey["receiver"] == nil && len(o.local.Receivers) == 1 {
			receiver := task.child("receiver", scalar, task.place)
			receiver.text = o.local.Receivers[0].Name
			task.put(receiver)
		}
	}
}

func (o *overlay) receiver(own, pushed *node) *node {
	address := pushed.byKey["address"]
	switch {
	case own == nil && address == nil:
		o.add(pushed.place, "this station has no receiver %s; correct the name, or give an address to add it", quote(pushed.textOf("name")))
	case own == nil || address == nil || own.textOf("address") == pushed.textOf("address"):
	case o.readsFiles(own.textOf("name")):
		o.add(address.place, "receiver %s reads files, so its address can be set only in station.toml; remove this line", quote(own.textOf("name")))
	default:
		own = own.without("user", "password") // the technician's login goes only where the technician said
	}
	return own.under(pushed)
}

func (o *overlay) readsFiles(receiver string) bool {
	return slices.ContainsFunc(o.local.Receivers, func(r Receiver) bool { return r.Name == receiver && r.ReadsFiles() })
}

func (o *overlay) task(own, pushed *node) *node {
	has := func(key string) bool { return pushed.byKey[key] != nil }
	if own == nil && !has("function") && has("enabled") && !(value{o.reader, pushed.byKey["enabled"]}).flag() {
		o.notes = append(o.notes, fmt.Sprintf("there is no task %s to disable", quote(pushed.textOf("name"))))
	}
	if own == nil || has(replaceKey) && (value{o.reader, pushed.byKey[replaceKey]}).flag() {
		own = &node{}
	}
	if function := squeeze(pushed.textOf("function")); has("function") && function != squeeze(own.textOf("function")) {
		own = own.keeping(func(key string) bool { return slices.Contains(keptByAnotherFunction, key) })
		if frame.Function(functions()[function]).FindsDirection() {
			own = own.without("upload", "upload_every")
		}
	}
	// A whole range, however it is written, takes the place of the local one.
	if has("start") && has("stop") || has("segments") && !has("start") && !has("stop") {
		own = own.without("start", "stop", "segments")
	}
	if has("upload") && uploads[squeeze(pushed.textOf("upload"))] != string(UploadMaxHold) {
		own = own.without("upload_every")
	}
	merged := own.under(pushed.without(replaceKey))
	merged.pushed = true
	return merged
}

// keepFilesUnread refuses a pushed task on files that station.toml leaves alone.
func (o *overlay) keepFilesUnread(config *Config, root, pushed *node) {
	for _, t := range config.Tasks {
		if o.readsFiles(t.Receiver) && !slices.ContainsFunc(o.local.Tasks, func(own Task) bool { return own.Receiver == t.Receiver }) {
			at := pushed.place
			for _, n := range root.byKey["task"].entries() {
				if n.textOf("name") == t.Name {
					at = n.place
				}
			}
			o.add(at, "a push cannot make a station read files, and receiver %s has no task in station.toml; add the task there", quote(t.Receiver))
		}
	}
}

// keepOneNameEach refuses a second receiver for one instrument. Each would take the other for an operator, and yield.
// An RMTP server shares its devices by itself.
func (o *overlay) keepOneNameEach(config *Config, pushed *node) {
	for _, n := range pushed.byKey["receiver"].entries() {
		address, err := link.Parse(n.textOf("address"))
		isThere := func(r Receiver) bool {
			other, err := link.Parse(r.Endpoint.Address)
			return err == nil && strings.EqualFold(other.String(), address.String())
		}
		name := n.textOf("name")
		if err != nil || slices.ContainsFunc(o.local.Receivers, func(r Receiver) bool { return r.Name == name && isThere(r) }) {
			continue
		}
		if i := slices.IndexFunc(config.Receivers, func(r Receiver) bool { return r.Name != name && isThere(r) }); i >= 0 {
			o.add(n.byKey["address"].place, "that instrument is already the receiver %s; use that name in place of %s", quote(config.Receivers[i].Name), quote(name))
		}
	}
}

// layByName merges each pushed table with the local one of its name, which may be nil.
func layByName(own, pushed *node, merge func(own, pushed *node) *node) []*node {
	tables, places := own.entries(), map[string]int{}
	for i, n := range tables {
		places[n.textOf("name")] = i
	}
	for _, n := range pushed.entries() {
		if i, found := places[n.textOf("name")]; found {
			tables[i] = merge(tables[i], n)
		} else {
			tables = append(tables, merge(nil, n))
		}
	}
	return tables
}

// replaceAlike puts pushed bands or watched frequencies in place of those with the same name or frequency.
func replaceAlike(own, pushed *node) []*node {
	names, frequencies := map[string]bool{}, map[float64]bool{}
	identity := func(n *node) (string, float64) {
		hz, _ := units.ParseHz(strings.TrimSpace(n.text) + n.textOf("frequency")) // a band has none
		return strings.ToLower(n.textOf("name")), hz
	}
	for _, n := range pushed.entries() {
		name, hz := identity(n)
		names[name], frequencies[hz] = name != "", hz != 0
	}
	kept := slices.DeleteFunc(own.entries(), func(n *node) bool {
		name, hz := identity(n)
		return names[name] || frequencies[hz]
	})
	return append(kept, pushed.entries()...)
}

// entries are the values of a key that may have several, or be absent. Each stands alone.
func (n *node) entries() (all []*node) {
	switch {
	case n == nil:
		return nil
	case n.kind == list:
		return slices.Clone(n.items)
	case len(n.repeats) == 0:
		return []*node{n}
	}
	first := *n
	first.repeats = nil
	return append([]*node{&first}, n.repeats...)
}

func (n *node) textOf(key string) string {
	if item := n.byKey[key]; item != nil {
		return strings.TrimSpace(item.text)
	}
	return ""
}

// keeping copies a table with some of its keys.
func (n *node) keeping(keep func(key string) bool) *node {
	kept := *n
	kept.items, kept.byKey = nil, nil
	for _, item := range n.items {
		if keep(item.key) {
			kept.put(item)
		}
	}
	return &kept
}

func (n *node) without(keys ...string) *node {
	return n.keeping(func(key string) bool { return !slices.Contains(keys, key) })
}

// under returns the table above, with those keys of n that it lacks. Tags are merged likewise.
func (n *node) under(above *node) *node {
	merged := above.without()
	if n == nil {
		return merged
	}
	for _, item := range n.items {
		if over := above.byKey[item.key]; over == nil {
			merged.put(item)
		} else if item.key == tagsKey && item.kind == table {
			merged = merged.without(tagsKey)
			merged.put(item.under(over))
		}
	}
	return merged
}
