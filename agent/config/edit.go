package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	encodings "golang.org/x/text/encoding/unicode"

	"rfgate/drivers"
)

// The tables that an Edit can change.
const (
	ReceiverTable = "receiver"
	TaskTable     = "task"
)

// Edit adds, changes or removes one receiver or task. It may do no more than a push may.
type Edit struct {
	Table string `json:"table"`
	// Name is empty to add one.
	Name     string     `json:"name"`
	Remove   bool       `json:"remove"`
	Settings []KeyValue `json:"settings"`
}

// KeyValue is a key and its value as typed. An empty value removes the key, and a list has an item on each line.
type KeyValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// KeyMistake is what is wrong with an edit. Key is empty unless one setting is to blame.
type KeyMistake struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func (m KeyMistake) Error() string { return m.Text }

// Value returns what the edit gives a key, and whether it names it.
func (e Edit) Value(key string) (string, bool) {
	for _, s := range e.Settings {
		if s.Key == key {
			return s.trimmed().Value, true
		}
	}
	return "", false
}

// Subject is the name of the receiver or task.
func (e Edit) Subject() string {
	if e.Name != "" {
		return e.Name
	}
	name, _ := e.Value("name")
	return name
}

func (s KeyValue) trimmed() KeyValue {
	if s.Key != "password" {
		s.Value = strings.TrimSpace(s.Value)
	}
	return s
}

// Apply returns a valid station.toml with the edit made. Its comments, encoding and all other bytes stay. The result is yet to be checked.
func (e Edit) Apply(saved []byte) ([]byte, error) {
	text, saving, err := decode(saved)
	if err == nil {
		err = e.checkSettings()
	}
	if err == nil && e.Table == ReceiverTable {
		text, err = e.prepareReceiver(text)
	} else if err == nil {
		err = e.checkTask(text)
	}
	if err == nil {
		text, err = e.apply(text)
	}
	if err != nil {
		return nil, err
	}
	return saving.NewEncoder().Bytes([]byte(text))
}

func decode(saved []byte) (string, encoding.Encoding, error) {
	saving := encoding.Nop
	switch {
	case bytes.HasPrefix(saved, []byte("\xEF\xBB\xBF")):
		saving = encodings.UTF8BOM
	case bytes.HasPrefix(saved, []byte("\xFF\xFE")):
		saving = encodings.UTF16(encodings.LittleEndian, encodings.UseBOM)
	case bytes.HasPrefix(saved, []byte("\xFE\xFF")):
		saving = encodings.UTF16(encodings.BigEndian, encodings.UseBOM)
	}
	text, _ := saving.NewDecoder().Bytes(saved)
	if again, _ := saving.NewEncoder().Bytes(text); !bytes.Equal(again, saved) {
		return "", nil, errors.New(notUTF8)
	}
	return string(text), saving, nil
}

func (e Edit) apply(text string) (string, error) {
	l, err := layOut(text, e.Table)
	if err != nil {
		return "", err
	}
	var settings []KeyValue
	for _, s := range e.Settings {
		settings = append(settings, s.trimmed())
	}
	i, entry := l.named(e.Name)
	switch {
	case e.Name == "":
		if _, other := l.named(e.Subject()); other != nil {
			return "", KeyMistake{"name", fmt.Sprintf("there is a %s %s already; give this one another name", e.Table, quote(e.Subject()))}
		}
		return l.add(e.Table, settings), nil
	case entry == nil:
		return "", fmt.Errorf("station.toml has no %s %s; close this form, and look again", e.Table, quote(e.Name))
	case e.Remove:
		return l.remove(i), nil
	}
	for _, s := range settings {
		if l, err = layOut(l.set(l.entries[i], s), e.Table); err != nil {
			return "", err
		}
	}
	return l.text, nil
}

func (e Edit) checkSettings() error {
	keys := map[string][]string{ReceiverTable: receiverSchema.names(), TaskTable: taskSchema.names()}[e.Table]
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return key == "segments" || key == "channels" || key == tagsKey || key == "name" && e.Name != ""
	})
	if keys == nil {
		return errors.New("only a receiver or a task can be changed here")
	} else if e.Subject() == "" {
		return KeyMistake{"name", "it has no name; give it one"}
	}
	for _, s := range e.Settings {
		i, value := slices.Index(keys, s.Key), s.trimmed().Value
		if i < 0 {
			return fmt.Errorf("%s cannot be set here; set it in station.toml", quote(s.Key))
		}
		if keys = slices.Delete(keys, i, i+1); s.Key == "frequencies" || s.Key == "hours" {
			value = strings.ReplaceAll(value, "\n", "")
		}
		if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return KeyMistake{s.Key, s.Key + " has a tab, a line break or an invisible character; retype it on one line"}
		}
	}
	return nil
}

func layOutBoth(text string) (receivers, tasks *layout, err error) {
	if receivers, err = layOut(text, ReceiverTable); err == nil {
		tasks, err = layOut(text, TaskTable)
	}
	return receivers, tasks, err
}

// runsOn returns the receiver of a task that names this one, or none.
func (l *layout) runsOn(name string) *entryLayout {
	if name == "" && len(l.entries) == 1 {
		return l.entries[0]
	}
	_, receiver := l.named(name)
	return receiver
}

func leaveFiles(receiver *entryLayout) error {
	if receiver != nil && drivers.ReadsFiles(receiver.textOf("address")) {
		return fmt.Errorf("receiver %s reads files, so it and its task can be set only in station.toml", quote(receiver.textOf("name")))
	}
	return nil
}

func (e Edit) checkTask(text string) error {
	receivers, tasks, err := layOutBoth(text)
	if err != nil {
		return err
	}
	name, given := e.Value("receiver")
	if _, task := tasks.named(e.Name); task != nil && !given {
		name = task.textOf("receiver")
	}
	return leaveFiles(receivers.runsOn(name))
}

// prepareReceiver checks an edit of a receiver. Before a second one comes, tasks are made to name the first.
func (e Edit) prepareReceiver(text string) (string, error) {
	receivers, tasks, err := layOutBoth(text)
	if err != nil {
		return "", err
	}
	_, own := receivers.named(e.Name)
	if err := errors.Join(leaveFiles(own), e.checkAsPushed("address"), e.checkAsPushed("model")); err != nil {
		return "", err
	}
	if address, given := e.Value("address"); own != nil && given && address != own.textOf("address") {
		_, typed := e.Value("password")
		if _, stored := own.pair("password"); stored != nil && !typed {
			return "", KeyMistake{"password", "the stored password goes only to the address that it was stored with; type it again, or remove it"}
		}
	}
	for _, task := range tasks.entries {
		name, receiver := task.textOf("name"), task.textOf("receiver")
		if e.Remove && own != nil && receivers.runsOn(receiver) == own {
			return "", fmt.Errorf("task %s runs on this receiver; remove that first, or move it to another", quote(name))
		} else if e.Name == "" && receiver == "" && len(receivers.entries) == 1 {
			pin := Edit{Table: TaskTable, Name: name, Settings: []KeyValue{{"receiver", receivers.last().textOf("name")}}}
			if text, err = pin.apply(text); err != nil {
				return "", err
			}
		}
	}
	return text, nil
}

func (e Edit) checkAsPushed(key string) error {
	value, _ := e.Value(key)
	if value == "" {
		return nil
	}
	pushed := (&layout{}).add(ReceiverTable, []KeyValue{{"name", e.Subject()}, {key, value}})
	if mistakes, is := errors.AsType[Mistakes](CheckPushed("", []byte(pushed))); is {
		blamed := e.Blame([]byte(pushed), mistakes)[0]
		blamed.Text = strings.Replace(blamed.Text, "a push ", "this page ", 1)
		return blamed
	}
	return nil
}

// Blame gives the mistakes of an edited file to the keys on whose lines they are.
func (e Edit) Blame(edited []byte, mistakes Mistakes) (blamed []KeyMistake) {
	keys := map[int][]string{}
	text, _, _ := decode(edited)
	if l, err := layOut(text, e.Table); err == nil {
		if _, entry := l.named(e.Subject()); entry != nil {
			for _, p := range entry.pairs {
				line := 1 + strings.Count(text[:p.from], "\n")
				keys[line] = append(keys[line], p.key)
			}
		}
	}
	for _, m := range mistakes {
		one := KeyMistake{Text: m.Text}
		for _, key := range keys[m.Line] {
			if len(keys[m.Line]) == 1 || strings.HasPrefix(m.Text, key+" ") {
				one.Key = key
			}
		}
		blamed = append(blamed, one)
	}
	return blamed
}

// Entries returns the settings of a valid file's receivers or tasks, as an Edit takes them. A password or a table has an empty value.
func Entries(saved []byte, table string) ([]map[string]string, error) {
	text, _, err := decode(saved)
	if err != nil {
		return nil, err
	}
	l, err := layOut(text, table)
	if err != nil {
		return nil, err
	}
	entries := []map[string]string{}
	for _, e := range l.entries {
		settings := map[string]string{}
		for _, p := range e.pairs {
			if settings[p.key] = ""; p.key != "password" {
				settings[p.key] = strings.Join(p.texts, "\n")
			}
		}
		entries = append(entries, settings)
	}
	return entries, nil
}
