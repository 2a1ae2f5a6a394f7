// Package texttest helps to test the readers of text recordings.
package texttest

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"rfgate/drivers/source"
)

// Result is a sink that keeps everything.
type Result struct {
	Records []source.Record
	Skipped []string
	Err     error
}

// Put keeps a copy.
func (r *Result) Put(record *source.Record) error {
	kept := *record
	kept.Levels = slices.Clone(kept.Levels)
	r.Records = append(r.Records, kept)
	return nil
}

// Skip keeps the message.
func (r *Result) Skip(where string, why error) error {
	r.Skipped = append(r.Skipped, where+": "+why.Error())
	return nil
}

// Says is whether the error, or a skipped line's message, has these words.
func (r Result) Says(words string) bool {
	return r.Err != nil && strings.Contains(r.Err.Error(), words) || strings.Contains(strings.Join(r.Skipped, "\n"), words)
}

// Read reads a file that comes a byte at a time.
func Read(format source.Format, file string, zone *time.Location) Result {
	return read(format, strings.NewReader(file), zone)
}

// Follow returns what was handed over by the time the reader had to wait for more.
func Follow(format source.Format, file string) Result {
	return read(format, io.MultiReader(strings.NewReader(file), iotest.ErrReader(errors.New("waiting"))), time.UTC)
}

func read(format source.Format, in io.Reader, zone *time.Location) (r Result) {
	r.Err = format.Read(iotest.OneByteReader(in), source.File{Options: source.Options{Zone: zone}}, &r)
	return r
}

// Resaved checks that a file gives the same records as editors and spreadsheets save it, and in the other forms given.
func Resaved(t *testing.T, format source.Format, clean string, forms map[string]string) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	forms["UTF-16"], forms["BOM"] = utf16, "\uFEFF"+clean
	forms["title"] = "Survey of 2027-01-04, roof\n2027-01-04\ndate,time,low,high,step,samples,dB\n" + clean
	for name, end := range map[string]string{"CRLF": "\r\n", "CR": "\r", "blank lines": "\n\n \n", "empty rows": "\n,,,\n;;\n", "padding": ",,\"\",\n"} {
		forms[name] = strings.ReplaceAll(clean, "\n", end)
	}
	forms["lines in one cell"] = `"` + strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\";;\n\"") + "\"\n"
	want := Read(format, clean, time.UTC)
	for name, file := range forms {
		t.Run(name, func(t *testing.T) {
			if got := Read(format, file, time.UTC); !format.Recognises([]byte(file)) {
				t.Error("not recognised")
			} else if len(got.Records) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}

// Fuzz checks that every sweep of any file fills its axis.
func Fuzz(f *testing.F, format source.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		format.Recognises([]byte(file))
		for _, r := range Read(format, file, time.UTC).Records {
			points := 0
			for _, segment := range r.Setup.Axis() {
				if points += segment.Points; segment.Points < 1 {
					t.Fatalf("an empty segment in %+v", r.Setup)
				}
			}
			if points != len(r.Levels) || points != r.Setup.Points {
				t.Fatalf("%d levels on %+v", len(r.Levels), r.Setup)
			}
		}
	})
}

type counter struct{ levels int }

func (c *counter) Put(r *source.Record) error   { c.levels += len(r.Levels); return nil }
func (*counter) Skip(_ string, why error) error { return why }

// Benchmark reads a file again and again.
func Benchmark(b *testing.B, format source.Format, file string) {
	var c counter
	b.SetBytes(int64(len(file)))
	b.ReportAllocs()
	for b.Loop() {
		if err := format.Read(strings.NewReader(file), source.File{Options: source.Options{Zone: time.UTC}}, &c); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(c.levels)/b.Elapsed().Seconds()/1e6, "Mlevels/s")
}
