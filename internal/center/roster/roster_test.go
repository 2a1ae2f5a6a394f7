package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"rfgate/internal/center/roster"
	"rfgate/internal/frame"
)

const clean = "[{01001 [north urban]} {成都一号站 []}]"

var files = map[string][2]string{
	"a header":            {"id,labels\n01001,north;urban\n成都一号站,\n", clean},
	"no header":           {"01001, north, urban\n成都一号站", clean},
	"from a spreadsheet":  {"\ufeffStations;\r\n;\r\nStation ID;Labels;Name\r\n\"01001\";north, urban;Hill\r\n;;\r\n成都一号站;;Roof\r\n", clean},
	"tabs, id second":     {"group\tlabel 2\tID\rnorth\turban\t01001\r\t\t成都一号站\r", clean},
	"labels that spill":   {"站号,标签\n01001,north,urban\n成都一号站\n", clean},
	"UTF-16":              {"\xff\xfea\x00,\x00b\x00", "[{a [b]}]"},
	"GBK":                 {"\xb3\xc9\xb6\xbc,a\n", "save it as"},
	"a title, no header":  {"Stations of 2027\n01001,north\n", "line 1: \"Stations of 2027\" may be a title"},
	"an id as a number":   {"id\n5.1E+07\n", "line 2: a spreadsheet"},
	"an id twice":         {"a\nb\na\n", "line 3: station \"a\" is on line 1"},
	"no id":               {"id,labels\n,north\n", "line 2: the station id: it is empty"},
	"no column of labels": {"id,region\na,north\n", "is named labels"},
	"an open quote":       {"a,\"north\nb,south\n", "mend the quotes"},
	"only a header":       {"id,labels\n", "no station"},
}

func TestParse(t *testing.T) {
	for name, file := range files {
		entries, err := roster.Parse([]byte(file[0]))
		if got := fmt.Sprint(entries, err); !strings.Contains(got, file[1]) {
			t.Errorf("%s: got %s, want %s", name, got, file[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range files {
		f.Add([]byte(file[0]))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		entries, _ := roster.Parse(saved)
		for _, e := range entries {
			if err := frame.CheckName(e.ID); err != nil {
				t.Error(err)
			}
		}
	})
}
