package database

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

// begunBit sets the Sequence of a sweep that outlasts its first row apart from those that end in it.
const begunBit = 1 << (checksumBits - 1)

// frames is the shape with whole RMTP frames in each row.
type frames struct {
	*reading
	streams map[string]*stream
	// touched are the streams with rows in the current group.
	touched []*stream
	record  source.Record
	// ending is set while the sweeps that the table breaks off are put.
	ending bool
}

// stream is the frames of one station and task.
type stream struct {
	*description
	decoder *rmtp.Decoder
	// rows and records count those of the current group.
	rows, records uint64
	// begun is the row in which the pending sweep began, if there is one.
	begun *origin
}

// origin is what a row gives to the measurements that begin in it.
type origin struct {
	sequence   uint64
	time, zone cell
}

func (f *frames) take() error {
	if f.row[fieldKey].kind == null {
		return f.skip(errors.New("it has no key, so its place among the frames is unknown"))
	}
	d, err := f.describer.describe(&f.row)
	if err != nil {
		return f.skip(err)
	}
	s := f.streams[d.identity]
	if s == nil {
		if len(f.streams) == maxStreams {
			return errTooManyStreams
		}
		s = &stream{description: d}
		s.decoder, err = rmtp.NewDecoder(d.function, f.row[fieldParameters].String(), func(m *drivers.Measurement) error { return f.emit(s, m) })
		if err != nil {
			return f.skip(err)
		}
		f.streams[d.identity] = s
	}
	if len(f.row[fieldRMTP].bytes) == 0 {
		return f.skip(errors.New("it has no frames"))
	}
	return f.decode(s)
}

func (f *frames) decode(s *stream) error {
	if s.rows++; s.rows == 1 {
		f.touched = append(f.touched, s)
	}
	err := s.decoder.Decode(f.row[fieldRMTP].bytes)
	if !s.decoder.Pending() {
		s.begun = nil
	} else if s.begun == nil {
		s.begun = &origin{f.keyBits() + begunBit + s.rows, f.row[fieldTime].clone(), f.row[fieldZone].clone()}
	}
	if errors.Is(err, rmtp.ErrBadFrame) {
		return f.skip(err)
	}
	return err
}

func (f *frames) emit(s *stream, m *drivers.Measurement) (err error) {
	sequence, when, zone := f.keyBits()+s.records, &f.row[fieldTime], &f.row[fieldZone]
	if m.Type == frame.TypeData && m.Setup.Channel == "" && s.begun != nil {
		sequence, when, zone, s.begun = s.begun.sequence, &s.begun.time, &s.begun.zone, nil
	} else {
		s.records++
	}
	if f.recalling {
		return nil
	}
	r := &f.record
	*r = source.Record{Measurement: *m, Function: s.function, Station: s.station, Task: s.task, Sequence: sequence, Unfinished: f.ending}
	if r.Time, err = f.timeOf(m, when, zone, s.description); err != nil {
		return f.skip(err)
	}
	return source.Deliver(f.sink, r, f.where)
}

func (f *frames) timeOf(m *drivers.Measurement, when, zone *cell, of *description) (time.Time, error) {
	if f.table.has(fieldTime) {
		return f.times.read(when, zone, of)
	} else if m.DeviceTime.IsZero() {
		return time.Time{}, errors.New("a frame has no valid date; give time_column")
	}
	return f.times.resolve(m.DeviceTime, zone, of)
}

func (f *frames) endGroup(last bool) (settled bool, err error) {
	for _, s := range f.touched {
		s.rows, s.records = 0, 0
	}
	f.touched, settled = f.touched[:0], true
	if f.ending = last; last {
		for _, id := range slices.Sorted(maps.Keys(f.streams)) {
			if decoder := f.streams[id].decoder; decoder.Pending() && err == nil {
				settled, err = false, decoder.Flush()
			}
		}
	}
	return settled, err
}

func (f *frames) anchors() []anchor { return nil }

// recall decodes all the rows before again. No few of them would do: the decoder
// tells sweeps apart by the rhythm of all that it has seen.
func (f *frames) recall(ctx context.Context, from *position, comparison string) error {
	key := f.table.quoted[fieldKey]
	return f.readGroups(ctx, key+comparison+f.table.dialect.parameter+" ORDER BY "+key, &from.Last, fieldKey)
}
