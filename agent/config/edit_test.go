package config_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"rfgate/agent/config"
	"rfgate/internal/testkit"
)

func editOf(table, name string, pairs ...string) config.Edit {
	e := config.Edit{Table: table, Name: name}
	for pair := range slices.Chunk(pairs, 2) {
		e.Settings = append(e.Settings, config.KeyValue{Key: pair[0], Value: pair[1]})
	}
	return e
}

func removal(table, name string) config.Edit {
	return config.Edit{Table: table, Name: name, Remove: true}
}

const (
	editTop    = "station = 's' # 成都 ¶\n"
	editRX     = editTop + "[[receiver]]\nname = 'rx'\naddress = 'rmtp://a'\n"
	editInline = editTop + "receiver = [{name = 'rx', address = 'rmtp://a'}]\n"
	editTask   = "[[task]]\nname = 'a'\nfunction = 'FIXFQ'\nfrequency = 1e6"
	editLogin  = editRX + "password = 'hunter2'\n"
)

var edits = map[string]struct {
	before string
	edit   config.Edit
	after  string
}{
	"a first receiver, with no final newline": {"station = 's' # ¶", editOf("receiver", "", "name", ` <b>"\ `, "address", "rmtp://a", "user", "", "password", " p "),
		"station = 's' # ¶\n\n[[receiver]]\nname     = \"<b>\\\"\\\\\"\naddress  = \"rmtp://a\"\npassword = \" p \"\n"},
	"a second receiver": {editRX + editTask, editOf("receiver", "", "name", "b", "address", "rmtp://b"),
		editRX + editTask + "\nreceiver = \"rx\"\n\n[[receiver]]\nname    = \"b\"\naddress = \"rmtp://b\"\n"},
	"a value, a new key and a lost one": {editRX + "[[Task]]\n  name     = 'a#'\n  IFBW=9e3\n  FUNCTION = 'FIXFQ' # why ¶\n  frequency  = 1e6\n[task.tags]\nifbw = 'x'\n",
		editOf("task", "a#", "function", "IF_FQ", "ifbw", "", "enabled", "false"),
		editRX + "[[Task]]\n  name     = 'a#'\n  FUNCTION = \"IF_FQ\" # why ¶\n  frequency  = 1e6\n  enabled    = false\n[task.tags]\nifbw = 'x'\n"},
	"a list with comments": {editRX + "[[task]]\nname = 'a'\nfunction = 'MSCAN'\nfrequencies = [\n 1e6, # tower ¶\n 2e6]\n", editOf("task", "a", "frequencies", "3M\n4M"),
		editRX + "[[task]]\nname = 'a'\nfunction = 'MSCAN'\nfrequencies = [ # tower ¶\n\"3M\", \"4M\"]\n"},
	"a task and its tables go": {editRX + "\n# above ¶\n" + editTask + " # beside ¶\n[clock]\nservers = ['n']\n[task.tags]\nk = '''v'''\n", removal("task", "a"),
		editRX + "\n# above ¶\n# beside ¶\n[clock]\nservers = ['n']\n"},
	"the blank line goes too": {editRX + "\n" + editTask + "\n", removal("task", "a"), editRX},
	"into an inline list":     {editInline, editOf("receiver", "", "name", "b", "address", "rmtp://b"), editTop + "receiver = [{name = 'rx', address = 'rmtp://a'}, {name = \"b\", address = \"rmtp://b\"}]\n"},
	"into an empty list":      {editTop + "receiver = []", editOf("receiver", "", "name", "b", "address", "rmtp://b"), editTop + "receiver = [{name = \"b\", address = \"rmtp://b\"}]"},
	"beside a lone table": {editTop + "receiver = {name = 'a', address = 'rmtp://a'}", editOf("receiver", "", "name", "b", "address", "rmtp://b"),
		editTop + "receiver = [{name = 'a', address = 'rmtp://a'}, {name = \"b\", address = \"rmtp://b\"}]"},
	"within an inline table": {editTop + "receiver = [{name = 'a', address = 'rmtp://a', user = 'u'}]", editOf("receiver", "a", "user", "", "antenna", "x"),
		editTop + "receiver = [{name = 'a', address = 'rmtp://a', antenna = \"x\"}]"},
	"out of an inline list": {editTop + "receiver = [\n  {name = 'a', address = 'rmtp://a'},\n  {name = 'b', address = 'rmtp://b'}, # b ¶\n]", removal("receiver", "a"),
		editTop + "receiver = [\n  {name = 'b', address = 'rmtp://b'}, # b ¶\n]"},
	"the last of an inline list": {editTop + "receiver = [{name = 'a', address = 'rmtp://a'}, {name = 'b', # ¶\n address = 'rmtp://b'}]", removal("receiver", "b"),
		editTop + "receiver = [{name = 'a', address = 'rmtp://a'}# ¶\n]"},
	"another address with its password": {editLogin, editOf("receiver", "rx", "address", "rmtp://b", "password", ""), editTop + "[[receiver]]\nname = 'rx'\naddress = \"rmtp://b\"\n"},
}

func TestAnEditKeepsAllOtherBytes(t *testing.T) {
	for name, c := range edits {
		for _, saving := range []encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			for _, newline := range []string{"\n", "\r\n"} {
				if !strings.Contains(c.before, "\n") {
					newline = "\n"
				}
				before, _ := saving.NewEncoder().String(strings.ReplaceAll(c.before, "\n", newline))
				want, _ := saving.NewEncoder().String(strings.ReplaceAll(c.after, "\n", newline))
				got, err := c.edit.Apply([]byte(before))
				if err == nil {
					_, err = config.Parse("f", got, config.Checks{})
				}
				if err != nil || string(got) != want {
					t.Fatalf("%s: %v\n got %q\nwant %q", name, err, got, want)
				}
			}
		}
	}
}

func TestAnEditDoesNoMoreThanAPushMay(t *testing.T) {
	const files = editTop + "[[receiver]]\nname = 'rx'\naddress = 'file://x'\n"
	for words, c := range map[string]struct {
		text string
		edit config.Edit
	}{
		"cannot make a station read files": {editRX, editOf("receiver", "rx", "address", " FILE:///x")},
		"only a serial port":               {editRX, editOf("receiver", "", "name", "b", "address", "serial:///dev/null")},
		"not a file":                       {editRX, editOf("receiver", "rx", "model", "../x.toml")},
		"stored password":                  {editLogin, editOf("receiver", "rx", "address", "rmtp://b")},
		"reads files":                      {files, editOf("task", "", "name", "a")},
		"only in station.toml":             {files, editOf("receiver", "rx", "address", "rmtp://b")},
		"line break":                       {editRX, editOf("receiver", "rx", "user", "a\"\n[uplink]")},
		"cannot be set here":               {editRX, editOf("receiver", "rx", "address", "rmtp://a", "address", "file://x")},
		"a receiver or a task":             {editRX, editOf("uplink", "", "url", "x")},
		"runs on this receiver":            {editRX + editTask, removal("receiver", "rx")},
		"another name":                     {editRX, editOf("receiver", "", "name", "rx")},
		"only an editor":                   {editTop + "receiver.name = 'a'", removal("receiver", "a")},
	} {
		if _, err := c.edit.Apply([]byte(c.text)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
}

func TestReplaceKeepsALinkAndAModeAndAnotherEdit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and modes")
	}
	dir := t.TempDir()
	link, file := filepath.Join(dir, "link"), filepath.Join(dir, "file")
	testkit.Must(t, errors.Join(os.WriteFile(file, []byte("a"), 0o600), os.Chmod(file, 0o664), os.Symlink("file", link)))
	testkit.Must(t, config.Replace(link, []byte("a"), []byte("b")))
	if info, _ := os.Stat(file); info.Mode() != 0o664 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if err := config.Replace(link, []byte("a"), []byte("c")); !errors.Is(err, config.ErrChanged) {
		t.Errorf("over another edit: %v", err)
	}
	testkit.Must(t, os.Chmod(file, 0o444))
	if err := config.Replace(link, []byte("b"), []byte("c")); err == nil || !strings.Contains(err.Error(), "let the agent's user write") {
		t.Errorf("read-only: %v", err)
	}
	text, _ := os.ReadFile(file)
	if left, _ := os.ReadDir(dir); string(text) != "b" || len(left) != 2 {
		t.Errorf("the file has %q, and the folder %v", text, left)
	}
}

// FuzzEdit wants the edit, and nothing else, to show in what is read back.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		for i, s := range append(slices.Clone(c.edit.Settings), config.KeyValue{Key: "antenna", Value: `"}] # x`}) {
			f.Add(c.before, c.edit.Table == "task", uint8(i), s.Key, s.Value)
		}
	}
	f.Fuzz(func(t *testing.T, text string, isTask bool, how uint8, key, value string) {
		table := map[bool]string{true: "task", false: "receiver"}[isTask]
		if _, err := config.Parse("f", []byte(text), config.Checks{}); err != nil {
			return
		}
		want, err := config.Entries([]byte(text), table)
		if err != nil {
			return
		}
		e, i := editOf(table, "", "name", "new", key, value), int(how/3)%max(len(want), 1)
		switch {
		case how%3 == 0 || len(want) == 0:
			want, i = append(want, map[string]string{"name": "new"}), len(want)
		case how%3 == 1:
			e = editOf(table, want[i]["name"], key, value)
		default:
			e, want = removal(table, want[i]["name"]), slices.Delete(want, i, i+1)
		}
		edited, err := e.Apply([]byte(text))
		if err != nil {
			if strings.Contains(err.Error(), "has a mistake") {
				t.Fatal("an edit spoilt the text")
			}
			return
		}
		got, err := config.Entries(edited, table)
		if !e.Remove {
			if want[i][key] = strings.TrimSpace(value); err == nil && (key == "password" || strings.Contains(want[i][key], "\n")) {
				want[i][key] = got[i][key]
			}
		}
		for _, entry := range slices.Concat(got, want) {
			maps.DeleteFunc(entry, func(_, v string) bool { return v == "" })
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v\n%s\n got %q\nwant %q", err, edited, got, want)
		}
		for line := range strings.Lines(text) {
			// With no quote in the file's line or triple ones above it, a # surely begins a comment.
			before, comment, is := strings.Cut(strings.TrimRight(line, "\r\n"), "#")
			if is && !strings.ContainsAny(before, "\"'\x00") && !strings.Contains(text, `"""`) && !strings.Contains(text, "'''") && text[0] < 0xFE && !strings.Contains(string(edited), "#"+comment) {
				t.Fatalf("the comment %q is gone from\n%s", comment, edited)
			}
		}
	})
}
