// Package render writes frames for people and for programs. docs/frames.md gives the formats.
package render

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"rfgate/internal/frame"
)

const (
	// flushBytes of lines are gathered for each write.
	flushBytes = 64 << 10
	// lookAheadFrames are read after a refusal, to find other tasks to offer, and at most maxChoices are named.
	lookAheadFrames, maxChoices = 20_000, 40
)

// Frames yields frames oldest first. Each loop reads them anew.
type Frames = iter.Seq2[frame.Frame, error]

// Export is what a format writes.
type Export struct {
	Frames Frames
	// Summaries says that the frames have no settings and no data.
	Summaries bool
	Zone      *time.Location
	// Positions yields the station's position frames between two times. A zero time is open.
	Positions func(from, to time.Time) Frames
}

// Format is one way to write frames, in memory that does not grow with their number.
type Format struct {
	ContentType string
	Binary      bool
	// Lists is set if the format has a line for any frame, and so can hold summaries.
	Lists bool
	// Types are read unless others are asked for. None means measurements.
	Types []frame.DataType
	Write func(io.Writer, Export) error
}

// Formats are the formats by name.
var Formats = map[string]Format{
	"json": {ContentType: "application/x-ndjson", Lists: true, Write: func(w io.Writer, e Export) error {
		return writeLines(w, e.Frames, (&JSON{Summaries: e.Summaries}).Append)
	}},
	"table": {ContentType: "text/plain; charset=utf-8", Lists: true, Write: func(w io.Writer, e Export) error {
		return writeLines(w, e.Frames, (&Table{Zone: e.Zone, Summaries: e.Summaries}).Append)
	}},
	"csv":           {ContentType: "text/csv; charset=utf-8", Lists: true, Write: writeCSV},
	"cef":           {ContentType: "text/plain; charset=us-ascii", Write: writeCEF},
	"wav":           {ContentType: "audio/wav", Binary: true, Write: writeWAV, Types: []frame.DataType{frame.TypeAudio, frame.TypeChannelAudio}},
	"spectrum.png":  {ContentType: "image/png", Binary: true, Write: writeSpectrum},
	"waterfall.png": {ContentType: "image/png", Binary: true, Write: writeWaterfall},
}

// FormatNamed finds a format by its name in any letter case.
func FormatNamed(name string) (Format, error) {
	format, known := Formats[strings.ToLower(name)]
	if !known {
		return format, fmt.Errorf("there is no format %q; use one of %v", name, slices.Sorted(maps.Keys(Formats)))
	}
	return format, nil
}

// Refusal says why frames cannot be written in a format, and what to ask for instead.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

var errChanged = errors.New("frames of that time arrived while it was being read; ask again")

func writeLines(w io.Writer, frames Frames, appendLine func([]byte, frame.Frame) []byte) error {
	var lines []byte
	for f, err := range frames {
		if err != nil {
			if len(lines) > 0 { // what came before a damaged row is still of use
				_, _ = w.Write(lines)
			}
			return err
		}
		if lines = appendLine(lines, f); len(lines) >= flushBytes {
			if _, err := w.Write(lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
	}
	_, err := w.Write(lines)
	return err
}

// until leaves out later frames, so that a second reading ends where the first did.
func (e Export) until(last frame.Frame) Export {
	frames := e.Frames
	e.Frames = func(yield func(frame.Frame, error) bool) {
		for f, err := range frames {
			if err == nil && f.UnixMilli > last.UnixMilli || !yield(f, err) {
				return
			}
		}
	}
	return e
}

func (e Export) timeOf(f frame.Frame) time.Time { return time.UnixMilli(f.UnixMilli).In(e.Zone) }

// splitAt refuses what changed at a frame, and says how to get both parts.
func (e Export) splitAt(f frame.Frame, what string) error {
	return refuse("%s at %[2]s; ask for the parts apart, with --to %[2]s and then --from %[2]s", what, e.timeOf(f).Format(shownLayout))
}

// stream is what one file or picture can hold.
type stream struct {
	task, channel string
	dataType      frame.DataType
}

func (s stream) flags() string {
	flags := fmt.Sprintf("--task %q --type %d", s.task, s.dataType)
	if s.channel != "" {
		flags += fmt.Sprintf(" --channel %q", s.channel)
	}
	return flags
}

type visitor func(frame.Frame, *frame.Content) error

func (e Export) eachSweep(visit visitor) error {
	return e.eachOfOneStream("sweeps", func(c *frame.Content) bool { return len(c.Levels) > 0 }, visit)
}

// eachOfOneStream visits the frames that hold something. It refuses none at all, and several streams.
func (e Export) eachOfOneStream(what string, holds func(*frame.Content) bool, visit visitor) error {
	var c frame.Content
	var streams []stream
	var refusal error
	lookedAhead := 0
	for f, err := range e.Frames {
		if err != nil {
			return err
		}
		if refusal != nil || len(streams) > 1 {
			if lookedAhead++; lookedAhead > lookAheadFrames || len(streams) == maxChoices {
				break
			}
		}
		if err := c.Decode(f); err != nil {
			return refuse("the frame of %s cannot be decoded (%v); leave it out with --from or --to", e.timeOf(f).Format(shownLayout), err)
		} else if !holds(&c) {
			continue
		}
		if s := (stream{f.Meta.Summary.Task, f.Meta.Settings.Channel, f.Type}); !slices.Contains(streams, s) {
			streams = append(streams, s)
		}
		if refusal == nil && len(streams) == 1 {
			if refusal = visit(f, &c); refusal != nil && !errors.As(refusal, new(Refusal)) {
				return refusal
			}
		}
	}
	if len(streams) == 0 {
		return refuse("no %s match; see what the station has with --format table --type all", what)
	} else if len(streams) == 1 {
		return refusal
	}
	var choices []string
	for _, s := range streams {
		if s.channel == "" && slices.ContainsFunc(streams, func(o stream) bool { return o.task == s.task && o.dataType == s.dataType && o != s }) {
			s.channel = NoChannel
		}
		choices = append(choices, s.flags())
	}
	slices.Sort(choices)
	return refuse("this format holds one task or channel at a time; choose one with:\n  %s", strings.Join(choices, "\n  "))
}

// pace finds the usual time between sweeps.
type pace struct {
	last      int64
	sweeps    int64
	intervals []int64
}

func (p *pace) add(unixMilli int64) {
	const enoughForAMedian = 1000
	if p.sweeps > 0 && len(p.intervals) < enoughForAMedian {
		p.intervals = append(p.intervals, unixMilli-p.last)
	}
	p.last = unixMilli
	p.sweeps++
}

// usualMillis is 0 for a single sweep.
func (p *pace) usualMillis() int64 {
	if len(p.intervals) == 0 {
		return 0
	}
	slices.Sort(p.intervals)
	return p.intervals[(len(p.intervals)-1)/2]
}
