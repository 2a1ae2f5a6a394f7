// Package frame defines the unit that rfgate moves and stores, one whole
// measurement, and its bytes. docs/formats.md specifies them.
package frame

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Frame is one measurement in the form that is queued, sent and stored.
type Frame struct {
	ID   ID
	Type DataType
	// UnixMilli is the agent's UTC time. It is part of the row key, so it never
	// changes once the frame has left the station.
	UnixMilli int64
	// Meta is shared by frames that were measured alike.
	Meta *Meta
	// Data is a coded Content: the very bytes of the DataDetail:data cell.
	Data []byte
}

// MaxUnixMilli is the end of the year 9999, the last that RFC 3339 can print.
const MaxUnixMilli = 253402300799999

// ID identifies a frame for good.
type ID struct {
	// Origin is drawn at every process start, so that a cloned disk or a damaged
	// queue can never reuse an identity.
	Origin   uint64
	Sequence uint64
}

// NewOrigin draws an origin.
func NewOrigin() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return binary.BigEndian.Uint64(random[:])
}

func (id ID) String() string { return fmt.Sprintf("%016x-%d", id.Origin, id.Sequence) }

// DataType is RMTP's nDataType. Numbers from 128 on are rfgate's own.
type DataType uint8

// The kinds of frame.
const (
	TypeData             DataType = 0
	TypeAudio            DataType = 2
	TypePosition         DataType = 3
	TypeResult           DataType = 4
	TypeDescription      DataType = 6
	TypeDeviceParameters DataType = 7
	TypeChannelAudio     DataType = 8
	TypeGap              DataType = 128
	TypeOccupancy        DataType = 129
	TypeMaxHold          DataType = 130
	TypeDistribution     DataType = 131
	TypeWatched          DataType = 132
)

var dataTypeNames = map[string]DataType{
	"data": TypeData, "audio": TypeAudio, "position": TypePosition, "result": TypeResult, "description": TypeDescription,
	"parameters": TypeDeviceParameters, "channel-audio": TypeChannelAudio, "gap": TypeGap,
	"occupancy": TypeOccupancy, "max-hold": TypeMaxHold, "distribution": TypeDistribution, "watched": TypeWatched,
}

// ParseDataTypes reads an nDataType's number or name, or "all".
func ParseDataTypes(name string) ([]DataType, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if number, err := strconv.ParseUint(name, 10, 8); err == nil {
		return []DataType{DataType(number)}, nil
	} else if t, known := dataTypeNames[name]; known {
		return []DataType{t}, nil
	} else if name == "all" {
		return slices.Sorted(maps.Values(dataTypeNames)), nil
	}
	return nil, fmt.Errorf("%q is not an nDataType; use its number, all, or one of %v", name, slices.Sorted(maps.Keys(dataTypeNames)))
}

// FromReceiver reports whether frames of this type hold what a receiver sent,
// rather than what the agent concluded. The agent's are few, and are kept longest.
func (t DataType) FromReceiver() bool { return t < TypeGap }

// Function is a kind of measurement, by its RMTP name. It is empty in a frame
// about the station as a whole.
type Function string

// The eight functions.
const (
	FixedFrequency    Function = "FIXFQ"
	IFSpectrum        Function = "IF_FQ"
	FixedDirection    Function = "FIXDF"
	IFDirection       Function = "IF_DF"
	MemoryScan        Function = "MSCAN"
	FrequencyScan     Function = "FSCAN"
	WidebandSpectrum  Function = "WB_FQ"
	WidebandDirection Function = "WB_DF"
)

// Functions lists them all.
var Functions = []Function{
	FixedFrequency, IFSpectrum, FixedDirection, IFDirection,
	MemoryScan, FrequencyScan, WidebandSpectrum, WidebandDirection,
}

// ParseFunction reads a function's name in any letter case.
func ParseFunction(name string) (Function, error) {
	f := Function(strings.ToUpper(strings.TrimSpace(name)))
	if !slices.Contains(Functions, f) {
		return "", fmt.Errorf("%q is not a function; use one of %v", name, Functions)
	}
	return f, nil
}

// Refusal names a frame of a batch that no retry will get stored.
type Refusal struct {
	Index  int    `json:"index"`
	Reason string `json:"reason"`
}

// FindsDirection reports whether the function gives bearings.
func (f Function) FindsDirection() bool {
	return f == FixedDirection || f == IFDirection || f == WidebandDirection
}
