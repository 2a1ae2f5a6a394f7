package database_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/drivers/source"
	"rfgate/drivers/source/database"
	"rfgate/internal/testkit"
)

func open(t *testing.T, text string) (source.Source, error) {
	path := filepath.Join(t.TempDir(), "m.toml")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return database.Open(path, source.Options{})
}

func TestMistakesNameLineAndRemedy(t *testing.T) {
	const url = "url = 'sqlite:a.db'\n"
	for name, c := range map[string][2]string{
		"misspelt key":      {url + "tabel = 't'", `m.toml:2: unknown key "tabel"; did you mean table?`},
		"no url":            {sweeps, "m.toml:1: url is missing"},
		"empty url":         {"url =\n", `m.toml:1: the value is missing; remove the line, or write url = "postgres://`},
		"other database":    {"url = 'db2://host'", "m.toml:1: url: it must begin with postgres://"},
		"header":            {url + "[columns]", "m.toml:2: this file has no tables"},
		"table and query":   {url + "query = 'x'\n" + sweeps, "m.toml:2: give either table or query"},
		"said twice":        {url + "station_column = 'x'\n" + sweeps, "station and station_column say the same"},
		"no scale":          {url + "encoding = 'int16le'\n" + sweeps, "m.toml:2: whole numbers need a scale"},
		"no byte order":     {url + "encoding = 'int16'", "none of float32be, float32le, int16be, int16le, text"},
		"no frequency unit": {url + "stop_column = 'x'\n" + sweeps, "m.toml:2: this column's unit is not given"},
		"bare frequency":    {url + "start = 88", `write "88 MHz"`},
		"unknown zone":      {url + "zone = 'Mars'", `m.toml:2: zone = "Mars": "Mars" is not a time zone`},
		"half a grid":       {url + points + "start = '1 MHz'", "needs start, stop and step"},
		"frames unordered":  {url + "table = 't'\nrmtp_column = 'v'", "m.toml:3: RMTP frames must be read in their order"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := open(t, c[0])
			rig{t: t}.wantError(err, c[1])
		})
	}
}

func TestMappingAsNotepadSavesIt(t *testing.T) {
	from, err := open(t, "\ufeffURL = 'sqlite:old/a.db'\r\n"+strings.ReplaceAll(sweeps, "\n", "\r\n"))
	testkit.Must(t, err)
	rig{t: t}.wantError(from.Read(t.Context(), "", &sink{}), filepath.Join("001", "old", "a.db")) // beside the mapping
}

func TestPasswordIsInNoError(t *testing.T) {
	closed := testkit.FreeAddress(t)
	lines := []string{"password = 'hunter2'", "password_env = hunter2", "password_env = 'hunter2'\nurl = 'postgres://" + closed + "'", "hunter2"}
	for _, scheme := range []string{"postgres", "mysql", "sqlserver", "oracle", "postgers"} {
		for _, rest := range []string{
			"u:hunter2@HOST/db'", "u:hunter2@HOST/db", "u:hunter2@HOST:x/db'", "u:hunter2%zz@HOST/db'", "u:1/hunter2@HOST/db'", "u:1?hunter2@HOST/db'",
			"u:1#hunter2@HOST/db'", "u:hunter2 x@HOST/db'", "u@HOST/db?Password=hunter2'", "u:hunter2@HOST/db?connect_timeout=x&timeout=x&encrypt=x'",
		} {
			lines = append(lines, "url = '"+scheme+"://"+strings.Replace(rest, "HOST", closed, 1))
		}
	}
	for _, line := range lines {
		from, err := open(t, sweeps+line)
		if err == nil {
			err = from.Read(t.Context(), "", &sink{})
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
