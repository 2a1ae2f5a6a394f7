package database_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
)

const points = `table = "t"
key_column = "id"
station_column = "st"
time_column = "at"
zone = "UTC"
frequency_column = "f"
frequency_unit = "MHz"
level_column = "v"
unit = "dBm"
`

func pointRows(rows ...[4]any) (all [][]any) {
	for i, row := range rows {
		all = append(all, []any{i, row[0], fmt.Sprintf("2024-03-01 08:00:%02d", row[1]), row[2], row[3]})
	}
	return all
}

const pointColumns = "id INT, st TEXT, at DATETIME, f FLOAT, v DECIMAL(7,2)"

func testPoints(t *testing.T, r rig) {
	rows := pointRows(
		[4]any{"a", 0, 88.3, 3}, [4]any{"b", 0, 121.5, -1.01}, [4]any{"a", 0, 88.1, 1}, [4]any{"b", 1, 100, 1}, [4]any{"a", 0, 88.2, nil},
		[4]any{"b", 1, 101, 2}, [4]any{"b", 1, 103, 3}, [4]any{"a", 2, 88.3, 6}, [4]any{"a", 2, 88.1, 4}, [4]any{"a", 2, 88.1, 5},
		[4]any{"b", 3, 103, 400}, [4]any{"b", 3, 101, 7}, [4]any{"a", 4, 88.1, 8}, [4]any{"a", 4, 88.2, 9}, [4]any{"a", 5, 88.2, 1})
	r.table(pointColumns, rows[:13]...)
	before := r.read(points, "")
	r.want(before.lines, "a 08:00:00 88100000+100000 [100 _ 300]", "b 08:00:00 [121500000] [-101]",
		"b 08:00:01 [100000000 101000000 103000000] [100 200 300]",
		"a 08:00:02 88100000+100000 [400 _ 600]", "a 08:00:02 88100000+100000 [500 _ _]",
		"b 08:00:03 [100000000 101000000 103000000] [_ 700 _]", "a 08:00:04 88100000+100000 [800 _ _] unfinished")
	r.wantSkips(before, "id 10: the level 400")
	r.resumesAnywhere(points, before)
	r.Insert(t, "t", rows[13:]...)
	r.growsAlike(points, before)
}

// growsAlike checks that going on in a table that has grown stores what one reading of it would.
func (r rig) growsAlike(mapping string, before *sink) {
	r.t.Helper()
	rest, whole := r.read(mapping, before.last()), r.read(mapping, "")
	if maps.Copy(before.stored, rest.stored); !rest.resumed || !maps.Equal(before.stored, whole.stored) {
		r.t.Errorf("got %v, want %v", before.stored, whole.stored)
	}
}

func testPointsOnGrid(t *testing.T, r rig) {
	r.table(pointColumns, pointRows([4]any{"a", 0, 88.2, 2}, [4]any{"a", 0, 88.25, 3}, [4]any{"a", 1, 88.1, 4}, [4]any{"a", 1, 88.2001, 5})...)
	r.Insert(t, "t", []any{9, "a", nil, 88.1, 1})
	const keys, axis = "start = '88.1 MHz'\nstop = '88.2 MHz'\nstep = '100 kHz'", "88100000+100000"
	s := r.read(points+keys, "")
	r.want(s.lines, "a 08:00:00 "+axis+" [_ 200]", "a 08:00:01 "+axis+" [400 500]")
	r.wantSkips(s, "id 1: 88.25 MHz is not among", "id 9: it has no time")
	r.resumesAnywhere(points+keys, s)
	s = r.read(points+"frequencies = ['88.25 MHz', '88.1 MHz']", "")
	r.want(s.lines, "a 08:00:00 [88250000 88100000] [300 _]", "a 08:00:01 [88250000 88100000] [_ 400] unfinished")
}

func rmtpFrame(second, kind byte, parts ...any) []byte {
	var payload []byte
	for _, part := range parts {
		payload = append(payload, packed(binary.LittleEndian, part)...)
	}
	return append([]byte{0xee, 0xee, 0xee, 0xee, byte(12 + len(payload)), 0, 0xe8, 7, 3, 1, 8, 0, second, 0, 0, kind}, payload...)
}

func testFrames(t *testing.T, r rig) {
	describe := func(startHz int64) []byte {
		return rmtpFrame(0, 6, byte(0), uint16(1), []int64{startHz, startHz + 3000, 1000}, uint32(4))
	}
	half := func(second byte, first uint32, level int16) []byte {
		return rmtpFrame(second, 0, uint32(2), first, []int16{level, math.MaxInt8})
	}
	rows := [][]any{
		{1, "a", rmtpFrame(0, 7, []byte("DEVICE=EB200"))}, {2, "a", slices.Concat(describe(1e6), half(1, 0, 1))}, {3, "b", describe(2e6)},
		{4, "b", half(1, 0, 2)}, {5, "a", slices.Concat(half(1, 2, 3), half(2, 0, 4))}, {6, "c", half(2, 0, 0)}, {7, "b", half(2, 2, 5)},
		{8, "a", slices.Concat(half(2, 2, 6), half(3, 0, 7), half(3, 2, 8))}, {9, "b", half(4, 0, 9)}, {10, "a", half(4, 0, 10)},
		{11, "b", half(5, 2, 11)}, {12, "a", half(5, 2, 12)},
	}
	const mapping = "table = 't'\nkey_column = 'id'\nstation_column = 'st'\nrmtp_column = 'v'\nfunction = 'FSCAN'\nzone = '+08:00'"
	r.table("id INT, st TEXT, v BLOB", rows[:10]...)
	before := r.read(mapping, "")
	if len(before.lines) < 7 {
		t.Fatal(before.lines, before.skips)
	}
	r.want(before.lines[:7], "a type 7", "a type 6", "b type 6", "a 00:00:01 1000000+1000 [1 127 3 127]", "b 00:00:01 2000000+1000 [2 127 5 127]",
		"a 00:00:02 1000000+1000 [4 127 6 127]", "a 00:00:03 1000000+1000 [7 127 8 127]")
	r.want(slices.Sorted(slices.Values(before.lines[7:])), "a 00:00:04 1000000+1000 [10 127 _ _] unfinished", "b 00:00:04 2000000+1000 [9 127 _ _] unfinished")
	r.wantSkips(before, "id 6: bad RMTP frame")
	r.resumesAnywhere(mapping, before)
	r.Insert(t, "t", rows[10:]...)
	r.growsAlike(mapping, before)
}
