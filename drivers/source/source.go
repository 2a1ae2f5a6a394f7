// Package source is the contract for measurements that were recorded elsewhere, in
// files or databases. Each kind of source has a package below this one.
package source

import (
	"context"
	"errors"
	"io"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// Record is a measurement with the time, and whatever else, that its source gave it.
type Record struct {
	drivers.Measurement
	Time     time.Time
	Function frame.Function
	// Station is a station's id, and Place free text that may stand in for one. They, Task
	// and OrderingCenter are empty unless the source says.
	Station, Place, Task, OrderingCenter string
	// Receiver is its name at the station, which few sources know.
	Receiver string
	// Sequence orders and tells apart the records of one station, task, setup and time. It is
	// part of the row key, so every reading must give the same, also once the source has grown.
	Sequence uint64
	// Unfinished marks a last record that its source may yet add to.
	Unfinished bool
}

// Sink takes what a source reads. An error from it ends the reading, which returns it.
type Sink interface {
	// Put keeps nothing of the record but its Setup, which is never changed afterwards.
	// It returns a BadRecord for one that cannot be stored, which the source then skips.
	Put(*Record) error
	// Skip reports a part that cannot be read. Where is like "line 12" or "id 4711".
	Skip(where string, why error) error
}

// BadRecord is the fault of one record, and no reason to stop.
type BadRecord struct{ error }

// Bad marks an error as the fault of one record.
func Bad(why error) error { return BadRecord{why} }

// Deliver puts a record, or reports it if it is bad.
func Deliver(sink Sink, r *Record, where func() string) error {
	err := sink.Put(r)
	if bad, is := errors.AsType[BadRecord](err); is {
		return sink.Skip(where(), bad.error)
	}
	return err
}

// Options are what the user says about a source.
type Options struct {
	// Zone is that of times which name none. It is nil unless given.
	Zone *time.Location
}

// Format is one kind of file.
type Format struct {
	Name string
	// Recognises is shown up to HeadBytes from the start of the file, unzipped.
	Recognises func(head []byte) bool
	// Read streams the file into the sink, in constant memory. It hands over each record as soon
	// as it is whole, since in may be a file that is being written, whose Read waits for more.
	Read func(in io.Reader, file File, sink Sink) error
}

// HeadBytes hold any title and header, and the start of the data.
const HeadBytes = 64 << 10

// File is what a Format knows beside the content.
type File struct {
	Options
	// Path is empty for standard input.
	Path string
}

// Source is something to import.
type Source interface {
	// Read streams every record after a position that an earlier Read reached, or all of them
	// if the position is empty or no longer holds.
	Read(ctx context.Context, position string, sink Progress) error
}

// Progress is a Sink that also learns how far the reading is.
type Progress interface {
	Sink
	// Began says, before any record, whether the position was used.
	Began(resumed bool)
	// Reached is called between records, as often as the source likes. It may call position, before it
	// returns, for where to resume after all that was put so far. Done is 0 to 1, or negative if unknown.
	Reached(done float64, position func() string) error
	// PutFrames takes frames that a station made, with their identity and their own statistics.
	PutFrames([]frame.Frame) error
	// Note tells the user of something that lost nothing, such as a file that is no recording.
	Note(text string)
}
