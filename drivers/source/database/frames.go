package database

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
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
	streams map[uint64]*stream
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
	// said has the group that last gave each thing which the decoder keeps, and open those of the pending sweep.
	said   map[statement]*place
	open   []*place
	groups int64
	here   *place
}

// origin is what a row gives to the measurements that begin in it.
type origin struct {
	sequence   uint64
	time, zone cell
}

// statement is a kind of frame that replaces the one before it.
type statement struct {
	kind     frame.DataType
	channel  string
	wideband bool
}

// place is a group, and its number among those of its stream.
type place struct {
	at     mark
	number int64
}

func (f *frames) take() error {
	if f.row[fieldKey].kind == null {
		return f.skip(errors.New("it has no key, so its place among the frames is unknown"))
	}
	d, err := f.describer.describe(&f.row)
	if err != nil {
		return f.skip(err)
	}
	id := hash([]byte(d.identity))
	if f.recalled != nil && f.recalled.Stream != id {
		return nil
	}
	s := f.streams[id]
	if s == nil {
		if len(f.streams) == maxStreams {
			return errTooManyStreams
		}
		s = &stream{description: d, said: map[statement]*place{}}
		s.decoder, err = rmtp.NewDecoder(d.function, f.row[fieldParameters].String(), func(m *drivers.Measurement) error { return f.emit(s, m) })
		if err != nil {
			return f.skip(err)
		}
		f.streams[id] = s
	}
	if len(f.row[fieldRMTP].bytes) == 0 {
		return f.skip(errors.New("it has no frames"))
	}
	return f.decode(s)
}

func (f *frames) decode(s *stream) error {
	if s.rows++; s.rows == 1 {
		s.groups++
		s.here, f.touched = &place{f.group.clone(), s.groups}, append(f.touched, s)
	}
	err := s.decoder.Decode(f.row[fieldRMTP].bytes)
	if !s.decoder.Pending() {
		s.begun = nil
	}
	if s.begun == nil {
		s.open = s.open[:0]
	}
	if s.decoder.Pending() {
		if s.begun == nil {
			s.begun = &origin{f.keyBits() + begunBit + s.rows, f.row[fieldTime].clone(), f.row[fieldZone].clone()}
		}
		if len(s.open) == 0 || s.open[len(s.open)-1] != s.here {
			s.open = append(s.open, s.here)
		}
	}
	if errors.Is(err, rmtp.ErrBadFrame) {
		s.said[statement{}] = s.here // a damaged description also ends the one before it
		return f.skip(err)
	}
	return err
}

func (f *frames) emit(s *stream, m *drivers.Measurement) (err error) {
	sequence, when, zone := f.keyBits()+s.records, &f.row[fieldTime], &f.row[fieldZone]
	switch channel := m.Setup.Channel; {
	case m.Type == frame.TypeData && channel == "" && s.begun != nil:
		sequence, when, zone, s.begun = s.begun.sequence, &s.begun.time, &s.begun.zone, nil
		s.records--
	case m.Type == frame.TypeDeviceParameters:
		s.said[statement{m.Type, channel, strings.Contains(strings.ToLower(m.Text), "startfreq")}] = s.here
	case m.Type == frame.TypeDescription, m.Type == frame.TypeResult && channel != "":
		s.said[statement{kind: m.Type, channel: channel}] = s.here
	}
	if s.records++; f.recalled != nil {
		return nil
	}
	r := &f.record
	*r = source.Record{Measurement: *m, Function: s.function, Station: s.station, Task: s.task, Sequence: sequence, Unfinished: f.ending}
	if r.Time, err = f.timeOf(m, when, zone); err != nil {
		return f.skip(err)
	}
	return source.Deliver(f.sink, r, f.where)
}

func (f *frames) timeOf(m *drivers.Measurement, when, zone *cell) (time.Time, error) {
	if f.table.has(fieldTime) {
		return f.times.read(when, zone)
	} else if m.DeviceTime.IsZero() {
		return time.Time{}, errors.New("a frame has no valid date; give time_column")
	}
	return f.times.resolve(m.DeviceTime, zone)
}

func (f *frames) endGroup(last bool) (settled bool, err error) {
	for _, s := range f.touched {
		if f.recalled != nil && !f.recalled.Open { // that sweep has long been put
			err, s.open = s.decoder.Flush(), nil
		}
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

func (f *frames) anchors() (anchors []anchor) {
	for _, id := range slices.Sorted(maps.Keys(f.streams)) {
		s := f.streams[id]
		places := slices.AppendSeq(slices.Clone(s.open), maps.Values(s.said))
		slices.SortFunc(places, func(a, b *place) int { return cmp.Compare(a.number, b.number) })
		for _, p := range slices.Compact(places) {
			anchors = append(anchors, anchor{id, p.at, len(s.open) > 0 && p.number >= s.open[0].number})
		}
	}
	return anchors
}
