package e2e

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rfgate/drivers/source"
	"rfgate/drivers/source/database"
	"rfgate/drivers/source/database/databasetest"
	"rfgate/internal/testkit"
)

const (
	tablePoints = 40
	// tableEpoch is the first sweep's Unix time.
	tableEpoch = 1_709_251_200
	// badRun is so many bad rows that their report overfills a pipe, which holds the import until the test reads on.
	badRun = 4000

	tableMapping = `key_column = "id"
time_column = "at"
zone = "+08:00"
station = "s1"
unit = "dBuV"
`
)

func tableLevels(sweep int) []int16 {
	levels := make([]int16, tablePoints)
	for bin := range levels {
		levels[bin] = int16((int64(sweep)*7919+int64(bin)*104729)%24001 - 12000)
	}
	return levels
}

// tableShape is a way to keep sweeps in rows. A value that is no level makes a bad row.
type tableShape struct {
	columns, mapping string
	rowsPerSweep     int
	cells            func(sweep, part int) []any
	// bad rows differ in their reason from one to the next, so that each gets a line.
	bad [2][]any
}

var tableShapes = map[string]tableShape{
	"sweeps": {"v BLOB", "levels_column = 'v'\nencoding = 'int16be'\nscale = 0.01\nstart = '88 MHz'\nstep = '100 kHz'", 1,
		func(sweep, _ int) []any {
			blob, _ := binary.Append(nil, binary.BigEndian, tableLevels(sweep))
			return []any{blob}
		}, [2][]any{{[]byte{1}}, {[]byte{1, 2, 3}}}},
	"points": {"mhz DOUBLE, v DOUBLE", "level_column = 'v'\nfrequency_column = 'mhz'\nfrequency_unit = 'MHz'", tablePoints,
		func(sweep, bin int) []any {
			return []any{float64(880+bin) / 10, float64(tableLevels(sweep)[bin]) / 100}
		}, [2][]any{{88.0, 999.0}, {88.0, 998.0}}},
}

// fill returns the key of the first row in the second run of bad ones.
func (s tableShape) fill(t *testing.T, d *databasetest.Database, table string, sweeps int) (secondRun int) {
	d.Exec(t, "CREATE TABLE "+table+" (id BIGINT PRIMARY KEY, at DATETIME, "+s.columns+")")
	var rows [][]any
	id, first := 0, sweeps/20
	second := first + max(sweeps*9/20, min(sweeps*17/20, 17_000)) // after a whole batch, if there are rows for one
	for sweep := range sweeps {
		at := time.Unix(int64(tableEpoch+8*3600+sweep), 0).UTC().Format(time.DateTime)
		add := func(cells []any) { rows, id = append(rows, append([]any{id, at}, cells...)), id+1 }
		if sweep == first || sweep == second {
			secondRun = id
			for n := range badRun {
				add(s.bad[n%2])
			}
		}
		for part := range s.rowsPerSweep {
			add(s.cells(sweep, part))
		}
		if len(rows) >= 10_000 || sweep == sweeps-1 {
			d.Insert(t, table, rows...)
			rows = rows[:0]
		}
	}
	d.Exec(t, "CREATE INDEX "+table+"_at ON "+table+" (at)")
	return secondRun
}

func TestImportFromDatabaseSurvivesKill(t *testing.T) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("RFGATE_IMPORT_ROWS"), "20000"))
	testkit.Must(t, err)
	databasetest.Each(t, func(t *testing.T, d *databasetest.Database) {
		for name, shape := range tableShapes {
			t.Run(name, func(t *testing.T) {
				sweeps := rows / shape.rowsPerSweep
				secondRun := shape.fill(t, d, name, sweeps)
				mapping := d.Mapping(t, fmt.Sprintf("table = %q\n%s%s", name, tableMapping, shape.mapping))
				c := newCenter(t, "embedded")
				args := []string{"rfcenter", "import", mapping, "--data", c.dir}
				killImportAt(t, secondRun, args)

				var said strings.Builder
				again := command(args...)
				again.Stdout, again.Stderr = &said, &said
				exit, _ := errors.AsType[*exec.ExitError](again.Run())
				if text := said.String(); exit == nil || exit.ExitCode() != 3 || !strings.Contains(text, "Resuming") ||
					!strings.Contains(text, fmt.Sprintf("Stored %d frames", sweeps)) || !strings.Contains(text, fmt.Sprint("Skipped ", 2*badRun)) {
					t.Errorf("%v: %.200s ... %s", exit, text, text[max(0, len(text)-400):])
				}
				wantTable(t, c, sweeps)
				if os.Getenv("RFGATE_IMPORT_ROWS") != "" {
					measureImport(t, mapping)
				}
			})
		}
	})
}

// killImportAt holds an import at its first bad row until it is due to save its position, and kills it at a later one.
func killImportAt(t *testing.T, id int, args []string) {
	said, saying, err := os.Pipe()
	testkit.Must(t, err)
	defer said.Close()
	cmd := command(args...)
	cmd.Stderr = saying
	p := launch(t, cmd)
	saying.Close()
	var last string
	for lines, held := bufio.NewScanner(said), false; lines.Scan(); {
		if last = lines.Text(); !held && strings.HasPrefix(last, "id ") {
			held = true
			time.Sleep(1100 * time.Millisecond)
		}
		// Rows of one time come in any order.
		var got int
		if _, err := fmt.Sscanf(last, "id %d:", &got); err == nil && got >= id {
			p.kill()
			if cmd.ProcessState.Exited() {
				t.Fatal("the import ended before it was killed")
			}
			return
		}
	}
	t.Fatalf("the import ended with %q", last)
}

func wantTable(t *testing.T, c *center, sweeps int) {
	p := start(t, c.framesCommand("s1", "--format", "json", "--type", "data")...)
	sweep := 0
	for lines := json.NewDecoder(p.stdout); ; sweep++ {
		var got line
		if err := lines.Decode(&got); errors.Is(err, io.EOF) {
			break
		} else if err != nil || got.Time.Unix() != int64(tableEpoch+sweep) || got.StartHz != 88e6 || got.StepHz != 100e3 || !slices.Equal(hundredths(got), tableLevels(sweep)) {
			t.Fatalf("sweep %d: %v, %v, %v", sweep, err, got.Time, hundredths(got))
		}
	}
	if testkit.Must(t, p.wait()); sweep != sweeps {
		t.Errorf("got %d sweeps of %d", sweep, sweeps)
	}
}

// dropping is a sink that does nothing.
type dropping struct{ source.Progress }

func (dropping) Put(*source.Record) error             { return nil }
func (dropping) Skip(string, error) error             { return nil }
func (dropping) Began(bool)                           {}
func (dropping) Reached(float64, func() string) error { return nil }

// measureImport logs figures, and judges none.
func measureImport(t *testing.T, mapping string) {
	from, err := database.Open(mapping, source.Options{})
	testkit.Must(t, err)
	began := time.Now()
	testkit.Must(t, from.Read(context.Background(), "", dropping{}))
	reading, began := time.Since(began), time.Now()
	run(t, "rfcenter", "import", mapping, "--dry-run")
	dry, cmd := time.Since(began), command("rfcenter", "import", mapping, "--data", newCenter(t, "embedded").dir)
	began = time.Now()
	testkit.Must(t, cmd.Start())
	peak, ended := "unknown", make(chan error)
	go func() { ended <- cmd.Wait() }()
	for { // the kernel's own count for a child includes the memory of its parent
		select {
		case err := <-ended:
			t.Logf("reading alone %v, dry run %v, import %v with %v of its own CPU, peak RSS %s (%v)",
				reading, dry, time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), peak, err)
			return
		case <-time.After(50 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
				peak = strings.Fields(rest)[0] + " kB"
			}
		}
	}
}
