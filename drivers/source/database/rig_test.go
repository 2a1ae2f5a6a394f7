package database_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers/source"
	"rfgate/drivers/source/database"
	"rfgate/drivers/source/database/databasetest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("the host's", 3*3600) // no time may be taken in it
	goleak.VerifyTestMain(m)
}

// suite has the tests that run on every kind of database.
var suite = map[string]func(*testing.T, rig){
	"encodings": testEncodings, "bad rows": testBadRows, "times": testTimes, "clocks go back": testClocksGoBack,
	"columns": testColumns, "keys": testKeys, "growth": testGrowth, "only reads": testOnlyReads, "slow sink": testSlowSink,
	"points": testPoints, "points on a grid": testPointsOnGrid, "frames": testFrames, "login": testLogin,
}

func TestDatabases(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, d *databasetest.Database) {
		for name, test := range suite {
			t.Run(name, func(t *testing.T) { test(t, rig{d, t}) })
		}
	})
}

type rig struct {
	*databasetest.Database
	t *testing.T
}

// table makes the table t anew.
func (r rig) table(columns string, rows ...[]any) {
	r.t.Helper()
	r.Exec(r.t, "DROP TABLE IF EXISTS t")
	r.Exec(r.t, "CREATE TABLE t ("+columns+")")
	r.Insert(r.t, "t", rows...)
}

func (r rig) try(mapping, position string, s *sink) error {
	from, err := database.Open(r.Mapping(r.t, mapping), source.Options{Zone: s.zone})
	if err != nil {
		return err
	}
	s.stored = map[string]string{}
	return from.Read(r.t.Context(), position, s)
}

func (r rig) read(mapping, position string) *sink {
	r.t.Helper()
	s := &sink{}
	testkit.Must(r.t, r.try(mapping, position, s))
	return s
}

func (r rig) want(got []string, want ...string) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (r rig) wantError(err error, words string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.t.Errorf("got %v, want %q", err, words)
	}
}

func (r rig) wantSkips(s *sink, beginnings ...string) {
	r.t.Helper()
	if !slices.EqualFunc(s.skips, beginnings, strings.HasPrefix) {
		r.t.Errorf("skipped %q, want %q", s.skips, beginnings)
	}
}

// resumesAnywhere checks that each position gives just the rest of the records, with the same identities.
func (r rig) resumesAnywhere(mapping string, whole *sink) {
	r.t.Helper()
	if len(whole.positions) == 0 || len(whole.stored) != len(whole.lines) {
		r.t.Errorf("%d positions, and %d identities for %d records", len(whole.positions), len(whole.stored), len(whole.lines))
	}
	for i, position := range whole.positions {
		rest := r.read(mapping, position)
		r.want(slices.Sorted(slices.Values(rest.lines)), slices.Sorted(slices.Values(whole.lines[whole.putBefore[i]:]))...)
		all := maps.Clone(whole.stored)
		if maps.Copy(all, rest.stored); !rest.resumed || !maps.Equal(all, whole.stored) {
			r.t.Errorf("from %s: resumed %v, and gave %v, not among %v", position, rest.resumed, rest.stored, whole.stored)
		}
	}
}

// sink keeps each record as a line.
type sink struct {
	zone                    *time.Location
	onPut                   func(*source.Record) error
	resumed                 bool
	lines, skips, positions []string
	putBefore               []int
	// stored has the lines by their identity, as the center would.
	stored map[string]string
	done   float64
}

func (s *sink) Put(r *source.Record) error {
	if s.onPut != nil {
		return s.onPut(r)
	}
	axis := fmt.Sprintf("%.0f+%.0f", r.Setup.StartHz, r.Setup.StepHz)
	if r.Setup.FrequenciesHz != nil {
		axis = fmt.Sprintf("%.0f", r.Setup.FrequenciesHz)
	}
	if _, err := r.Append(nil, &r.Setup.Settings); err != nil {
		return err
	}
	line := strings.ReplaceAll(fmt.Sprintf("%s %s %s %v", r.Station, r.Time.UTC().Format("15:04:05.999"), axis, r.Levels), "-32768", "_")
	if r.Type != frame.TypeData {
		line = fmt.Sprintf("%s type %d", r.Station, r.Type)
	}
	if r.Unfinished {
		line += " unfinished"
	}
	s.lines, s.stored[fmt.Sprint(r.Station, r.Time.UnixMilli(), axis, r.Sequence)] = append(s.lines, line), line
	return nil
}

func (s *sink) Skip(where string, why error) error {
	s.skips = append(s.skips, where+": "+why.Error())
	return nil
}

func (s *sink) Reached(done float64, position func() string) error {
	if s.done = done; s.onPut == nil {
		s.positions, s.putBefore = append(s.positions, position()), append(s.putBefore, len(s.lines))
	}
	return nil
}

func (s *sink) last() string                  { return s.positions[len(s.positions)-1] }
func (s *sink) Began(resumed bool)            { s.resumed = resumed }
func (s *sink) PutFrames([]frame.Frame) error { return errors.New("a database has no finished frames") }
func (s *sink) Note(string)                   {}
