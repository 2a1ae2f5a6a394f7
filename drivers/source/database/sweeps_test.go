package database_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/source"
	"rfgate/drivers/source/database/databasetest"
	"rfgate/internal/testkit"
)

const (
	sweepColumns = "key_column = 'ID'\ntime_column = 'at'\nlevels_column = 'v'\nstation = 's'\nunit = 'dBµV'\nstart = '1 MHz'\nstep = '25 kHz'\n"
	zoneless     = "table = 't'\n" + sweepColumns
	sweeps       = zoneless + "zone = '+08:00'\n"
	morning      = "2024-03-01 08:00:00"
)

func packed(order binary.ByteOrder, values any) []byte {
	data, _ := binary.Append(nil, order, values)
	return data
}

func testEncodings(_ *testing.T, r rig) {
	whole, floats := []int16{-32767, 1234, -999, 7}, []float32{-327.67, 12.34, float32(math.NaN()), 0.07}
	type encoded struct {
		column, keys string
		value        any
	}
	cases := []encoded{
		{"BLOB", "encoding = 'int16le'\nscale = 0.01\nmissing = -999", packed(binary.LittleEndian, whole)},
		{"BLOB", "encoding = 'int16be'\nscale = 0.01\nmissing = -999", packed(binary.BigEndian, whole)},
		{"BLOB", "encoding = 'float32le'", packed(binary.LittleEndian, floats)},
		{"BLOB", "encoding = 'float32be'\nmissing = 9.91e37", packed(binary.BigEndian, []float32{-327.67, 12.34, 9.91e37, 0.07})},
		{"TEXT", "", "-327.67, 12.34,,0.07,\r\n"}, {"TEXT", "", "-327,67;12,34;NaN;0,07"},
		{"TEXT", "", "-327.67  12.34 nan 7e-2"}, {"TEXT", "scale = 0.1", "-3276.7|123.4||0.7"},
		{"TEXT", "", "-327.67,12.34,-inf,0.07"}, {"TEXT", "", "-327.67,12.34,-nan,0.07"},
		{"JSON", "", "[\n\t-327.67,\n\t\"12.34\", null, 0.07]"},
	}
	if r.Kind == "postgres" {
		cases = append(cases, encoded{"REAL[]", "", "{-327.67,12.34,NULL,0.07}"}, encoded{"NUMERIC[]", "", "[0:3]={-327.67,12.34,NULL,0.07}"})
	}
	for _, c := range cases {
		r.table("id INT, at DATETIME, v "+c.column, []any{1, morning, c.value})
		r.want(r.read(sweeps+c.keys, "").lines, "s 00:00:00 1000000+25000 [-32767 1234 _ 7]")
	}
	r.table("id INT, at DATETIME, v TEXT", []any{1, morning, "\t1\t2\t\t\n"})
	r.want(r.read(sweeps, "").lines, "s 00:00:00 1000000+25000 [_ 100 200 _]")
}

func testBadRows(_ *testing.T, r rig) {
	r.table("id INT, at TEXT, v TEXT", []any{1, morning, "1,327.68"}, []any{2, "03/04/2020 08:00:00", "1,2"}, []any{3, morning, nil},
		[]any{4, morning, "1,x"}, []any{5, nil, "1,2"}, []any{6, morning, "1,2,3"}, []any{7, morning, "1,2"})
	s := r.read(sweeps+"stop = '1.025 MHz'", "")
	r.want(s.lines, "s 00:00:00 1000000+25000 [100 200]")
	r.wantSkips(s, "id 1: the level 327.68", `id 2: "03/04`, "id 3: it has no levels", `id 4: "x"`, "id 5: it has no time", "id 6: its 3 levels")
}

func testTimes(t *testing.T, r rig) {
	const want = "s 00:00:00.25 1000000+25000 [100]"
	for _, c := range [][2]string{{"DATETIME(3)", morning + ".25"}, {"TEXT", "2024/3/1 8:00:00.250"}, {"TEXT", "20240301T080000.25"}} {
		if r.Kind == "sqlite" {
			c[0] = "DATETIME" // which its driver would parse
		}
		r.table("id INT, v TEXT, at "+c[0], []any{1, "1", c[1]})
		if err := r.try(zoneless, "", &sink{}); !errors.Is(err, source.ErrNoZone) {
			t.Errorf("%s: got %v", c, err)
		}
		s := &sink{zone: time.FixedZone("+08:00", 8*3600)}
		testkit.Must(t, r.try(zoneless, "", s))
		r.want(s.lines, want)
	}
	native := map[string][3]any{
		"sqlite":   {"TIMESTAMP", "2024-03-01T00:00:00.25Z", ""},
		"postgres": {"TIMESTAMPTZ", "2024-03-01 09:00:00.25+09", ""},
		"mariadb":  {"TIMESTAMP(3)", "2024-02-29 19:00:00.25", ""}, // in the server's zone
	}
	for _, c := range [][3]any{
		native[r.Kind], {"TEXT", "2024-03-01T05:30:00.25+05:30", ""}, {"TEXT", "2024-03-01 00:00:00.25 UTC", ""},
		{"BIGINT", int64(1709251200250), "time_format = 'unix_ms'"}, {"DOUBLE", 1709251200.25, "time_format = 'unix'"},
	} {
		r.table(fmt.Sprint("id INT, v TEXT, at ", c[0]), []any{1, "1", c[1]})
		r.want(r.read(fmt.Sprint(zoneless, c[2]), "").lines, want)
		r.want(r.read(fmt.Sprint(sweeps, c[2]), "").lines, want)
	}
	r.table("id INT, v TEXT, at BIGINT", []any{1, "1", 1709251200}, []any{2, "1", 0})
	r.wantSkips(r.read(zoneless+"time_format = 'unix_ms'", ""), `id 1: "1709251200" is not a Unix time in that unit`, `id 2: "0" is not`)
}

func testClocksGoBack(_ *testing.T, r rig) {
	r.table("id INT, at DATETIME, v TEXT")
	for i, at := range []string{"01:50", "02:20", "02:50", "02:20", "02:50", "03:20"} {
		r.Insert(r.t, "t", []any{i, "2024-10-27 " + at + ":00", "1"})
	}
	mapping := zoneless + "zone = 'Europe/Berlin'"
	s := r.read(mapping, "")
	r.want(s.lines[1:4], "s 00:20:00 1000000+25000 [100]", "s 00:50:00 1000000+25000 [100]", "s 01:20:00 1000000+25000 [100]")
	r.resumesAnywhere(mapping, s)
	if byTime := r.read(strings.Replace(mapping, "key_column = 'ID'", "", 1), ""); len(byTime.skips) != 4 {
		r.t.Errorf("without a key, the two hours gave %q", byTime.lines)
	}

	// Two stations, whose rows are written in batches.
	r.table("id INT, st TEXT, at DATETIME, v TEXT")
	for i, row := range []string{"a 01:50", "b 01:50", "a 02:10", "a 02:40", "b 02:10", "b 02:40", "a 02:10", "a 02:40", "b 02:10"} {
		r.Insert(r.t, "t", []any{i, row[:1], "2024-10-27" + row[1:] + ":00", "1"})
	}
	mapping = strings.Replace(mapping, "station = 's'", "station_column = 'st'", 1)
	s = r.read(mapping, "")
	var times []string
	for _, line := range s.lines {
		times = append(times, line[:len("a 00:00")])
	}
	r.want(times, "a 23:50", "b 23:50", "a 00:10", "a 00:40", "b 00:10", "b 00:40", "a 01:10", "a 01:40", "b 01:10")
	r.resumesAnywhere(mapping, s)
}

func testColumns(t *testing.T, r rig) {
	r.table("`order` INT, `Mess Zeit` DATETIME, tz TEXT, st CHAR(8), job TEXT, fn TEXT, u TEXT, a FLOAT, b DECIMAL(9,4), bw INT, lat DOUBLE, lon DOUBLE, v TEXT",
		[]any{1, morning, "Asia/Tokyo", "成都", "fm", "wb_fq", "DBM", 145.0125, "145.2125", 100, 30.5, -104.25, "1,2,3"})
	mapping := "query = '''SELECT * FROM t -- all\n;'''\nfrequency_unit = 'MHz'\nrbw_unit = 'kHz'\nantenna = 'whip'\n"
	for pair := range strings.SplitSeq("key=ORDER,time=mess zeit,zone=tz,station=st,task=job,function=fn,unit=u,start=a,stop=b,rbw=bw,latitude=lat,longitude=lon,levels=v", ",") {
		mapping += strings.Replace(pair, "=", "_column = '", 1) + "'\n"
	}
	var got []string
	testkit.Must(t, r.try(mapping, "", &sink{onPut: func(x *source.Record) error {
		s := x.Setup
		got = append(got, fmt.Sprintln(x.Time.UTC(), x.Station, x.Task, x.Function, s.Unit, s.StartHz, s.StepHz, s.RBWHz, s.Antenna, *x.Position))
		return nil
	}}))
	r.want(got, "2024-02-29 23:00:00 +0000 UTC 成都 fm WB_FQ dBm 1.450125e+08 100000 100000 whip {30.5 -104.25}\n")
	r.wantError(r.try(sweeps, "", &sink{}), `key_column: there is no column "ID"; use one of order, Mess Zeit, tz`)
}

func testKeys(_ *testing.T, r rig) {
	for column, keys := range map[string][3]any{
		"BIGINT": {-1, 5, int64(1) << 60}, "VARCHAR(9)": {"a", "b'--", "c"}, "DOUBLE": {0.1, 0.2, 1e20}, "DECIMAL(9,2)": {"0.10", "2.25", "10.00"},
		"DATETIME": {morning, "2024-03-01 08:00:01", "2024-03-02 00:00:00"}, "BLOB": {[]byte{0}, []byte{0x80, 1}, []byte{0xff}},
	} {
		r.table("id "+column+", at DATETIME, v TEXT", []any{keys[2], morning, "1"}, []any{nil, morning, "1"}, []any{keys[1], morning, "1"},
			[]any{keys[0], morning, "1"}, []any{keys[1], morning, "1"}, []any{keys[1], morning, "2"}, []any{nil, morning, "1"})
		s := r.read(sweeps, "")
		if len(s.lines) != 7 || s.done != 1 {
			r.t.Errorf("%s: got %q, done %v", column, s.lines, s.done)
		}
		r.resumesAnywhere(sweeps, s)
	}
}

func testGrowth(t *testing.T, r rig) {
	r.table("id INT, at DATETIME, v TEXT", []any{1, morning, "1"}, []any{3, morning, "3"})
	position := r.read(sweeps, "").last()
	for _, step := range []struct {
		what        string
		id, records int
	}{{"after the last", 4, 1}, {"with the last key", 4, 2}, {"before the last", 2, 5}} {
		r.Insert(t, "t", []any{step.id, morning, "9"})
		s := r.read(sweeps, position)
		if position = s.last(); len(s.lines) != step.records {
			t.Errorf("a row %s: got %q", step.what, s.lines)
		}
	}
	if r.read(sweeps+"scale = 2", position).resumed || r.read(sweeps, "{").resumed || !r.read(sweeps+"# a comment", position).resumed {
		t.Error("a position holds for just the mappings that say the same")
	}
}

func testOnlyReads(t *testing.T, r rig) {
	r.table("id INT, at DATETIME, v TEXT", []any{1, morning, "1"})
	queries := []string{"DELETE FROM t RETURNING *", "SELECT * FROM t) q; DELETE FROM t; SELECT * FROM (SELECT * FROM t"}
	if function := map[string]string{
		"postgres": "CREATE FUNCTION wipe() RETURNS INT AS 'DELETE FROM t; SELECT 1' LANGUAGE sql",
		"mariadb":  "CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM t; RETURN 1; END",
	}[r.Kind]; function != "" {
		r.Exec(t, function)
		queries = append(queries, "SELECT wipe() AS id, '"+morning+"' AS at, '1' AS v")
	}
	for _, query := range queries {
		if err := r.try(fmt.Sprintf("query = %q\nzone = 'UTC'\n%s", query, sweepColumns), "", &sink{}); err == nil || len(r.read(sweeps, "").lines) != 1 {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

// The test's MariaDB gives up on a client after one second.
func testSlowSink(t *testing.T, r rig) {
	const rows = 500 // more than the sockets hold
	r.table("id INT PRIMARY KEY, at DATETIME, v BLOB")
	for id := range rows {
		r.Insert(t, "t", []any{id, morning, make([]byte, 60_000)})
	}
	mapping, put, enough := sweeps+"encoding = 'float32le'", 0, errors.New("enough")
	testkit.Must(t, r.try(mapping, "", &sink{onPut: func(*source.Record) error {
		if put++; put == 1 && r.Kind == "mariadb" {
			time.Sleep(2500 * time.Millisecond)
		}
		return nil
	}}))
	if err := r.try(mapping, "", &sink{onPut: func(*source.Record) error { return enough }}); put != rows || !errors.Is(err, enough) {
		t.Errorf("got %d rows, and %v", put, err)
	}
}

func testLogin(t *testing.T, r rig) {
	r.table("id INT, at DATETIME, v TEXT", []any{1, morning, "1"})
	position := r.read(sweeps, "").last()
	other := rig{&databasetest.Database{URL: r.URL + ".absent"}, t}
	if r.Kind == "sqlite" {
		r.wantError(other.try(sweeps, "", &sink{}), "cannot open the database")
		if _, err := os.Stat(strings.TrimPrefix(other.URL, "sqlite:")); err == nil {
			t.Error("a missing file was made")
		}
		return
	}
	_, server, _ := strings.Cut(r.URL, "@")
	other.URL = r.Kind + "://tester@" + server
	mapping := sweeps + "password_env = 'RFGATE_TEST_PASSWORD'"
	r.wantError(other.try(mapping, "", &sink{}), "is not set")
	t.Setenv("RFGATE_TEST_PASSWORD", databasetest.Password)
	if !other.read(mapping, position).resumed {
		t.Error("the position depends on the password")
	}
	t.Setenv("RFGATE_TEST_PASSWORD", "tester") // which the server's refusal has in it
	if err := other.try(mapping, "", &sink{}); err == nil || strings.Contains(err.Error(), "tester") {
		t.Errorf("got %v", err)
	}
}
