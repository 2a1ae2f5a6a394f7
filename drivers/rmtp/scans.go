package rmtp

import (
	"errors"
	"fmt"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// This file reads the functions whose sweeps may take several packets.

const (
	scanDescriptionBytes     = 31
	widebandDescriptionBytes = 22
	// listDescriptionBytes precede the frequencies of MSCAN.
	listDescriptionBytes = 3
	// scanDataPrefixBytes are the count and the first index.
	scanDataPrefixBytes = 8
	// listEntryBytes are an index and a level.
	listEntryBytes = 6
)

// describeScan reads FSCAN's kind, segments, start, stop, step and points.
func describeScan(b []byte) (description, error) {
	if len(b) != scanDescriptionBytes || le.Uint16(b[1:]) != 1 {
		return description{}, wrongSize("FSCAN", b)
	}
	hz, err := hertz(b[3:27])
	if err != nil {
		return description{}, err
	}
	axis, err := axisOf(hz[0], hz[2], le.Uint32(b[27:]))
	return description{unit: unitOf(b[0]), axis: axis, stopHz: hz[1]}, err
}

// describeWideband reads kind, channel, start, step and points.
func describeWideband(b []byte) (description, error) {
	if len(b) != widebandDescriptionBytes || b[1] != widebandID {
		return description{}, wrongSize("wideband", b)
	}
	hz, err := hertz(b[2:18])
	if err != nil {
		return description{}, err
	}
	axis, err := axisOf(hz[0], hz[1], le.Uint32(b[18:]))
	return description{unit: unitOf(b[0]), axis: axis}, err
}

func describeWidebandDirection(b []byte) (description, error) {
	d, err := describeWideband(b)
	d.bearings = true
	return d, err
}

func axisOf(startHz, stepHz float64, points uint32) (frame.Segment, error) {
	switch {
	case points < 1 || points > levels.MaxPoints:
		return frame.Segment{}, fmt.Errorf("the server describes a sweep of %d points, and the limits are 1 and %d; widen the step or rbw, or split the task", points, levels.MaxPoints)
	case stepHz == 0 && points > 1:
		return frame.Segment{}, errors.New("the server describes a sweep in steps of 0 Hz, which cannot be; check the task and the receiver")
	}
	return frame.Segment{StartHz: startHz, StepHz: stepHz, Points: int(points)}, nil
}

// describeList reads MSCAN's kind, count and frequencies.
func describeList(b []byte) (description, error) {
	if len(b) <= listDescriptionBytes || len(b) != listDescriptionBytes+8*int(le.Uint16(b[1:])) {
		return description{}, wrongSize("MSCAN", b)
	}
	hz, err := hertz(b[listDescriptionBytes:])
	return description{unit: unitOf(b[0]), frequenciesHz: hz}, err
}

func (t *track) scanData(p packet) error {
	if len(p.payload) < scanDataPrefixBytes {
		return errUnusable
	}
	count, first, values := int64(le.Uint32(p.payload)), int64(le.Uint32(p.payload[4:])), p.payload[scanDataPrefixBytes:]
	if count == 0 || int64(t.binBytes())*count != int64(len(values)) || first+count > int64(t.axis.Points) {
		return errUnusable
	}
	return t.add(p, int(first), values)
}

func (t *track) widebandData(p packet) error {
	if len(p.payload) == 0 || p.payload[0] != widebandID {
		return errUnusable
	}
	p.payload = p.payload[1:]
	return t.scanData(p)
}

func (t *track) listData(p packet) error {
	if len(p.payload) < 4 || listEntryBytes*int64(le.Uint32(p.payload)) != int64(len(p.payload)-4) {
		return errUnusable
	}
	for entries := p.payload[4:]; len(entries) > 0; entries = entries[listEntryBytes:] {
		if le.Uint32(entries) >= uint32(len(t.frequenciesHz)) {
			return errUnusable
		}
	}
	for entries := p.payload[4:]; len(entries) > 0; {
		// The first of a run goes by itself, as it may begin a sweep, whose number comes from it alone.
		first := le.Uint32(entries)
		if err := t.add(p, int(first), entries[4:listEntryBytes]); err != nil {
			return err
		}
		entries, p.skipped, t.run = entries[listEntryBytes:], 0, t.run[:0]
		for next := first + 1; len(entries) > 0 && le.Uint32(entries) == next; entries, next = entries[listEntryBytes:], next+1 {
			t.run = append(t.run, entries[4], entries[5])
		}
		if len(t.run) > 0 {
			if err := t.add(p, int(first)+1, t.run); err != nil {
				return err
			}
		}
	}
	return nil
}
