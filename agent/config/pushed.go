package config

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/link"
	"rfgate/drivers/registry"
	"rfgate/internal/stats"
)

const (
	pushable = "a push holds only [[task]], [[watch]], [[band]], [[receiver]] and [clock] servers"
	// replaceKey makes a pushed task inherit nothing from the local one of its name.
	replaceKey = "replace"
	// maxPushedReceivers is more than a station has room for. Each one costs a look through the profiles.
	maxPushedReceivers = 64
)

// serialPortName matches the names that systems give to serial ports, and no console, pseudo-terminal or other file.
var serialPortName = regexp.MustCompile(`^(/dev/(tty(S|USB|ACM|AMA|AML|AP|AS|CH\d+USB|LP|MAX|MXUSB|O|PS|SAC|SC|THS|WCH|XRUSB|mxc|r)\d+|serial\d+|serial/by-(id|path)/[^/.][^/]*)|(\\\\\.\\)?(?i:COM)\d+)$`)

// CheckPushed judges a pushed file as far as that takes no station.toml. Its error is a Mistakes.
func CheckPushed(name string, text []byte) error {
	_, err := readPushed(name, text)
	return err
}

// readPushed returns the tree of a pushed file that touches only what a push may.
func readPushed(name string, text []byte) (*node, error) {
	r := &reader{misplaced: map[string]bool{}}
	root := parseTree(name, text, &r.report)
	if root == nil {
		return nil, r.err()
	}
	settings := 0
	allowed := schema[int]{topLevel, []key[int]{
		{"task", taskHeader, optional, func(n *int, v value) { *n += v.pushedTasks() }},
		{"watch", watchHeader, optional, func(n *int, v value) { *n += len(v.namedFrequencies(watchHeader, stats.MaxWatched)) }},
		{"band", bandHeader, optional, func(n *int, v value) { *n += len(v.bands()) }},
		{"receiver", receiverSchema.header, optional, func(n *int, v value) { *n += v.pushedReceivers() }},
		{"clock", clockSchema.header, optional, func(n *int, v value) {
			clock := r.withoutLocalKeys(v.table(clockSchema.header), "set_system_clock")
			*n += len(clockSchema.read(r, clock, &Config{}).items)
		}},
	}}
	localKeys := slices.DeleteFunc(stationSchema.names(), func(name string) bool { return slices.Contains(allowed.names(), name) })
	allowed.read(r, r.withoutLocalKeys(root, localKeys...), &settings)
	if settings == 0 && len(r.mistakes) == 0 {
		r.add(root.place, "the file is empty, or has only comments; check that it is the right one: %s", pushable)
	}
	return root, r.err()
}

// withoutLocalKeys reports the keys that only station.toml may set.
func (r *reader) withoutLocalKeys(n *node, keys ...string) *node {
	for _, item := range n.items {
		if slices.Contains(keys, item.key) {
			r.add(item.place, "%s can be set only in station.toml; remove it: %s", item.key, pushable)
		}
	}
	return n.without(keys...)
}

func (v value) pushedTasks() int {
	tables, lines := v.tables(taskHeader), map[string]int{}
	keys := schema[taskDraft]{taskHeader, append(slices.Clip(taskSchema.keys), key[taskDraft]{replaceKey, "true", optional, func(_ *taskDraft, v value) { v.flag() }})}
	for _, n := range tables {
		t := &taskDraft{}
		t.fields = keys.read(v.reader, n, t)
		v.uniqueName(t.fields, t.Name, lines)
		t.finishSchedule(v.reader, nil)
		if f := t.fields; f.has("start") && f.has("stop") || f.lacks("start") && f.lacks("stop") && len(t.segments) > 0 {
			t.ranges(v.reader)
		}
	}
	return len(tables)
}

func (v value) pushedReceivers() int {
	tables, lines := v.tables(receiverSchema.header), map[string]int{}
	if len(tables) > maxPushedReceivers {
		v.add(v.place, "there are %d receivers; keep at most %d", len(tables), maxPushedReceivers)
		return 0
	}
	keys := schema[Receiver]{receiverSchema.header, slices.Clone(receiverSchema.keys)}
	keys.keys[slices.Index(keys.names(), "address")].traits = optional
	for _, n := range tables {
		d := &receiverDraft{}
		d.fields = keys.read(v.reader, n, &d.Receiver)
		v.uniqueName(d.fields, d.Name, lines)
		if model := d.Endpoint.Model; strings.ContainsAny(model, `/\`) || strings.HasSuffix(strings.ToLower(model), ".toml") {
			v.add(d.fields.at("model"), "model is a name, not a file; write it as in %s", exampleOf("model"))
		}
		if d.fields.has("address") {
			d.checkPushedAddress(v.reader)
		}
	}
	return len(tables)
}

func (d *receiverDraft) checkPushedAddress(r *reader) {
	at := d.fields.at("address")
	if d.ReadsFiles() {
		r.add(at, "a push cannot make a station read files; set a file:// address in its station.toml")
	} else if address, err := link.Parse(d.Endpoint.Address); err == nil && address.Serial() && !serialPortName.MatchString(address.Device) {
		r.add(at, "a push can name only a serial port such as /dev/ttyUSB0, /dev/serial/by-id/NAME or COM3; set any other path in station.toml")
	} else if _, err := registry.New(drivers.Endpoint{Address: d.Endpoint.Address, Log: slog.New(slog.DiscardHandler)}); err != nil {
		r.add(at, "receiver %s: %s", quote(d.Name), d.withoutPassword(err))
	}
}
