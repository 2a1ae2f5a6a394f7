package config_test

import (
	"strings"
	"testing"

	"rfgate/agent/config"
)

const maskedReceiver = "[[receiver]]\nname = 'rx1'\naddress = 'rmtp://192.0.2.5'\n"

var passwordSpellings = map[string]string{
	"plain":                maskedReceiver + `password = "hunter2"`,
	"literal":              maskedReceiver + `password='hunter2#"'`,
	"a number":             maskedReceiver + `password = 20242`,
	"upper case":           maskedReceiver + `PassWord = "hunter2"`,
	"a quoted key":         maskedReceiver + `"pass\u0077ord" = "hunter2"`,
	"several lines":        maskedReceiver + "password = \"\"\"\nhunter\\\n  hunter2\"\"\"\n",
	"an inline table":      `receiver = [{password = "hunter2", name = "rx1"}, {name = "rx2", password = '''hunter3'''}]`,
	"a broken-up table":    "receiver = [{ # pwd: hunter1\n name = 'rx1', # the mast's\n password = 'hunter2' }]",
	"dotted keys":          "receiver.name = 'rx1'\nreceiver.password = 'hunter2'\n",
	"commented out":        maskedReceiver + "# password = \"hunter2\"\n#password=hunter3\n# pass = hunter4",
	"a commented table":    `# receiver = [{name = "rx1", "Password" = "hunter2"}]`,
	"commented lines":      "# password = '''\n# hunter2\n# hunter3'''\n",
	"a remark beside it":   maskedReceiver + `password = "hunter2" # was hunter1`,
	"a remark in words":    "# The password is hunter2\n# 密码：hunter3\n",
	"a remark run on":      "#password!hunter2",
	"a commented login":    `# address = "rmtp://admin:hunter2@192.0.2.5"`,
	"a tag":                "[[task]]\nname = 'a # b'\n[task.tags]\ndb_password = 'hunter2'\n",
	"after other comments": "a = [true, # x\n 2024-01-01, [], {}] # y\n" + maskedReceiver + `password = "hunter2"`,
}

func TestMaskHidesEverySpellingAndUnmaskRestoresIt(t *testing.T) {
	for name, text := range passwordSpellings {
		t.Run(name, func(t *testing.T) {
			masked := config.Mask(text, 7)
			before, after := config.MaskPair(text, strings.NewReplacer("hunter", "hunted", "20242", "20243").Replace(text), true)
			if all := masked + before + after; strings.Contains(all, "hunte") || strings.Contains(all, "20242") || before == after {
				t.Errorf("masked as\n%s\nand compared as\n%s\n%s", masked, before, after)
			}
			if before, after := config.MaskPair(text, text, true); before != after {
				t.Errorf("the same text differs:\n%s\n%s", before, after)
			}
			if whole, err := config.Unmask(masked, map[uint64]string{7: text}); err != nil || whole != text {
				t.Errorf("got %v and\n%s\nfrom\n%s", err, whole, masked)
			}
		})
	}
}

func TestMaskHidesAllOfWhatIsNotTOML(t *testing.T) {
	if masked := config.Mask("password = \"abc\nhunter2\"", 1); strings.Contains(masked, "hunter2") {
		t.Error(masked)
	}
}

func TestAMaskKeepsToItsReceiverAndAddress(t *testing.T) {
	const second = "\n[[receiver]]\nname = 'rx2'\npassword = 'other'\n"
	stored := map[uint64]string{0: maskedReceiver + "password = 'running'", 7: maskedReceiver + "password = 'seventh'" + second}
	for name, c := range map[string]struct{ text, want string }{
		"the revision that it names": {maskedReceiver + `password = "<hidden:7>"`, "'seventh'"},
		"else the one that runs":     {maskedReceiver + `password = "<hidden:3>"`, "'running'"},
		"from a diff":                {maskedReceiver + `password = '<hidden>'`, "'running'"},
		"moved and respelt":          {`receiver = [{password = "<hidden:7>", NAME = "rx2"}]`, "'other'"},
		"a new password":             {maskedReceiver + `password = "new"`, `"new"`},
		"another address":            {strings.Replace(maskedReceiver, ".5", ".6", 1) + `password = "<hidden:7>"`, `line 4: the password of "rx1" is hidden`},
		"an address added":           {"[[receiver]]\nname = 'rx2'\npassword = '<hidden:7>'\naddress = 'rmtp://192.0.2.9'", "type it in"},
		"another name":               {strings.Replace(maskedReceiver, "rx1", "rx3", 1) + `password = "<hidden:7>"`, "type it in"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := config.Unmask(c.text, stored)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAMaskThatWasMovedGivesNoPasswordAway(t *testing.T) {
	for name, stored := range passwordSpellings {
		t.Run(name, func(t *testing.T) {
			for line := range strings.Lines(config.Mask(stored, 7)) {
				_, remark, _ := strings.Cut(line, "#")
				whole, _ := config.Unmask("#"+remark, map[uint64]string{7: stored})
				if _, shown := config.MaskPair(stored, whole, false); strings.Contains(shown, "hunter") {
					t.Errorf("a diff of %q shows %q", "#"+remark, shown)
				}
			}
		})
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range passwordSpellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		masked := config.Mask(text, 7)
		if strings.Contains(text, "<hidden") || strings.Contains(masked, "is not TOML") {
			return
		}
		if whole, err := config.Unmask(masked, map[uint64]string{7: text}); err != nil || whole != text {
			t.Errorf("%q came back as %q, %v, through %q", text, whole, err, masked)
		}
	})
}
