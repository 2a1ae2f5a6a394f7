package database

import (
	"context"
	"fmt"
	"hash/crc32"

	"rfgate/drivers/source"
)

const (
	// maxRowsPerKey bounds the memory for telling apart the rows that share a key.
	maxRowsPerKey = 1 << 20
	// checksumBits of a Sequence tell such rows apart, and the bits above keep the keys' order.
	checksumBits = 24
	// smallGroup is the size up to which clearing a map is cheaper than making one.
	smallGroup = 8
)

// sweeps is the shape with a whole sweep in each row.
type sweeps struct {
	*reading
	record source.Record
	taken  map[identity]struct{}
}

type identity struct {
	station, task string
	unixMilli     int64
	sequence      uint64
}

func (s *sweeps) take() error {
	if err := s.parse(); err != nil {
		return s.skip(err)
	}
	if s.taken == nil {
		s.taken = map[identity]struct{}{}
	} else if len(s.taken) == maxRowsPerKey {
		return fmt.Errorf("over %d rows have %s; give a key_column that differs from row to row", maxRowsPerKey, s.where())
	}
	// The order among equal keys is up to the server, so the content decides. Only rows that are alike are counted off.
	checksum := crc32.ChecksumIEEE(s.row[fieldLevels].spelling()) % (1 << checksumBits)
	id := identity{s.record.Station, s.record.Task, s.record.Time.UnixMilli(), s.keyBits() + uint64(checksum)}
	for before := len(s.taken); ; id.sequence++ {
		if s.taken[id] = struct{}{}; len(s.taken) > before {
			break
		}
	}
	s.record.Sequence = id.sequence
	return source.Deliver(s.sink, &s.record, s.where)
}

// keyBits is the part of a Sequence that comes from the row's key.
func (r *reading) keyBits() uint64 {
	key := &r.row[fieldKey]
	if key.kind == integer {
		return uint64(key.integer) << checksumBits
	}
	return hash(key.spelling()) << checksumBits
}

func (s *sweeps) parse() (err error) {
	r := &s.record
	described, err := s.describer.describe(&s.row)
	if err != nil {
		return err
	}
	if r.Time, err = s.times.read(&s.row[fieldTime], &s.row[fieldZone], described); err != nil {
		return err
	}
	if r.Levels, err = s.table.levels.decode(r.Levels, s.row[fieldLevels].spelling()); err != nil {
		return err
	}
	setup, err := described.fit(len(r.Levels))
	if err != nil {
		return err
	}
	described.fill(r, setup)
	r.Position, err = s.row.place()
	return err
}

func (s *sweeps) endGroup(bool) (bool, error) {
	if len(s.taken) > smallGroup {
		s.taken = nil
	}
	clear(s.taken)
	return true, nil
}

func (s *sweeps) anchors() []anchor { return nil }

func (s *sweeps) recall(context.Context, *position, string) error { return nil }
